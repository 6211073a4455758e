"""The errors of decoding, and the space within which one cell's firing is unambiguous."""

import numpy as np
from scipy import ndimage

from networks.gridplacemap.experiments.decoding.parameters import DecodingParameters
from networks.gridplacemap.experiments.scores import compute_mean, find_main_fields, get_path_and_arena
from networks.gridplacemap.experiments.tables import create_position_table
from networks.gridplacemap.populations import GRID_MAPS, MAPS
from spiking.analysis.spatial.decoding import Decoding, decode_position
from spiking.analysis.spatial.rate_maps import find_firing_fields
from spiking.result import Run, Table
from spiking.signals import Metrics, merge_spikes

SOURCES = {**{name: (name,) for name in MAPS}, "grid": GRID_MAPS}
"""The populations that each decoder reads."""
PEAK_RADIUS_CM = 15.0
"""This holds one field of any map, and no second."""


def decode_test_path(run: Run, parameters: DecodingParameters, source: str) -> Decoding:
    """Decode the ``test`` path with the rate maps of the ``template`` path."""
    path, arena = get_path_and_arena(run["test"])
    spikes = merge_spikes(run["test"].spikes[name] for name in SOURCES[source])
    maps = np.concatenate([run["template"].arrays[f"{name}.maps"] for name in SOURCES[source]])
    return decode_position(spikes, path, maps, arena, parameters.si("window"))


def compute_single_spike_errors(run: Run, population: str) -> np.ndarray:
    """Return the distance from each spike of the test path to the peak of its cell's template map.

    That peak is the most probable position, given only that the cell fired.
    """
    (path, arena), spikes = get_path_and_arena(run["test"]), run["test"].spikes[population]
    maps = run["template"].arrays[f"{population}.maps"].reshape(spikes.size, -1)
    peaks = arena.compute_bin_centres()[np.nanargmax(maps, axis=1)]
    return np.linalg.norm(path.xy[path.find_samples(spikes.times)] - peaks[spikes.cells], axis=1)


def compute_range(rate_map: np.ndarray, bin_cm: float) -> float:
    """Return the distance in cm from the highest field to the nearest other that reaches half of its rate.

    Without another, it is the distance to the farthest visited bin, a lower bound. Without fields, it is 0.
    """
    labels = find_firing_fields(rate_map)
    if not (fields := find_main_fields(rate_map, labels)):
        return 0.0
    peaks = np.array(ndimage.maximum_position(np.nan_to_num(rate_map), labels, fields))
    highest, *others = peaks[np.argsort(-rate_map[tuple(peaks.T)])]
    if others:
        return bin_cm * float(np.linalg.norm(others - highest, axis=1).min())
    return bin_cm * float(np.linalg.norm(np.argwhere(~np.isnan(rate_map)) - highest, axis=1).max())


def compute_ranges(run: Run, population: str) -> np.ndarray:
    bin_cm = get_path_and_arena(run["template"])[1].bin_cm
    return np.array([compute_range(each, bin_cm) for each in run["template"].arrays[f"{population}.maps"]])


def compute_metrics(run: Run, parameters: DecodingParameters) -> Metrics:
    metrics: Metrics = {}
    for source in SOURCES:
        values = decode_test_path(run, parameters, source).compute_metrics()
        if source in MAPS:
            is_near_peak = compute_single_spike_errors(run, source) < PEAK_RADIUS_CM
            values["peak_spike_fraction"] = compute_mean(is_near_peak)
            values["range_cm"] = compute_mean(compute_ranges(run, source))
        metrics |= {f"{source}.{name}": value for name, value in values.items()}
    return metrics


def create_tables(run: Run) -> dict[str, Table]:
    parameters = DecodingParameters.resolve(run.parameters)
    columns = {source: decode_test_path(run, parameters, source).create_columns() for source in SOURCES}
    rows = ((source, *row) for source in SOURCES for row in zip(*columns[source].values(), strict=True))
    return {"positions.csv": create_position_table(run), "decoding.csv": (("source", *columns["grid"]), rows)}
