"""The scores of cells on a linear track, for each running direction."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from spiking.analysis.spatial.rate_maps import compute_rate_maps, correlate_maps
from spiking.analysis.spatial.scores import Scores, score_cells
from spiking.analysis.spatial.tracks import DIRECTIONS, Track, TrackArena
from spiking.analysis.spatial.trajectory import Trajectory
from spiking.signals import Metrics, Spikes

MIN_DIRECTION_DURATION = 1.0
"""In seconds. A direction in which the animal ran for less is not scored."""
_DIRECTION_SCORES = ("peak_rate_hz", "information_bits", "information_threshold_bits", "stability", "fields")


def compute_track_metrics(track: Track) -> Metrics:
    return {f"track.{name}": getattr(track, name) for name in ("length_cm", "width_cm", "angle_deg")}


def find_peak_positions(maps: np.ndarray, arena: TrackArena) -> np.ndarray:
    """Return the position in cm of each map's maximum along the last axis; NaN for a silent map."""
    rates = np.nan_to_num(maps)
    return np.where(rates.any(axis=-1), arena.positions_cm[rates.argmax(axis=-1)], np.nan)


def compare_directions(maps: np.ndarray) -> Scores:
    """Return ``directionality`` and ``direction_correlation`` for maps on a `TrackArena`.

    Directionality is (F - B) / (F + B), where F and B are the mean forward and backward rates over the bins
    that were visited in both directions. Both scores are NaN for a silent cell.
    """
    forward, backward = maps[:, 0], maps[:, 1]
    with np.errstate(invalid="ignore"):
        directionality = np.nansum(forward - backward, axis=1) / np.nansum(forward + backward, axis=1)
    return {"directionality": directionality, "direction_correlation": correlate_maps(forward, backward)}


def score_track_cells(
    spikes: Spikes,
    path: Trajectory,
    arena: TrackArena,
    *,
    advance: Callable[[float], object] = lambda fraction: None,
    **options: Any,
) -> Scores:
    """Score each cell along a track, over the whole path and separately for each running direction.

    Parameters
    ----------
    spikes
        Spikes on the path's clock.
    path, arena
        The result of `Track.linearize`.
    advance, **options
        As for `score_cells`.

    Returns
    -------
    dict of str to numpy.ndarray
        The columns of `score_cells` without a lattice, and those for tracks that docs/spatial.md defines.
        ``kind`` is ``"place"`` for a place cell in either direction, and otherwise ``"other"``.
    """

    def score_pass(index: int, pass_spikes: Spikes, pass_path: Trajectory) -> Scores:
        def advance_pass(fraction: float) -> None:
            advance((index + fraction) / (len(DIRECTIONS) + 1))

        return score_cells(pass_spikes, pass_path, arena.merge_rows(), advance=advance_pass, **options)

    scores, is_place = score_pass(0, spikes, path), np.zeros(spikes.size, bool)
    path, maps = path.exclude_intervals(spikes.gaps), compute_rate_maps(spikes, path, arena)
    for row, direction in enumerate(DIRECTIONS):
        columns = dict.fromkeys(_DIRECTION_SCORES, np.full(spikes.size, np.nan))
        runs = path.select_samples(arena.get_rows(path) == row)
        if runs.duration >= MIN_DIRECTION_DURATION:
            in_run = runs.find_samples(spikes.times) >= 0
            run_spikes = replace(spikes, cells=spikes.cells[in_run], times=spikes.times[in_run])
            columns = score_pass(row + 1, run_spikes, runs)
            is_place |= columns["kind"] == "place"
        scores[f"{direction}_peak_cm"] = find_peak_positions(maps[:, row], arena)
        scores |= {f"{direction}_{name}": columns[name] for name in _DIRECTION_SCORES}
    return scores | compare_directions(maps) | {"kind": np.where(is_place, "place", "other")}
