"""An animal's tracked path from a file, in cm and seconds. docs/spatial.md lists the formats."""

import os
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np

from spiking.analysis.spatial.trajectory import Trajectory, repair
from spiking.errors import InputError
from spiking.io.paths.arrays import read_array_path
from spiking.io.paths.markers import CM_PER_UNIT, PathOptions, RawPath, choose_marker, convert_frame_numbers
from spiking.io.paths.nwb import read_nwb_path
from spiking.io.paths.pose import read_pose_hdf5
from spiking.io.paths.table import read_table_path
from spiking.io.readers.dataset import SECONDS_PER_UNIT
from spiking.io.readers.variables import ARRAY_SUFFIXES, open_hdf5
from spiking.io.storage.files import RUN_FILE
from spiking.io.storage.runfile import load

__all__ = ["PathOptions", "read_path"]

_CAMERA_INTERVALS = (0.002, 0.5)
_FRAME_RATE_TOLERANCE = 0.1


def read_path(file: str | os.PathLike[str], options: PathOptions | None = None) -> Trajectory:
    """Read an animal's tracked path, and `repair` it.

    Parameters
    ----------
    file
        A table, the output of DeepLabCut, SLEAP or Bonsai, a MAT, NPZ or NWB file, or a saved run.
    options
        The units, clock, marker and condition, where the file does not determine them.

    Returns
    -------
    Trajectory
        The path in cm and seconds. Its ``source`` names the marker and the units that were read.

    Raises
    ------
    InputError
        If the file has no positions or several markers, a unit is missing or contradicted, or the path cannot
        be repaired.
    """
    path, options = Path(file), options or PathOptions()
    raw_path = _read_raw_path(path, options)
    is_unitless = options.time_column and options.frame_rate and not raw_path.time_unit
    if is_unitless and np.nanmedian(np.diff(np.unique(raw_path.times))) == 1:
        raw_path = raw_path._replace(times=convert_frame_numbers(raw_path.times), time_unit="frames")
    xy, position_description = _convert_to_centimetres(raw_path, options, path)
    times, time_description = _convert_to_seconds(raw_path, options, path)
    if options.path_start is not None:
        if not np.isfinite(options.path_start):
            raise InputError(f"path_start must be finite; got path_start={options.path_start}.")
        origin = 0.0 if raw_path.time_unit == "frames" else np.fmin.reduce(times, initial=np.nan)
        times = times - origin + options.path_start
        time_description += f" from {options.path_start:g} s"
    return replace(
        repair(times, xy), source=f"{raw_path.description} in {position_description}, {time_description}"
    )


def _read_raw_path(path: Path, options: PathOptions) -> RawPath:
    suffix = path.suffix.lower()
    if path.is_dir() or path.name == RUN_FILE:
        _reject_time_column(path, options)
        return _read_run_path(path, options)
    if suffix == ".nwb" or (path.is_file() and h5py.is_hdf5(path)):
        with open_hdf5(path) as root:
            is_nwb = suffix == ".nwb" or "nwb_version" in root.attrs
            raw_path = read_nwb_path(path, options) if is_nwb else read_pose_hdf5(root, options, path)
        if raw_path:
            _reject_time_column(path, options)
            return raw_path
    return read_array_path(path, options) if suffix in ARRAY_SUFFIXES else read_table_path(path, options)


def _reject_time_column(path: Path, options: PathOptions) -> None:
    if options.time_column:
        raise InputError(f"The format of {path.name!r} defines its clock. Remove --column path_time.")


def _read_run_path(path: Path, options: PathOptions) -> RawPath:
    run = load(path)
    condition = options.condition or list(run.conditions)[-1]
    if "position" not in run[condition].traces:
        raise InputError(
            f"{str(path)!r} is a run of {run.experiment}, which has no path. Give one with --path."
        )
    choose_marker([["position"]], options.marker, path)
    trace = run[condition].traces["position"]
    return RawPath(trace.values.T, trace.unit, trace.times, "s", f"the position on {condition!r}")


def _convert_to_centimetres(raw_path: RawPath, options: PathOptions, path: Path) -> tuple[np.ndarray, str]:
    scale = options.pixels_per_cm
    if scale is not None and (options.position_unit or not 0 < scale < np.inf):
        raise InputError(
            f"pixels_per_cm must be positive, and excludes position_unit; got pixels_per_cm={scale:g} and "
            f"position_unit={options.position_unit!r}."
        )
    unit = _resolve_position_unit(
        raw_path.position_unit, "px" if scale else options.position_unit, "positions", path
    )
    if scale:
        return raw_path.xy / scale, f"pixels ({scale:g} per cm)"
    scale_advice = "the scale with --pixels-per-cm (for a run, --set pixels_per_cm=...)"
    if unit == "px":
        raise InputError(f"{path.name!r} has positions in pixels. Give {scale_advice}.")
    if unit not in CM_PER_UNIT:
        raise InputError(
            f"{path.name!r} gives its positions {f'the unknown unit {unit!r}' if unit else 'no unit'}. Name "
            f"m, cm or mm in the header, as in 'X (cm)', or with --position-unit (for a run, --set "
            f"position_unit=cm). For pixels, give {scale_advice}."
        )
    return raw_path.xy * CM_PER_UNIT[unit], unit


def _resolve_position_unit(file_unit: str, option_unit: str | None, quantity: str, path: Path) -> str:
    is_known_unit = file_unit in (*CM_PER_UNIT, "px")
    if is_known_unit and option_unit and option_unit != file_unit:
        raise InputError(
            f"{path.name!r} says that its {quantity} are in {file_unit}, not {option_unit}. Remove the "
            "option."
        )
    return file_unit if is_known_unit else option_unit or file_unit


def _convert_to_seconds(raw_path: RawPath, options: PathOptions, path: Path) -> tuple[np.ndarray, str]:
    frame_rate = options.frame_rate
    if raw_path.time_unit == "frames":
        if frame_rate is None or not 0 < frame_rate < np.inf:
            raise InputError(
                f"{path.name!r} has frames and no times. Add a column 'Time (s)', or give a positive "
                "--frame-rate (for a run, --set frame_rate=30Hz)."
            )
        return raw_path.times / frame_rate, f"{frame_rate:g} frames a second"
    intervals = np.diff(np.unique(raw_path.times[np.isfinite(raw_path.times)]))
    interval = float(np.median(intervals)) if len(intervals) else np.nan
    unit = raw_path.time_unit or options.time_unit  # the option may be meant for the spikes alone
    description = f"times in {unit}"
    if not unit and _CAMERA_INTERVALS[0] <= interval <= _CAMERA_INTERVALS[1]:
        unit, description = "s", "times in s (no other unit gives a camera's frame rate)"
    if not unit or unit not in SECONDS_PER_UNIT:
        raise InputError(
            f"{path.name!r} gives its times {f'the unknown unit {unit!r}' if unit else 'no unit'}. Name s, "
            "ms or us in the header, as in 'Time (s)', or with --time-unit (for a run, --set time_unit=s)."
        )
    file_rate = 1 / (interval * SECONDS_PER_UNIT[unit])
    if frame_rate is not None and abs(frame_rate / file_rate - 1) > _FRAME_RATE_TOLERANCE:
        raise InputError(
            f"The times in {path.name!r} give {file_rate:.4g} frames a second, but frame_rate={frame_rate:g} "
            "Hz. Remove --frame-rate, or correct the time unit."
        )
    return raw_path.times * SECONDS_PER_UNIT[unit], description
