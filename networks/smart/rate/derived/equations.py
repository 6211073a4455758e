"""Rearranges the strings of SMART's spiking equations as those of a single ``Cell``."""

import re
from collections.abc import Iterable
from functools import cache

from brian2.utils.stringtools import word_substitute

from networks.smart import equations
from networks.smart.constants import RECEPTOR_SITES


@cache
def compose_cell_code(channel_groups: tuple[str, ...]) -> dict[str, str]:
    """Return the code fields of a ``Cell`` that has these groups of local channels, and no others."""
    definitions = "".join(equations.compose_local_channels()[group] for group in channel_groups)
    for receptor, site in RECEPTOR_SITES:
        block = equations.MAGNESIUM_BLOCK.format(site=site) * (receptor == "nmda")
        definitions += (
            f"g_{receptor}_{site} = total_{receptor}_{site}{block} : {equations.DENSITY_UNIT} (summed)\n"
        )
    # What a synapse sums into the cell once in each step becomes the cell's own subexpression.
    for old, new in {"_post": "", "(clock-driven)": "", "(summed)": "(constant over dt)"}.items():
        definitions = definitions.replace(old, new)
    shared = _remove_declarations(
        equations.compose_cell_equations().replace("shared, ", ""),
        re.findall(r"^\w+(?= =)", definitions, re.M),
    )
    code = {
        "equations": shared + definitions,
        "threshold": equations.THRESHOLD,
        "refractory": equations.REFRACTORY,
        "reset": equations.ON_SPIKE,
        "noise": equations.NOISE,
    }
    literals = {name: f"({value!r})" for name, value in equations.CONSTANTS.items()}
    return {field: word_substitute(text, literals) for field, text in code.items()}


def _remove_declarations(text: str, names: Iterable[str]) -> str:
    return re.sub(rf"^({'|'.join(names)}) :.*\n", "", text, flags=re.M)
