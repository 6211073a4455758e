"""Reads the scores that the trials stored, and computes the metrics that all experiments have."""

from math import prod

import numpy as np

from networks.gridplacemap.parameters import PathParameters
from networks.gridplacemap.stimuli import STRIPE_ORIGIN
from spiking.analysis.spatial.grids import GRID_THRESHOLD
from spiking.analysis.spatial.rate_maps import Arena
from spiking.analysis.spatial.tracks import Track, TrackArena
from spiking.analysis.spatial.trajectory import Trajectory
from spiking.result import Recording, Run
from spiking.signals import Metrics


def get_last_recording(run: Run) -> Recording:
    return list(run.conditions.values())[-1]


def get_path_and_arena(recording: Recording) -> tuple[Trajectory, Arena]:
    position = recording.traces["position"]
    x, y, row_count, column_count, bin_cm = recording.arrays["arena"].tolist()
    arena = Arena((x, y), (int(row_count), int(column_count)), bin_cm, bin_cm)
    return Trajectory(position.times, position.values.T), arena


def get_track(recording: Recording) -> Track:
    return Track(*recording.arrays["track"].tolist())


def linearize_path(recording: Recording) -> tuple[Trajectory, TrackArena]:
    """Return the path and the arena of the recording's ``POPULATION.track_maps``."""
    path, arena = get_path_and_arena(recording)
    return get_track(recording).linearize(path, arena.bin_cm, arena.smoothing_cm)


def find_main_fields(rate_map: np.ndarray, labels: np.ndarray) -> list[int]:
    """Return those ``labels`` of ``find_firing_fields`` whose field reaches half of the map's peak."""
    return sorted(set(labels[rate_map > np.nanmax(rate_map) / 2].tolist()) - {0})


def get_scores(recording: Recording, population: str, score: str) -> np.ndarray:
    """Return a row for each scored trial up to the recorded one, and a column for each cell."""
    return recording.arrays[f"{population}.{score}"]


def get_grid_spacings(recording: Recording, population: str) -> np.ndarray:
    """Return the spacings, in cm, of the recorded trial's grid cells."""
    is_grid = get_scores(recording, population, "gridness")[-1] > GRID_THRESHOLD
    return get_scores(recording, population, "spacing_cm")[-1, is_grid]


def compute_spacing_history(recording: Recording, population: str) -> np.ndarray:
    """Return the grid cells' median spacing on each scored trial."""
    gridness, spacing = (get_scores(recording, population, score) for score in ("gridness", "spacing_cm"))
    return np.array([compute_median(row) for row in np.where(gridness > GRID_THRESHOLD, spacing, np.nan)])


def compute_mean(values: np.ndarray) -> float:
    """Ignore NaN, and return it if there is no other value."""
    return float(np.nanmean(values)) if np.isfinite(values).any() else np.nan


def compute_median(values: np.ndarray) -> float:
    """Ignore NaN, and return it if there is no other value."""
    return float(np.nanmedian(values)) if np.isfinite(values).any() else np.nan


def count_square_cells(recording: Recording, population: str) -> int:
    is_square, is_hexagonal = (
        get_scores(recording, population, score)[-1] > GRID_THRESHOLD for score in ("squareness", "gridness")
    )
    return int((is_square & ~is_hexagonal).sum())


def compute_run_metrics(run: Run, parameters: PathParameters) -> Metrics:
    """Return the trial count, any note for the reader, and the path's metrics."""
    path, arena = get_path_and_arena(get_last_recording(run))
    metrics: Metrics = {"trials_in_all": int(run.weights["trials"])}
    values, full_size_values = parameters.model_dump(), parameters.resolve({"size": "full"}).model_dump()
    is_shunting = run.form == "rate" and values.get("rate_model") == "shunting"
    factors = ("learning_rate", "shunting_speedup") if is_shunting else ("learning_rate",)
    notes = []
    if (speedup := prod(values[name] / full_size_values[name] for name in factors)) > 1.001:
        notes.append(f"Learning is {speedup:g} times faster than at --size full.")
    if run.input and run.start and STRIPE_ORIGIN not in run.start:
        notes.append(
            "The starting weights store no stripe origin, so the centre of this path's bounding box is used. "
            "If the training path had another centre, the maps are shifted by the difference."
        )
    if notes:
        metrics["note"] = " ".join(notes)
    metrics |= {"path.duration_s": path.duration, "path.coverage": arena.compute_coverage(path.xy)}
    for name, value in run.input.items():
        if name.startswith("path."):
            metrics[name] = value.tobytes().decode() if name == "path.source" else value.item()
    return metrics
