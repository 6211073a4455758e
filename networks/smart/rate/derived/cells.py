"""Describes a SMART ``Network`` as a network of cells, in which each cell is a column."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from networks.smart.constants import MS, RECEPTOR_SITES
from networks.smart.inputs import IMAGE, compute_input_arrays, create_expectation
from networks.smart.overrides import list_cell_types
from networks.smart.rate.constants import MAX_STEP_S, SAMPLE_INTERVAL_S
from networks.smart.rate.default_circuit import create_default_network
from networks.smart.tables import ARCHIVED_SIDE, CellType
from networks.smart.time_step import choose_time_step
from networks.smart.wiring import create_cell_arrays, get_cell_indices, get_parameters
from spiking.cells import (
    Cell,
    Depression,
    Input,
    Receptor,
    create_cell_network,
    create_population,
    derive_rate_form,
)
from spiking.network import Network
from spiking.network.table import Table
from spiking.result import Arrays

MAX_RATE_HZ = 100.0
SAMPLES_PER_ROUND = 500
"""An isolated cell costs about 2 ms of CPU time for each second, and there are 16 populations."""
MAX_CONTRAST, MAX_BRIGHTNESS, MAX_EXPECTATION_FACTOR = 2.0, 15.0, 2.0
"""The stimuli that the transfer functions cover: a pixel, the sum of all, and the expectation's current."""
MAX_LOG_LEAK_FACTOR = 0.3
"""Three standard deviations of the default ``variation``."""
INPUT_UNITS = {"g_input": "S/m2", "E_input": "V", "I_inject": "A/m2"}

type Inputs = Mapping[str, Sequence[Input]]
"""By population."""


def derive_cell_network(network: Network) -> Network:
    """Return the derived rate form of ``network``.

    Its transfer functions are measured over the inputs that the default circuit can give. So they depend on
    the cells' constants alone, and no seed, lesion or synaptic change measures them again.
    """
    default = create_default_network(network)
    inputs, parameters = list_cell_inputs(default), get_parameters(network)
    cell_types = list_cell_types(parameters.model_copy(update={"side": ARCHIVED_SIDE}))
    populations = [
        replace(default.populations[each.name], details=_span_constants(each)) for each in cell_types
    ]
    reference = replace(default, populations=Table("population", populations), parameters=parameters)
    return derive_rate_form(
        describe_cell_network(network, inputs, network), describe_cell_network(reference, inputs, default)
    )


def describe_cell_network(network: Network, inputs: Inputs, wiring: Network) -> Network:
    """Return the cells of ``network`` with the chemical synapses of ``wiring``, in the spiking form."""
    arrays = create_cell_arrays(network) | compute_input_arrays(network, {})
    cell_count = len(arrays["cells.E_L"])
    arrays["cells.noise"] = np.full(cell_count, network.parameters.si("noise"))
    populations = [
        create_population(
            name, len(cells), _describe_cell(network.populations[name].details, cells, arrays, inputs[name])
        )
        for name, cells in get_cell_indices(network).items()
    ]
    projections = [
        replace(each, details=_get_depression(wiring.populations[each.source].details))
        for each in wiring.projections.values()
        if each.receptor != "gap" and each.weight
    ]
    return create_cell_network(
        populations,
        projections,
        network.parameters,
        time_step=choose_time_step(get_parameters(network)) * MS,
        rate_step=MAX_STEP_S["derived"],
        sample_interval=SAMPLE_INTERVAL_S,
    )


def list_cell_inputs(network: Network) -> Inputs:
    """Return those of each population's ``INPUT_UNITS`` that an image or an expectation changes."""
    assert network.job
    image = np.diff(np.minimum(MAX_CONTRAST * np.arange(network.inputs[IMAGE].size + 1), MAX_BRIGHTNESS))
    currents = {name: MAX_EXPECTATION_FACTOR * each for name, each in create_expectation(network.job).items()}
    dark, bright = (compute_input_arrays(network, each) for each in ({}, {IMAGE: image, **currents}))
    inputs: dict[str, list[Input]] = {name: [] for name in network.populations}
    for name, cells in get_cell_indices(network).items():
        for variable, unit in INPUT_UNITS.items():
            low, high = (float(each[f"cells.{variable}"][cells].max()) for each in (dark, bright))
            if high > low:
                inputs[name].append(Input(variable, variable, unit, (low, high), low))
    return inputs


def _span_constants(cell_type: CellType) -> CellType:
    """Vary the leak and layer 5's acetylcholine between cells, which makes them arguments of the function."""
    rng, size = np.random.default_rng(0), cell_type.size
    spread = MAX_LOG_LEAK_FACTOR * np.linspace(-1, 1, size) * (size > 1)
    cell_type = replace(cell_type, leak_factors=tuple(np.exp(spread).tolist()))
    if cell_type.kind != "l5":
        return cell_type
    return replace(cell_type, ACh=tuple(np.minimum(rng.uniform(0, 1.5, size), 1).tolist()))


def _get_depression(source: CellType) -> Depression | None:
    return Depression(source.depletion, source.recovery * MS) if source.depletion else None


def _describe_cell(cell_type: CellType, cells: np.ndarray, arrays: Arrays, inputs: Sequence[Input]) -> Cell:
    from networks.smart.equations import CONSTANTS, DENSITY_UNIT
    from networks.smart.rate.derived.equations import compose_cell_code

    groups = tuple(
        filter(None, [cell_type.t_channel_group, "dendritic_spikes" * cell_type.has_dendritic_spikes])
    )
    indices = {"cells": cells} | {group: np.searchsorted(arrays[f"{group}.j"], cells) for group in groups}
    constants: dict[str, Any] = {}
    for name, values in arrays.items():
        group, _, variable = name.partition(".")
        if group in indices and variable not in ("i", "j", *(each.variable for each in inputs)):
            own = values[indices[group]]
            constants[variable] = own if np.ptp(own) else float(own[0])
    code: dict[str, Any] = compose_cell_code(groups)
    return Cell(
        **code,
        noise_step=float(CONSTANTS["noise_step"]),
        constants=constants | {"depletion": 0.0, "recovery": 1.0},  # the projections hold the transmitter
        receptors=[
            Receptor(receptor, f"total_{receptor}_{site}", DENSITY_UNIT, site)
            for receptor, site in RECEPTOR_SITES
            if site in cell_type.compartments
        ],
        inputs=inputs,
        column_count=len(cells),
        max_rate=MAX_RATE_HZ,
        samples_per_round=SAMPLES_PER_ROUND,
    )
