"""The cross-correlogram of two trains or groups, with its null."""

from dataclasses import dataclass, replace

import numpy as np

from spiking.analysis.inputs import SpikeSource, as_spikes, round_bin_width, validate_positive
from spiking.analysis.statistics import SURROGATE_COUNT
from spiking.analysis.synchrony.binning import BinnedSpikes, bin_spikes
from spiking.analysis.synchrony.pairs import count_lag_bins
from spiking.analysis.synchrony.significance import evaluate_correlogram_null
from spiking.analysis.synchrony.windows import JITTER_WINDOW
from spiking.errors import InputError
from spiking.signals import TIME_RESOLUTION, Spikes, Window, merge_spikes

_CHUNK_BINS = 16_384


@dataclass(frozen=True, eq=False)
class Correlogram:
    """How often the second train fired ``lags`` seconds after the first."""

    lags: np.ndarray
    counts: np.ndarray
    expected: np.ndarray
    """The counts of independent trains with the same slow rate changes and stimulus locking."""
    p_value: float
    """The probability of at least the highest excess of coincidences at any of the lags."""
    reason: str = ""


def cross_correlogram(
    a: SpikeSource,
    b: SpikeSource,
    window: Window | None = None,
    *,
    bin_width: float = 0.001,
    max_lag: float = 0.05,
    jitter_window: float = JITTER_WINDOW,
    surrogates: int = SURROGATE_COUNT,
) -> Correlogram:
    """Count the coincidences of two binned trains or groups: the sum of a[t] b[t + lag] for each lag.

    No pair of spikes spans a gap or a trial boundary. The counts have no edge correction;
    ``expected`` decreases with the lag accordingly.

    Parameters
    ----------
    a, b
        The spikes of each train or group, with the same window.
    window
        Start and stop in seconds. Required for spikes that do not carry their window.
    bin_width
        The bin width in seconds. It is rounded to a whole multiple of the spikes' ``resolution``.
    max_lag
        The maximum lag in seconds, below half the window.
    jitter_window
        In seconds. The null keeps each cell's activity in windows of about this length, and of at least
        five times ``max_lag``.
    surrogates
        The number of surrogates. With 0, the p-value is NaN.

    Returns
    -------
    Correlogram
        The counts, with a p-value. If a train is silent, the counts are 0 and the p-value is NaN.
    """
    pair = pool_groups(a, b, window)
    bin_width = round_bin_width(bin_width, pair.resolution)
    max_lag_bins = count_lag_bins(max_lag, bin_width)
    binned = bin_spikes(pair, bin_width, max_lag_bins)
    if 2 * max_lag_bins >= binned.lengths.max():
        raise InputError(f"max_lag is {max_lag!r} s, which is half the window or more. Give a shorter one.")
    lags = np.arange(-max_lag_bins, max_lag_bins + 1)
    counts = _count_coincidences(binned, max_lag_bins)
    if not np.bincount(binned.cells, minlength=2).all():
        return Correlogram(lags * bin_width, counts, np.zeros(len(lags)), np.nan, "a train was silent")
    expected_per_bin, p_value = evaluate_correlogram_null(
        pair,
        lags,
        bin_count=int(binned.lengths.sum()),
        bin_width=bin_width,
        jitter_window=max(validate_positive("jitter_window", jitter_window), 5 * max_lag),
        surrogates=surrogates,
    )
    bin_pair_counts = np.array([np.maximum(binned.lengths - abs(lag), 0).sum() for lag in lags])
    return Correlogram(lags * bin_width, counts, expected_per_bin * bin_pair_counts, p_value)


def pool_groups(a: SpikeSource, b: SpikeSource, window: Window | None) -> Spikes:
    """Return two groups as the cells 0 and 1, observed whenever both groups were."""
    first, second = (as_spikes(source, window) for source in (a, b))
    if not np.allclose(first.window, second.window, rtol=0, atol=TIME_RESOLUTION):
        raise InputError(f"The windows {first.window} and {second.window} differ. Give one window for both.")
    pair = merge_spikes(
        replace(group, cells=np.zeros(len(group), np.int8), size=1) for group in (first, second)
    )
    return as_spikes(replace(pair, gaps=(*first.gaps, *second.gaps), trials=first.trials or second.trials))


def _count_coincidences(pair: BinnedSpikes, max_lag_bins: int) -> np.ndarray:
    """Return the correlogram of the cells 0 and 1, from transforms of chunks that fit the cache."""
    from scipy import fft

    size = fft.next_fast_len(max(_CHUNK_BINS, 8 * max_lag_bins), real=True)
    first, second = (pair.bins[pair.cells == cell] for cell in (0, 1))
    cross_spectrum, step = np.zeros(size // 2 + 1, complex), size - 2 * max_lag_bins

    def transform_chunk(bins: np.ndarray, start: int, length: int) -> np.ndarray:
        chunk = bins[slice(*bins.searchsorted(np.array([start, start + length], bins.dtype)))]
        return fft.rfft(np.bincount(chunk - start, minlength=size))

    for start in (np.unique(first // step) * step).tolist():
        cross_spectrum += transform_chunk(first, start, step).conj() * transform_chunk(
            second, start - max_lag_bins, size
        )
    return np.rint(fft.irfft(cross_spectrum, size)[: 2 * max_lag_bins + 1]).astype(int)
