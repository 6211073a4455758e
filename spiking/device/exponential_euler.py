"""Brian2's exponential Euler method, in fewer operations.

With dx/dt = A x + B, the step is x + (A x + B) dt exprel(A dt). A and B keep the equation's factored form,
which SymPy would expand, and the exponential shares the step's single division.
"""

import ast
import re
from collections.abc import Mapping
from typing import Any

import sympy
from brian2 import Equations, StateUpdateMethod
from brian2.core.functions import Function
from brian2.devices.device import get_device
from brian2.parsing.sympytools import str_to_sympy, sympy_to_str
from brian2.stateupdaters.exponential_euler import ExponentialEulerStateUpdater
from brian2.utils.stringtools import get_identifiers

STEP_FACTOR = Function(None, arg_units=[1, 1], return_unit=1)
STEP_FACTOR.implementations.add_implementation("cpp", "using spiking::_step_factor;", name="_step_factor")


class ExponentialEuler(ExponentialEulerStateUpdater):
    """Falls back to Brian2's method on other devices, and for equations that are linear only if expanded."""

    def __call__(self, equations: Equations, variables: Any = None, method_options: Any = None) -> str:
        if (
            getattr(get_device(), "is_fast_math", False)
            and not equations.is_stochastic
            and not method_options
        ):
            derivatives = {
                name: factor_out_divisor(derivative.code, name, variables)
                for name, derivative in equations.get_substituted_expressions(variables)
            }
            if code := generate_exponential_step(derivatives):
                return code
        return str(super().__call__(equations, variables, method_options))


def register_state_updater() -> None:
    """Replace the state updater of ``method="exponential_euler"``."""
    StateUpdateMethod.stateupdaters["exponential_euler"] = ExponentialEuler()


def factor_out_divisor(derivative: str, x: str, variables: Any = None) -> str:
    """Rewrite ``a/tau - x/tau`` as ``(a - x)/tau``, whose step has a finite limit at ``tau = 0``."""
    if not isinstance(getattr(ast.parse(derivative, mode="eval").body, "op", None), ast.Add | ast.Sub):
        return derivative
    terms = sympy.Add.make_args(str_to_sympy(derivative, variables))
    divisors = [
        {1 / factor for factor in sympy.Mul.make_args(term) if factor.is_Pow and factor.exp.is_negative}
        for term in terms
    ]
    common_divisors = [
        divisor for divisor in set.intersection(*divisors) if x not in map(str, divisor.free_symbols)
    ]
    if not common_divisors:
        return derivative
    divisor = sympy.Mul(*common_divisors)
    return f"({sympy_to_str(sympy.Add(*(term * divisor for term in terms)))})/({sympy_to_str(divisor)})"


def generate_exponential_step(derivatives: Mapping[str, str]) -> str | None:
    """Return abstract code for one step, or None if a derivative is not linear in its variable."""
    lines = []
    for x, derivative in derivatives.items():
        node, step = ast.parse(derivative, mode="eval").body, "dt"
        match node:
            case ast.BinOp(op=ast.Div(), right=divisor) if x not in get_identifiers(ast.unparse(divisor)):
                node, step = node.left, f"dt/({ast.unparse(divisor)})"
        try:
            a, b = _split_linear(node, x)
        except ValueError:
            return None
        if not a:
            lines += [f"_{x} = {x} + {step}*{b}"]
        elif not b:
            lines += [f"_{x} = {x}*exp({step}*{a})"]
        else:
            lines += [f"__A_{x} = {a}", f"__step_{x} = {step}"]
            lines += [f"_{x} = {x} + (__A_{x}*{x} + {b})*(__step_{x}*exprel(__A_{x}*__step_{x}))"]
    return "\n".join([*lines, *(f"{x} = _{x}" for x in derivatives)])


def substitute_step_factor(code: str) -> str:
    """Replace the step's ``exprel`` by the cheaper ``STEP_FACTOR``, after Brian2 has resolved names."""
    return re.sub(r"(__step_\w+)\*exprel\((__A_\w+)\*\1\)", r"_step_factor(\2, \1)", code)


def _split_linear(node: ast.expr, x: str) -> tuple[str, str]:
    """Return A and B such that ``node`` is A x + B. An empty string represents zero."""
    if x not in get_identifiers(text := ast.unparse(node)):
        return "", f"({text})"
    match node:
        case ast.Name():
            return "1.0", ""
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            a, b = _split_linear(operand, x)
            return a and f"(-{a})", b and f"(-{b})"
        case ast.BinOp(left=left, op=ast.Add() | ast.Sub() as op, right=right):
            sign = "+" if isinstance(op, ast.Add) else "-"
            pairs = zip(_split_linear(left, x), _split_linear(right, x), strict=True)
            a, b = (f"({p} {sign} {q})" if q and (p or sign == "-") else p or q for p, q in pairs)
            return a, b
        case ast.BinOp(left=left, op=ast.Mult() | ast.Div() as op, right=right):
            (a, b), (other_a, factor) = _split_linear(left, x), _split_linear(right, x)
            if isinstance(op, ast.Mult) and not a:
                (a, b), (other_a, factor) = (other_a, factor), (a, b)
            if not other_a:
                sign = "*" if isinstance(op, ast.Mult) else "/"
                return f"({a}{sign}{factor})", b and f"({b}{sign}{factor})"
    raise ValueError(f"{text} is not linear in {x}")
