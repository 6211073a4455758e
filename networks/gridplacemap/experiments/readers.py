"""Reads the user's path. No simulation code imports this, so changing a reader keeps trained weights."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from networks.gridplacemap.parameters import PathParameters
from spiking.analysis.spatial.trajectory import Trajectory, repair
from spiking.errors import InputError
from spiking.io.tracking import PathOptions, read_path
from spiking.result import Arrays
from spiking.signals import Trace
from spiking.units import convert_array, parse_value


def read_input(file: Path, parameters: PathParameters) -> Arrays:
    """Return a file's path in its own coordinates, without its untracked intervals, and its repair counts."""
    _validate_arena(parameters, repr(file.name))
    options = PathOptions(
        position_unit=None if parameters.position_unit == "auto" else parameters.position_unit,
        pixels_per_cm=parameters.pixels_per_cm or None,
        time_unit=None if parameters.time_unit == "auto" else parameters.time_unit,
        frame_rate=parameters.frame_rate or None,
        marker=parameters.marker or None,
    )
    return _convert_to_arrays(read_path(file, options))


def read_trace(trace: Trace, parameters: PathParameters) -> Arrays:
    """As ``read_input``, for positions as 2 x time or time x 2. They are repaired as a file's would be."""
    _validate_arena(parameters, "a Trace")
    unit = trace.unit or parameters.position_unit
    if unit == "auto" or parameters.position_unit not in ("auto", unit):
        raise InputError(
            f"The input Trace needs one unit of length; got unit={trace.unit!r} and "
            f"position_unit={parameters.position_unit!r}. Write Trace(xy, start, step, 'cm')."
        )
    try:
        xy = convert_array(trace.values, "cm", unit)
    except (TypeError, ValueError) as error:
        raise InputError(f"The input Trace must hold positions; got unit={unit!r}: {error}.") from None
    step = parse_value("step", trace.step, "s")
    if xy.ndim != 2 or 2 not in xy.shape or step <= 0:
        raise InputError(
            f"The input Trace needs shape (2, samples) and step > 0; got {xy.shape} and step={step}."
        )
    xy = xy.T if len(xy) == 2 else xy
    return _convert_to_arrays(replace(repair(step * np.arange(len(xy)), xy), source=f"a Trace in {unit}"))


def _validate_arena(parameters: PathParameters, input_name: str) -> None:
    if parameters.arena != "sargolini":
        raise InputError(
            f"arena={parameters.arena!r} selects a synthetic path, but the input is {input_name}. Omit one."
        )


def _convert_to_arrays(path: Trajectory) -> Arrays:
    counts = {f"path.{name}": np.array(count) for name, count in path.repairs.items()}
    return {"xy_cm": path.xy, "path.source": np.frombuffer(path.source.encode(), np.uint8), **counts}
