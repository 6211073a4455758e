"""Spikes and a field from an NWB file, on the file's own clock. docs/exchange.md describes the rules."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np

from spiking.errors import InputError, create_unknown_name_error
from spiking.io.names import format_names, match_name
from spiking.io.readers.dataset import Clock, Dataset, Selection
from spiking.io.readers.nwb_file import (
    NwbObjects,
    find_objects,
    get_text_attribute,
    open_nwb,
    read_text_columns,
)
from spiking.io.readers.nwb_intervals import (
    TrialTable,
    read_conditions,
    read_exported_events,
    read_invalid_times,
    read_trials,
)
from spiking.io.readers.nwb_series import Series
from spiking.io.readers.nwb_units import UnitsTable, mark_inside
from spiking.io.readers.variables import load_dataset
from spiking.result import NO_SPIKES_IN_RATE_FORM
from spiking.signals import TIME_RESOLUTION, Spikes, Trace, Window, subtract_intervals

_MAX_DEFAULT_SERIES_VALUES = 50_000_000
"""Beside sorted spikes, a larger series is read only if it is selected."""
_RATES_GROUP = "processing/rates/"
"""The group in which an exported run stores its mean rates."""
_EXPORT_DESCRIPTION = re.compile(r"Simulation of .+ in \w+ form, seed ")
_ALL_TIME = (-np.inf, np.inf)


def read_nwb_datasets(path: Path, clock: Clock, selection: Selection) -> list[Dataset]:
    """Return one dataset for each condition that the epochs name, or a single one if they name none."""
    selection.reject_unused(clock, "NWB", "variables", "columns", "channels")
    clock.with_unit("s", "every time in an NWB file")
    with open_nwb(path) as root:
        objects, conditions = find_objects(root), read_conditions(root)
        trials, excluded = read_trials(root, selection.columns, clock), read_invalid_times(root, clock)
        unit_values = {
            value
            for table in objects.units.values()
            for column in read_text_columns(table).values()
            for value in column.tolist()
        }
        labels = {*conditions, *trials.labels.tolist()}
        # A population can have the name of its series of mean rates, so labels take precedence over paths.
        selected_values = [name for name in selection.variables if name in unit_values - labels]
        selected_paths = [
            _resolve_path(name, objects, sorted(labels | unit_values), clock)
            for name in selection.variables
            if name not in labels | unit_values
        ]
        table_path, series, notes = _choose_objects(
            objects, selected_paths, bool(selected_values), selection.channels, clock
        )
        units = UnitsTable(objects.units[table_path], clock, selected_values) if table_path else None
        trial_windows = trials.windows
        trial_labels = [
            name for name in selection.variables if name in trials.labels and name not in conditions
        ]
        if trial_labels:
            trials = trials.select_labels(trial_labels)
            excluded = np.concatenate([excluded, subtract_intervals(_ALL_TIME, trials.windows)])
        events = trials if len(trials.rows) else read_exported_events(root)
        description = str(load_dataset(root["session_description"])) if "session_description" in root else ""
        is_export = bool(_EXPORT_DESCRIPTION.match(description))

        datasets = []
        for condition, window in _select_windows(conditions, selection.variables, clock).items():
            dataset = units.read_dataset(window, excluded, trial_windows) if units else Dataset()
            field = series.read_trace(window, selection.channels) if series else None
            dataset = _combine_signals(
                dataset, field and _mask_samples(field, excluded), trials, events, is_export
            )
            if dataset.spikes is None and dataset.field is None:
                continue
            names = [*(selected_values or [table_path])] if dataset.spikes is not None else []
            own_notes = [*notes, *trials.notes]
            if series and dataset.field:
                names.append(series.path)
            elif series:
                own_notes.append(f"{series.path!r} has no valid samples in that time.")
            dataset = replace(dataset, condition=condition or ", ".join(trial_labels))
            datasets.append(dataset.with_notes(f"Read {' and '.join(names)}.", *own_notes))
    if not datasets:
        raise clock.create_error(
            "nothing was observed in the selected units, series and time. Choose another --window or "
            "--variable."
        )
    return datasets


def _resolve_path(name: str, objects: NwbObjects, other_names: list[str], clock: Clock) -> str:
    paths = [*objects.units, *objects.series, *objects.broken_links]
    matches = [paths[index] for index in match_name(name, [path.split("/") for path in paths])]
    if not matches:
        raise create_unknown_name_error("variable", name, [*paths, *other_names])
    if len(matches) > 1:
        raise clock.create_error(f"{name!r} could be any of {format_names(matches)}. Give one as --variable.")
    if matches[0] in objects.broken_links:
        raise InputError(objects.broken_links[matches[0]])
    return matches[0]


def _choose_objects(
    objects: NwbObjects, selected_paths: list[str], needs_units: bool, channels: Sequence[int], clock: Clock
) -> tuple[str, Series | None, list[str]]:
    """Return the path of a table of units (or ``""``), a series, and notes on what is not read."""
    is_default = not (selected_paths or needs_units)
    table_paths = [path for path in objects.units if path in selected_paths]
    if not table_paths and (needs_units or is_default):
        table_paths = ["units"] if "units" in objects.units else list(objects.units)
    series_paths = [path for path in objects.series if path in selected_paths]
    field_paths = [path for path, group in objects.series.items() if _is_electrical_series(group)]
    if not (field_paths or objects.units):
        field_paths = [
            path
            for path, group in objects.series.items()
            if get_text_attribute(group, "neurodata_type") == "TimeSeries"
            and not path.startswith((_RATES_GROUP, "stimulus/"))
        ]
    is_series_optional = bool(table_paths) and not (series_paths or channels)
    if is_default or (channels and not series_paths):
        series_paths = [path for path in field_paths if "lfp" in path.lower()] or field_paths
    if is_series_optional and len(series_paths) > 1:
        series_paths = []
    if len(series_paths) > 1 or len(table_paths) > 1 or not (table_paths or series_paths):
        raise _create_choice_error(objects, clock)
    if channels and not series_paths:
        raise clock.create_error("--channels applies to a series. Choose one with --variable.")

    series, notes = None, list(objects.broken_links.values()) if is_default else []
    try:
        series = next((Series(path, objects.series[path], clock) for path in series_paths), None)
    except InputError as error:
        if not is_series_optional:
            raise
        notes.append(str(error))
    if series and is_series_optional:
        value_count = series.count_values(len(series.find_samples(clock.window)))
        series = series if value_count <= _MAX_DEFAULT_SERIES_VALUES else None
    read_paths = {*table_paths, series.path if series else ""}
    if is_default and (unread := [p for p in (*objects.units, *field_paths) if p not in read_paths]):
        notes.append(f"Did not read {format_names(unread)}; --variable selects a table or series.")
    return "".join(table_paths), series, notes


def _is_electrical_series(group: h5py.Group) -> bool:
    return "electrodes" in group and get_text_attribute(group, "neurodata_type") != "SpikeEventSeries"


def _create_choice_error(objects: NwbObjects, clock: Clock) -> InputError:
    paths = [path for path in (*objects.units, *objects.series) if not path.startswith(_RATES_GROUP)]
    advice = f"it holds {format_names(paths)}. Choose a table of units or one series with --variable."
    if not objects.units and any(path.startswith(_RATES_GROUP) for path in objects.series):
        return clock.create_error(NO_SPIKES_IN_RATE_FORM + f" Otherwise, {advice}" * bool(paths))
    if not paths and objects.broken_links:
        return InputError(next(iter(objects.broken_links.values())))
    return clock.create_error(advice if paths else "it holds no units and no series. Give another file.")


def _select_windows(
    conditions: dict[str, Window], variables: Sequence[str], clock: Clock
) -> dict[str, Window | None]:
    selected_windows = {name: window for name, window in conditions.items() if name in variables}
    if not clock.window:
        return {**(selected_windows or conditions)} or {"": None}
    for name, (start, stop) in selected_windows.items():
        if clock.window[0] < start - TIME_RESOLUTION or clock.window[1] > stop + TIME_RESOLUTION:
            raise clock.create_error(
                f"{name!r} lasts from {start:g} to {stop:g} s. Choose a --window inside that."
            )
    return {"".join(selected_windows): clock.window}


def _mask_samples(field: Trace, excluded: np.ndarray) -> Trace | None:
    """Set the samples in the intervals ``excluded`` to NaN. Return None if no sample remains."""
    if not len(excluded):
        return field
    is_valid = mark_inside(field.times, subtract_intervals(field.window, excluded))
    field.values[:, ~is_valid] = np.nan
    return field if is_valid.any() else None


def _combine_signals(
    dataset: Dataset, field: Trace | None, trials: TrialTable, events: TrialTable, is_simulated: bool
) -> Dataset:
    """Add the field, trials and events to a dataset, and remove spikes of which nothing was observed."""

    def add_trials[Signal: (Spikes, Trace)](signal: Signal) -> Signal:
        return replace(signal, trials=trials.create_trials(), is_simulated=is_simulated).during(signal.window)

    spikes = dataset.spikes
    spikes = add_trials(spikes) if spikes is not None and spikes.size and spikes.observed_duration else None
    edges = [edge for signal in (spikes, field) if signal is not None for edge in signal.window] or [0.0]
    return replace(
        dataset,
        spikes=spikes,
        field=field and add_trials(field),
        events=events.create_events((min(edges), max(edges))),
    )
