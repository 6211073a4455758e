"""A run as tables, and what the other exports share."""

from collections.abc import Iterator

import numpy as np

from spiking.network import Protocol, StateRecorder
from spiking.network.connectivity import Connectivity
from spiking.parameters import SCALE_PREFIX
from spiking.result import Run, Table
from spiking.signals import Trace, Window


def get_condition_windows(run: Run) -> dict[str, Window]:
    """Return the window of each condition's spikes, or else of its rates or traces, if it has any."""
    windows = {}
    for name, recording in run.conditions.items():
        if signals := recording.spikes or recording.rates or recording.traces:
            starts, stops = zip(*(signal.window for signal in signals.values()), strict=True)
            windows[name] = float(min(starts)), float(max(stops))
    return windows


def create_run_tables(run: Run) -> dict[str, Table]:
    """Return the tables that a run has content for, by file name. docs/exchange.md lists their columns."""
    recordings = run.conditions.items()
    spikes = (
        (condition, population, cell, time)
        for condition, recording in recordings
        for population, train in recording.spikes.items()
        for cell, time in zip(train.cells.tolist(), train.times.round(9).tolist(), strict=True)
    )
    rates = (
        (condition, population, cell, rate, mean.unit, *mean.window)
        for condition, recording in recordings
        for population, mean in recording.rates.items()
        for cell, rate in enumerate(mean.values.tolist())
    )
    tables: dict[str, Table] = {}
    if any(recording.spikes for _, recording in recordings):
        tables["spikes.csv"] = ("condition", "population", "cell", "time_s"), spikes
    if any(recording.rates for _, recording in recordings):
        tables["rates.csv"] = ("condition", "population", "cell", "rate", "unit", "start_s", "stop_s"), rates
    if any(recording.epochs.labels for _, recording in recordings):
        events = (
            (condition, *event) for condition, each in recordings for event in each.epochs.iterate_events()
        )
        tables["events.csv"] = ("condition", "label", "start_s", "stop_s"), events
    if run.recorders:
        tables["traces.csv"] = (
            ("condition", "trace", "cell", "time_s", "value", "unit"),
            _iterate_samples(run),
        )
    if run.protocol and any(epoch.inputs for epoch in run.protocol.epochs):
        inputs = (
            (number, name, time, index if values.shape[1] > 1 else None, value)
            for number, name, times, values in iterate_inputs(run.protocol)
            for time, row in zip(times.round(9).tolist(), values.tolist(), strict=True)
            for index, value in enumerate(row)
        )
        tables["inputs.csv"] = ("epoch", "input", "time_s", "index", "value"), inputs
    if edits := list(_iterate_edits(run)):
        tables["edits.csv"] = ("edit", "kind", "selector", "attribute", "value"), edits
    return tables


def iterate_inputs(protocol: Protocol) -> Iterator[tuple[int, str, np.ndarray, np.ndarray]]:
    """Yield an epoch's number, an input that it sets, the times, and a row of values for each time."""
    for number, (epoch, onset) in enumerate(zip(protocol.epochs, protocol.events.starts, strict=True), 1):
        for name, value in epoch.inputs.items():
            if not isinstance(value, Trace):
                yield number, name, np.array([onset]), np.reshape(value, (1, -1))
            elif (times := (samples := value.during((0, epoch.duration))).times).size:
                yield number, name, onset + times, samples.values.reshape(-1, times.size).T


def get_recorded_cells(run: Run) -> dict[str, tuple[int, ...] | None]:
    """Return the cells of each recorder's rows, by trace name. None means rows 0, 1, 2 and so on."""
    return {each.name: each.cells if isinstance(each, StateRecorder) else None for each in run.recorders}


def _iterate_samples(run: Run) -> Iterator[tuple[object, ...]]:
    for condition, recording in run.conditions.items():
        for name, cells in get_recorded_cells(run).items():
            if trace := recording.traces.get(name):
                times = trace.times.round(9).tolist()
                for cell, row in zip(cells or range(len(trace.values)), trace.values, strict=True):
                    for time, value in zip(times, row.tolist(), strict=True):
                        yield condition, name, cell, time, value, trace.unit


def _iterate_edits(run: Run) -> Iterator[tuple[object, ...]]:
    """The ``scale.*`` parameters come first, as edit 0. A matrix is summarised; ``run.h5`` has it whole."""
    for name, factor in run.parameters.items():
        if name.startswith(SCALE_PREFIX):
            yield 0, "scale", *name.removeprefix(SCALE_PREFIX).rsplit(".", 1), factor
    for number, edit in enumerate(run.edits, 1):
        for attribute, value in (edit.values or {"": None}).items():
            text = f"{value.matrix.nnz} synapses" if isinstance(value, Connectivity) else value
            yield number, edit.kind, edit.selector, attribute, text
