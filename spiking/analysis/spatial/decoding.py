"""Bayesian decoding of position from spike counts (Zhang et al. 1998, J Neurophysiol 79:1017)."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from spiking.analysis.spatial.rate_maps import Arena, compute_rate_maps
from spiking.analysis.spatial.trajectory import STEP, Trajectory
from spiking.errors import InputError
from spiking.parameters import validate_integer
from spiking.signals import Metrics, Spikes

WINDOW_S = 0.4
MAX_WINDOW_S = 10.0
FOLD_COUNT = 5
RATE_FLOOR_HZ = 0.01
"""Added to every rate, so that one spike outside a field does not exclude a position."""
MAX_MAP_VALUES = 50_000_000
"""The limit on cells times bins."""
_BATCH_VALUES = 1_000_000
_NULL_SHIFT_COUNT = 199


class Decoding(NamedTuple):
    """A row for each time window. Positions are in cm, with two columns, or one on a track."""

    times: np.ndarray
    """The middle of the window, in seconds."""
    positions: np.ndarray
    """The animal's mean position."""
    decoded_positions: np.ndarray
    """The centre of the most probable bin."""
    spike_counts: np.ndarray

    @property
    def errors_cm(self) -> np.ndarray:
        return np.linalg.norm(self.decoded_positions - self.positions, axis=1)

    def create_columns(self) -> dict[str, np.ndarray]:
        """Return the columns of ``decoding.csv``."""
        names = ("x_cm", "y_cm") if self.positions.shape[1] == 2 else ("position_cm",)
        return {
            "time_s": self.times.round(9),
            **dict(zip(names, self.positions.T, strict=True)),
            **{f"decoded_{name}": self.decoded_positions[:, axis] for axis, name in enumerate(names)},
            "error_cm": self.errors_cm,
            "spikes": self.spike_counts,
        }

    def compute_metrics(self) -> Metrics:
        """Return the errors, and compare their median with up to 199 circular shifts of the true positions.

        The shifts are evenly spaced from a tenth to nine tenths of the windows.
        """
        errors, count = self.errors_cm, len(self.times)
        shifts = np.unique(np.linspace(0.1 * count, 0.9 * count, _NULL_SHIFT_COUNT).astype(int))
        null_errors = [
            np.median(self._replace(positions=np.roll(self.positions, shift, axis=0)).errors_cm)
            for shift in shifts
        ]
        return {
            "median_error_cm": float(np.median(errors)),
            "mean_error_cm": float(errors.mean()),
            "chance_error_cm": float(np.median(null_errors)),
            "p_value": float((1 + np.sum(null_errors <= np.median(errors))) / (1 + len(shifts))),
            "windows": count,
            "silent_fraction": float(np.mean(self.spike_counts == 0)),
        }


def decode_position(
    spikes: Spikes, path: Trajectory, maps: np.ndarray, arena: Arena, window_s: float = WINDOW_S
) -> Decoding:
    """Decode the position in consecutive time windows, for independent Poisson cells and a uniform prior.

    The estimate is the bin x that maximises sum_i [n_i log f_i(x) - T f_i(x)], where n_i is the spike count
    of cell i in a window of length T, and f_i is its rate map plus 0.01 Hz. A window without spikes gives
    the bin with the lowest total rate. Maps made from the same spikes bias the error downwards, which
    `cross_validate_decoding` avoids.

    Parameters
    ----------
    spikes
        Spikes on the path's clock.
    path
        The animal's trajectory. It sets the windows, none of which spans a gap in it or in ``spikes``.
    maps
        Rates in Hz with shape (cells, rows, columns). A bin with NaN is never decoded.
    arena
        The bins of ``maps``.
    window_s
        The length of a window in seconds: a multiple of 0.02, up to 10.

    Returns
    -------
    Decoding
        The true and the decoded position in each window.

    Raises
    ------
    InputError
        If ``maps`` has another shape or no visited bin, or the path holds no whole window.
    """
    if maps.shape != (spikes.size, *arena.shape):
        raise InputError(f"maps must have shape {(spikes.size, *arena.shape)}; got {maps.shape}.")
    path = path.exclude_intervals(spikes.gaps)
    return _decode_windows(spikes, path, _create_windows(path, window_s), maps, arena)


def cross_validate_decoding(
    spikes: Spikes,
    path: Trajectory,
    arena: Arena | None = None,
    window_s: float = WINDOW_S,
    fold_count: int = FOLD_COUNT,
) -> Decoding:
    """Decode each of ``fold_count`` consecutive blocks of time with the rate maps of the other blocks.

    Parameters
    ----------
    spikes, path, window_s
        As for `decode_position`.
    arena
        The spatial bins. By default, bins of 2.5 cm around the path.
    fold_count
        The number of blocks, from 2 to 100.

    Returns
    -------
    Decoding
        Every window, decoded by maps to which its spikes did not contribute.

    Raises
    ------
    InputError
        If the path holds fewer windows than ``fold_count``, or cells times bins exceeds 50 million.
    """
    fold_count = validate_integer("fold_count", fold_count, 2, 100)
    path = path.exclude_intervals(spikes.gaps)
    windows = _create_windows(path, window_s, fold_count)
    arena = arena or Arena.from_positions(path.xy)
    if spikes.size * arena.size > MAX_MAP_VALUES:
        raise InputError(
            f"Decoding needs maps of {spikes.size} cells by {arena.size} bins, and the limit is "
            f"{MAX_MAP_VALUES} values. Raise bin_cm (--bin-size), or select fewer cells."
        )
    folds = []
    for held_out in np.array_split(windows, fold_count):
        training_path = path.select_samples(np.r_[: held_out[0, 0], held_out[-1, -1] + 1 : len(path)])
        maps = compute_rate_maps(spikes, training_path, arena)
        folds.append(_decode_windows(spikes, path, held_out, maps, arena))
    return Decoding(*map(np.concatenate, zip(*folds, strict=True)))


def _create_windows(path: Trajectory, window_s: float, min_count: int = 1) -> np.ndarray:
    """Return the indices of the path's samples, with a row for each window."""
    if not STEP <= window_s <= MAX_WINDOW_S or abs(window_s / STEP - round(window_s / STEP)) > 1e-6:
        raise InputError(
            f"window_s (--decode-window) must be a multiple of {STEP:g} s, up to {MAX_WINDOW_S:g} s; got "
            f"window_s={window_s:g}."
        )
    sample_count, indices = round(window_s / STEP), np.arange(len(path))
    first, last = path.find_segment_bounds()
    starts = indices[((indices - first) % sample_count == 0) & (indices + sample_count <= last + 1)]
    if len(starts) < min_count:
        raise InputError(
            f"The path holds {len(starts)} uninterrupted windows of window_s={window_s:g} (--decode-window), "
            f"and decoding needs {min_count}. Use a shorter window, or a longer path."
        )
    return starts[:, None] + np.arange(sample_count)


def _decode_windows(
    spikes: Spikes, path: Trajectory, windows: np.ndarray, maps: np.ndarray, arena: Arena
) -> Decoding:
    window_count, sample_count = windows.shape
    samples = path.select_samples(windows.ravel()).find_samples(spikes.times)
    in_window = samples >= 0
    counts = csr_array(
        (np.ones(in_window.sum()), (samples[in_window] // sample_count, spikes.cells[in_window])),
        shape=(window_count, spikes.size),
    )
    candidates = np.flatnonzero(~np.isnan(maps).any(axis=0))
    if not len(candidates):
        raise InputError("Every bin of maps is NaN for some cell, so no position can be decoded.")
    rates = np.ascontiguousarray(maps.reshape(spikes.size, -1)[:, candidates], float) + RATE_FLOOR_HZ
    log_rates, expected_counts = np.log(rates), sample_count * STEP * rates.sum(axis=0)
    batch_size = max(1, _BATCH_VALUES // len(candidates))
    best_indices = np.concatenate(
        [
            np.argmax(counts[start : start + batch_size] @ log_rates - expected_counts, axis=1)
            for start in range(0, window_count, batch_size)
        ]
    )
    coordinates = slice(len(arena.spatial_axes))
    return Decoding(
        path.times[windows].mean(axis=1),
        path.xy[windows, coordinates].mean(axis=1),
        arena.compute_bin_centres()[candidates[best_indices], coordinates],
        counts.sum(axis=1).astype(int),
    )
