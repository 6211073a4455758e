"""Estimates with p-values and confidence intervals."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

SURROGATE_COUNT = 199
"""The lowest p-value of a surrogate test is 0.005."""

NO_INTERVAL = (np.nan, np.nan)


@dataclass(frozen=True)
class Estimate:
    """A value with a p-value, an interval or both. If it is undefined, it is NaN and ``reason`` says why."""

    value: float
    p_value: float = np.nan
    """The probability of at least this value without any coupling."""
    interval: tuple[float, float] = NO_INTERVAL
    """The 95% confidence interval."""
    reason: str = ""

    def __float__(self) -> float:
        return self.value


def create_undefined_estimate(reason: str) -> Estimate:
    return Estimate(np.nan, reason=reason)


def run_surrogate_test(
    value: float, draw_surrogate: Callable[[np.random.Generator], float], count: int
) -> float:
    """Return the p-value of ``value`` among up to ``count`` surrogates; NaN if ``count`` is 0.

    Sampling stops once 20 surrogates have reached the value, which is exact (Besag and Clifford 1991). The
    generator is seeded, so the result is reproducible.
    """
    rng, exceedance_count = np.random.default_rng(0), 0
    for draw_count in range(1, count + 1):
        exceedance_count += not draw_surrogate(rng) < value - 1e-12  # a NaN counts as an exceedance
        if exceedance_count == 20:
            return float(exceedance_count / draw_count)
    return float((exceedance_count + 1) / (count + 1)) if count > 0 else np.nan


def compute_jackknife_interval(value: float, leave_one_out: np.ndarray) -> tuple[float, float]:
    """Return the 95% interval of a value in [-1, 1], from its leave-one-out estimates."""
    count = len(leave_one_out)
    if count < 3 or not np.isfinite(leave_one_out).all():
        return NO_INTERVAL
    margin = special.stdtrit(count - 1, 0.975) * np.sqrt((count - 1) * leave_one_out.var())
    return float(max(value - margin, -1)), float(min(value + margin, 1))
