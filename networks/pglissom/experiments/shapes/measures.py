"""Whether each drawn shape is one group."""

import numpy as np

from networks.pglissom.experiments.shapes.parameters import ShapesParameters
from networks.pglissom.viewing.displays import BACKGROUND
from networks.pglissom.viewing.measures import (
    SILENT,
    compute_input_metrics,
    compute_silent_share,
    group_tiled_elements,
)
from spiking.result import Recording, Run
from spiking.signals import Metrics

MIN_COVERAGE, MIN_PURITY = 0.9, 0.8
"""A shape is one group if that holds this share of its elements, and they are this share of the group."""


def compute_metrics(run: Run, parameters: ShapesParameters) -> Metrics:
    if run.input:
        return compute_input_metrics(run, parameters)
    metrics: Metrics = {}
    for name, recording in run.conditions.items():
        groups, shapes = find_groups(recording, parameters), recording.arrays["element_shapes"]
        masks = recording.arrays["element_drawings"] == np.arange(parameters.trials)[:, None]
        coverage, purity = np.transpose([score_drawing(groups[mask], shapes[mask]) for mask in masks])
        metrics |= {
            f"{name}.recovered_share": float(np.mean((coverage >= MIN_COVERAGE) & (purity >= MIN_PURITY))),
            f"{name}.exact_share": float(np.mean((coverage == 1) & (purity == 1))),
            f"{name}.coverage": float(coverage.mean()),
            f"{name}.purity": float(purity.mean()),
            f"{name}.silent_share": compute_silent_share(recording),
        }
    return metrics


def find_groups(recording: Recording, parameters: ShapesParameters) -> np.ndarray:
    """Return the group of each element of all the condition's drawings."""
    element_count = len(recording.arrays["picture_elements"])
    return group_tiled_elements(recording, element_count, parameters.group_correlation)


def score_drawing(groups: np.ndarray, shapes: np.ndarray) -> tuple[float, float]:
    """Return the lowest coverage and the lowest purity of the groups that hold the most of each shape."""
    scores = []
    for shape in np.unique(shapes[shapes != BACKGROUND]):
        counts = np.bincount(groups[(shapes == shape) & (groups != SILENT)], minlength=1)
        sizes = np.sum(shapes == shape), max(np.sum(groups == counts.argmax()), 1)
        scores.append(counts.max() / np.array(sizes))
    coverage, purity = np.min(scores, axis=0) if scores else (0, 0)
    return float(coverage), float(purity)
