"""Each form's response to the same protocols, and the rate form's error in open loop."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from spiking.cells.network import derive_rate_form
from spiking.cells.rate.lowering import IMPOSED_RATE
from spiking.cells.recording import bin_column_rates
from spiking.experiment import Response
from spiking.job import Job
from spiking.network import Epoch, Protocol
from spiking.result import Arrays, Recording
from spiking.signals import Window
from spiking.simulation.simulator import Simulator

OPEN_LOOP_BIN_S = 0.25


def compute_column_rates(recording: Recording, window: Window) -> Arrays:
    """Return, by population, each column's mean rate in Hz during ``window``, from either form."""
    return {name: recording.traces[name].during(window).values.mean(1) for name in recording.rates}


def predict_open_loop(
    simulator: Simulator, protocol: Protocol, recording: Recording, bin_s: float = OPEN_LOOP_BIN_S
) -> Recording:
    """Return the rates that the transfer functions give when every projection carries the counted rates.

    Its error is that of the transfer functions alone. In closed loop, feedback amplifies or corrects it.

    Parameters
    ----------
    simulator
        Of a derived rate form.
    protocol, recording
        A trial of the spiking form.
    bin_s
        Each epoch is counted in equal bins of about this many seconds.
    """
    epochs = []
    for epoch, (_, start, stop) in zip(protocol.epochs, protocol.events.iterate_events(), strict=True):
        inputs, interval = dict(epoch.inputs), epoch.duration / max(1, round(epoch.duration / bin_s))
        for name, population in simulator.network.populations.items():
            spikes = recording.spikes[name].during((start, stop))
            counted = bin_column_rates(spikes, population.details.column_count, interval)
            inputs[f"{name}.{IMPOSED_RATE}"] = replace(counted, start=0.0)
        epochs.append(Epoch(epoch.duration, inputs, epoch.label, epoch.hold))
    return simulator.present(Protocol(epochs, protocol.start))


def compute_response(
    job: Job[Any], trial_index: int, protocols: Mapping[str, Protocol], windows: Mapping[str, Window]
) -> tuple[Response, dict[str, Recording]]:
    """Present each protocol in ``job.form``, as ``Counterpart.respond`` must.

    Parameters
    ----------
    job
        Of an experiment whose network comes from ``create_cell_network``.
    trial_index
        Selects the noise.
    protocols, windows
        By name. Each window of each protocol is one stimulus.

    Returns
    -------
    tuple
        The response, which for spikes has the prediction in open loop too, and each protocol's recording.
    """
    simulator = job.create_simulator()
    recordings = {
        name: simulator.present(protocol, job.stream(name, trial_index))
        for name, protocol in protocols.items()
    }
    stimuli = [", ".join(filter(None, (name, label))) for name in protocols for label in windows]
    response = Response(stimuli, _stack_rates(list(recordings.values()), windows))
    if job.form == "spiking":
        # It has no ``load``, so that its time does not count as that of the spiking form.
        derived = Simulator(derive_rate_form(simulator.network, simulator.network.details.reference))
        predictions = [predict_open_loop(derived, protocols[name], each) for name, each in recordings.items()]
        response = replace(response, open_loop=_stack_rates(predictions, windows))
    return response, recordings


def _stack_rates(recordings: Sequence[Recording], windows: Mapping[str, Window]) -> Arrays:
    rows = [
        compute_column_rates(recording, window) for recording in recordings for window in windows.values()
    ]
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}
