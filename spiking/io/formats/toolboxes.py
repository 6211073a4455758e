"""The MATLAB structures of CellExplorer and FieldTrip, in MAT files of version 7 or 7.3."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from spiking.io.formats.assembly import create_format
from spiking.io.formats.content import Cells, Content, SampleRun, Stream, flatten_trains
from spiking.io.formats.matlab import MatlabValue, Structure, read_vector
from spiking.io.formats.source import Source
from spiking.io.names import join_names
from spiking.io.readers.dataset import create_epochs
from spiking.signals import Epochs, Window


def _find_structures(source: Source, predicate: Callable[[Structure], object]) -> dict[str, Structure]:
    """Return the matching structures, or none if ``--variable`` asks for other variables or for members."""
    variables = source.matlab_variables
    structures = {name: value for name, value in variables.items() if value is not None and predicate(value)}
    names = {name for name in source.selection.variables if name.split(".")[0] in variables}
    if names - structures.keys():
        return {}
    return {name: value for name, value in structures.items() if name in names or not names}


def _describe_unread_variables(source: Source, structures: dict[str, Structure]) -> list[str]:
    names = [name for name in source.matlab_variables if name not in structures]
    return [f"Not read: {join_names(names)}. --variable selects a variable."] * bool(names)


def _create_ambiguity_error(source: Source, structures: dict[str, Structure]) -> Exception:
    return source.clock.create_error(
        f"it has the structures {join_names(list(structures))}. Choose one with --variable."
    )


def _is_cell_array(structure: Structure, *names: str) -> bool:
    return all(isinstance(structure.find_member(name), list) for name in names)


def _is_cellexplorer(structure: Structure) -> bool:
    has_times = _is_cell_array(structure, "times") or _is_cell_array(structure, "spikes.times")
    return has_times and ("UID" in structure or "cluID" in structure)


def _describe_cellexplorer(source: Source) -> Content:
    structures = _find_structures(source, _is_cellexplorer)
    if len(structures) > 1:
        raise _create_ambiguity_error(source, structures)
    ((name, structure),) = structures.items()
    trains = [read_vector(each) for each in structure.get("times") or structure["spikes"]["times"]]
    ids = read_vector(structure["UID"]) if "UID" in structure else np.arange(len(trains)) + 1
    if len(ids) != len(trains):
        raise source.clock.create_error(
            f"{name} has {len(trains)} trains and {len(ids)} UIDs. Save it again."
        )
    groups = structure.find_strings("putativeCellType") or structure.find_strings("region")
    cells = Cells(
        [f"{id_:.15g}" for id_ in ids.tolist()],
        groups if len(groups) == len(trains) else [""] * len(trains),
        lambda segment_index: flatten_trains(trains),
        sampling_rate=structure.find_number("sr") or structure.find_number("samplingRate"),
        name=name,
    )
    return Content(cells=cells, notes=_describe_unread_variables(source, structures))


def _is_fieldtrip_spike(structure: Structure) -> bool:
    has_trials = "trialtime" in structure and _is_cell_array(structure, "time", "trial")
    return "label" in structure and (has_trials or _is_cell_array(structure, "timestamp"))


def _is_fieldtrip(structure: Structure) -> bool:
    is_raw = ("label" in structure or "fsample" in structure) and _is_cell_array(structure, "trial", "time")
    axes = structure.get("dimord")
    is_timelock = isinstance(axes, str) and axes in ("chan_time", "rpt_chan_time") and "time" in structure
    return is_raw or is_timelock or _is_fieldtrip_spike(structure)


def _describe_fieldtrip(source: Source) -> Content:
    structures = _find_structures(source, _is_fieldtrip)
    spike_names = [name for name, structure in structures.items() if _is_fieldtrip_spike(structure)]
    field_names = [name for name in structures if name not in spike_names]
    if len(spike_names) > 1 or len(field_names) > 1:
        raise _create_ambiguity_error(source, structures)
    streams = [_create_stream(name, structures[name], source) for name in field_names]
    cells = _create_cells(spike_names[0], structures[spike_names[0]], source) if spike_names else None
    windows = [stream.get_window(run) for stream in streams for run in stream.find_runs()]
    if cells and streams and len(cells.windows) != len(windows):  # they are not the same trials
        raise _create_ambiguity_error(source, structures)
    windows = windows or list(cells.windows if cells else ())
    events = _read_trial_events(structures[(field_names + spike_names)[0]], windows)
    return Content(
        streams,
        cells,
        lambda segment_index: events[segment_index] if events else Epochs(),
        has_trials=True,
        notes=_describe_unread_variables(source, structures),
    )


def _read_trial_events(structure: Structure, windows: list[Window]) -> list[Epochs]:
    """Label each trial, from its time zero, with the first column of ``trialinfo``."""
    trial_info = structure.get("trialinfo")
    if not windows or getattr(trial_info, "shape", (0,))[0] != len(windows):
        return []
    codes = np.asarray(trial_info)[:, 0].tolist()
    return [
        create_epochs([(f"{code:g}", 0.0 if start <= 0 < stop else start, stop)])
        for code, (start, stop) in zip(codes, windows, strict=True)
    ]


def _read_samples(
    matrix: MatlabValue, index: tuple[int, ...], first: int, last: int, channels: list[int]
) -> np.ndarray:
    return matrix[*index, slice(None), slice(first, last)][channels].T


def _create_stream(name: str, structure: Structure, source: Source) -> Stream:
    trials: list[tuple[MatlabValue, tuple[int, ...], MatlabValue]]
    if _is_cell_array(structure, "trial"):
        trials = [(data, (), time) for data, time in zip(structure["trial"], structure["time"], strict=True)]
    elif "trial" in structure:
        trials = [(structure["trial"], (k,), structure["time"]) for k in range(structure["trial"].shape[0])]
    else:
        trials = [(structure["avg"], (), structure["time"])]
    channel_count = trials[0][0].shape[-2]
    runs, rate = [], 0.0
    for trial_index, (data, index, time) in enumerate(trials):
        times, description = read_vector(time), f"trial {trial_index + 1} of {name}"
        if data.shape[-2:] != (channel_count, len(times)):
            raise source.clock.create_error(
                f"{description} has shape {data.shape[-2:]}, and {channel_count} channels by {len(times)} "
                "times are expected. Save it again."
            )
        # As in FieldTrip, the time axes take precedence over fsample. All must give one rate.
        clock = replace(source.clock, sampling_rate=rate or None)
        axis = clock.create_trace(np.empty((0, len(times))), times, "", description)
        if len(axis.times) != len(times):
            raise clock.create_error(f"the time axis of {description} has a gap. Split the trial there.")
        rate = rate or 1 / axis.step
        runs.append(SampleRun(trial_index, float(times[0]), len(times), partial(_read_samples, data, index)))
    if (stated_rate := structure.find_number("fsample")) and abs(stated_rate / rate - 1) < 1e-4:
        rate = stated_rate
    labels = structure.find_strings("label") or [f"ch{index}" for index in range(channel_count)]
    if len(labels) != channel_count:
        raise source.clock.create_error(
            f"{name} has {channel_count} channels and {len(labels)} labels. Save it again."
        )
    units = {
        label: unit
        for header in ("elec", "grad", "hdr")
        for label, unit in zip(
            structure.find_strings(f"{header}.label"),
            structure.find_strings(f"{header}.chanunit"),
            strict=False,
        )
    }
    channel_units = [units.get(label, "").replace("unknown", "") for label in labels]
    return Stream(name, rate, labels, channel_units, lambda: runs)


def _create_cells(name: str, structure: Structure, source: Source) -> Cells:
    labels = structure.find_strings("label")
    groups = [""] * len(labels)
    if "trialtime" not in structure:
        rate = _find_timestamp_rate(structure) or source.clock.get_rate(f"the timestamps of {name}")
        trains = [read_vector(each) / rate for each in structure["timestamp"]]
        return Cells(labels, groups, lambda k: flatten_trains(trains), sampling_rate=rate, name=name)
    indices, times = flatten_trains([read_vector(each) for each in structure["time"]])
    trial_numbers = np.concatenate([read_vector(each) for each in structure["trial"]])
    windows = [(start, stop) for start, stop in np.asarray(structure["trialtime"], dtype=float).tolist()]
    if len(trial_numbers) != len(times) or not np.isin(trial_numbers, np.arange(len(windows)) + 1).all():
        raise source.clock.create_error(
            f"{name}.trial must give each spike a row of trialtime, from 1 to {len(windows)}. Correct it."
        )
    order = np.argsort(trial_numbers, kind="stable")
    by_trial = np.split(order, np.searchsorted(trial_numbers[order], np.arange(1, len(windows)) + 1))
    return Cells(labels, groups, lambda k: (indices[by_trial[k]], times[by_trial[k]]), windows, name=name)


def _find_timestamp_rate(structure: Structure) -> float | None:
    """Return the timestamps per second from the header of the acquisition system."""
    rate, ticks_per_sample = structure.find_number("hdr.Fs"), structure.find_number("hdr.TimeStampPerSample")
    if rate and ticks_per_sample:
        return rate * ticks_per_sample
    return structure.find_number("hdr.FileHeader.Frequency") or structure.find_number("hdr.ADFrequency")


CELLEXPLORER = create_format(
    "CellExplorer", partial(_find_structures, predicate=_is_cellexplorer), _describe_cellexplorer
)
FIELDTRIP = create_format(
    "FieldTrip", partial(_find_structures, predicate=_is_fieldtrip), _describe_fieldtrip
)
