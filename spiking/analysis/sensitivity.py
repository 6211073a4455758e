"""Which of many simultaneously drawn parameters decide an outcome."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

HARMONIC_COUNT = 2
"""Enough for a monotonic or single-peaked dependence. More would only add noise."""
MIN_SAMPLE_COUNT = 8
SIGNIFICANCE_LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class Sensitivity:
    """Each array has a value for each parameter. They are NaN if the outcome is constant or too rare."""

    first_order: np.ndarray
    """The share of the outcome's rank variance that the parameter explains alone. Noise can be negative."""
    correlation: np.ndarray
    """Spearman's coefficient, which gives the direction."""
    p_values: np.ndarray
    """Against no dependence, with Bonferroni's correction for the number of parameters."""

    @property
    def is_significant(self) -> np.ndarray:
        return self.p_values < SIGNIFICANCE_LEVEL


def compute_sensitivity(samples: ArrayLike, outcomes: ArrayLike) -> Sensitivity:
    """Estimate first-order sensitivity indices by RBD-FAST (Tarantola, Gatelli and Mara 2006), through SALib.

    The index is the share of power in the first harmonics of the outcomes, when these are ordered by one
    parameter, corrected for bias (Tissot and Prieur 2012). It is computed on ranks, so one outlier cannot
    decide it. Without dependence the uncorrected share follows a beta distribution, which gives the p-value.

    Parameters
    ----------
    samples
        Draws x parameters, drawn independently.
    outcomes
        A value for each draw. Draws with NaN are left out.
    """
    from SALib.analyze import rbd_fast
    from scipy import stats

    values = np.asarray(outcomes, float)
    inputs, ranks = (
        np.asarray(samples, float)[np.isfinite(values)],
        stats.rankdata(values[np.isfinite(values)]),
    )
    count, parameter_count = inputs.shape
    if count < MIN_SAMPLE_COUNT or not np.ptp(ranks):
        return Sensitivity(*np.full((3, parameter_count), np.nan))
    shares = np.array(
        [
            rbd_fast.compute_first_order(rbd_fast.permute_outputs(column, ranks), HARMONIC_COUNT)
            for column in inputs.T
        ]
    )
    p_values = stats.beta.sf(shares, HARMONIC_COUNT, (count - 1) / 2 - HARMONIC_COUNT) * parameter_count
    correlation = np.corrcoef(ranks, stats.rankdata(inputs, axis=0).T)[0, 1:]
    return Sensitivity(rbd_fast.unskew_S1(shares, HARMONIC_COUNT, count), correlation, p_values.clip(max=1))
