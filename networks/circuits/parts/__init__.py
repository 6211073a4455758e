"""The parts that every circuit is made of. docs/circuits/index.md shows how to compose them."""

from networks.circuits.parts.cell_circuit import CellCircuit
from networks.circuits.parts.cells import CellLayer, CellProjection
from networks.circuits.parts.circuit import Circuit
from networks.circuits.parts.components import Layer, Projection, others
from networks.circuits.parts.laws import choice, gate, instar, shunting
from networks.circuits.parts.parameters import CellParameters, CircuitParameters
from networks.circuits.parts.simulation import Epoch, Simulator, mean_hz
from spiking.simulation.simulator import Trial

__all__ = [
    "CellCircuit",
    "CellLayer",
    "CellParameters",
    "CellProjection",
    "Circuit",
    "CircuitParameters",
    "Epoch",
    "Layer",
    "Projection",
    "Simulator",
    "Trial",
    "choice",
    "gate",
    "instar",
    "mean_hz",
    "others",
    "shunting",
]
