"""The spike time tiling coefficient of every pair of cells."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from spiking.analysis.inputs import get_continuous_intervals
from spiking.analysis.synchrony.windows import expand_ranges, find_spike_ranges
from spiking.signals import TIME_RESOLUTION, Spikes

_DENSE_VALUES = 1_000_000
_MIN_CHUNK_SPIKES = 50_000
_CHUNK_SPIKES_PER_CELL = 500
_MAX_SWEEP_CELLS = 11
"""One bit for each cell and five for the event type fill 16 bits."""


class _Tiles(NamedTuple):
    """Tile k runs from ``radius`` before spike ``first[k]`` to ``radius`` after spike ``last[k]``."""

    first: np.ndarray
    last: np.ndarray
    edges: np.ndarray
    """Cell c has the tiles from ``edges[c]`` up to ``edges[c + 1]``."""
    radius: float


def compute_tiling_matrix(spikes: Spikes, dt: float) -> np.ndarray:
    """Return the `sttc_matrix` of sorted spikes."""
    if step := spikes.resolution:  # a tile covers a whole number of possible spike times
        dt = ((dt + TIME_RESOLUTION) // step + 0.5) * step
    cells, times, intervals = _separate_intervals(spikes, 3 * dt)
    coincidences, tiled_time = np.zeros((spikes.size, spikes.size)), np.zeros(spikes.size)
    # Chunks overlap by more than a tile. Subtracting the overlaps counts every spike and moment once.
    cuts = np.arange(0, len(times), max(_MIN_CHUNK_SPIKES, _CHUNK_SPIKES_PER_CELL * spikes.size))
    overlap_stops = times.searchsorted(times[cuts[1:]] + 3 * dt)
    for sign, firsts, stops in ((1, cuts, [*overlap_stops, len(times)]), (-1, cuts[1:], overlap_stops)):
        for first, stop in zip(firsts, stops, strict=False):
            counts, lengths = _count_tiles(cells[first:stop], times[first:stop], spikes.size, intervals, dt)
            coincidences += sign * counts
            tiled_time += sign * lengths

    totals = np.bincount(cells, minlength=spikes.size)
    tiled_fraction = tiled_time[:, None] / spikes.observed_duration
    spike_fraction = coincidences / np.where(totals > 0, totals, np.nan)
    denominator = 1 - spike_fraction * tiled_fraction
    directed = np.divide(
        spike_fraction - tiled_fraction,
        denominator,
        out=np.ones_like(spike_fraction),
        where=~(denominator < 1e-12),
    )
    return (directed + directed.T) / 2


def _separate_intervals(spikes: Spikes, separation: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return cells, times and continuous intervals on a clock with ``separation`` added between intervals."""
    intervals = get_continuous_intervals(spikes)
    first, counts = find_spike_ranges(spikes, intervals[:, 0], np.diff(intervals)[:, 0])
    selection = slice(None) if counts.sum() == len(spikes) else expand_ranges(first, counts)
    shifts = separation * np.arange(len(intervals)) - spikes.window[0]
    times = np.repeat(shifts, counts)
    times += spikes.times[selection]
    return spikes.cells[selection], times, intervals + shifts[:, None]


def _count_tiles(
    cells: np.ndarray, times: np.ndarray, cell_count: int, intervals: np.ndarray, dt: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the spike count of ``a`` in the tiles of ``b`` at ``[b, a]``, and each cell's tiled time."""
    order = np.argsort(cells.astype(np.min_scalar_type(cell_count)), kind="stable")
    totals, train_times = np.bincount(cells, minlength=cell_count), times[order]
    # A cell's tiles are merged where they overlap, so that no spike or moment counts twice.
    radius, offsets = dt + TIME_RESOLUTION, np.cumsum(totals) - totals
    starts_tile = np.diff(train_times, prepend=0) > 2 * radius
    starts_tile[offsets[totals > 0]] = True
    bounds = np.flatnonzero(np.append(starts_tile, True))
    tiles = _Tiles(
        bounds[:-1], bounds[1:] - 1, np.append(bounds.searchsorted(offsets), len(bounds) - 1), radius
    )
    first_times, last_times = train_times[tiles.first], train_times[tiles.last]
    starts, stops = intervals[intervals[:, 1].searchsorted(first_times - dt)].T
    lengths = np.minimum(last_times + dt, stops) - np.maximum(first_times - dt, starts)
    tiled_time = np.bincount(cells[order[tiles.first]], lengths, cell_count)
    if cell_count <= _MAX_SWEEP_CELLS:
        return _count_by_sweep(train_times, totals, tiles), tiled_time
    return _count_by_blocks(cells, times, order, tiles), tiled_time


def _count_by_sweep(times: np.ndarray, totals: np.ndarray, tiles: _Tiles) -> np.ndarray:
    """Return, at ``[b, a]``, the number of spikes of ``a`` in the tiles of ``b``, for a few cells.

    Spikes and tile edges are sorted together, each as an integer whose low bits encode its type. In that
    order, one bit for each cell is set while one of its tiles is open. ``totals`` has the spike counts.
    """
    cell_count, ends = len(totals), np.c_[times[tiles.first] - tiles.radius, times[tiles.last] + tiles.radius]
    events = np.append(times, ends)
    events *= 2.0**56 / events.max(initial=1)
    events = events.astype(np.int64)
    events <<= 5
    events |= np.repeat(np.arange(2 * cell_count), np.append(totals, 2 * np.diff(tiles.edges)))
    events.sort(kind="stable")  # the stable sort merges runs that are already sorted
    events &= 31
    toggle_masks = np.r_[np.zeros(cell_count), 32 << np.arange(cell_count)].astype(np.uint16)
    events |= np.bitwise_xor.accumulate(toggle_masks.take(events))
    counts = np.bincount(events, minlength=32 << cell_count).reshape(-1, 32)[:, :cell_count]
    return (np.arange(1 << cell_count) >> np.c_[:cell_count] & 1) @ counts


def _count_by_blocks(cells: np.ndarray, times: np.ndarray, order: np.ndarray, tiles: _Tiles) -> np.ndarray:
    """Return the counts of `_count_by_sweep` for any number of cells.

    The spikes are divided into blocks. Blocks that a tile covers completely are counted by one matrix
    product, and only the few spikes at its two ends are counted individually. The spikes are sorted by
    time, and ``order`` sorts them by cell.
    """
    cell_count = len(tiles.edges) - 1
    tile_cells = np.repeat(np.arange(cell_count), np.diff(tiles.edges))
    first = times.searchsorted(times - tiles.radius)[order[tiles.first]]
    stop = times.searchsorted(times + tiles.radius, "right")[order[tiles.last]]
    block_size = max(cell_count // 24, 4)
    inner_first = -(-first // block_size)
    inner_stop = np.maximum(stop // block_size, inner_first)
    coincidences = np.zeros((cell_count, cell_count))

    starts = np.column_stack([first, inner_stop * block_size])
    lengths = np.maximum(np.column_stack([np.minimum(inner_first * block_size, stop), stop]) - starts, 0)
    for cell, tile_range in enumerate(pairwise(tiles.edges)):
        begin, length = (part[slice(*tile_range)].ravel() for part in (starts, lengths))
        coincidences[cell] = np.bincount(cells[expand_ranges(begin, length)], minlength=cell_count)

    covers_block = inner_stop > inner_first
    block_count = len(cells) // block_size
    coverage_changes = csr_array(
        (
            np.repeat(np.array([1, -1], np.float32), covers_block.sum()),
            (
                np.r_[inner_first[covers_block], inner_stop[covers_block]],
                np.tile(tile_cells[covers_block], 2),
            ),
        ),
        shape=(block_count + 1, cell_count),
    )
    covered = np.zeros((1, cell_count), np.float32)
    step = max(_DENSE_VALUES // max(cell_count, 1), cell_count) // 2
    for start in range(0, block_count if covers_block.any() else 0, step):
        count = min(step, block_count - start)
        covered = covered[-1] + np.cumsum(coverage_changes[start : start + count].toarray(), axis=0)
        flat_indices = (
            np.repeat(np.arange(count) * cell_count, block_size)
            + cells[start * block_size : (start + count) * block_size]
        )
        block_counts = np.bincount(flat_indices, minlength=count * cell_count).reshape(count, cell_count)
        coincidences += covered.T @ block_counts.astype(np.float32)
    return coincidences
