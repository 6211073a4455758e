"""A run as one NWB file. docs/exchange.md describes the layout."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from io import BytesIO
from math import ceil
from pathlib import Path
from typing import Any
from urllib.parse import quote
from uuid import uuid4

import h5py
import numpy as np
from hdmf.common import VectorData, VectorIndex
from pynwb import NWBHDF5IO, NWBFile
from pynwb.epoch import TimeIntervals
from pynwb.file import Subject
from pynwb.misc import Units

from spiking.analysis.inputs import split_spike_trains
from spiking.io.storage.writing import replace_file
from spiking.io.writers.nwb_series import Onsets, add_rates, add_stimuli, add_traces
from spiking.io.writers.tables import get_condition_windows
from spiking.result import Run
from spiking.signals import TIME_RESOLUTION, subtract_intervals

_CONDITION_GAP_S = 1.0
"""The least pause between conditions, in seconds. pynapple would trim epochs that touch."""
_TAXONOMY_ROOT = "http://purl.obolibrary.org/obo/NCBITaxon_1"


def write_nwb(run: Run, path: Path) -> None:
    windows, onsets = get_condition_windows(run), _compute_onsets(run)
    nwb = NWBFile(
        session_description=f"Simulation of {run.experiment} in {run.form} form, seed {run.seed}",
        identifier=str(uuid4()),
        session_start_time=datetime.now(UTC),
        notes=json.dumps(run.summary()),
        subject=_create_subject(run),
    )
    nwb.add_epoch_column("condition", "The condition's name.")
    nwb.add_epoch_column(
        "onset", "The time in this file, in seconds, at which the condition's clock reads 0."
    )
    for name, (start, stop) in windows.items():
        onset = onsets[name]
        nwb.add_epoch(start + onset, stop + onset, tags=[name], condition=name, onset=onset)
    pauses = np.ravel([np.add(window, onsets[name]) for name, window in windows.items()])[1:-1].reshape(-1, 2)
    if len(pauses):
        nwb.invalid_times = _create_intervals(
            "invalid_times", "The pauses between conditions.", pauses.tolist(), {}
        )
    _add_events(nwb, run, onsets)
    if any(run[name].spikes for name in windows):
        nwb.units = _create_units(run, onsets, pauses)
    for add_series in (add_stimuli, add_rates, add_traces):
        add_series(nwb, run, onsets)
    # HDF5 crashes when it closes a file after a failed write, so the file is assembled in memory.
    with h5py.File(content := BytesIO(), "w") as hdf5, NWBHDF5IO(file=hdf5, mode="w") as file:
        file.write(nwb)
    replace_file(path, content.getbuffer())


def _create_subject(run: Run) -> Subject:
    """NWB's best practices require a species, sex and age, so each has the value that states nothing."""
    return Subject(
        subject_id=quote(f"{run.experiment}-seed-{run.seed}", safe=""),
        description="A computer simulation, not an organism. It has no species, sex or age: those fields "
        "hold the root of the taxonomy, 'unknown' and an unbounded range.",
        species=_TAXONOMY_ROOT,
        sex="U",
        age="P0D/",
    )


def _add_events(nwb: NWBFile, run: Run, onsets: Onsets) -> None:
    events = [
        (start + onset, stop + onset, label, condition)
        for condition, onset in onsets.items()
        for label, start, stop in run[condition].epochs.iterate_events()
    ]
    descriptions = {
        "label": "The epoch's label, which may be empty.",
        "condition": "The condition or trial that it belongs to.",
    }
    if events:
        events.sort(key=lambda event: event[0])
        nwb.add_time_intervals(_create_intervals("events", "The protocol's epochs.", events, descriptions))


def _create_intervals(
    name: str, description: str, rows: Sequence[Sequence[object]], other_columns: Mapping[str, str]
) -> TimeIntervals:
    """``rows`` have a start, a stop, and a value for each of ``other_columns`` (descriptions by name)."""
    descriptions = {
        "start_time": "The start, in seconds.",
        "stop_time": "The end, in seconds.",
        **other_columns,
    }
    columns = [
        VectorData(name=column, description=text, data=list(values))
        for (column, text), values in zip(descriptions.items(), zip(*rows, strict=True), strict=True)
    ]
    return TimeIntervals(name=name, description=description, columns=columns)


def _compute_onsets(run: Run) -> Onsets:
    """Whole seconds keep spikes on their time steps. The first onset is 0 unless a spike time is negative."""
    onsets: dict[str, float] = {}
    end = 0.0
    for name in get_condition_windows(run):
        recording = run[name]
        kinds: list[Mapping[str, Any]] = [recording.spikes, recording.rates, recording.traces]
        edges = [edge for signals in kinds for signal in signals.values() for edge in signal.window]
        if onsets:
            onsets[name] = float(ceil(end + _CONDITION_GAP_S - min(edges)))
        else:
            is_negative = any(spikes.times.min(initial=0) < 0 for spikes in recording.spikes.values())
            onsets[name] = float(ceil(-min(edges))) if is_negative else 0.0
        end = onsets[name] + max(edges)
    return onsets


def _create_units(run: Run, onsets: Onsets, pauses: np.ndarray) -> Units:
    """A cell is one unit in all the conditions, and counts as observed in those that recorded it."""
    parts, intervals = defaultdict(list), defaultdict(list)
    resolution = TIME_RESOLUTION
    for condition, onset in onsets.items():
        for population, spikes in run[condition].spikes.items():
            resolution = max(resolution, spikes.resolution)
            spike_intervals = spikes.intervals + onset
            for cell, train in enumerate(split_spike_trains(spikes)):
                # Rounding can leave a spike just outside its window, which Neo refuses.
                parts[population, cell].append(np.clip(train, *spikes.window) + onset)
                intervals[population, cell].append(spike_intervals)
    times = [np.concatenate(each) for each in parts.values()]
    spans = [np.concatenate(each) for each in intervals.values()]
    rates = [len(train) / np.diff(span).sum() for train, span in zip(times, spans, strict=True)]
    distinct_spans = {span.tobytes(): span for span in spans}
    joined_spans = {key: _join_across_pauses(span, pauses) for key, span in distinct_spans.items()}
    observed = [joined_spans[span.tobytes()] for span in spans]
    descriptions = {
        "population": ("The cell's population.", [population for population, _ in parts]),
        "cell": ("Its number in the population.", np.array([cell for _, cell in parts])),
        "rate_hz": ("Its spikes per second of observation.", np.array(rates)),
    }
    columns = [
        *_create_ragged_column("spike_times", "The spike times, in seconds.", times),
        *_create_ragged_column(
            "obs_intervals", "When the cell was observed, in seconds, apart from invalid_times.", observed
        ),
        *(VectorData(name=name, description=text, data=data) for name, (text, data) in descriptions.items()),
    ]
    return Units(
        name="units",
        description="Simulated cells.",
        id=np.arange(len(times)),
        columns=columns,
        resolution=resolution,
    )


def _join_across_pauses(intervals: np.ndarray, pauses: np.ndarray) -> np.ndarray:
    """Neo reads only one interval for each unit, so the pauses are left to ``invalid_times``."""
    bounds = float(intervals.min()), float(intervals.max())
    return subtract_intervals(bounds, subtract_intervals(bounds, np.concatenate([intervals, pauses])))


def _create_ragged_column(
    name: str, description: str, rows: list[np.ndarray]
) -> tuple[VectorData, VectorIndex]:
    values = VectorData(name=name, description=description, data=np.concatenate(rows))
    ends = np.cumsum([len(row) for row in rows], dtype=np.uint64)
    return values, VectorIndex(name=f"{name}_index", data=ends, target=values)
