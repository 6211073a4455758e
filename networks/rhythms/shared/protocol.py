"""A steady drive, and the several drives on which the forms are compared."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from networks.rhythms.shared.parameters import RhythmParameters
from spiking.cells import compute_response
from spiking.experiment import Outcome, Response
from spiking.job import Job
from spiking.network import Epoch, Protocol, Recorder
from spiking.result import Recording
from spiking.signals import Trace

CONDITION, MEASURED = "driven", "measured"
DRIVE_FACTORS = (1, 1.2, 1.4, 1.6, 1.8, 2)


def simulate(job: Job[Any], recorders: Iterable[Recorder] = ()) -> Outcome:
    simulator = job.create_simulator(recorders=recorders)
    return Outcome({CONDITION: simulator.present(_create_protocol(job.parameters), job.stream(CONDITION))})


def get_population_rates(recording: Recording) -> dict[str, Trace]:
    """Return each population's rate in the measured epoch."""
    return {name: recording.traces[name].during(recording.epochs[MEASURED]) for name in recording.rates}


def compute_mean_rate(rate: Trace) -> float:
    """Return the mean under a Hann taper. A plain mean is off by up to one volley at the window's edge."""
    return float(np.average(rate.values.mean(0), weights=np.hanning(rate.values.shape[-1])))


def compute_closed_loop_response(job: Job[Any], trial_index: int) -> Response:
    """Present each multiple of the drive."""
    simulator = job.create_simulator()
    return _create_response(
        {
            name: simulator.present(protocol, job.stream(name, trial_index))
            for name, protocol in _create_stimuli(job.parameters).items()
        }
    )


def compute_derived_response(job: Job[Any], trial_index: int) -> Response:
    """Present each multiple of the drive, and add the derived rate form's prediction in open loop."""
    windows = {"": (0.0, job.parameters.duration)}
    response, recordings = compute_response(job, trial_index, _create_stimuli(job.parameters), windows)
    return replace(_create_response(recordings), open_loop=response.open_loop)


def _create_protocol(parameters: RhythmParameters, factor: float = 1) -> Protocol:
    inputs = {name: factor * value for name, value in parameters.get_drives().items()}
    epochs = [Epoch(parameters.settling, inputs), Epoch(parameters.duration, inputs, MEASURED)]
    return Protocol(epochs, -parameters.settling)


def _create_stimuli(parameters: RhythmParameters) -> dict[str, Protocol]:
    return {f"drive x {factor:g}": _create_protocol(parameters, factor) for factor in DRIVE_FACTORS}


def _create_response(recordings: Mapping[str, Recording]) -> Response:
    traces = {stimulus: get_population_rates(recording) for stimulus, recording in recordings.items()}
    rates = {
        name: np.array([[compute_mean_rate(each[name])] for each in traces.values()])
        for name in next(iter(traces.values()))
    }
    return Response(list(traces), rates, population_rates=traces)
