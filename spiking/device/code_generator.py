"""Translates Brian2's statements into the ``LoopBody`` and the prelude that the templates use."""

import ast
from collections.abc import Iterable, Mapping
from typing import Any

from brian2 import BinomialFunction, Synapses, TimedArray
from brian2.codegen.generators.cpp_generator import CPPCodeGenerator, c_data_type
from brian2.codegen.statements import Statement
from brian2.core.functions import DEFAULT_CONSTANTS, DEFAULT_FUNCTIONS, Function
from brian2.core.namespace import DEFAULT_UNITS
from brian2.core.variables import ArrayVariable, Constant
from brian2.parsing.rendering import CPPNodeRenderer
from brian2.utils.stringtools import get_identifiers, word_substitute

from spiking.device.exponentials import FUNCTIONS
from spiking.device.loop_body import LOOP_INDEX, Access, ArrayUsage, Assignment, Draws, LoopBody, SharedState
from spiking.device.samplers import get_sampler

_INLINE_FUNCTIONS = {"exp": "spiking::exp", "expm1": "spiking::expm1", "exprel": "spiking::_exprel"}
# Connecting with a probability takes the logarithm of one random number for each synapse.
_BLOCK_LOGARITHM = "inline double log(double x) { return brian::_random_generators[0].get_log(x); }"
# Any other template is taken to write every array that it can see.
_TEMPLATES_WITH_KNOWN_WRITES = {"stateupdate", "synapses", "summed_variable", "reset", "statemonitor"}


class _ExpressionRenderer(CPPNodeRenderer):
    """Renders calls in forms that vectorise, and records them."""

    def __init__(self, generator: SpikingCodeGenerator) -> None:
        super().__init__(auto_vectorise=generator.auto_vectorise)
        self.inline_names, self.samplers = {}, {}
        for name, function in generator.variables.items():
            c_name = generator.func_name_replacements.get(name, name)
            if name in _INLINE_FUNCTIONS and function is DEFAULT_FUNCTIONS[name]:
                self.inline_names[c_name] = _INLINE_FUNCTIONS[name]
            elif isinstance(function, Function) and (
                sampler := get_sampler(function, generator.codeobj_class)
            ):
                self.samplers[c_name] = sampler
        self.calls: set[str] = set()
        self.drawn_samplers: list[str] = []
        self.has_conditional_draw = False

    def render_func(self, node: ast.Name) -> str:
        self.calls.add(name := self.inline_names.get(node.id, node.id))
        return name

    def render_Call(self, node: Any) -> str:
        if node.func.id not in self.samplers:
            return super().render_Call(node)
        self.drawn_samplers.append(self.samplers[node.func.id])
        return f"_draws_[_draw_count_*_idx + {len(self.drawn_samplers) - 1}]"

    def render_BoolOp(self, node: ast.BoolOp) -> str:
        draw_count = len(self.drawn_samplers)
        code = super().render_BoolOp(node)
        self.has_conditional_draw |= len(self.drawn_samplers) > draw_count
        return code

    def render_BinOp(self, node: ast.BinOp) -> str:
        if isinstance(node.op, ast.Mod | ast.FloorDiv):
            self.calls.add("%")
        elif isinstance(node.op, ast.Pow) and getattr(node.right, "value", 0.5) % 1:
            self.calls.add("**")
        return super().render_BinOp(node)

    def render_Compare(self, node: ast.Compare) -> str:
        match node:
            # The refractory test. Most processors have no vector conversion to 64-bit integers.
            case ast.Compare(left=ast.Call(func=ast.Name(id="_timestep") as function), ops=[ast.GtE()]):
                function.id = "spiking::count_steps"
        return super().render_Compare(node)


class SpikingCodeGenerator(CPPCodeGenerator):
    """Gives the templates ``body`` and ``prelude``, beside Brian2's ``scalar_code`` and ``vector_code``."""

    universal_support_code = ""  # objects.h holds the one copy

    def translate_statement_sequence(self, scalar_statements: Any, vector_statements: Any) -> Any:
        scalar_code, vector_code, keywords = super().translate_statement_sequence(
            scalar_statements, vector_statements
        )
        statements = [
            each for block in (*scalar_statements.values(), *vector_statements.values()) for each in block
        ]
        self.device.array_usages[self.name] = usage = self._find_usage(statements)
        keywords["prelude"] = self._generate_prelude(statements, keywords["pointers_lines"])
        if self.template_name == "synapses_create_generator":
            keywords["support_code_lines"].append(_BLOCK_LOGARITHM)
        if list(vector_statements) == [None]:
            keywords["body"] = self._build_body(scalar_statements[None], vector_statements[None], usage)
            keywords["shared_state"] = self._find_shared_state()
        return scalar_code, vector_code, keywords

    def _get_arrays(self, names: Iterable[str]) -> set[str]:
        variables = [self.variables[name] for name in names]
        return {self.device.get_array_name(each) for each in variables if isinstance(each, ArrayVariable)}

    def _find_usage(self, statements: list[Statement]) -> ArrayUsage:
        reads = self._get_arrays(self.variables)
        has_known_writes = self.template_name in _TEMPLATES_WITH_KNOWN_WRITES
        writes = self._get_arrays(self.array_read_write(statements)[1]) if has_known_writes else set(reads)
        return ArrayUsage(reads, writes)

    def _find_shared_state(self) -> SharedState | None:
        if not self.device.defers_state or not isinstance(self.owner, Synapses):
            return None
        *arrays, sources = [
            self.device.get_array_name(self.owner.variables[name])
            for name in (*self.owner.equations.diff_eq_names, "_synaptic_pre")
        ]
        return SharedState(f"_shared_{self.owner.name}", frozenset(arrays), sources) if arrays else None

    def _generate_prelude(self, statements: list[Statement], stock_pointers: list[str]) -> str:
        """Return the definitions of the constants, array sizes and pointers."""
        # A known exponent compiles to multiplications.
        lifts_constants = self.device.lifts_constants and not any(map(_has_named_exponent, statements))
        lines = ["using namespace brian;"]
        for name, variable in sorted(self.variables.items()):
            if isinstance(variable, Constant):
                value, c_type = (
                    CPPNodeRenderer().render_expr(repr(variable.value)),
                    c_data_type(variable.dtype),
                )
                is_builtin = name in DEFAULT_UNITS or name in DEFAULT_CONSTANTS
                if lifts_constants and c_type == "double" and not is_builtin:
                    value = self.device.literals.lift(value)
                lines.append(f"const {c_type} {name} = {value};")
            elif isinstance(variable, ArrayVariable) and getattr(variable, "ndim", 1) == 1:
                array, c_type = self.device.get_array_name(variable), c_data_type(variable.dtype)
                qualifier = "" if variable.scalar or variable.size == 1 else self.restrict
                if variable.dynamic:
                    size, address = f"_dynamic{array}.size()", array
                    lines.append(f"{c_type} *const {array} = _dynamic{array}.data();")
                else:
                    size, address = variable.size, f"({c_type} *)(spiking_block + _offset{array})"
                lines += [
                    f"const size_t _num{name} = {size};",
                    f"{c_type} *{qualifier}_ptr{array} = {address};",
                ]
        function_tables = [line for line in stock_pointers if line.startswith("_namespace")]
        return "\n".join(dict.fromkeys([*lines, *function_tables]))

    def _build_body(
        self, scalar_statements: list[Statement], statements: list[Statement], usage: ArrayUsage
    ) -> LoopBody:
        reads, writes, indices, guards = self.arrays_helper(statements)
        loads = self._create_accesses(name for name in reads if not self.variables[name].scalar)
        renderer = _ExpressionRenderer(self)
        assignments, draw_guards = [], []
        for statement in statements:
            draw_count = len(renderer.drawn_samplers)
            assignments.append(self._translate_assignment(statement, guards.get(statement.var, ""), renderer))
            new_draw_count = len(renderer.drawn_samplers) - draw_count
            draw_guards += [assignments[-1].guard] * new_draw_count
            # C++ does not order two calls in an expression, and a boolean variable may select one.
            renderer.has_conditional_draw |= new_draw_count > 1 or bool(
                new_draw_count and statement.used_boolean_variables
            )
        flags = {load.name: load for load in loads if load.index == LOOP_INDEX and load.name not in writes}
        draws = (
            None
            if renderer.has_conditional_draw
            else _plan_draws(renderer.drawn_samplers, draw_guards, flags)
        )
        functions = self._list_functions(statements)
        return LoopBody(
            indices=self._create_accesses(indices),
            loads=loads,
            assignments=tuple(assignments),
            stores=self._create_accesses(writes),
            draws=draws,
            is_pure=all(
                is_builtin_function(each)
                and (each.stateless or (draws and get_sampler(each, self.codeobj_class)))
                for each in functions
            ),
            calls=frozenset(renderer.calls),
            has_side_effects=bool(self.array_read_write(scalar_statements)[1])
            or not all(
                is_builtin_function(each) and each.stateless
                for each in self._list_functions(scalar_statements)
            ),
            usage=usage,
        )

    def _list_functions(self, statements: list[Statement]) -> list[Function]:
        names = {name for statement in statements for name in get_identifiers(statement.expr)}
        return [self.variables[name] for name in names if isinstance(self.variables.get(name), Function)]

    def _create_accesses(self, names: Iterable[str]) -> tuple[Access, ...]:
        accesses = []
        for name in sorted(names):
            variable, index, offset = self.variables[name], self.variable_indices[name], 0
            if index == "_sub_idx":
                index, offset = LOOP_INDEX, int(self.variables[index].owner.start)
            array, size = self.device.get_array_name(variable), None if variable.dynamic else variable.size
            accesses.append(Access(name, c_data_type(variable.dtype), array, index, size, offset))
        return tuple(accesses)

    def _translate_assignment(
        self, statement: Statement, guard: str, renderer: _ExpressionRenderer
    ) -> Assignment:
        def render_expression(expression: str) -> str:
            return renderer.render_expr(word_substitute(expression, self.func_name_replacements)).strip()

        reads = get_identifiers(statement.expr)
        if statement.used_boolean_variables:  # Brian2 has simplified the expression for each of their values
            *cases, (_, default) = statement.boolean_simplified_expressions.items()
            code = ""
            for values, case in cases:
                condition = " && ".join(name if value else f"!{name}" for name, value in values)
                code += f"{condition} ? ({render_expression(case)}) : "
            code += f"({render_expression(default)})"
        else:
            code = render_expression(statement.expr)
        is_declaration = statement.op == ":="
        return Assignment(
            target=statement.var,
            operator="=" if is_declaration else statement.op,
            expression=code,
            reads=frozenset(reads),
            c_type=c_data_type(statement.dtype),
            guard=guard,
            is_declaration=is_declaration,
            is_constant=statement.constant,
        )


def is_builtin_function(function: Function) -> bool:
    """Return whether Brian2 or the device wrote the function's code, so that it touches no array."""
    known_functions = (*DEFAULT_FUNCTIONS.values(), *FUNCTIONS.values())
    return isinstance(function, TimedArray | BinomialFunction) or function in known_functions


def _plan_draws(samplers: list[str], guards: list[str], flags: Mapping[str, Access]) -> Draws | None:
    """Return None unless drawing before the loop consumes the random numbers in the stock order."""
    if len(set(samplers)) != 1:
        return None
    if not any(guards):
        return Draws(samplers[0], len(samplers), "nullptr")
    if len(guards) == 1 and (flag := flags.get(guards[0])):
        return Draws(samplers[0], 1, f"&{flag.format_element('0')}")
    return None


def _has_named_exponent(statement: Statement) -> bool:
    return "**" in statement.expr and any(
        isinstance(node, ast.BinOp)
        and isinstance(node.op, ast.Pow)
        and get_identifiers(ast.unparse(node.right))
        for node in ast.walk(ast.parse(statement.expr.strip()))
    )
