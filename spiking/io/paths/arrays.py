"""A path from the variables of a MAT, NumPy or HDF5 file."""

import re
from pathlib import Path

import numpy as np

from spiking.errors import InputError
from spiking.io.paths.markers import (
    FRAME_PATTERN,
    TIME_PATTERN,
    PathOptions,
    RawPath,
    choose_marker,
    choose_time_name,
    convert_frame_numbers,
    find_coordinate_pairs,
    get_common_unit,
    reject_unnamed_clocks,
)
from spiking.io.readers.variables import Variables, read_variables
from spiking.io.tables.layout import split_name_and_unit

_POSITION_PATTERN = r"(.* )?(pos|positions?|xy|path|trajectory)"
_MOSER_LAYOUTS = (("t", "x1", "y1"), ("post", "posx", "posy"))


def read_array_path(path: Path, options: PathOptions) -> RawPath:
    arrays = {name: a for name, a in read_variables(path).items() if a.dtype.kind in "iuf" and a.size > 1}
    vectors = [name for name, values in arrays.items() if values.ndim == 1]
    markers = {
        pair.marker: (x, y)
        for pair in find_coordinate_pairs(vectors)
        if len(arrays[x := vectors[pair.x_index]]) == len(arrays[y := vectors[pair.y_index]])
    } | {
        name: (name, name)
        for name, values in arrays.items()
        if values.ndim == 2
        and 2 in values.shape
        and (re.fullmatch(_POSITION_PATTERN, split_name_and_unit(name)[0]) or len(arrays) == 1)
    }
    if not markers:
        raise InputError(
            f"{path.name!r} has no path among {list(arrays)[:12]}. Save vectors time_s, x_cm and y_cm, or "
            "give the file that has the path with --path."
        )
    moser_layout = next((layout for layout in _MOSER_LAYOUTS if set(layout) <= arrays.keys()), None)
    if options.marker is None and moser_layout and moser_layout[1:] in markers.values():
        x, y = moser_layout[1:]  # any second LED is on the same animal's head
    else:
        x, y = list(markers.values())[choose_marker([[name] for name in markers], options.marker, path)]
    if x == y:
        xy, description = arrays[x] if arrays[x].shape[1] == 2 else arrays[x].T, repr(x)
    else:
        xy, description = np.column_stack([arrays[x], arrays[y]]), f"{x!r} and {y!r}"
    unit = get_common_unit(x, y)
    if not (unit or options.position_unit or options.pixels_per_cm):
        if moser_layout:
            description, unit = f"{description} (the Moser laboratory's layout)", "cm"
        elif arrays.keys() >= {"t", "pos"} and path.suffix.lower() == ".npz":
            description, unit = f"{description} (RatInABox's layout)", "m"
    coordinates = {name for pair in markers.values() for name in pair}
    others = {name: arrays[name] for name in vectors if name not in coordinates}
    times, time_unit = _read_times(others, len(xy), options, path)
    return RawPath(xy.astype(float), unit, times.astype(float), time_unit, description)


def _read_times(vectors: Variables, count: int, options: PathOptions, path: Path) -> tuple[np.ndarray, str]:
    def find_vectors(pattern: str) -> list[str]:
        return [name for name in vectors if re.fullmatch(pattern, split_name_and_unit(name)[0])]

    names = [name for name, values in vectors.items() if len(values) == count]
    time_names = find_vectors(TIME_PATTERN)
    candidates = [index for index, name in enumerate(names) if name in time_names]
    if candidates or options.time_column:
        name = names[choose_time_name(names, candidates, options, path)]
        return vectors[name], split_name_and_unit(name)[1]
    if time_names and not options.frame_rate:
        raise InputError(
            f"{path.name!r} has {len(vectors[time_names[0]])} times in {time_names[0]!r} for {count} "
            "positions. Save one time for each position."
        )
    for name in find_vectors(FRAME_PATTERN):
        if name in names:
            return convert_frame_numbers(vectors[name]), "frames"
    reject_unnamed_clocks({name: vectors[name] for name in names}, path)
    return np.arange(count), "frames"
