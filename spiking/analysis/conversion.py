"""Conversion of arrays and of Neo, Brian2, pynapple and pandas objects, without importing those libraries."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from spiking.errors import InputError
from spiking.signals import TIME_RESOLUTION, Spikes, Trace, Window, subtract_intervals

UNBOUNDED = (-np.inf, np.inf)
_MAX_GRID_VALUES = 200_000_000
_TIME_NAME = re.compile(
    r"(?:t|(?:spike[_ ]?)?time(?:stamp)?s?)(?:[_ ]*[(\[]?(s|ms|us)[)\]]?)?", re.IGNORECASE
)
_CELL_NAME = re.compile(r"(?:cell|unit|neuron|cluster)s?(?:[_ ]?id)?", re.IGNORECASE)
_TRIAL_NAME = re.compile(r"(?:trial|epoch|sweep)s?(?:[_ ]?id)?", re.IGNORECASE)
_SECONDS_PER_SUFFIX = {"": 1, "s": 1, "ms": 1e-3, "us": 1e-6}


def has_sample_times(source: Any) -> bool:
    """Return whether ``source`` is a sampled signal that carries its own clock."""
    if hasattr(source, "iloc"):
        times, columns = _split_table(source)
        return times is not None and bool(columns) and not _find_names(_CELL_NAME, columns)
    if hasattr(source, "time_support"):
        return not hasattr(source, "keys") and hasattr(source, "d")
    if hasattr(source, "record_variables"):
        return not hasattr(source, "spike_trains")
    return hasattr(source, "sampling_period") != hasattr(source, "waveforms")


def convert_to_seconds(times: Any) -> np.ndarray:
    """Return plain seconds from numbers, time differences, quantities or a list of quantities."""
    if isinstance(times, list | tuple) and len(times) and _has_unit(times[0]):
        return np.array([convert_to_seconds(time) for time in times])
    if hasattr(times, "dim") and not hasattr(times, "iloc") and str(times.dim) not in ("s", "1"):
        raise InputError(f"Times have the unit {times.dim}. Give a unit of time.")
    magnitudes = np.asarray(times)  # Brian2 stores seconds
    if magnitudes.dtype.kind == "m":
        return magnitudes / np.timedelta64(1, "s")
    if hasattr(times, "rescale"):
        return magnitudes * np.float64(_get_seconds_per_unit(times.dimensionality.string))
    return magnitudes.astype(float, copy=False)


def convert_window(window: Any) -> tuple[Window, tuple[Window, ...]]:
    """Return the start and stop of a pair or a pynapple ``IntervalSet``, and its gaps."""
    if is_interval_set := hasattr(window, "tot_length"):
        edges = [*window.start[:1], *window.end[-1:]]
    else:
        edges = [convert_to_seconds(edge) for edge in window] if np.iterable(window) else []
    if np.shape(edges) != (2,) or not -np.inf < edges[0] < edges[1] < np.inf:
        raise InputError(f"window={window!r} is not valid. Give (start, stop) in seconds, with start < stop.")
    bounds = float(edges[0]), float(edges[1])
    return bounds, _find_gaps(bounds, window.values) if is_interval_set else ()


def convert_spikes(source: Any, has_window: bool) -> Spikes:
    """Return unsorted spikes. Their window is `UNBOUNDED` if the source has none."""
    if hasattr(source, "iloc"):
        return _convert_spike_table(source)
    if hasattr(source, "time_support"):
        return _convert_pynapple_spikes(source, has_window)
    if hasattr(source, "spike_trains"):
        return Spikes(
            np.array(source.i), np.array(source.t_), UNBOUNDED, len(source.source), is_simulated=True
        )
    if isinstance(source, tuple) and len(source) == 2 and _is_integer_array(source[0]):
        cells, times = np.asarray(source[0]), convert_to_seconds(source[1])
        if cells.ndim != 1 or cells.shape != times.shape or (cells < 0).any():
            raise InputError(
                f"(cells, times) must be vectors of equal length with cells >= 0; got shapes {cells.shape} "
                f"and {times.shape}. Give separate trains as a list."
            )
        return Spikes(cells.astype(np.int64), times, UNBOUNDED, int(cells.max(initial=0)) + 1)
    source = getattr(source, "spiketrains", source)
    if isinstance(source, str) or not np.iterable(source):
        raise InputError(
            f"A {type(source).__name__} is not spikes. Give their times, one of a Neo block's segments, or "
            "what spiking.io.recording.read_recording reads from a file."
        )
    source = list(source.values()) if isinstance(source, Mapping) else source
    trains = list(source) if np.iterable(next(iter(source), 0.0)) else [source]
    return _merge_trains([_convert_train(train, has_window) for train in trains])


def convert_trace(source: Any, sampling_rate: float | None) -> Trace:
    """Return a trace with time as its last axis. ``sampling_rate`` must agree with the source's own clock."""
    if not has_sample_times(source):
        if sampling_rate is None:
            raise InputError("sampling_rate is None, and an array of samples needs it. Give it in Hz.")
        values, unit = (
            (_stack_columns(_split_table(source)[1]), "") if hasattr(source, "iloc") else _strip_unit(source)
        )
        return Trace(values, 0.0, 1 / sampling_rate, unit)
    trace = _convert_timed_signal(source)
    if sampling_rate is not None and abs(sampling_rate * trace.step - 1) > 0.01:
        raise InputError(
            f"sampling_rate={sampling_rate:g} Hz, but the signal's own times give {1 / trace.step:g} Hz. "
            "Omit it."
        )
    return trace


def _has_unit(value: object) -> bool:
    return hasattr(value, "dimensionality") or hasattr(value, "dim")


def _is_integer_array(values: Any) -> bool:
    first = next(iter(values), None) if np.iterable(values) else None
    return not (_has_unit(values) or _has_unit(first)) and np.asarray(values).dtype.kind in "iu"


@cache
def _get_seconds_per_unit(unit: str) -> float:
    """Return the unit's scale. Rescaling each of a thousand trains would take longer than most measures."""
    from quantities import Quantity

    try:
        return float(Quantity(1.0, unit).rescale("s"))
    except ValueError:
        raise InputError(f"Times have the unit {unit}. Give a unit of time.") from None


def _strip_unit(samples: Any, unit: str = "") -> tuple[np.ndarray, str]:
    """Return the magnitudes of samples, or of nested lists of them, in the unit of the first."""
    if hasattr(samples, "rescale"):
        samples = samples.rescale(unit) if unit else samples
        return np.asarray(samples, dtype=float), samples.dimensionality.string
    if hasattr(samples, "dim"):
        return np.asarray(samples, dtype=float), repr(samples.dim)
    if isinstance(samples, list | tuple) and len(samples) and not np.isscalar(samples[0]):
        unit = unit or _strip_unit(samples[0])[1]
        return np.array([_strip_unit(item, unit)[0] for item in samples]), unit
    return np.asarray(samples, dtype=float), unit


def _find_gaps(window: Window, intervals: np.ndarray) -> tuple[Window, ...]:
    return tuple((start, stop) for start, stop in subtract_intervals(window, intervals).tolist())


def _convert_train(train: Any, has_window: bool) -> Spikes:
    if hasattr(train, "iloc") or hasattr(train, "time_support"):
        if has_sample_times(train):
            raise InputError("This measure needs spikes, and was given sampled signals. Give spike times.")
        return convert_spikes(train, has_window)
    times, window = convert_to_seconds(train), UNBOUNDED
    if hasattr(train, "t_stop"):
        window = float(convert_to_seconds(train.t_start)), float(convert_to_seconds(train.t_stop))
    return Spikes(np.zeros(len(times), int), times, window, 1)


def _merge_trains(trains: list[Spikes]) -> Spikes:
    """Merge trains, without sorting them, over the time in which all were observed."""
    offsets = np.cumsum([0, *(train.size for train in trains)])
    return Spikes(
        np.concatenate([train.cells + offset for train, offset in zip(trains, offsets, strict=False)]),
        np.concatenate([train.times for train in trains]),
        (max(train.window[0] for train in trains), min(train.window[1] for train in trains)),
        int(offsets[-1]),
        gaps=tuple(sorted({gap for train in trains for gap in train.gaps})),
    )


def _convert_pynapple_spikes(source: Any, has_window: bool) -> Spikes:
    trains = dict(source.items()) if hasattr(source, "keys") else {0: source}  # a TsGroup has keys
    times = np.concatenate([[], *(train.t for train in trains.values())])
    cells = np.repeat(np.arange(len(trains)), [len(train) for train in trains.values()])
    spikes = Spikes(cells, times, UNBOUNDED, len(trains), tuple(map(str, trains)))
    support = np.array(source.time_support.values, dtype=float)
    if not len(support):
        return spikes
    # Unless it is given one, pynapple takes the support from the first and last spikes.
    if has_window and np.isin(support, times).all():
        return spikes
    support[:, 1] += 1000 * TIME_RESOLUTION * np.isin(support[:, 1], times)  # its intervals include their end
    window = float(support[0, 0]), float(support[-1, 1])
    return replace(spikes, window=window, gaps=_find_gaps(window, support))


def _find_names(pattern: re.Pattern[str], columns: Mapping[str, Any]) -> list[str]:
    return [name for name in columns if pattern.fullmatch(name)]


def _split_table(table: Any) -> tuple[np.ndarray | None, dict[str, Any]]:
    """Return a pandas object's times in seconds, if a name or its index gives them, and its other columns."""
    frame = table.to_frame() if table.ndim == 1 else table
    columns = {str(name): column for name, column in frame.items()}
    if len(columns) < frame.shape[1]:
        raise InputError("Several columns of the table have the same name. Rename them.")
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    for level in levels:
        if any(pattern.fullmatch(str(level.name)) for pattern in (_TIME_NAME, _CELL_NAME, _TRIAL_NAME)):
            columns[level.name] = level
    if trial_names := _find_names(_TRIAL_NAME, columns):
        raise InputError(
            f"The table has trials in {trial_names[0]!r}. Save it as CSV and read it with "
            "spiking.io.recording.read_recording, or select one trial and drop that column."
        )
    if len(names := _find_names(_TIME_NAME, columns)) > 1:
        raise InputError(f"The table has several time columns, {names}. Select one.")
    if names and columns[names[0]].dtype != object:
        times, scale = columns.pop(names[0]), _get_time_scale(names[0])
    elif frame.index.dtype.kind in "fmM":
        times, scale = frame.index, 1
    else:
        return None, columns
    if times.dtype.kind in "mM":
        return convert_to_seconds(times - times.min() if times.dtype.kind == "M" else times), columns
    return np.asarray(times, dtype=float) * scale, columns


def _get_time_scale(name: str) -> float:
    match = _TIME_NAME.fullmatch(name)
    return _SECONDS_PER_SUFFIX[((match and match[1]) or "").lower()]


def _stack_columns(columns: Mapping[str, Any]) -> np.ndarray:
    if text_names := [name for name, column in columns.items() if column.dtype.kind not in "biuf"]:
        raise InputError(f"The columns {text_names} are not numbers. Select the channels' columns.")
    values = np.array([column.to_numpy(float, na_value=np.nan) for column in columns.values()])
    return values[0] if len(values) == 1 else values


def _convert_spike_table(table: Any) -> Spikes:
    times, columns = _split_table(table)
    cell_names = _find_names(_CELL_NAME, columns)[:1]
    cell_columns = [columns.pop(name) for name in cell_names]
    if times is None and len(columns) == 1:
        ((name, column),) = columns.items()
        if column.dtype == object:  # a row for each cell, as in an NWB units table
            spikes = convert_spikes([np.asarray(train, dtype=float) for train in column], False)
            return replace(spikes, times=spikes.times * _get_time_scale(name))
        times = convert_to_seconds(columns.pop(name))
    if times is None or columns:
        raise InputError(
            f"The role of the columns {list(columns)} is not known. Give spikes as the columns 'time' (or "
            "'time_ms') and 'cell' alone, and a signal with a time index or sampling_rate."
        )
    if not cell_columns:
        return Spikes(np.zeros(len(times), int), times, UNBOUNDED, 1)
    cells, labels = cell_columns[0].factorize(sort=True)
    if (cells < 0).any():
        raise InputError(f"The column {cell_names[0]!r} has missing values. Drop those rows.")
    return Spikes(cells, times, UNBOUNDED, len(labels), tuple(map(str, labels)))


def _convert_timed_signal(source: Any) -> Trace:
    if hasattr(source, "iloc"):
        times, columns = _split_table(source)
        return _create_grid_trace(np.asarray(times), _stack_columns(columns))
    if hasattr(source, "time_support"):
        return _create_grid_trace(source.t, np.moveaxis(np.asarray(source.d, dtype=float), 0, -1))
    if hasattr(source, "record_variables"):
        name, *others = source.record_variables
        if others:
            raise InputError(f"The monitor holds several variables. Give monitor.{name} and sampling_rate.")
        values = np.squeeze(getattr(source, name + "_"))
        return Trace(values, float(source.t_[0]), float(source.clock.dt_), is_simulated=True)
    start, step = (float(convert_to_seconds(time)) for time in (source.t_start, source.sampling_period))
    return Trace(np.squeeze(source.magnitude.T), start, step, source.dimensionality.string)


def _create_grid_trace(times: np.ndarray, values: np.ndarray) -> Trace:
    """Return evenly spaced samples as a trace, with NaN wherever samples are missing."""
    steps = np.diff(times)
    uneven_error = InputError(
        "The signal's times do not increase in even steps. Resample it or, if they are spike times, give "
        "them without values."
    )
    if not (len(steps) and (steps > 0).all() and np.isfinite(steps).all()):
        raise uneven_error
    is_single_step = steps < 1.5 * np.quantile(steps, 0.5, method="lower")
    step = float(steps[is_single_step].mean())
    indices = np.append(0, np.cumsum(np.where(is_single_step, 1, np.rint(steps / step))))
    # Each run of samples starts at its nearest grid point, so that errors do not add up over the gaps.
    run_starts = np.maximum.accumulate(np.arange(len(times)) * np.append(False, ~is_single_step))
    indices += (np.rint((times - times[0]) / step) - indices)[run_starts]
    if np.abs((times - times[0]) / step - indices).max() > 1 or np.ptp(steps[is_single_step]) > 0.75 * step:
        raise uneven_error
    if (sample_count := int(indices[-1]) + 1) == len(times):
        return Trace(values, float(times[0]), step)
    if sample_count * (values.size // len(times)) > _MAX_GRID_VALUES:
        raise InputError(
            f"With its gaps the signal has over {_MAX_GRID_VALUES:,} samples. Give a part of it."
        )
    grid = np.full((*values.shape[:-1], sample_count), np.nan)
    grid[..., indices.astype(int)] = values
    return Trace(grid, float(times[0]), step)
