"""Spike times as trains, or one to a row beside their cell and perhaps their trial and condition."""

import re
from dataclasses import replace

import numpy as np

from spiking.io.names import format_names
from spiking.io.readers.columns import TRIAL_PATTERN, Column, strip_padding
from spiking.io.readers.dataset import Clock, Dataset, number_cells
from spiking.io.readers.roles import KEY_ROLES, Roles
from spiking.io.readers.trial_layout import create_trial_dataset, find_condition_blocks


def create_spike_datasets(roles: Roles, axes: tuple[str, ...], clock: Clock) -> list[Dataset]:
    """Return one dataset for each condition."""
    column = roles["spikes"][0]
    if len(roles["spikes"]) > 1 or not column.is_vector:
        return [_create_train_dataset(roles["spikes"], axes, clock)]
    times = clock.convert_to_seconds(column.read_numbers(), column.time_unit, repr(column.name))
    (cells, labels), (trials, _), (conditions, _) = (
        number_rows(roles[role], len(times)) for role in KEY_ROLES
    )
    if roles["condition"] and not roles["trial"]:
        trials = find_condition_blocks(conditions, times)
    note = f"Read {column.name!r} as spike times" + "".join(
        f", {format_names(roles[role])} as the {role}" for role in KEY_ROLES if roles[role]
    )
    groups = group_rows(roles["condition"], len(times))
    if len(groups) > max(len(times) / 2, 1):
        raise clock.create_error(
            f"it names {len(groups)} conditions for {len(times)} spikes. Rename that column."
        )
    labels, pooled_times = labels if roles["cell"] else [column.name], np.sort(times)
    return [
        replace(
            create_trial_dataset(cells[rows], times[rows], trials[rows], labels, clock, pooled_times),
            condition=condition,
        ).with_notes(f"{note}.")
        for condition, rows in groups.items()
    ]


def number_rows(keys: list[Column], row_count: int) -> tuple[np.ndarray, list[str]]:
    return number_cells(*(key.read_keys() for key in keys)) if keys else (np.zeros(row_count, int), [""])


def group_rows(keys: list[Column], row_count: int) -> dict[str, np.ndarray]:
    """Return the row indices of each combination of keys, in the order of their first rows."""
    codes, names = number_rows(keys, row_count)
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return dict(sorted(zip(names or [""], groups, strict=True), key=lambda item: item[1][:1].tolist()))


def is_named_as_trials(names: list[str]) -> bool:
    return all(
        re.fullmatch(rf"(.*[\W_])?{TRIAL_PATTERN}[ _]?\d*([ _]\W?\w+\W?)?", name, re.I) for name in names
    )


def _create_train_dataset(columns: list[Column], axes: tuple[str, ...], clock: Clock) -> Dataset:
    first, description = columns[0], format_names(columns, 4)
    if len({column.time_unit for column in columns}) > 1:
        raise clock.create_error(f"{description} differ in time unit. Choose with --variable.")
    if first.is_vector:
        vectors = (strip_padding(column.read_numbers(missing=True), zeros=False) for column in columns)
        trains, labels = np.fromiter(vectors, dtype=object), [column.name for column in columns]
        for column, train in zip(columns, trains, strict=True):
            if np.isnan(train).any():
                column.read_numbers()  # raises an error that names the line
    elif (trains := first.trains) is None:  # type: ignore[assignment]
        raise clock.create_error(
            f"{description} has no increasing spike trains. Save a cell and a time for each spike."
        )
    else:
        labels = list(first.labels)
    train_axes = [axis.replace("channel", "cell") for axis in axes if axis != "time"]
    train_axes = train_axes or ["trial" if is_named_as_trials(labels or [first.name]) else "cell"]
    if len(train_axes) != trains.ndim:
        raise clock.create_error(
            f"{description} has spike trains in an array of shape {trains.shape}. Give --axes with cell or "
            "trial for each axis, as in --axes cell,trial,time."
        )
    sizes = dict(zip(train_axes, trains.shape, strict=True))
    indices = np.unravel_index(np.repeat(np.arange(trains.size), [len(t) for t in trains.flat]), trains.shape)
    keys = dict.fromkeys(KEY_ROLES, 0 * indices[0]) | dict(zip(train_axes, indices, strict=True))
    times = clock.convert_to_seconds(np.concatenate([[], *trains.flat]), first.time_unit, description)
    labels = ("trial" not in sizes and labels) or [str(k) for k in range(sizes.get("cell", 1))]
    dataset = create_trial_dataset(
        keys["cell"], times, keys["trial"], labels, clock, np.sort(times), sizes.get("trial", 1)
    )
    return dataset.with_notes(f"Read {description} as the spike times of {len(labels)} cell(s).")
