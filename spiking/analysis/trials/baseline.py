"""The test of a change from the baseline, which the PSTH and the power maps share."""

import numpy as np
from scipy import special

from spiking.signals import TIME_RESOLUTION, Window


def select_baseline(times: np.ndarray, baseline: Window, half_width: float) -> np.ndarray:
    """Return a mask of the baseline's times. Before the onset, their ``half_width`` may not reach it."""
    stop = min(baseline[1], -half_width) if baseline[1] <= 0 else baseline[1]
    return (times >= baseline[0] - TIME_RESOLUTION) & (times <= stop + TIME_RESOLUTION)


def compute_change_p_values(values: np.ndarray, is_baseline: np.ndarray) -> np.ndarray:
    """Return the two-sided p-value of a paired t-test of each time against the baseline's mean.

    ``values`` has shape (trials, times). Skewed values have a low variance wherever their mean is low by
    chance, which would inflate t, so the variance is at least its mean over the times.
    """
    if len(values) < 2 or not is_baseline.any():
        return np.full(values.shape[1], np.nan)
    differences = values - values[:, is_baseline].mean(1, keepdims=True)
    variances = differences.var(0, ddof=1)
    variances = np.maximum(variances, max(variances.mean(), 1e-18 * np.mean(values**2)))
    t_values = np.abs(differences.mean(0)) / np.sqrt(np.where(variances > 0, variances, np.inf) / len(values))
    return 2 * special.stdtr(len(values) - 1, -t_values)


def correct_p_values(p_values: np.ndarray) -> np.ndarray:
    """Apply Bonferroni's correction for the values that are not NaN."""
    return np.minimum(p_values * np.count_nonzero(~np.isnan(p_values)), 1)
