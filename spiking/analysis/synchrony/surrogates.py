"""Surrogates of one block of jitter windows.

A pattern is the activity of one cell in one window. Surrogates move whole patterns, so bursts and
refractoriness survive. Without trials a pattern is rotated within its window; with trials it is moved to the
same window of another trial.
"""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse import csc_array

from spiking.analysis.inputs import get_rows, locate_bins
from spiking.analysis.synchrony.windows import Block, expand_ranges, find_spike_ranges
from spiking.signals import TIME_RESOLUTION, Spikes, Trace

_SAMPLES_PER_SPIKE = 8
"""Rotating one spike takes about as long as rotating this many samples."""


class Draws(NamedTuple):
    """Several surrogates of one block."""

    sums: np.ndarray
    """The weighted sum over cells, with shape (windows, draws, bins)."""
    trend_energy: np.ndarray | float
    """The squared linear trends of the single patterns, summed by (window, draw), up to a constant."""


class Sampler(Protocol):
    """A source of surrogates for one block."""

    size: int
    """The number of values that one draw takes."""

    def draw(self, count: int, rng: np.random.Generator | None) -> Draws:
        """Return ``count`` surrogates, or the data themselves if ``rng`` is None."""


class Patterns(NamedTuple):
    """Pattern k is ``rows[k]``, of cell ``cells[k]`` in window ``windows[k]``. They are sorted by cell."""

    cells: np.ndarray
    windows: np.ndarray
    rows: np.ndarray

    def select_cell(self, cell: int) -> Patterns:
        return Patterns(*(values[self.cells == cell] for values in self))


def create_unit_trend(bin_count: int) -> np.ndarray:
    """Return a linear ramp with mean 0 and norm 1."""
    ramp = np.arange(bin_count) - (bin_count - 1) / 2
    return ramp / np.linalg.norm(ramp)


def create_sampler(signal: Spikes | Trace, weights: np.ndarray, block: Block, bin_width: float) -> Sampler:
    """Return the sampler of a block, in which cell c counts ``weights[c]`` times."""
    if isinstance(signal, Trace):
        return create_pattern_sampler(_extract_sample_patterns(signal, block), block)
    binned = bin_spike_patterns(signal, block, bin_width)
    if not block.is_aligned and len(binned.cells) * block.bin_count > _SAMPLES_PER_SPIKE * len(binned.bins):
        return _SpikeRotationSampler(binned, weights, block)
    patterns = binned.build_counts(block)
    if block.is_aligned:
        patterns = subtract_locked_counts(patterns, block)
    patterns.rows[:] *= weights[patterns.cells, None]
    return create_pattern_sampler(patterns, block)


def create_pattern_sampler(patterns: Patterns, block: Block) -> Sampler:
    """Return the sampler of patterns. In an aligned block they must have no stimulus-locked part."""
    return (_TrialPermutationSampler if block.is_aligned else _RotationSampler)(patterns, block)


class SpikePatterns(NamedTuple):
    """The non-empty patterns of spikes. Pattern k has the next ``spike_counts[k]`` entries of ``bins``."""

    cells: np.ndarray
    windows: np.ndarray
    spike_counts: np.ndarray
    bins: np.ndarray

    def build_counts(self, block: Block) -> Patterns:
        shape = len(self.cells), block.bin_count
        indices = np.repeat(np.arange(shape[0]) * shape[1], self.spike_counts) + self.bins
        rows = np.bincount(indices, minlength=shape[0] * shape[1]).reshape(shape)
        return Patterns(self.cells, self.windows, rows.astype(float))


def bin_spike_patterns(spikes: Spikes, block: Block, bin_width: float) -> SpikePatterns:
    first, counts = find_spike_ranges(spikes, block.starts, block.bin_count * bin_width)
    indices = expand_ranges(first, counts)
    cells = spikes.cells[indices].astype(np.min_scalar_type(spikes.size))
    order = np.argsort(cells, kind="stable")
    cells, windows = cells[order], np.repeat(np.arange(len(counts)), counts)[order]
    bins = locate_bins(spikes.times[indices[order]] - block.starts[windows], 0, bin_width)
    heads = np.flatnonzero(np.diff(cells * np.int64(len(counts)) + windows, prepend=-1))
    return SpikePatterns(
        cells[heads],
        windows[heads],
        np.diff(heads, append=len(cells)),
        np.minimum(bins, block.bin_count - 1),
    )


def compute_expected_counts(patterns: Patterns, block: Block) -> np.ndarray:
    """Spread each pattern's spike count evenly over its window or, with trials, as its cell's PSTH."""
    shapes = _sum_over_trials(patterns.cells, patterns.rows) if block.is_aligned else np.ones(block.bin_count)
    return patterns.rows.sum(1, keepdims=True) * (shapes / shapes.sum(-1, keepdims=True))


def subtract_locked_counts(patterns: Patterns, block: Block) -> Patterns:
    """Return the residual counts, scaled to have the same variance in every trial whatever its gain."""
    totals = patterns.rows.sum(1, keepdims=True)
    cell_totals = _sum_over_trials(patterns.cells, np.hstack([totals, np.ones_like(totals)]))
    residuals = patterns.rows - compute_expected_counts(patterns, block)
    residuals *= np.sqrt(cell_totals[:, :1] / cell_totals[:, 1:] / totals)
    return patterns._replace(rows=_remove_mean_response(residuals, patterns.rows))


def _extract_sample_patterns(trace: Trace, block: Block) -> Patterns:
    values = get_rows(trace)
    first = np.ceil((block.starts - trace.start - TIME_RESOLUTION) / trace.step).astype(int)
    windows = sliding_window_view(values, block.bin_count, axis=1)
    samples = windows[:, np.clip(first, 0, windows.shape[1] - 1)]
    samples -= samples.mean(2, keepdims=True)
    rows = samples.reshape(-1, block.bin_count)
    if block.is_aligned:
        rows = _remove_mean_response((samples - samples.mean(1, keepdims=True)).reshape(rows.shape), rows)
    cells, window_indices = np.divmod(np.arange(len(rows)), len(first))
    return Patterns(cells, window_indices, rows)


def _sum_over_trials(cells: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return, for each pattern, the sum of the rows of its cell."""
    return (_create_sum_matrix(cells[:, None], int(cells.max(initial=0)) + 1) @ rows)[cells]


def _remove_mean_response(residuals: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Project out the population's mean response, whose size can vary separately from the baseline's."""
    response = rows.sum(0)
    response -= response.mean()
    response /= np.linalg.norm(response) or 1
    return residuals - np.outer(residuals @ response, response)


def _create_sum_matrix(targets: np.ndarray, row_count: int) -> csc_array:
    """Return the matrix that adds row k of its operand to each of the rows ``targets[k]``."""
    column_starts = np.arange(len(targets) + 1) * targets.shape[1]
    return csc_array((np.ones(targets.size), targets.ravel(), column_starts), (row_count, len(targets)))


def _draw_shifts(shape: tuple[int, int], bin_count: int, rng: np.random.Generator | None) -> np.ndarray:
    return np.zeros(shape, np.intp) if rng is None else rng.integers(bin_count, size=shape)


class _RotationSampler:
    """Rotates each pattern within its window."""

    def __init__(self, patterns: Patterns, block: Block) -> None:
        self.size = patterns.rows.size + len(block.starts) * block.bin_count
        self._rotations = sliding_window_view(np.tile(patterns.rows, 2), block.bin_count, axis=1)
        self._window_sums = _create_sum_matrix(patterns.windows[:, None], len(block.starts))
        self._trend = create_unit_trend(block.bin_count)

    def draw(self, count: int, rng: np.random.Generator | None) -> Draws:
        pattern_count, _, bin_count = self._rotations.shape
        shifts = _draw_shifts((pattern_count, count), bin_count, rng)
        rotated = self._rotations[np.arange(pattern_count)[:, None], shifts]
        sums = self._window_sums @ rotated.reshape(pattern_count, count * bin_count)
        trends = (rotated.reshape(-1, bin_count) @ self._trend).reshape(pattern_count, count)
        return Draws(sums.reshape(-1, count, bin_count), self._window_sums @ np.square(trends))


class _SpikeRotationSampler:
    """`_RotationSampler` for sparse patterns, in time that grows with their spikes and not their bins."""

    def __init__(self, patterns: SpikePatterns, weights: np.ndarray, block: Block) -> None:
        self.size = len(patterns.bins) + len(block.starts) * block.bin_count
        self._shape = len(block.starts), block.bin_count
        self._energy_sums = _create_sum_matrix(patterns.windows[:, None], len(block.starts))
        self._energy_sums.data *= np.square(weights[patterns.cells])
        self._owners = np.repeat(np.arange(len(patterns.cells)), patterns.spike_counts)
        self._weights = weights[patterns.cells][self._owners]
        self._bins, self._offsets = patterns.bins, patterns.windows[self._owners] * 2 * block.bin_count
        self._trend = np.tile(create_unit_trend(block.bin_count), 2)

    def draw(self, count: int, rng: np.random.Generator | None) -> Draws:
        (window_count, bin_count), pattern_count = self._shape, self._energy_sums.shape[1]
        draw_indices = np.arange(count)[:, None]
        bins = _draw_shifts((count, pattern_count), bin_count, rng).take(self._owners, axis=1)
        bins += self._bins
        owners = self._owners + pattern_count * draw_indices
        trends = np.bincount(owners.ravel(), self._trend.take(bins).ravel()).reshape(count, pattern_count)
        bins += self._offsets
        bins += 2 * window_count * bin_count * draw_indices
        unwrapped = np.bincount(
            bins.ravel(), np.tile(self._weights, count), 2 * count * window_count * bin_count
        ).reshape(count, window_count, 2, bin_count)
        sums = unwrapped[:, :, 0] + unwrapped[:, :, 1]
        return Draws(sums.swapaxes(0, 1), self._energy_sums @ np.square(trends, out=trends).T)


class _TrialPermutationSampler:
    """Permutes each cell's patterns among the trials in which it has one."""

    def __init__(self, patterns: Patterns, block: Block) -> None:
        self.size = len(patterns.cells) + len(block.starts) * block.bin_count
        self._patterns, self._block = patterns, block

    def draw(self, count: int, rng: np.random.Generator | None) -> Draws:
        cells, windows, rows = self._patterns
        keys = np.tile(np.arange(len(cells)), (count, 1))
        order = keys if rng is None else np.argsort(cells + rng.random(keys.shape))
        targets = windows[order.T] * count + np.arange(count)
        sums = _create_sum_matrix(targets, len(self._block.starts) * count) @ rows
        return Draws(sums.reshape(-1, count, self._block.bin_count), 0.0)
