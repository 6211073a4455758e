"""The observer chooses the interval whose most synchronous three elements are the more synchronous.

It sees only the correlations between regions: no position, orientation, rate or contour label.
"""

from itertools import combinations

import numpy as np

from networks.pglissom.experiments.detection.parameters import DetectionParameters
from networks.pglissom.experiments.detection.protocol import NO_CONTOUR
from networks.pglissom.experiments.integration.protocol import JITTERS_DEG
from networks.pglissom.viewing.measures import (
    compute_correlations,
    compute_grouping_metrics,
    compute_standard_error,
)
from spiking.result import Run
from spiking.signals import Metrics


def compute_metrics(run: Run, parameters: DetectionParameters) -> Metrics:
    metrics = {}
    for jitter, scores in zip(JITTERS_DEG, score_trials(run), strict=True):
        metrics[f"jitter-{jitter}.accuracy"] = float(scores.mean())
        metrics[f"jitter-{jitter}.accuracy_se"] = compute_standard_error(scores)
    fall = metrics[f"jitter-{JITTERS_DEG[0]}.accuracy"] - metrics[f"jitter-{JITTERS_DEG[-1]}.accuracy"]
    return {**metrics, "accuracy_fall": fall, **compute_grouping_metrics(run)}


def score_trials(run: Run) -> list[np.ndarray]:
    """Return the trials' scores at each of ``JITTERS_DEG``."""
    without_contour = compute_correlations(run[NO_CONTOUR])
    return [
        score_choices(compute_correlations(run[f"jitter-{jitter}"]), without_contour)
        for jitter in JITTERS_DEG
    ]


def score_choices(with_contour: np.ndarray, without_contour: np.ndarray) -> np.ndarray:
    """Score each trial's two correlation matrices: 1 if correct, 0 if wrong and 0.5 for a tie."""
    return (1 + np.sign(compute_evidence(with_contour) - compute_evidence(without_contour))) / 2


def compute_evidence(correlations: np.ndarray) -> np.ndarray:
    """Return each trial's highest mean correlation among any three elements. An undefined one counts as 0."""
    triples = np.array(list(combinations(range(correlations.shape[1]), 3)))
    return np.nan_to_num(correlations)[:, triples, np.roll(triples, 1, axis=1)].mean(axis=2).max(axis=1)
