"""How well predicted rates agree with spike counts, cell by cell."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from spiking.errors import InputError

ACTIVE_HZ = 1.0
"""A response is included only if its predicted or its counted rate is at least this."""
RESAMPLE_COUNT = 1000
STATISTICS = ("r_squared", "slope", "bias_hz", "error_hz")


@dataclass(frozen=True)
class Agreement:
    """Predicted rates x against trial-averaged counts per second y. An undefined statistic is NaN."""

    responses: int
    """The number of included pairs of a stimulus and an active cell."""
    r_squared: float
    """1 - sum (y - x)^2 / sum (y - its population's mean)^2. About the identity line: nothing is fitted."""
    slope: float
    """Of y on x, within populations. Noise in the counts does not bias it."""
    bias_hz: float
    """The mean of x - y."""
    error_hz: float
    """The root mean square of x - y."""
    intervals: Mapping[str, tuple[float, float]]
    """95% intervals of those four. They resample both stimuli and cells, which is conservative.

    They exist for one trial too. The lower bound of R squared is NaN if there are too few responses.
    """
    ceiling: float
    """The R squared that the true rates would reach, estimated from split halves of the trials."""
    floor_hz: float
    """The error in the limit of infinitely many trials."""
    error_by_trials: np.ndarray
    """The error with 1, 2, ... trials, averaged over all subsets of that size."""


def select_active_responses(predicted: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Return a mask of the responses where both rates were observed and either reaches ``ACTIVE_HZ``."""
    return np.maximum(predicted, counted) >= ACTIVE_HZ


def rate_agreement(
    predicted: ArrayLike | Mapping[str, ArrayLike], trials: ArrayLike | Mapping[str, ArrayLike]
) -> Agreement:
    """Compare predicted rates with trial-averaged spike counts per second.

    `Agreement` gives the formulas. Responses below 1 Hz in both forms are excluded, and each population is
    centred on its own mean, so neither silent cells nor differences between populations raise R squared.

    Parameters
    ----------
    predicted
        Rates in Hz, with shape (stimuli, cells), or a mapping of them by population. NaN marks an unobserved
        value.
    trials
        Counts per second, with shape (trials, stimuli, cells), or a mapping with the same populations.

    Returns
    -------
    Agreement
        The statistics and their intervals, which are NaN if every cell is silent. The ceiling and the floor
        need two trials.

    Raises
    ------
    InputError
        If the shapes or the populations differ, or a rate is infinite.
    """
    populations = _validate_populations(predicted, trials)
    trial_count, stimulus_count = populations[0][1].shape[:2]
    rng = np.random.default_rng(0)
    stimulus_weights = _draw_resampling_weights(stimulus_count, rng)
    totals = sum(_compute_sums(x, y, stimulus_weights, rng) for x, y in populations)
    response_count, error, squared_error, noise, spread_x, spread_y, covariance = np.asarray(totals)
    with np.errstate(divide="ignore", invalid="ignore"):
        spread_x, spread_y = (np.where(s > 1e-9 * response_count, s, np.nan) for s in (spread_x, spread_y))
        estimates = [
            1 - squared_error / spread_y,
            covariance / spread_x,
            error / response_count,
            np.sqrt(squared_error / response_count),
        ]
        # Over all splits, a quarter of the halves' mean squared difference is exactly variance / trials.
        systematic_variance = (squared_error[0] - noise[0] / trial_count) / response_count[0]
        noise_variances = noise[0] / response_count[0] / np.arange(1, trial_count + 1)
        error_by_trials = np.sqrt(np.maximum(systematic_variance + noise_variances, 0))
    r_squared, slope, bias, rms = (float(values[0]) for values in estimates)
    intervals = {
        name: _compute_interval(values[1:]) for name, values in zip(STATISTICS, estimates, strict=True)
    }
    intervals["r_squared"] = _compute_lower_bound(estimates[0][1:]), intervals["r_squared"][1]
    return Agreement(
        int(response_count[0]),
        r_squared,
        slope,
        bias,
        rms,
        intervals,
        ceiling=float(1 - noise[0] / trial_count / spread_y[0]),
        floor_hz=float(np.sqrt(np.maximum(systematic_variance, 0))),
        error_by_trials=np.append(error_by_trials[:-1], rms),
    )


def _validate_populations(
    predicted: ArrayLike | Mapping[str, ArrayLike], trials: ArrayLike | Mapping[str, ArrayLike]
) -> list[tuple[np.ndarray, np.ndarray]]:
    rates, counts = (
        argument if isinstance(argument, Mapping) else {"": argument} for argument in (predicted, trials)
    )
    if not rates or set(rates) != set(counts):
        raise InputError(
            f"predicted has the populations {sorted(rates)} and trials has {sorted(counts)}. Give the same "
            "populations."
        )
    pairs = [(np.asarray(rates[name], float), np.asarray(counts[name], float)) for name in rates]
    for x, y in pairs:
        if x.ndim != 2 or y.shape[1:] != x.shape or not y.size or y.shape[:2] != pairs[0][1].shape[:2]:
            raise InputError(
                f"predicted has shape {x.shape} and trials has shape {y.shape}. Give stimuli x cells "
                "and trials x stimuli x cells, with the same stimuli and trials in each population."
            )
        if np.isinf(x).any() or np.isinf(y).any():
            raise InputError(
                "predicted or trials contains an infinite rate. Mark unobserved values with NaN."
            )
    return pairs


def _draw_resampling_weights(count: int, rng: np.random.Generator) -> np.ndarray:
    """Return each item's multiplicity in each resample. Row 0 is the original sample."""
    return np.vstack([np.ones(count), rng.multinomial(count, np.full(count, 1 / count), RESAMPLE_COUNT)])


def _compute_sums(
    x: np.ndarray, trials: np.ndarray, stimulus_weights: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return one population's sufficient statistics, with a column for each resample."""
    y = trials.mean(0)
    is_included = select_active_responses(x, y)
    is_active_cell = is_included.any(0)
    if not is_active_cell.any():
        return np.zeros((7, RESAMPLE_COUNT + 1))
    variance = trials.var(0, ddof=1) if len(trials) > 1 else np.full_like(y, np.nan)
    cell_weights = _draw_resampling_weights(int(is_active_cell.sum()), rng)

    def sum_resamples(values: np.ndarray) -> np.ndarray:
        return (stimulus_weights @ np.where(is_included, values, 0)[:, is_active_cell] * cell_weights).sum(1)

    n = sum_resamples(np.ones_like(y))
    dx, dy = x - x[is_included].mean(), y - y[is_included].mean()
    sum_x, sum_y = sum_resamples(dx), sum_resamples(dy)
    centred_products = [
        sum_resamples(a * b) - sum_a * sum_b / np.maximum(n, 1)
        for a, b, sum_a, sum_b in [(dx, dx, sum_x, sum_x), (dy, dy, sum_y, sum_y), (dx, dy, sum_x, sum_y)]
    ]
    return np.array(
        [n, sum_resamples(x - y), sum_resamples((x - y) ** 2), sum_resamples(variance), *centred_products]
    )


def _compute_lower_bound(r_squared: np.ndarray) -> float:
    """Return the 2.5th percentile, with undefined resamples ranked lowest.

    Dropping them would give two responses an interval of zero width.
    """
    bound = np.percentile(np.where(np.isnan(r_squared), -np.inf, r_squared), 2.5, method="lower")
    return float(bound) if np.isfinite(bound) else np.nan


def _compute_interval(resampled: np.ndarray) -> tuple[float, float]:
    finite_values = resampled[np.isfinite(resampled)]
    if 2 * len(finite_values) <= len(resampled):
        return np.nan, np.nan
    low, high = np.percentile(finite_values, [2.5, 97.5])
    return float(low), float(high)
