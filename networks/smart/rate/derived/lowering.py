"""Runs a SMART ``Network`` as its derived rate form, whose inputs are those of single cells."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from networks.smart.inputs import convert_input
from networks.smart.rate.derived.cells import (
    MAX_BRIGHTNESS,
    MAX_CONTRAST,
    MAX_EXPECTATION_FACTOR,
    derive_cell_network,
)
from networks.smart.wiring import get_cell_indices, validate_projections
from spiking.cells import predict_open_loop
from spiking.cells.rate.lowering import DerivedLowering
from spiking.errors import InputError
from spiking.network import Epoch, Network, Protocol
from spiking.network.timeline import InputSeries, Timeline
from spiking.result import Recording
from spiking.simulation.simulator import Simulator, Trial


class SmartDerivedLowering(DerivedLowering):
    """``circuit`` is SMART's network, and ``network`` its description by cells."""

    def __init__(self, network: Network) -> None:
        validate_projections(network)
        self.circuit = network
        super().__init__(derive_cell_network(network))

    def run(self, trial: Trial, timeline: Timeline) -> None:
        inputs = {
            port: InputSeries(series.times, values)
            for name, series in timeline.inputs.items()
            for port, values in convert_to_cell_inputs(self.circuit, self.network, name, series.values)
        }
        super().run(trial, replace(timeline, inputs=inputs))


def predict_from_spikes(
    network: Network, protocols: Mapping[str, Protocol], recordings: Mapping[str, Recording]
) -> Iterator[Recording]:
    """Yield the derived form's prediction in open loop for each protocol, whose inputs must be constant."""
    simulator = Simulator(derive_cell_network(network))
    for name, protocol in protocols.items():
        epochs = [
            Epoch(
                epoch.duration,
                {
                    port: values[0]
                    for key, value in epoch.inputs.items()
                    for port, values in convert_to_cell_inputs(
                        network, simulator.network, key, np.reshape(np.asarray(value), (1, -1))
                    )
                },
            )
            for epoch in protocol.epochs
        ]
        yield predict_open_loop(simulator, Protocol(epochs, protocol.start), recordings[name])


def convert_to_cell_inputs(
    circuit: Network, cell_network: Network, name: str, values: np.ndarray
) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each port of ``cell_network`` that the input ``name`` sets, with its values as times x cells.

    Raises
    ------
    InputError
        If a value lies outside the range over which the transfer functions were measured.
    """
    populations = {cells[0]: population for population, cells in get_cell_indices(circuit).items()}
    for array, cells, converted in convert_input(circuit, name, values):
        population, variable = populations[cells[0]], array.removeprefix("cells.")
        if (port := f"{population}.{variable}") in cell_network.inputs:
            low, high = cell_network.inputs[port].limits
            yield port, np.clip(np.broadcast_to(converted, (len(values), len(cells))), low, high)
        else:
            low = high = cell_network.populations[population].details.constants[variable]
        if not np.allclose(converted, np.clip(converted, low, high), atol=0):
            raise InputError(
                f"The input {name!r} takes {port} outside {low:.3g} to {high:.3g} (SI), over which "
                f"rate_model=derived is measured. That covers pixels up to {MAX_CONTRAST:g} with a sum up to "
                f"{MAX_BRIGHTNESS:g}, and {MAX_EXPECTATION_FACTOR:g} times the default expectation into "
                "v1.l6ii. Use rate_model=shunting or the spiking form."
            )
