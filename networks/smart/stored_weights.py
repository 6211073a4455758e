"""The weights that a run stores, and the conversion of those in which a category is one column."""

from math import isqrt

import numpy as np

from networks.smart.assemblies import get_assembly_cells, get_categories
from networks.smart.overrides import TAUGHT_WEIGHTS
from networks.smart.parameters import SheetCircuit
from spiking.errors import InputError
from spiking.result import Arrays

MAX_PRUNED_SHARE = 0.3
"""A column has learned if its median top-down weight is below this share of its greatest."""


def label_weights(weights: Arrays, category: int) -> Arrays:
    """Return ``weights`` with the winning ``category`` and the cells of its ``assembly``."""
    assembly = get_assembly_cells(isqrt(len(weights["top_down"])), category)
    return weights | {"category": np.array(category), "assembly": assembly}


def convert_start(start: Arrays, parameters: SheetCircuit) -> Arrays:
    """Return the weights to start from. Those with a ``category`` and no ``assembly`` are converted.

    Each column that has learned gives its template to the nearest free assembly, at the strength of a taught
    one. The other assemblies start naive.

    Raises
    ------
    InputError
        If the weights were learned at another ``side``, or hold more categories than there are assemblies.
    """
    side = parameters.side
    for name in start.keys() & TAUGHT_WEIGHTS:
        if (shape := start[name].shape) != (side**2,) * 2:
            raise InputError(
                f"side={side} does not fit the {name} weights to start from, which were learned "
                f"at side={shape[0] ** 0.5:g}. Use the same side for both runs."
            )
    if "assembly" in start or not {"category", *TAUGHT_WEIGHTS} <= start.keys():
        return start
    top_down, winner = start["top_down"], int(start["category"])
    is_learned = np.median(top_down, axis=1) < MAX_PRUNED_SHARE * top_down.max(1)
    columns = sorted(np.flatnonzero(is_learned).tolist(), key=lambda column: column != winner)
    free = np.unique(get_categories(side)).tolist()
    if len(columns) > len(free):
        raise InputError(
            f"The weights to start from hold {len(columns)} categories, and side={side} has {len(free)} "
            "assemblies. Learn them again with smart.learning or smart.search."
        )
    # Both matrices are cortical cells x relay cells here.
    old = {"bottom_up": start["bottom_up"].T, "top_down": top_down}
    new = {name: np.full(top_down.shape, getattr(parameters, f"{name}_start"), float) for name in old}
    for column in columns:
        offsets = np.transpose(np.divmod(free, side)) - divmod(column, side)
        cells = get_assembly_cells(side, free.pop(np.hypot(*offsets.T).argmin()))
        for name, (taught, pruned) in TAUGHT_WEIGHTS.items():
            template = old[name][column]
            new[name][cells] = np.interp(template, (np.median(template), template.max()), (pruned, taught))
    return label_weights(new | {"bottom_up": new["bottom_up"].T}, int(get_categories(side)[winner]))
