"""The orientation maps that follow from the afferent weights."""

import numpy as np

from networks.pglissom.stimuli import RETINA_CENTRE, render_gaussians
from networks.pglissom.wiring import LAYERS, Weights, get_sides
from spiking.result import Arrays

ANGLES = np.arange(12) * np.pi / 12
_OFFSETS = np.arange(-30, 30.1, 0.5)
_LINE_A2, _LINE_B2 = 1e6, 0.6


def compute_orientation_maps(weights: Weights) -> Arrays:
    """Return each layer's complex map, from each cell's peak afferent response to a line at each angle."""
    peaks: dict[str, list[np.ndarray]] = {layer: [] for layer in LAYERS}
    for angle in ANGLES:
        centres = RETINA_CENTRE + np.outer(_OFFSETS, [-np.sin(angle), np.cos(angle)])
        lines = render_gaussians(np.c_[centres, np.full(len(centres), angle)], _LINE_A2, _LINE_B2)
        for layer in LAYERS:
            peaks[layer].append((lines @ weights[f"{layer}_A"]).toarray().max(axis=0))
    # Importing spiking.analysis for this vector sum would put its measures in the key of trained weights.
    maps = {}
    for layer, side in get_sides(weights).items():
        total = np.sum(peaks[layer], axis=0)
        maps[layer] = (np.exp(2j * ANGLES) @ peaks[layer] / np.where(total > 0, total, 1)).reshape(side, side)
    return maps
