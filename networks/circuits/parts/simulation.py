"""Runs a composed circuit directly, and reads its rates."""

from collections.abc import Iterable, Mapping

import numpy as np

import spiking.network
from networks.circuits.parts.circuit import Circuit
from networks.circuits.parts.network import describe_network
from networks.circuits.parts.parameters import BIN_S, CircuitParameters
from spiking.errors import InputError
from spiking.network.protocol import InputValue
from spiking.network.recorders import Recorder, parse_recorders
from spiking.result import Recording
from spiking.simulation import simulator
from spiking.units import parse_value


class Epoch(spiking.network.Epoch):
    """An epoch whose inputs persist until a later one sets them.

    Parameters
    ----------
    duration
        In seconds, or with a unit. It is rounded to a positive multiple of 10 ms, the bin of a layer's rate.
    inputs
        By ``"layer.variable"``: one value for all nodes, one for each, or a ``Trace``.
    label
        The name by which to ask for this epoch's rates.
    hold
        If False, the earlier inputs that this epoch does not set return to their initial values.
    """

    def __init__(
        self,
        duration: float | str,
        inputs: Mapping[str, InputValue] | None = None,
        label: str = "",
        hold: bool = True,
    ) -> None:
        seconds = parse_value("duration", duration, "s")
        super().__init__(
            max(round(seconds / BIN_S), 1) * BIN_S if seconds >= 0 else duration, inputs, label, hold
        )


class Simulator(simulator.Simulator):
    """One circuit with one set of parameters, compiled when its first trial starts.

    Parameters
    ----------
    circuit
        What to simulate.
    parameters
        By default, those of ``circuit.parameter_type``. If they have a ``lesion``, the projections into the
        input of that name are removed.
    form
        ``"spiking"`` or ``"rate"``.
    record
        Recorders of the layers' variables.
    """

    def __init__(
        self,
        circuit: Circuit,
        parameters: CircuitParameters | None = None,
        form: str = "spiking",
        *,
        record: Iterable[Recorder | str] = (),
    ) -> None:
        parameters = parameters or circuit.parameter_type()
        network = describe_network(circuit.layers, circuit.projections, parameters, form)
        super().__init__(network.scale(parameters.scale_factors), parse_recorders(record))


def mean_hz(recording: Recording, layer: str, epoch: str = "steady") -> np.ndarray:
    """Return each node's firing rate, averaged over all its cells.

    Parameters
    ----------
    recording
        One condition or trial of a circuit.
    layer
        The layer's name.
    epoch
        A label. If it repeats, the last such epoch is used; ``"label-1"`` names the first.

    Raises
    ------
    InputError
        If the label is unknown, or no 10 ms bin starts within its epoch.
    """
    epochs = recording.epochs
    window = epochs.get_windows(epoch)[-1] if epoch in epochs.labels else epochs[epoch]
    rates = recording.traces[layer].during(window).values
    if not rates.size:
        raise InputError(f"epoch={epoch!r} is shorter than the {1000 * BIN_S:g} ms bin of a layer's rate.")
    return rates.mean(1, dtype=float)
