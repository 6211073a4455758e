"""Presents a circuit's conditions to its conductance-based cells."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from networks.circuits.parts import Epoch
from networks.circuits.shared.protocol import Conditions, compute_mean_courses
from spiking.cells import compute_response
from spiking.experiment import Response
from spiking.job import Job
from spiking.network import Protocol


def convert_inputs(
    conditions: Conditions, convert: Callable[[Mapping[str, Any]], Mapping[str, Any]]
) -> Conditions:
    """Return the same epochs, with ``convert`` applied to all the inputs that are in force in each."""
    converted: dict[str, list[Epoch]] = {name: [] for name in conditions}
    for name, epochs in conditions.items():
        inputs: dict[str, Any] = {}
        for epoch in epochs:
            inputs |= epoch.inputs
            converted[name].append(Epoch(epoch.duration, convert(inputs), epoch.label))
    return converted


def compute_cell_response(
    job: Job[Any], conditions: Conditions, trial_index: int, plotted_layer: str
) -> Response:
    """Return every node's rate in every labelled epoch. All conditions must have the same timing.

    Layers that only turn the stimulus into spikes would inflate the agreement, and are omitted.
    """
    protocols = {name: Protocol(epochs) for name, epochs in conditions.items()}
    windows = dict(next(iter(protocols.values())).events)
    response, recordings = compute_response(job, trial_index, protocols, windows)
    targets = {projection.target for projection in job.build_network().original_projections.values()}
    return replace(
        response,
        rates={name: rates for name, rates in response.rates.items() if name in targets},
        open_loop={name: rates for name, rates in response.open_loop.items() if name in targets},
        courses=compute_mean_courses(recordings, plotted_layer),
    )
