"""The jitter windows of the null for synchrony, grouped into blocks that are independent under it."""

import math
from typing import NamedTuple

import numpy as np

from spiking.analysis.inputs import get_continuous_intervals, get_rows, validate_bin_count, validate_positive
from spiking.signals import TIME_RESOLUTION, Spikes, Trace

JITTER_WINDOW = 0.26
"""In seconds: longer than a theta cycle, and not a divisor of the round times at which protocols switch."""

_MIN_BINS = 4
_MIN_TARGET_BINS = 10
_BLOCK_VALUES = 30_000
"""The spikes and bins in one block, which then fits the processor's cache."""
_BLOCK_TRIALS = 25


class Block(NamedTuple):
    """Windows of ``bin_count`` bins each, which begin at ``starts`` seconds."""

    starts: np.ndarray
    bin_count: int
    is_aligned: bool
    """Whether the windows are the same part of different trials."""


class Partition(NamedTuple):
    """The blocks of one recording."""

    blocks: list[Block]
    replicate_count: int
    """The number of independent parts over which an effect is expected to extend."""
    bin_count: int
    """The number of bins in all windows, including those that were omitted because they have no spikes."""


def create_partition(signal: Spikes | Trace, bin_width: float, jitter_window: float) -> Partition:
    """Divide the continuous intervals into windows of about ``jitter_window`` seconds."""
    target_bins = max(validate_positive("jitter_window", jitter_window) / bin_width, _MIN_TARGET_BINS)
    if isinstance(signal, Spikes):
        validate_bin_count(
            math.ceil(signal.observed_duration / bin_width), bin_width, signal.observed_duration
        )
    partition = _partition_trials if len(signal.trials) > 1 else _partition_intervals
    return partition(signal, bin_width, target_bins)


def find_spike_ranges(
    spikes: Spikes, starts: np.ndarray, durations: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the index of the first spike in each window, and the window's spike count."""
    first = spikes.times.searchsorted(starts - TIME_RESOLUTION)
    return first, spikes.times.searchsorted(starts + durations - TIME_RESOLUTION) - first


def expand_ranges(first: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return ``range(first[k], first[k] + counts[k])`` for every k, concatenated."""
    return np.repeat(first - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())


def _partition_intervals(signal: Spikes | Trace, bin_width: float, target_bins: float) -> Partition:
    intervals = get_continuous_intervals(signal)
    totals = (np.diff(intervals)[:, 0] + TIME_RESOLUTION) // bin_width
    counts = np.maximum(np.rint(totals / target_bins), 1).astype(int) * (totals >= _MIN_BINS)
    owners, ranks = np.repeat(np.arange(len(counts)), counts), expand_ranges(0 * counts, counts)
    first, stop = (rank * totals[owners] // counts[owners] for rank in (ranks, ranks + 1))
    starts, lengths = intervals[owners, 0] + first * bin_width, (stop - first).astype(int)
    if isinstance(signal, Spikes):
        spike_counts = find_spike_ranges(signal, starts, lengths * bin_width)[1]
        sizes = (spike_counts + lengths) * (spike_counts > 1)
    else:
        sizes = len(get_rows(signal)) * lengths
    blocks = []
    for length in np.unique(lengths[sizes > 0]).tolist():
        selected = np.flatnonzero((lengths == length) & (sizes > 0))
        splits = np.flatnonzero(np.diff(np.cumsum(sizes[selected]) // _BLOCK_VALUES)) + 1
        blocks += [Block(part, length, False) for part in np.split(starts[selected], splits)]
    return Partition(blocks, max(int(np.count_nonzero(sizes)) // 2, 1), int(lengths.sum()))


def _partition_trials(signal: Spikes | Trace, bin_width: float, target_bins: float) -> Partition:
    """Lay the same windows over every trial, relative to its onset, and on over the time that follows it."""
    starts, stops, onsets = np.transpose(signal.trials)
    origins = onsets + np.quantile(starts - onsets, 0.5, method="higher")
    total = int((np.quantile(stops - origins, 0.5, method="lower") + TIME_RESOLUTION) / bin_width)
    length = max(total // max(round(total / target_bins), 1), _MIN_BINS)
    duration = length * bin_width

    intervals = get_continuous_intervals(signal)
    origins = origins[np.maximum(starts.searchsorted(intervals.mean(1)) - 1, 0)]
    first = np.ceil((intervals[:, 0] - origins - TIME_RESOLUTION) / duration).astype(int)
    counts = np.maximum((intervals[:, 1] - origins + TIME_RESOLUTION) // duration - first, 0).astype(int)
    positions = expand_ranges(first, counts)
    order = np.argsort(positions, kind="stable")
    window_starts = (np.repeat(origins, counts) + positions * duration)[order]
    groups = np.split(window_starts, np.flatnonzero(np.diff(positions[order])) + 1)
    blocks = [
        Block(part, length, True)
        for group in groups
        if len(group) > 1
        for part in np.array_split(group, -(-len(group) // _BLOCK_TRIALS))
    ]
    # An effect may be confined to one window of each trial, or to a tenth of a long trial.
    replicate_count = -(-len(starts) // _BLOCK_TRIALS) * max(len(groups) // 10, 1)
    return Partition(blocks, replicate_count, length * sum(len(block.starts) for block in blocks))
