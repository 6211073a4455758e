"""The inputs that a protocol can set, and how they reach the cells in either form."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from networks.smart.assemblies import create_assembly_current
from networks.smart.constants import DENSITY, MV
from networks.smart.stimuli import get_centre
from networks.smart.tables import CellType
from networks.smart.wiring import get_cell_indices, get_parameters
from spiking.job import Job
from spiking.network import InputPort, Network
from spiking.network.timeline import InputSeries
from spiking.simulation.session import Assignment

IMAGE, CURRENT_SUFFIX = "image", ".current"
GREY_LEVEL = 120
"""That of the published bars, which is a pixel value of 1."""
MAX_PIXEL_VALUE, MAX_CURRENT_A = 10.0, 1e-4
INPUT_ARRAYS = ("cells.g_input", "cells.E_input", "cells.I_inject")


def create_input_ports(cell_types: Sequence[CellType], side: int | None) -> list[InputPort]:
    """Return the image, if there are sheets, and a somatic current for each of ``cell_types``."""
    limits = -MAX_CURRENT_A, MAX_CURRENT_A
    currents = [
        InputPort(
            each.name + CURRENT_SUFFIX,
            (side, side) if side and each.is_sheet else (each.size,),
            "A",
            limits=limits,
        )
        for each in cell_types
    ]
    if not side:
        return currents
    return [InputPort(IMAGE, (side, side), limits=(0, MAX_PIXEL_VALUE), file_format="image"), *currents]


def create_expectation(job: Job[Any]) -> dict[str, np.ndarray]:
    """Return the input that drives the layer 6II cells of the learned category, or else of the taught one."""
    side = job.parameters.side
    category = int(job.start.get("category", get_centre(side)))
    return {
        "v1.l6ii.current": create_assembly_current(side, category, job.parameters.si("expectation_current"))
    }


def create_assignments(
    network: Network, inputs: Mapping[str, InputSeries], time_step: float, onset: float | None
) -> list[Assignment]:
    """Return the assignments of ``inputs``, each of which takes effect one ``time_step`` after its time.

    ``onset`` is the start of a new trial, at which the image is dark unless ``inputs`` sets it.
    """
    changes = list(inputs.items())
    if onset is not None and IMAGE in network.inputs:
        changes.insert(0, (IMAGE, InputSeries(np.array([onset]), np.zeros((1, 1)))))
    return [
        Assignment(array, cells, series.times + time_step, values)
        for name, series in changes
        for array, cells, values in convert_input(network, name, series.values)
    ]


def compute_input_arrays(network: Network, inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return ``INPUT_ARRAYS`` for all cells under constant ``inputs``. The image is dark by default."""
    cell_count = sum(population.size for population in network.populations.values())
    arrays = {name: np.zeros(cell_count) for name in INPUT_ARRAYS}
    for name, value in ({IMAGE: np.zeros(1), **inputs} if IMAGE in network.inputs else inputs).items():
        for array, cells, values in convert_input(network, name, np.reshape(value, (1, -1))):
            arrays[array][cells] = values[0]
    return arrays


def convert_input(
    network: Network, name: str, values: np.ndarray
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Yield the name, cell indices and values of each array that an input sets. Rows of values are times."""
    cell_indices = get_cell_indices(network)
    if name != IMAGE:
        population = network.populations[name.removesuffix(CURRENT_SUFFIX)]
        yield (
            "cells.I_inject",
            cell_indices[population.name],
            values / population.details.compartments["soma"].area,
        )
        return
    parameters = get_parameters(network)
    brightness = np.broadcast_to(values, (len(values), network.inputs[IMAGE].size)).sum(1, keepdims=True)
    # A pixel shifts the reversal of a constant conductance, so a dark one is a leak.
    channels = {  # conductance in mS/cm2, and reversal above rest in mV
        "v1.relay": (parameters.input_conductance, parameters.input_gain * GREY_LEVEL * values),
        "v1.interneuron": (0.21, 0.37 * GREY_LEVEL * values),
        "v1.nonspecific": (
            parameters.nonspecific_input * brightness,
            parameters.nonspecific_gain * GREY_LEVEL,
        ),
        "v1.matrix": (0.1 * brightness, 0.4 * GREY_LEVEL),
        "v1.error": (parameters.error_input, 0.4 * GREY_LEVEL * values),
        "v2.relay": (parameters.input_conductance, 0),
        "v2.interneuron": (0.21, 0),
    }
    for target, (conductance, shift) in channels.items():
        if target in cell_indices:
            column, E_L = np.ones((len(values), 1)), network.populations[target].details.E_L
            yield "cells.g_input", cell_indices[target], column * conductance * DENSITY
            yield "cells.E_input", cell_indices[target], E_L * MV + column * shift * MV
