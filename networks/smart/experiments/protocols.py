"""Protocols and recording steps that several experiments share."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from networks.smart.inputs import IMAGE, create_expectation
from networks.smart.parameters import SNAPSHOT_INTERVAL_S
from spiking.job import Job
from spiking.network import Epoch, Protocol
from spiking.progress import track_progress
from spiking.result import Arrays, Recording
from spiking.signals import Rates, Trace, Window
from spiking.simulation.simulator import Trial


def create_expectation_protocol(job: Job[Any], image: np.ndarray, is_expected: bool = True) -> Protocol:
    """Return the epochs ``rest``, ``expectation`` and ``image``, of which the last starts at time 0."""
    parameters, currents = job.parameters, create_expectation(job) if is_expected else {}
    rest, lead = parameters.si("rest"), parameters.si("lead")
    epochs = [
        Epoch(rest, label="rest"),
        *([Epoch(lead, currents, "expectation")] if round(lead, 9) else []),
        Epoch(parameters.duration, {IMAGE: parameters.contrast * image, **currents}, "image"),
    ]
    return Protocol(epochs, round(-lead - rest, 9))


def compute_mean_rates(recording: Recording, window: Window) -> dict[str, Rates]:
    """Return each population's rates over ``window``, in either form."""
    if recording.spikes:
        return {name: spikes.during(window).rates() for name, spikes in recording.spikes.items()}
    return {
        name: Rates(recording.traces[name].during(window).values.mean(1), window) for name in recording.rates
    }


def present_with_snapshots(
    job: Job[Any], protocol: Protocol, label: str, weight_names: Sequence[str]
) -> tuple[Recording, Arrays, Arrays]:
    """Present constant inputs from time 0, and copy the weights every ``SNAPSHOT_INTERVAL_S``.

    Parameters
    ----------
    label
        Selects the noise.
    weight_names
        The weights to copy.

    Returns
    -------
    tuple
        The recording, the final weights, and the copies as sources x targets x time.
    """
    events, snapshots = protocol.events, []
    snapshot_times = set(np.arange(0, protocol.duration, SNAPSHOT_INTERVAL_S).round(9).tolist())
    edges = sorted({*snapshot_times, *events.starts.tolist(), protocol.duration})
    with (
        Trial(job.create_simulator(), job.stream(label)) as trial,
        track_progress("Simulating") as report_progress,
    ):
        for start, stop in pairwise(edges):
            if start in snapshot_times:
                weights = trial.learned()
                snapshots.append([weights[name] for name in weight_names])
            epoch = protocol.epochs[events.starts.searchsorted(start, "right") - 1]
            trial.run(Epoch(stop - start, epoch.inputs))
            report_progress(stop / protocol.duration)
        history = {
            name: np.dstack(copies)
            for name, copies in zip(weight_names, zip(*snapshots, strict=True), strict=True)
        }
        return replace(trial.recording(), epochs=events), trial.learned(), history


def get_averaged_trace(recording: Recording, name: str) -> Trace:
    """Return a trace of means over intervals, without the interval that reaches the end of the trial."""
    trace = recording.traces[name]
    return trace.during((trace.start, recording.epochs.stops[-1] - trace.step))


def convert_to_microvolts(trace: Trace) -> Trace:
    return replace(trace, values=trace.values / 1e-6, unit="uV")


def replace_own_traces(job: Job[Any], recording: Recording, traces: Mapping[str, Trace]) -> Recording:
    """Keep the traces of the user's recorders, and replace those of the experiment's by ``traces``."""
    requested = {each.name: recording.traces[each.name] for each in job.recorders}
    return replace(recording, traces={**requested, **traces})
