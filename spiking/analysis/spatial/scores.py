"""Every spatial score of a set of cells, as the columns of one table."""

from collections.abc import Callable, Iterable
from functools import partial
from numbers import Integral

import numpy as np

from spiking.analysis.spatial.grids import GRID_THRESHOLD, MIN_GRID_FIELDS, Lattice, fit_lattices
from spiking.analysis.spatial.rate_maps import (
    Arena,
    compute_spatial_information,
    compute_stability,
    find_firing_fields,
)
from spiking.analysis.spatial.theta import measure_theta_modulation
from spiking.analysis.spatial.trajectory import STEP, Trajectory
from spiking.errors import InputError
from spiking.parameters import validate_integer
from spiking.signals import Spikes

type Scores = dict[str, np.ndarray]
"""Columns by name, with one value for each cell."""
type Row = dict[str, float]

DEFAULT_SHUFFLES = 200
MIN_SHUFFLES = 20
MAX_SHUFFLES = 10_000
MIN_SHIFT = 20.0
"""The minimum time shift of a shuffle, in seconds."""
PERCENTILE = 95
MIN_PLACE_INFORMATION_BITS = 0.5
MIN_PLACE_STABILITY = 0.3
_MIN_SAMPLE_COUNT = 4
_CELLS_PER_JOB = 16
"""With fewer, starting a worker process takes longer than it saves."""


def score_maps(maps: np.ndarray, occupancy: np.ndarray, bin_cm: float) -> Scores:
    """Return the scores that need only rate maps, and so also apply to rate models."""
    return {
        **dict(zip(Lattice._fields, fit_lattices(maps, bin_cm).T, strict=True)),
        "information_bits": compute_spatial_information(maps, occupancy),
        "peak_rate_hz": np.nanmax(maps, axis=(1, 2)),
    }


def validate_overlap(spikes: Spikes, path: Trajectory) -> None:
    """Raise InputError if the spikes and the path share no time."""
    path_range = f"{path.times[0]:.6g} to {path.times[-1]:.6g} s"
    if len(path := path.exclude_intervals(spikes.gaps)) < _MIN_SAMPLE_COUNT:
        raise InputError(
            f"The spikes were not observed during the path ({path_range}). Give both on one clock, and check "
            "the units."
        )
    if len(spikes) and (path.find_samples(spikes.times) < 0).all():
        raise InputError(
            f"The spikes ({spikes.times.min():.6g} to {spikes.times.max():.6g} s) are all outside the path "
            f"({path_range}). Give both on one clock, or the path's first time as --path-start, and check "
            "the units."
        )


def score_cells(
    spikes: Spikes,
    path: Trajectory,
    arena: Arena | None = None,
    *,
    shuffles: int = DEFAULT_SHUFFLES,
    seed: int = 1,
    jobs: int = 1,
    advance: Callable[[float], object] = lambda fraction: None,
) -> Scores:
    """Compute each cell's grid, place and theta scores, and classify it.

    A threshold is the 95th percentile over circular shifts of the cell's spikes along the path. ``stability``
    compares the two halves of the recording. Path samples in ``spikes.gaps`` are excluded first, so they are
    not occupancy, and no shift moves a spike there.

    Parameters
    ----------
    spikes
        Spikes on the path's clock.
    path
        The animal's trajectory.
    arena
        The spatial bins. By default, bins of 2.5 cm around the path.
    shuffles
        The number of shifts, from 20 to 10,000.
    seed
        The seed of the shifts.
    jobs
        The number of worker processes, which does not affect the scores.
    advance
        A callback that receives the fraction of the cells that are done.

    Returns
    -------
    dict of str to numpy.ndarray
        The columns that docs/spatial.md defines. A silent cell has NaN for gridness, information and
        stability, and the kind ``"other"``.

    Raises
    ------
    InputError
        If no spike lies within the path's times.
    """
    shuffles = validate_integer("shuffles", shuffles, MIN_SHUFFLES, MAX_SHUFFLES)
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed must be a non-negative integer; got seed={seed!r}.")
    validate_overlap(spikes, path)
    path = path.exclude_intervals(spikes.gaps)
    arena, samples = arena or Arena.from_positions(path.xy), path.find_samples(spikes.times)
    bins = arena.get_bin_indices(path.xy)
    margin = min(round(MIN_SHIFT / STEP), len(path) // 4)
    shifts = np.random.default_rng(seed).integers(margin, len(path) - margin, shuffles)
    on_path_indices = np.flatnonzero(samples >= 0)
    on_path_indices = on_path_indices[np.argsort(spikes.cells[on_path_indices], kind="stable")]
    counts = np.bincount(spikes.cells[on_path_indices], minlength=spikes.size)
    trains, rows = np.split(samples[on_path_indices], np.cumsum(counts)[:-1]), []
    for row in _map_trains(partial(_score_cell, bins=bins, arena=arena, shifts=shifts), trains, jobs):
        rows.append(row)
        advance(len(rows) / spikes.size)
    scores = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    theta = measure_theta_modulation(spikes)
    is_informative = scores["information_bits"] > scores["information_threshold_bits"]
    is_hexagonal = scores["gridness"] > np.fmax(scores["gridness_threshold"], GRID_THRESHOLD)
    is_grid = is_informative & is_hexagonal & (scores["fields"] >= MIN_GRID_FIELDS)
    is_place = (
        is_informative
        & (scores["information_bits"] > MIN_PLACE_INFORMATION_BITS)
        & (scores["stability"] > MIN_PLACE_STABILITY)
    )
    return scores | {
        "mean_rate_hz": counts / path.duration,
        "spikes": counts,
        "theta_index": theta.power_ratio,
        "theta_hz": theta.peak_hz,
        "theta_modulated": theta.modulated,
        "kind": np.select([is_grid, is_place], ["grid", "place"], "other"),
    }


def _map_trains(
    score_train: Callable[[np.ndarray], Row], trains: list[np.ndarray], jobs: int
) -> Iterable[Row]:
    if (jobs := min(jobs, len(trains) // _CELLS_PER_JOB)) < 2:
        return map(score_train, trains)
    from joblib import Parallel, delayed

    return Parallel(jobs, return_as="generator", max_nbytes=None)(map(delayed(score_train), trains))


def _score_cell(samples: np.ndarray, bins: np.ndarray, arena: Arena, shifts: np.ndarray) -> Row:
    """Score one cell. ``samples`` has each spike's path sample, and ``bins`` each path sample's bin."""

    def compute_rate_map(spike_bins: np.ndarray, occupancy: np.ndarray) -> np.ndarray:
        return arena.compute_rates(
            np.bincount(spike_bins, minlength=arena.size).reshape(arena.shape), occupancy
        )

    occupancy, half = arena.compute_occupancy(bins), len(bins) // 2
    full_map = compute_rate_map(bins[samples], occupancy)
    scores = {name: column[0] for name, column in score_maps(full_map[None], occupancy, arena.bin_cm).items()}
    first_map = compute_rate_map(bins[samples[samples < half]], arena.compute_occupancy(bins[:half]))
    second_map = compute_rate_map(bins[samples[samples >= half]], arena.compute_occupancy(bins[half:]))
    field_sizes = np.bincount(find_firing_fields(full_map).ravel())[1:]

    gridness, information = [], []
    for batch in np.array_split(shifts, min(len(shifts), 1 + len(shifts) * arena.size // 1_000_000)):
        counts = [
            np.bincount(bins.take(samples + shift, mode="wrap"), minlength=arena.size) for shift in batch
        ]
        shuffled = arena.compute_rates(np.reshape(counts, (-1, *arena.shape)), occupancy)
        null_scores = score_maps(shuffled, occupancy, arena.bin_cm)
        gridness.append(null_scores["gridness"])
        information.append(null_scores["information_bits"])
    return scores | {
        "gridness_threshold": _compute_threshold(np.concatenate(gridness)),
        "information_threshold_bits": _compute_threshold(np.concatenate(information)),
        "stability": float(compute_stability(first_map, second_map)),
        "fields": len(field_sizes),
        "field_area_cm2": field_sizes.mean() * arena.bin_cm**2 if len(field_sizes) else np.nan,
    }


def _compute_threshold(shuffled: np.ndarray) -> float:
    defined_scores = shuffled[~np.isnan(shuffled)]
    return float(np.percentile(defined_scores, PERCENTILE)) if len(defined_scores) else np.nan
