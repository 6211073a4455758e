"""Computes the exponentials of one variable from a single one.

A Hodgkin-Huxley cell needs exp(-v/4), exp(-v/5), exp(-v/18) and exp(-v/40). All are integer powers of
exp(-v/360), and a few multiplications cost less than one exponential. The relative error stays below 1e-12.
"""

import ast
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from brian2.codegen.translation import get_identifiers_recursively
from brian2.core.functions import DEFAULT_FUNCTIONS, Function
from brian2.core.namespace import DEFAULT_UNITS
from brian2.core.variables import Constant
from brian2.utils.stringtools import get_identifiers, word_substitute

from spiking.device.exponential_euler import STEP_FACTOR

MAX_POWER = 128
"""Rounding errors grow in proportion to the power."""
MAX_OFFSET = 20
"""With |b| up to this, exp(a) exp(b) equals exp(a + b) wherever that is between 1e-298 and 1e298."""

type LinearForm = dict[str, float]
"""Coefficients by name, with the constant term under ``""``."""

EXPONENTIALS = {name: DEFAULT_FUNCTIONS[name] for name in ("exp", "exprel")}
INVERSE_EXPREL = Function(None, arg_units=[1, 1], return_unit=1)
INVERSE_EXPREL.implementations.add_implementation(
    "cpp",
    """
    // x / (exp(x) - 1), by its series where the subtraction would cancel.
    static inline double _inverse_exprel(double x, double exp_x) {
        const double x2 = x * x, ratio = x / (exp_x - 1);
        const double series = 1 - 0.5 * x + x2 * (1.0 / 12 + x2 * (-1.0 / 720));
        return x2 < 0.0025 ? series : ratio;
    }""",
    name="_inverse_exprel",
)
FUNCTIONS = {"exp": EXPONENTIALS["exp"], "_inverse_exprel": INVERSE_EXPREL, "_step_factor": STEP_FACTOR}


@dataclass
class _ExponentialCall:
    call: ast.Call
    statement_index: int
    slope: LinearForm
    multiple: Fraction = Fraction(1)
    """The ratio of ``slope`` to that of the first call in the family."""


def share_exponentials(code: str, variables: Mapping[str, Any]) -> str:
    """Return equivalent abstract code with fewer exponentials. It may call the ``FUNCTIONS``."""
    is_redefined = any(variables.get(name, default) is not default for name, default in EXPONENTIALS.items())
    if is_redefined or "exp" not in code:
        return code
    module = _PowerFolder().visit(ast.parse("\n".join(line.strip() for line in code.splitlines())))
    preludes: list[list[str]] = [[] for _ in module.body]
    replacements: dict[ast.AST, str] = {}
    for family_index, family in enumerate(_find_families(module.body, variables)):
        if len({ast.dump(member.call) for member in family}) > 1:
            preludes[family[0].statement_index] += _rewrite_family(
                family, f"_exp{family_index}", replacements
            )
    module = _CallReplacer(replacements).visit(module)
    lines = [[*prelude, ast.unparse(line)] for prelude, line in zip(preludes, module.body, strict=True)]
    return "\n".join(line for group in lines for line in group)


def _is_call(node: ast.AST, *names: str) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in names


def _parse_expression(text: str) -> Any:
    return ast.parse(text, mode="eval").body


class _PowerFolder(ast.NodeTransformer):
    """SymPy writes exp(v/18) as exp(v)**(1/18), which costs a logarithm and a second exponential."""

    def visit_BinOp(self, node: Any) -> Any:
        self.generic_visit(node)
        if isinstance(node.op, ast.Pow) and _is_call(node.left, "exp"):
            return _parse_expression(f"exp(({ast.unparse(node.right)})*({ast.unparse(node.left.args[0])}))")
        return node


@dataclass
class _CallReplacer(ast.NodeTransformer):
    replacements: dict[ast.AST, str]

    def visit_Call(self, node: ast.Call) -> Any:
        return (
            _parse_expression(self.replacements[node])
            if node in self.replacements
            else self.generic_visit(node)
        )

    def visit_BinOp(self, node: Any) -> Any:
        is_reciprocal = self.replacements.get(node.right, "").startswith("1/")
        self.generic_visit(node)
        if is_reciprocal and isinstance(node.op, ast.Div | ast.Mult):  # saves a division
            node.op, node.right = ast.Mult() if isinstance(node.op, ast.Div) else ast.Div(), node.right.right
        return node


def _find_families(statements: list[Any], variables: Mapping[str, Any]) -> Iterator[list[_ExponentialCall]]:
    """Group calls whose slopes are small integer multiples of one slope, with no assignment between."""
    families: list[list[_ExponentialCall]] = []
    for statement_index, statement in enumerate(statements):
        for call in ast.walk(statement.value):
            if not (isinstance(call, ast.Call) and _is_call(call, *EXPONENTIALS)):
                continue
            form = _parse_linear_form(call.args[0], variables)
            if form and abs(form.pop("", 0)) <= MAX_OFFSET and form and all(form.values()):
                member = _ExponentialCall(call, statement_index, form)
                if not any(_add_to_family(family, member) for family in families):
                    families.append([member])
        assigned_name = ast.unparse(
            statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
        )
        for family in list(families):
            if assigned_name in get_identifiers_recursively(list(family[0].slope), variables):
                families.remove(family)
                yield family
    yield from families


def _add_to_family(family: list[_ExponentialCall], member: _ExponentialCall) -> bool:
    """Append ``member`` to ``family`` if their slopes are commensurate, and return whether they are."""
    first_slope = family[0].slope
    if first_slope.keys() != member.slope.keys():
        return False
    ratios = [member.slope[name] / first_slope[name] for name in first_slope]
    member.multiple = Fraction(ratios[0]).limit_denominator(MAX_POWER)
    is_exact = all(math.isclose(ratio, member.multiple, rel_tol=2e-15) for ratio in ratios)
    if is_exact and max(map(abs, _compute_powers([*family, member]))) <= MAX_POWER:
        family.append(member)
        return True
    member.multiple = Fraction(1)
    return False


def _compute_powers(family: list[_ExponentialCall]) -> list[int]:
    common_denominator = math.lcm(*(member.multiple.denominator for member in family))
    return [int(member.multiple * common_denominator) for member in family]


def _parse_linear_form(node: ast.AST, variables: Mapping[str, Any]) -> LinearForm | None:
    """Return the coefficients of ``node``, or None unless it is linear in per-cell float variables."""
    match node:
        case ast.Constant(value=int() | float() as value):
            return {"": value}
        case ast.Name(id=name):
            variable = variables.get(name)
            if variable is None:  # a temporary of the integration method
                return {name: 1}
            if isinstance(variable, Constant):
                return {"": float(variable.value)}
            return {name: 1} if not variable.scalar and variable.dtype == np.float64 else None
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return _scale_form(_parse_linear_form(operand, variables), -1)
        case ast.BinOp(left=left_node, op=op, right=right_node):
            left, right = _parse_linear_form(left_node, variables), _parse_linear_form(right_node, variables)
            if not left or not right:
                return None
            if isinstance(op, ast.Add | ast.Sub):
                sign = 1 if isinstance(op, ast.Add) else -1
                return {name: left.get(name, 0) + sign * right.get(name, 0) for name in left | right}
            if isinstance(op, ast.Mult) and left.keys() == {""}:
                left, right, right_node = right, left, left_node
            if isinstance(op, ast.Mult | ast.Div) and right.keys() == {""} and right[""]:
                # A slope is emitted as a literal, so changing a named constant would force a recompilation.
                is_fixed = (
                    left.keys() == {""} or get_identifiers(ast.unparse(right_node)) <= DEFAULT_UNITS.keys()
                )
                factor = right[""] if isinstance(op, ast.Mult) else 1 / right[""]
                return _scale_form(left, factor) if is_fixed else None
    return None


def _scale_form(form: LinearForm | None, factor: float) -> LinearForm | None:
    return form and {name: value * factor for name, value in form.items()}


def _rewrite_family(family: list[_ExponentialCall], base: str, replacements: dict[ast.AST, str]) -> list[str]:
    """Add the family's calls to ``replacements``, and return the statements that must precede them."""
    powers = _compute_powers(family)
    exponent = " + ".join(f"{slope / powers[0]!r}*{name}" for name, slope in family[0].slope.items())
    lines = {1: f"{base}_1 = exp({exponent})"}

    def define_power(k: int) -> str:
        name = f"{base}_{k}".replace("-", "inverse")
        if k not in lines:
            first_power = next((j for j in lines if 0 < j < k and k - j in lines), k - 1 if k % 2 else k // 2)
            value = (
                f"1/{define_power(-k)}"
                if k < 0
                else f"{define_power(first_power)}*{define_power(k - first_power)}"
            )
            lines[k] = f"{name} = {value}"
        return name

    for k, member in sorted(zip(powers, family, strict=True), key=lambda pair: abs(pair[0])):
        argument = ast.unparse(member.call.args[0])
        offset = word_substitute(argument, dict.fromkeys(member.slope, "0.0"))
        value = f"exp({offset})*{define_power(k)}"
        replacements[member.call] = (
            value if _is_call(member.call, "exp") else f"1/_inverse_exprel({argument}, {value})"
        )
    return list(lines.values())
