"""The extracellular field of a cortical area, from the current through each compartment's membrane."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from networks.smart.constants import COMPARTMENTS, UM
from networks.smart.tables import HEIGHTS, CellType, compute_axial_conductance
from networks.smart.wiring import get_cell_indices
from spiking.network import Network
from spiking.simulation.lowering import Measurement
from spiking.simulation.session import Probe

CONDUCTIVITY = 1.5
"""In S/m: the article's 15 mS/cm."""
CONTACTS = np.linspace(0, 1200, 54) * UM
"""Heights above the white matter."""
MIN_DISTANCE, MAX_DISTANCE = 10 * UM, 1000 * UM
"""A cell's distance from the electrode is uniformly distributed between these."""


def compute_membrane_currents(cell_type: CellType, v: np.ndarray) -> np.ndarray:
    """Return the outward currents in amperes, which equal the axial inflow. ``v`` has compartments first."""
    currents = np.zeros_like(v)
    for index, (parent, child) in enumerate(pairwise(cell_type.compartments.values())):
        towards_soma = compute_axial_conductance(parent, child) * (v[index + 1] - v[index])
        currents[index] += towards_soma
        currents[index + 1] -= towards_soma
    return currents


def compute_printed_currents(cell_type: CellType, v: np.ndarray) -> np.ndarray:
    """Return the currents of the article's equation 2, in which a compartment uses only its own geometry."""
    compartments = list(cell_type.compartments.values())
    resistivities = [10 * compartment.resistivity for compartment in (compartments[1], *compartments[1:])]
    g = [
        compartment.area * compartment.diameter / (4 * rho * compartment.length**2 * UM)
        for compartment, rho in zip(compartments, resistivities, strict=True)
    ]
    inflow = np.diff(np.diff(v, axis=0), axis=0, prepend=0, append=0)
    return np.reshape(g, (-1, 1, 1)) * inflow


def compute_mean_inverse_distance(offsets: np.ndarray) -> np.ndarray:
    """Return the mean of 1/r from a point source to contacts at these vertical ``offsets``, in 1/m."""
    integrals = [np.log(r + np.hypot(r, offsets)) for r in (MIN_DISTANCE, MAX_DISTANCE)]
    return (integrals[1] - integrals[0]) / (MAX_DISTANCE - MIN_DISTANCE)


def list_cortical_cell_types(network: Network, area: str) -> list[CellType]:
    """Return the populations of ``area`` that make its field."""
    return [network.populations[f"{area}.{kind}"].details for kind in HEIGHTS]


def compute_field_potential(voltage_sums: Iterable[tuple[CellType, np.ndarray]]) -> np.ndarray:
    """Return contacts x time in volts, with each compartment as a point source.

    ``voltage_sums`` has each population's voltages, summed over its cells, as compartments x time.
    """
    potentials = [
        compute_mean_inverse_distance(CONTACTS[:, None] - np.multiply(HEIGHTS[cell_type.kind], UM))
        @ compute_membrane_currents(cell_type, v)
        for cell_type, v in voltage_sums
    ]
    return np.asarray(sum(potentials)) / (4 * np.pi * CONDUCTIVITY)


def create_field_measurement(network: Network, area: str) -> Measurement:
    """Return the field of ``area``. It is linear in the voltages, so the probes sum them by population."""
    cell_types, cell_indices, probes = list_cortical_cell_types(network, area), get_cell_indices(network), []
    for site in COMPARTMENTS:
        rows = [row for row, cell_type in enumerate(cell_types) if site in cell_type.compartments]
        # Interleaved, so that no addition waits for the previous one.
        cells = np.transpose([cell_indices[cell_types[row].name] for row in rows])
        probes.append(Probe(f"cells.v_{site}", cells.ravel(), np.tile(rows, len(cells)), is_average=True))

    def compute_field(*sums: np.ndarray) -> np.ndarray:
        return compute_field_potential(
            (cell_type, np.array([by_row[row] for by_row in sums[: len(cell_type.compartments)]]))
            for row, cell_type in enumerate(cell_types)
        )

    return Measurement(probes, compute_field)
