"""Finds the symbols and variables of Brian2 equations, without importing Brian2."""

import re
from dataclasses import dataclass
from typing import Literal

SYMBOL = re.compile(r"(?<![\w.])[A-Za-z_]\w*")

_DEFINITION = re.compile(
    r"^\s*(?:d(?P<state>\w+)\s*/\s*dt\s*=[^:]*|(?P<subexpression>\w+)\s*=[^:]*|(?P<input>\w+)\s*):"
    r"\s*(?P<unit>.*?)(?P<flags>\((?:shared|constant|clock|event|unless)[^()]*\))?[ \t]*$",
    re.MULTILINE,
)
_SI_SYMBOLS = {
    "amp": "A",
    "ampere": "A",
    "farad": "F",
    "hertz": "Hz",
    "meter": "m",
    "metre": "m",
    "second": "s",
    "siemens": "S",
    "volt": "V",
}
_DISCRETE_TYPES = ("boolean", "integer")


@dataclass(frozen=True)
class Variable:
    """One definition in a set of equations. ``unit`` is an SI symbol, or empty for a pure number."""

    kind: Literal["state", "subexpression", "input"]
    unit: str
    is_shared: bool
    is_float: bool


def strip_comments(equations: str) -> str:
    return re.sub("#.*", "", equations)


def find_symbols(equations: str) -> set[str]:
    """Return every identifier that ``equations`` use or define."""
    return set(SYMBOL.findall(strip_comments(equations)))


def find_variables(equations: str) -> dict[str, Variable]:
    """Return the state variables, subexpressions and inputs that ``equations`` define, in order."""
    variables = {}
    for match in _DEFINITION.finditer(strip_comments(equations)):
        kind: Literal["state", "subexpression", "input"] = (
            "state" if match["state"] else "input" if match["input"] else "subexpression"
        )
        unit = match["unit"].replace(" ", "").replace("**", "^")
        symbol = SYMBOL.sub(lambda word: _SI_SYMBOLS.get(word[0], word[0]), unit)
        variables[match[kind]] = Variable(
            kind,
            "" if unit in ("1", *_DISCRETE_TYPES) else symbol,
            is_shared="shared" in (match["flags"] or ""),
            is_float=unit not in _DISCRETE_TYPES,
        )
    return variables
