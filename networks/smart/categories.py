"""Finds winners, resets and templates in spikes and weights."""

from collections.abc import Mapping
from math import isqrt

import numpy as np

from networks.smart.assemblies import get_assembly_cells, get_categories
from spiking.signals import Spikes, Window

ACTIVE_HZ = 10.0
"""A cell or an assembly that fires at this rate is active. Background firing stays well below it."""
WINNER_RATIO = 4
PAUSE_S, PAUSE_HZ = 0.1, 5.0
"""A winner that stays below this rate for this long, about four gamma cycles, has been reset."""
VOLLEY_S, VOLLEY_SHARE = 0.02, 0.25
"""In a volley, this share of a sheet fires within this time."""


def compute_category_rates(cell_rates: np.ndarray) -> np.ndarray:
    """Return each assembly's mean rate at the index of its category, and 0 at every other index."""
    categories = get_categories(isqrt(len(cell_rates)))
    return np.bincount(categories, cell_rates) / np.maximum(np.bincount(categories), 1)


def find_winner(layer_4: Spikes, window: Window) -> int | None:
    """Return the active category that fires ``WINNER_RATIO`` times as fast as any other, if there is one."""
    rates = compute_category_rates(layer_4.during(window).rates().values)
    second, first = np.sort(rates)[-2:]
    return int(rates.argmax()) if first >= max(ACTIVE_HZ, WINNER_RATIO * second) else None


def compute_reset_latency(layer_4: Spikes, category: int | None, window: Window) -> float:
    """Return the time into ``window`` at which the category's first pause starts; NaN without a pause."""
    if category is None:
        return np.nan
    cells = get_assembly_cells(isqrt(layer_4.size), category)
    times = np.sort(layer_4.during(window).select_cells(cells).times)
    starts = np.r_[window[0], times]
    counts = times.searchsorted(starts + PAUSE_S) - np.arange(len(starts))
    pauses = np.flatnonzero((counts < PAUSE_HZ * PAUSE_S * len(cells)) & (starts + PAUSE_S <= window[1]))
    return starts[pauses[0]] - window[0] if len(pauses) else np.nan


def compute_volley_latency(spikes: Spikes, window: Window) -> float:
    """Return the time into ``window`` at which the first volley is complete; NaN if there is none."""
    times = np.sort(spikes.during(window).times)
    counts = np.arange(1, len(times) + 1) - times.searchsorted(times - VOLLEY_S)
    volleys = np.flatnonzero(counts >= VOLLEY_SHARE * spikes.size)
    return times[volleys[0]] - window[0] if len(volleys) else np.nan


def select_assembly_weights(weights: Mapping[str, np.ndarray], category: int) -> dict[str, np.ndarray]:
    """Return a category's weights as its cells x relay cells. Any further axis, such as time, is kept."""
    cells = get_assembly_cells(isqrt(len(weights["top_down"])), category)
    return {
        "bottom_up": weights["bottom_up"][:, cells].swapaxes(0, 1),
        "top_down": weights["top_down"][cells],
    }


def select_category_weights(weights: Mapping[str, np.ndarray], category: int) -> dict[str, np.ndarray]:
    """Return the mean of ``select_assembly_weights`` over the category's cells."""
    return {name: values.mean(0) for name, values in select_assembly_weights(weights, category).items()}


def compute_correlation(a: np.ndarray, b: np.ndarray) -> float:
    """Return Pearson's correlation of two arrays; NaN if either is constant."""
    a, b = (x.ravel() - x.mean() for x in (a, b))
    return float(a @ b / np.sqrt((a @ a) * (b @ b))) if a.any() and b.any() else np.nan


def compute_orientation(weights: np.ndarray) -> float:
    """Return the contrast of the two bars' arms, from 1 for a horizontal map to -1 for a vertical one."""
    side = isqrt(weights.size)
    sheet, middle = weights.reshape(side, side), side // 2
    arms = middle + np.array([-2, -1, 1, 2])
    horizontal, vertical = sheet[middle, arms].sum(), sheet[arms, middle].sum()
    return float((horizontal - vertical) / (horizontal + vertical)) if horizontal + vertical else np.nan
