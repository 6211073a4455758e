"""A path from an NWB file: a SpatialSeries, separate series for x and y, or an ndx-pose estimate."""

from collections import defaultdict
from pathlib import Path

import h5py
import numpy as np

from spiking.errors import InputError
from spiking.io.paths.markers import (
    PathOptions,
    RawPath,
    choose_marker,
    find_coordinate_pairs,
    mask_unlikely_positions,
)
from spiking.io.readers.dataset import Clock, is_integral
from spiking.io.readers.nwb_file import find_objects, get_text_attribute, open_nwb
from spiking.io.readers.nwb_series import Series
from spiking.io.readers.variables import load_dataset
from spiking.io.tables.layout import split_name_and_unit

_POSE_TYPE = "PoseEstimationSeries"


def read_nwb_path(path: Path, options: PathOptions) -> RawPath:
    with open_nwb(path) as root:
        objects = find_objects(root)
        markers = _find_markers(objects.series)
        if not markers:
            missing = (
                f"{path.name!r} has no SpatialSeries of positions and no pose. Give the path with --path."
            )
            raise InputError(next(iter(objects.broken_links.values()), missing))
        series_paths = list(markers.values())[choose_marker(list(markers), options.marker, path)]
        first, *others = (Series(name, objects.series[name], Clock(path.name)) for name in series_paths)
        samples = first.find_samples(None)
        times, columns = first.read_times(samples), [first.read_values(samples)]
        for other in others:
            other_times = other.read_times(other.find_samples(None))
            if other.unit != first.unit or not np.array_equal(times, other_times, equal_nan=True):
                raise InputError(
                    f"{path.name!r}: {first.path!r} and {other.path!r} differ in their times or units. Save "
                    "x and y as one SpatialSeries."
                )
            columns.append(other.read_values(samples))
        xy = np.column_stack([*columns, np.zeros(len(times))])[:, :2]  # one coordinate is a linear track
        time_unit = "s"
        if get_text_attribute(first.group, "neurodata_type") == _POSE_TYPE:
            if _is_from_deeplabcut(first.group) and "confidence" in first.group:
                xy = mask_unlikely_positions(xy, load_dataset(first.group["confidence"]))
            # The converters store frame numbers as times when they are not given the frame rate.
            time_unit = "frames" if is_integral(times) else "s"
    unit = split_name_and_unit(f"({first.unit})")[1]
    return RawPath(xy, unit, times, time_unit, " and ".join(map(repr, series_paths)))


def _find_markers(series: dict[str, h5py.Group]) -> dict[tuple[str, ...], list[str]]:
    """Return the paths of each marker's series, by the components of its name."""
    markers, vector_names = {}, defaultdict(list)
    for path, group in series.items():
        if _is_position(group):
            # SLEAP names each animal's container "track=NAME".
            markers[path] = tuple(part.removeprefix("track=") for part in path.split("/")), [path]
            if np.prod(getattr(group.get("data"), "shape", (0, 2))[1:]) == 1:
                container, _, name = path.rpartition("/")
                vector_names[container].append(name)
    for container, names in vector_names.items():
        for marker, *indices in find_coordinate_pairs(names):
            x_path, y_path = (f"{container}/{names[index]}" for index in indices)
            markers[x_path] = (*container.split("/"), marker), [x_path, y_path]
            markers.pop(y_path, None)
    return dict(markers.values())


def _is_position(group: h5py.Group) -> bool:
    data = group.get("data")
    return (
        get_text_attribute(group, "neurodata_type") in ("SpatialSeries", _POSE_TYPE)
        and get_text_attribute(group.parent, "neurodata_type") not in ("CompassDirection", "EyeTracking")
        and (data is None or get_text_attribute(data, "unit") not in ("radians", "degrees"))
    )


def _is_from_deeplabcut(group: h5py.Group) -> bool:
    """Other programs' confidence values are not likelihoods, and have no standard cut-off."""
    software = group.parent.get("source_software")
    return software is not None and "deeplabcut" in str(load_dataset(software)).lower()
