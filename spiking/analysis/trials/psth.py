"""Averages over trials: the peri-stimulus time histogram and the evoked field."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from spiking.analysis.trials.cutting import TrialSet
from spiking.errors import InputError
from spiking.signals import Trace

_MIN_SPIKES_PER_BIN = 20
"""With fewer spikes in all trials together, a bin's mean is not normally distributed."""


@dataclass(frozen=True, eq=False)
class TrialAverage:
    """The mean over trials at each time, and its pointwise 95% interval (NaN for one trial)."""

    times: np.ndarray
    """In seconds from the onset. For a PSTH, the centres of the bins."""
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    trials: Trace
    """The values that were averaged, with a row for each trial."""


def average_trials(trials: Trace) -> TrialAverage:
    """Compute the mean over trials with Student's 95% interval. For a field, this is the evoked potential.

    Parameters
    ----------
    trials
        A row for each trial, as from ``TrialSet.get_channel``.

    Returns
    -------
    TrialAverage
        In the unit of ``trials``.
    """
    if not (count := len(trials.values)):
        raise InputError("trials is empty, so there is nothing to average. Check the events and the window.")
    mean = trials.values.mean(0)
    deviation = trials.values.std(0, ddof=1) if count > 1 else np.nan
    margin = special.stdtrit(count - 1, 0.975) * deviation / np.sqrt(count)
    return TrialAverage(trials.times, mean, mean - margin, mean + margin, trials)


def compute_psth(trials: TrialSet, *, bin_width: float | None = None) -> TrialAverage:
    """Compute the peri-stimulus time histogram: the mean rate per cell in each bin.

    The interval is Student's, over trials. In a bin with fewer than 20 spikes it is widened to include the
    exact Poisson interval.

    Parameters
    ----------
    trials
        From `cut_trials`.
    bin_width
        In seconds, rounded to a multiple of the spikes' resolution. By default, a round width that gives
        up to 150 bins, or down to 10 where spikes are few.

    Returns
    -------
    TrialAverage
        In Hz. The onset is a bin edge.
    """
    if bin_width is None:
        spike_count = 0 if trials.spikes is None else len(trials.spikes)
        bin_count = np.clip(spike_count / _MIN_SPIKES_PER_BIN, 25, 150)
        bin_width = round_up_step(np.ptp(trials.window) / bin_count)
    rates = trials.compute_rates(bin_width)
    average = average_trials(rates)
    exposure = len(trials) * max(trials.cell_count, 1) * rates.step
    counts = np.rint(average.mean * exposure)
    is_sparse = counts < _MIN_SPIKES_PER_BIN
    poisson_low = np.where(is_sparse, np.nan_to_num(special.gammaincinv(counts, 0.025)) / exposure, np.inf)
    poisson_high = np.where(is_sparse, special.gammaincinv(counts + 1, 0.975) / exposure, 0)
    return replace(
        average, low=np.minimum(average.low, poisson_low).clip(0), high=np.maximum(average.high, poisson_high)
    )


def round_up_step(step: float) -> float:
    """Return the next value of the series 1, 2, 5, 10, 20, ... at any power of ten."""
    candidates = 10.0 ** np.floor(np.log10(step)) * np.array([1, 2, 5, 10])
    return float(candidates[candidates >= step * (1 - 1e-6)][0])
