"""Evenly sampled columns or arrays: fields, and spikes given as a count for each sample."""

from dataclasses import replace

import numpy as np

from spiking.io.names import format_names
from spiking.io.readers.columns import Column
from spiking.io.readers.dataset import SECONDS_PER_UNIT, Clock, Dataset, Selection, is_integral
from spiking.io.readers.roles import Roles
from spiking.io.readers.spike_lists import group_rows, is_named_as_trials, number_rows
from spiking.io.readers.trial_layout import combine_trial_traces
from spiking.io.readers.variables import check_size
from spiking.io.readers.windows import check_window
from spiking.signals import Spikes, Trace, subtract_intervals

_AXES = ("trial", "channel", "time")


def create_sampled_datasets(roles: Roles, selection: Selection, clock: Clock) -> list[Dataset]:
    """Return one dataset for each condition."""
    axes = tuple(axis.replace("cell", "channel") for axis in selection.axes)
    shapes = {column.shape for column in roles["field"] + roles["counts"]}
    if not axes and len(roles["field"]) == len(roles["counts"]) == len(shapes) == 1 and len(min(shapes)) == 2:
        axes = _order_axes(min(shapes), "trial", roles["time"])
    fields, counts = (
        _read_traces(roles[role], roles, axes, channels, clock) if roles[role] else {}
        for role, channels in (("field", selection.channels), ("counts", ()))
    )
    descriptions = {"field": "a field", "counts": "spike counts", "time": "the time axis"}
    note = ", ".join(
        f"{format_names(roles[role], 4)} as {text}" for role, text in descriptions.items() if roles[role]
    )
    datasets = []
    for condition, dataset in (fields or counts).items():
        trace = counts.get(condition, Dataset()).field
        spikes = _convert_counts(trace, roles["counts"], clock) if trace else None
        field = dataset.field if fields else None
        datasets.append(Dataset(spikes, field, dataset.trials, condition, notes=(f"Read {note}.",)))
    return datasets


def _order_axes(shape: tuple[int, ...], row_axis: str, time: list[Column]) -> tuple[str, ...]:
    """Return a matrix's axes. Time is the side that matches the time axis, or else the longer one."""
    length = time[0].shape[0] if time and time[0].shape[0] in shape else max(shape)
    return (row_axis, "time") if shape[-1] == length else ("time", row_axis)


def _find_axes(columns: list[Column], roles: Roles, axes: tuple[str, ...], clock: Clock) -> tuple[str, ...]:
    """Return the axes that all of ``columns`` have."""
    shape = columns[0].shape
    if len({column.shape for column in columns}) > 1:
        raise clock.create_error(f"{format_names(columns)} differ in length. Choose one with --variable.")
    if len(shape) == 1:
        return ("time",)
    if len(axes) == 3 > len(shape) and any(len(c.shape) == 3 for c in roles["field"]):
        return tuple(axis for axis in axes if axis != "channel")
    are_trials = is_named_as_trials([column.name for column in columns])
    if not axes and len(shape) == 2 and (are_trials or len(columns) == 1):
        return _order_axes(shape, "trial" if are_trials else "channel", roles["time"])
    if len(axes) != len(shape) or "time" not in axes:
        example = ",".join(_order_axes(shape, "trial", roles["time"]) if len(shape) == 2 else _AXES)
        raise clock.create_error(
            f"the axes of {format_names(columns)}, of shape {shape}, could be trials, channels or time. Name "
            f"each in order, as in --axes {example}."
        )
    return axes


def _read_traces(
    columns: list[Column], roles: Roles, stated_axes: tuple[str, ...], channels: tuple[int, ...], clock: Clock
) -> dict[str, Dataset]:
    """Return each condition's samples as the field of a dataset."""
    description, axes = format_names(columns, 4), _find_axes(columns, roles, stated_axes, clock)
    unit = columns[0].unit if len({column.unit for column in columns}) == 1 else ""
    sample_count = columns[0].shape[axes.index("time")]
    if sample_count < 2 or 0 in columns[0].shape:
        raise clock.create_error(f"{description} has fewer than two samples. Give a longer signal.")
    has_axis = [c.shape for c in roles["time"]] == [(sample_count,)]
    times = _read_times(roles["time"][0], clock) if has_axis else None
    are_columns_trials = len(axes) == 1 and (
        "trial" in stated_axes or is_named_as_trials([c.name for c in columns])
    )
    keys = roles["trial"] + roles["condition"]
    samples = slice(0, sample_count)
    if not (keys or are_columns_trials or "trial" in axes):
        samples = _find_window_samples(times, sample_count, description, clock)
    values = _load_samples(columns, axes, samples, channels, are_columns_trials, clock)
    row_count = len(values) if len(values) > 1 else sample_count
    if any(key.shape != (row_count,) for key in keys):
        raise clock.create_error(
            f"{format_names(keys)} must have a value for each sample or trial of {description}. If its rows "
            "are trials, give --axes trial,time. Otherwise give --column ignore=NAME."
        )

    # A row is a trial of an array, or else a sample.
    conditions, names = number_rows(roles["condition"], row_count if keys else len(values))
    parts: list[tuple[int, int, slice | np.ndarray]] = [(k, k, slice(None)) for k in range(len(values))]
    if keys and len(values) == 1:
        parts = [(rows[0], 0, rows) for rows in group_rows(keys, row_count).values()]
    traces: dict[str, list[Trace]] = {}
    for row, trial, rows in parts:
        if times is None:
            step = 1 / clock.get_rate(description)
            trace = Trace(values[trial][:, rows], samples.start * step, step, unit)
        else:
            trace = clock.create_trace(values[trial][:, rows], times[samples][rows], unit, description)
        traces.setdefault(names[conditions[row]], []).append(trace)
    return {name: combine_trial_traces(own, clock, description) for name, own in traces.items()}


def _read_times(axis: Column, clock: Clock) -> np.ndarray:
    """Return a time axis in seconds. The sampling rate identifies a unit that is not stated."""
    values, unit = axis.read_numbers(), axis.time_unit
    if unit or clock.time_unit:
        return clock.convert_to_seconds(values, unit, repr(axis.name))
    if rate := clock.sampling_rate:
        steps = np.diff(values.astype(float))
        step = np.median(steps) if steps.all() else steps.mean()  # rounded times repeat
        for scale in (*SECONDS_PER_UNIT.values(), 1 / rate):
            if abs(step * scale * rate - 1) < 0.3:
                return clock.convert_to_seconds(values * scale, "s", repr(axis.name))
    advice = f", since no unit fits {rate:g} Hz" if rate else " or --sampling-rate"
    raise clock.create_error(f"the time unit of {axis!r} is not stated. Give --time-unit{advice}.")


def _find_window_samples(
    times: np.ndarray | None, sample_count: int, description: str, clock: Clock
) -> slice:
    """Return the samples in ``clock.window`` and two on each side."""
    if not clock.window or (times is not None and (np.diff(times) <= 0).any()):
        return slice(0, sample_count)
    if times is None:
        rate = clock.get_rate(description)
        edges, span = np.multiply(clock.window, rate), (0.0, sample_count / rate)
    else:
        edges, span = np.searchsorted(times, clock.window), (times[0], times[-1])
    check_window(clock.window, span, 2 * (span[1] - span[0]) / (sample_count - 1), clock)
    return slice(max(int(edges[0]) - 2, 0), min(int(edges[1]) + 2, sample_count))


def _load_samples(
    columns: list[Column],
    axes: tuple[str, ...],
    samples: slice,
    channels: tuple[int, ...],
    are_columns_trials: bool,
    clock: Clock,
) -> np.ndarray:
    """Read only ``samples`` of ``channels``, with shape (trial, channel, time)."""
    sizes = {"trial": 1, "channel": 1} | dict(zip(axes, columns[0].shape, strict=True))
    channel_count = sizes["channel"] * (1 if are_columns_trials else len(columns))
    description = format_names(columns, 4)
    clock.check_channels(channels, channel_count, description)
    indices, order = np.unique(channels or range(channel_count), return_inverse=True)
    check_size(columns[0].name, (sizes["trial"], len(indices), samples.stop - samples.start))
    blocks = []
    for k, column in enumerate(columns):
        rows = indices if are_columns_trials else indices[indices // sizes["channel"] == k] % sizes["channel"]
        if len(rows):
            source = (
                column.source if column.is_numeric and not column.table else column.read_numbers(missing=True)
            )
            index = {"trial": slice(None), "channel": rows if channels else slice(None), "time": samples}
            block = np.array(source[tuple(index[axis] for axis in axes)])
            block_axes = [*(axis for axis in _AXES if axis not in axes), *axes]
            blocks.append(block[(None,) * (3 - len(axes))].transpose([*map(block_axes.index, _AXES)]))
    values = np.concatenate(blocks, axis=0 if are_columns_trials else 1)
    if np.isinf(values).any():
        raise clock.create_error(f"{description} has infinite samples. Mark gaps with NaN.")
    for channel in indices[np.isnan(values).all(axis=(0, 2))]:
        raise clock.create_error(f"channel {channel} of {description} is empty. Give other --channels.")
    return values[:, order] if channels else values


def _convert_counts(counts: Trace, columns: list[Column], clock: Clock) -> Spikes:
    """Return a spike at the start of its bin for each count. A bin with NaN is unobserved."""
    values = np.where(np.isnan(counts.values).any(axis=0), 0, counts.values)
    if not is_integral(values) or values.min() < 0:
        raise clock.create_error(
            f"the counts in {format_names(columns)} must be integers from 0. Correct them."
        )
    check_size("the list of spikes", (int(values.sum(dtype=float)),))
    samples, cells = np.nonzero(values.T)
    repeats = values[cells, samples].astype(int)
    times = counts.start + counts.step * np.repeat(samples, repeats)
    labels = tuple(column.name for column in columns) if len(columns) == len(values) else ()
    gaps = tuple(map(tuple, subtract_intervals(counts.window, counts.intervals).tolist()))
    spikes = Spikes(np.repeat(cells, repeats), times, counts.window, len(values), labels, gaps, counts.trials)
    return replace(spikes, resolution=counts.step)
