"""Saved runs."""

from dataclasses import replace

from spiking.analysis.inputs import get_rows
from spiking.errors import create_unknown_name_error
from spiking.io.formats.source import Format, Source
from spiking.io.readers.dataset import Dataset
from spiking.io.readers.windows import concatenate_trials, crop_dataset
from spiking.io.storage.files import RUN_FILE
from spiking.result import NO_SPIKES_IN_RATE_FORM
from spiking.signals import Trace, merge_spikes

_NAME = "a saved run"


def _is_run(source: Source) -> bool:
    return source.matches(RUN_FILE) or source.matches_hdf5(lambda root: {"conditions", "summary"} <= {*root})


def _read_run(source: Source) -> list[Dataset]:
    from spiking.io.storage.runfile import load

    clock = source.clock
    source.selection.reject_unused(clock, _NAME, "variables", "channels")
    source.check_time_unit(_NAME)
    run = load(source.path)
    variables = [part for name in source.selection.variables for part in name.split("/")]
    signals = {name: None for r in run.conditions.values() for name in (*r.spikes, *r.traces)}
    for name in variables:
        if name not in run.conditions and name not in signals:
            raise create_unknown_name_error(
                "condition, population or trace", name, [*run.conditions, *signals]
            )
    datasets, names = [], ""
    for condition in [name for name in run.conditions if name in variables] or run.conditions:
        recording = run[condition]
        traces = [name for name in recording.traces if name in variables and name not in recording.spikes]
        populations = [n for n in recording.spikes if n in variables or not signals.keys() & set(variables)]
        if len(traces) > 1:
            raise clock.create_error(f"{traces} are several traces. Choose one.")
        if populations or traces:
            spikes = merge_spikes(recording.spikes[name] for name in populations) if populations else None
            field = _select_channels(recording.traces[traces[0]], source) if traces else None
            names = ", ".join(populations + traces)
            note = f"Read {names} of condition {condition!r}."
            dataset = Dataset(spikes, field, condition=condition, notes=(note,), events=recording.epochs)
            datasets.append(crop_dataset(dataset, clock))
    if not datasets:
        traces = list(dict.fromkeys(name for r in run.conditions.values() for name in r.traces))
        advice = f" For a trace, give --variable: {', '.join(traces)}." * bool(traces)
        raise clock.create_error(
            (NO_SPIKES_IN_RATE_FORM if run.form == "rate" else "no spikes were recorded there.") + advice
        )
    if (source.selection.channels or clock.sampling_rate) and not any(each.field for each in datasets):
        raise clock.create_error(
            "--channels and --sampling-rate apply only to a trace. Name one with --variable, or remove them."
        )
    if run.protocol is None or len(datasets) == 1:
        return datasets
    note = f"Read {names} of {len(datasets)} trials, laid end to end. --variable trial-1 selects one."
    return [replace(concatenate_trials(datasets), condition="", notes=(note,))]


def _select_channels(trace: Trace, source: Source) -> Trace:
    source.clock.with_rate(1 / trace.step, "the trace")
    rows, channels = get_rows(trace), list(source.selection.channels)
    source.clock.check_channels(channels, len(rows), "the trace")
    return replace(trace, values=rows[channels] if channels else rows)


RUN = Format(_NAME, _is_run, _read_run)
