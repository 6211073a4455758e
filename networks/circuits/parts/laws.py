"""The laws that the circuits share, as Brian2 equations. Keywords replace symbols: ``shunting(C=0)``.

Figure numbers are those of Grossberg 2021, Conscious Mind, Resonant Brain.
"""

import re
from collections.abc import Callable

from networks.circuits.parts.parsing import SYMBOL, find_symbols
from spiking.errors import create_unknown_name_error

# A factor of 1 and a term of 0 are omitted, as in the papers.
_NEUTRAL_ELEMENTS = {"1": r"(?<![\w/*]){}\*(?!\*)", "0": r"(?<!\w)\((\w+) \+ {0}\)| - \w+\*{0}(?=\))"}


def define_law(equations: str) -> Callable[..., str]:
    """Return a function that replaces symbols of ``equations`` by names, numbers or expressions."""

    def substitute_symbols(**symbols: str | float) -> str:
        for name in symbols.keys() - find_symbols(equations):
            raise create_unknown_name_error("symbol", name, sorted(find_symbols(equations)))
        terms = {name: _add_parentheses(str(term)) for name, term in symbols.items()}
        replacements = {f"d{name}": f"d{term}" for name, term in terms.items()} | terms
        text = equations.strip()
        for name, term in terms.items():
            if term in _NEUTRAL_ELEMENTS:
                text = re.sub(
                    _NEUTRAL_ELEMENTS[term].format(name), lambda match: "".join(match.groups("")), text
                )
        return SYMBOL.sub(lambda match: replacements.get(match[0], match[0]), text)

    return substitute_symbols


def _add_parentheses(term: str) -> str:
    return term if re.fullmatch(r"[\w.]+", term) else f"({term})"


shunting = define_law("dx/dt = (-A*x + (B - x)*excitation - (x + C)*inhibition)/tau : 1")
"""Activity x decays at the rate A, and stays between -C and B whatever its inputs (Figs. 2.23-2.32)."""

gate = define_law("dy/dt = (A*(B - y) - D*S*y)/tau : 1")
"""Transmitter y recovers towards B and is depleted by the signal S, which it gates as S*y (Fig. 13.26)."""

instar = define_law("dw/dt = eta*sampling*(pattern - w) : 1 (clock-driven)")
"""While a sampling signal is on, weight w tracks a pattern. If the sender samples, this is the outstar."""

choice = define_law(f"""
{shunting(A=1, B=1, C=0)}
excitation = evidence + 2*signal : 1
inhibition = 40*rivals + 4000*veto : 1
output = clip((x - 0.2)/0.01, 0, 1) : 1
""")
"""A race to threshold. The node with most ``evidence``, which must exceed 0.25, reaches it first, excites
itself and inhibits the rest until a ``veto``. ``rivals`` is the sum of the other nodes' signals."""
