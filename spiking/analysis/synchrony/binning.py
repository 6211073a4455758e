"""Bins that lie wholly inside the continuous intervals of a recording."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from spiking.analysis.inputs import (
    get_continuous_intervals,
    locate_bins,
    validate_bin_count,
    validate_positive,
)
from spiking.analysis.synchrony.windows import find_spike_ranges
from spiking.errors import InputError
from spiking.signals import TIME_RESOLUTION, Spikes

_CHUNK_SPIKES = 30_000


class BinnedSpikes(NamedTuple):
    """Cell ``cells[k]`` fired in bin ``bins[k]``. The bins are sorted."""

    cells: np.ndarray
    bins: np.ndarray
    lengths: np.ndarray
    """The number of bins in each continuous interval."""
    bin_count: int
    """The number of bins, including those that separate the intervals."""


def bin_spikes(spikes: Spikes, bin_width: float, separator_bins: int = 0) -> BinnedSpikes:
    """Bin each continuous interval from its start, and drop its last, partial bin.

    The intervals are numbered consecutively, with ``separator_bins`` empty bins between them.
    """
    intervals = get_continuous_intervals(spikes)
    lengths = ((np.diff(intervals)[:, 0] + TIME_RESOLUTION) / bin_width).astype(np.int64)
    validate_bin_count(int(lengths.sum()), bin_width, float(np.diff(intervals).max()))
    offsets = np.cumsum(lengths + separator_bins) - lengths - separator_bins
    cells, bins = [], []
    for start, length, offset, first, count in zip(
        intervals[:, 0],
        lengths,
        offsets,
        *find_spike_ranges(spikes, intervals[:, 0], lengths * bin_width),
        strict=True,
    ):
        interval_bins = locate_bins(spikes.times[first : first + count], start, bin_width)
        bins.append(np.add(np.minimum(interval_bins, length - 1, out=interval_bins), offset, dtype=np.int32))
        cells.append(spikes.cells[first : first + count])
    return BinnedSpikes(np.concatenate(cells), np.concatenate(bins), lengths, int(offsets[-1] + lengths[-1]))


def compute_count_variances(binned: BinnedSpikes, cell_count: int) -> np.ndarray:
    """Return the variance of each cell's count over the bins."""
    totals, squares = np.zeros((2, cell_count))
    for cells, bins in _iterate_chunks(binned):
        order = np.argsort(cells.astype(np.min_scalar_type(cell_count)), kind="stable")
        cells = cells[order]
        heads = np.flatnonzero(np.diff(cells * np.int64(binned.bin_count) + bins[order], prepend=-1))
        totals += np.bincount(cells, minlength=cell_count)
        squares += np.bincount(cells[heads], np.diff(heads, append=len(cells)) ** 2, cell_count)
    return (squares - totals**2 / binned.bin_count) / binned.bin_count


def compute_sum_variance(binned: BinnedSpikes, weights: np.ndarray) -> float:
    """Return the variance over the bins of the sum of the cells' weighted counts."""
    total = squares = 0.0
    for cells, bins in _iterate_chunks(binned):
        sums = np.bincount(np.cumsum(np.diff(bins, prepend=bins[0]) > 0), weights[cells])
        total, squares = total + sums.sum(), squares + sums @ sums
    return max(float(squares - total**2 / binned.bin_count) / binned.bin_count, 0)


def describe_unresolved_scale(spikes: Spikes, name: str, scale: float) -> str:
    """Return why the argument ``name`` cannot be measured at the spikes' resolution, or "" if it can."""
    if validate_positive(name, scale) >= spikes.resolution - TIME_RESOLUTION:
        return ""
    return f"{name}={scale:g} s is below the spikes' time resolution of {spikes.resolution:g} s"


def validate_scale(spikes: Spikes, name: str, scale: float) -> float:
    """Return the argument ``name``, a time scale that must not be below the spikes' resolution."""
    if reason := describe_unresolved_scale(spikes, name, scale):
        raise InputError(f"{reason}. Give a longer one.")
    return float(scale)


def _iterate_chunks(binned: BinnedSpikes) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield cells and bins in chunks that fit the processor's cache and split no bin."""
    cuts = np.unique(binned.bins.searchsorted(binned.bins[::_CHUNK_SPIKES]))
    for first, stop in pairwise([*cuts, len(binned.bins)]):
        yield binned.cells[first:stop], binned.bins[first:stop]
