"""Each condition's maps against the baseline's, in the room's coordinates and after the best alignment."""

from typing import NamedTuple

import numpy as np

from networks.gridplacemap.experiments.remapping.frames import get_frames
from networks.gridplacemap.experiments.remapping.parameters import CONDITIONS, RemappingParameters
from networks.gridplacemap.experiments.scores import compute_mean, get_path_and_arena
from networks.gridplacemap.experiments.tables import create_position_table
from networks.gridplacemap.populations import GRID_MAPS, MAPS
from spiking.analysis.spatial.rate_maps import compute_spatial_information
from spiking.analysis.spatial.realignment import Frame, correlate_cells, find_common_shift, transform_maps
from spiking.result import Run, Table
from spiking.signals import Metrics


class Alignment(NamedTuple):
    """A population against its baseline. The correlations have one value for each cell."""

    correlations: np.ndarray
    aligned_correlations: np.ndarray
    shift_cm: complex


def align_population(run: Run, parameters: RemappingParameters, condition: str, population: str) -> Alignment:
    """Apply the condition's rotation and rescaling to the baseline, and search for one shift of all cells."""
    recordings = run["baseline"], run[condition]
    baseline, maps = (recording.arrays[f"{population}.maps"] for recording in recordings)
    source, target = (get_path_and_arena(recording)[1] for recording in recordings)

    def move_baseline(frame: Frame) -> np.ndarray:
        return transform_maps(baseline, source, target, frame)

    frame = get_frames(parameters, condition)[0]._replace(shift_cm=0j)
    shift_cm = find_common_shift(move_baseline(frame), maps, target.bin_cm)
    aligned = move_baseline(frame._replace(shift_cm=complex(np.nan_to_num(shift_cm))))
    return Alignment(correlate_cells(move_baseline(Frame()), maps), correlate_cells(aligned, maps), shift_cm)


def compute_metrics(run: Run, parameters: RemappingParameters) -> Metrics:
    metrics: Metrics = {}
    for condition, recording in run.conditions.items():
        if condition != "baseline":
            metrics |= _compare_with_baseline(run, parameters, condition)
        path, arena = get_path_and_arena(recording)
        occupancy = arena.compute_occupancy(arena.get_bin_indices(path.xy))
        information = compute_spatial_information(recording.arrays["place.maps"], occupancy)
        metrics[f"{condition}.place.information_bits"] = compute_mean(information)
        metrics[f"{condition}.place.mean_rate_hz"] = compute_mean(recording.rates["place"].values)
    return metrics


def create_tables(run: Run) -> dict[str, Table]:
    parameters = RemappingParameters.resolve(run.parameters)
    rows = (
        (condition, name, cell, *values)
        for condition in CONDITIONS[1:]
        for name in MAPS
        for cell, values in enumerate(np.transpose(align_population(run, parameters, condition, name)[:2]))
    )
    header = "condition", "population", "cell", "correlation", "aligned_correlation"
    return {"positions.csv": create_position_table(run), "correlations.csv": (header, rows)}


def _compare_with_baseline(run: Run, parameters: RemappingParameters, condition: str) -> Metrics:
    metrics: Metrics = {}
    frames = dict(zip(GRID_MAPS, get_frames(parameters, condition), strict=True))
    for name in MAPS:
        alignment = align_population(run, parameters, condition, name)
        values = {
            "correlation": compute_mean(alignment.correlations),
            "aligned_correlation": compute_mean(alignment.aligned_correlations),
        }
        if name in frames:
            values["min_aligned_correlation"] = np.nan_to_num(alignment.aligned_correlations).min()
            values["shift_error_cm"] = abs(alignment.shift_cm - frames[name].shift_cm)
        metrics |= {f"{condition}.{name}.{key}": value for key, value in values.items()}
    return metrics
