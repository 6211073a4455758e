"""A run as Neo objects, which Elephant takes."""

import neo
import numpy as np
import quantities as pq
from neo.core.spiketrainlist import SpikeTrainList

from spiking.analysis.inputs import get_rows, split_spike_trains
from spiking.result import Recording, Run
from spiking.signals import Trace

_SECOND = pq.s.dimensionality  # Neo takes this form of a unit without parsing it for each train


def to_neo(run: Run) -> neo.Block:
    block = neo.Block(name=run.experiment, seed=run.seed, form=run.form, parameters=run.parameters)
    block.annotate(edits=[str(edit) for edit in run.edits])
    block.segments.extend([_create_segment(name, recording) for name, recording in run.conditions.items()])
    return block


def _create_segment(condition: str, recording: Recording) -> neo.Segment:
    segment = neo.Segment(name=condition)
    spiketrains = []
    for population, spikes in recording.spikes.items():
        start, stop = spikes.window
        for cell, times in enumerate(split_spike_trains(spikes)):
            # Rounding can leave a spike just outside its window, which Neo refuses.
            train = neo.SpikeTrain(np.clip(times, start, stop), stop, _SECOND, t_start=start)
            train.name, train.segment = f"{population} {cell}", segment
            train.annotate(population=population, cell=cell)
            spiketrains.append(train)
    # Appending them one by one would compare each with all the others.
    segment.spiketrains = SpikeTrainList(spiketrains, parent=segment)
    if (epochs := recording.epochs).labels:
        durations = (epochs.stops - epochs.starts) * pq.s
        segment.epochs.append(
            neo.Epoch(epochs.starts * pq.s, durations, np.array(epochs.labels), name="events")
        )
    for name, trace in recording.traces.items():
        segment.analogsignals.append(_create_signal(trace, name, kind="trace"))
    for name, rates in recording.rates.items():
        if name not in recording.spikes:
            start, stop = rates.window
            mean = Trace(rates.values[:, None], start, stop - start, rates.unit)
            segment.analogsignals.append(_create_signal(mean, name, kind="rate"))
    return segment


def _create_signal(trace: Trace, name: str, *, kind: str) -> neo.AnalogSignal:
    try:  # quantities evaluates a unit as arithmetic, so only names reach it
        units = pq.Quantity(1, trace.unit if trace.unit.replace("/", "").isalpha() else "").units
    except LookupError, SyntaxError:  # a model's own unit, such as "spikes"
        units = pq.dimensionless
    values = np.array(get_rows(trace).T, dtype=float)
    clock = {"t_start": trace.start * pq.s, "sampling_period": trace.step * pq.s}
    return neo.AnalogSignal(values, units, name=name, kind=kind, unit=trace.unit, **clock)
