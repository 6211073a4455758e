"""Converts a ``Network`` to the arrays that the spiking equations take, in SI units."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from networks.smart.constants import COMPARTMENTS, DENSITY, GAP_SITES, MS, MV, PA
from networks.smart.parameters import Circuit, PlasticCircuit
from networks.smart.tables import CellType, compute_axial_conductance
from networks.smart.variation import draw_synapse_factors
from spiking.errors import InputError
from spiking.network import Network, Projection
from spiking.network.connectivity import get_source_indices
from spiking.result import Arrays
from spiking.simulation.lowering import ArrayPacker

SPARE_PROJECTION_COUNT = 8
"""Projections onto a whole sheet that edits can add before the program must be compiled at a larger size."""

type CellIndices = Mapping[str, np.ndarray]


def get_parameters(network: Network) -> Circuit:
    assert isinstance(network.parameters, Circuit)
    return network.parameters


def get_cell_indices(network: Network) -> dict[str, np.ndarray]:
    """Return each population's indices in the one group of all cells."""
    edges = np.cumsum([0, *(population.size for population in network.populations.values())])
    return {
        name: np.arange(start, stop, dtype=np.int32)
        for name, (start, stop) in zip(network.populations, pairwise(edges), strict=True)
    }


def compute_pool_capacity(network: Network, original_count: int, required_count: int) -> int:
    """Return ``original_count`` plus the least whole number of reserves that holds ``required_count``."""
    reserve = SPARE_PROJECTION_COUNT * max(population.size for population in network.populations.values())
    return original_count + reserve * max(1, math.ceil((required_count - original_count) / reserve))


def count_receptor_pools(network: Network) -> int:
    """Return the size of the group of receptors, which has a pool for each projection and target cell."""
    original_count, required_count = (
        sum(network.populations[each.target].size for each in projections.values() if each.receptor != "gap")
        for projections in (network.original_projections, network.projections)
    )
    return compute_pool_capacity(network, original_count, required_count)


def validate_projections(network: Network) -> None:
    """Raise InputError for an edited projection that the equations cannot represent."""
    for projection in network.projections.values():
        name, is_gap = projection.name, projection.receptor == "gap"
        if is_gap != (projection.decay is None):
            raise InputError(
                f"receptor={projection.receptor!r} does not suit {name!r}: a gap junction has no delay, "
                "rise or decay, and a chemical synapse needs them. Add a projection with that receptor."
            )
        if is_gap and projection.site not in network.populations[projection.source].details.compartments:
            raise InputError(
                f"site={projection.site!r} does not suit the gap junctions {name!r}: the cells of "
                f"{projection.source} have no such compartment."
            )
        if (minimum := min(projection.weight, projection.matrix.data.min(initial=0))) < 0:
            raise InputError(
                f"The weight and connectivity of {name!r} are conductances, and must not be negative; got "
                f"{minimum:g}. Use receptor='gaba' for inhibition."
            )


def compute_receptor_step(rise: float, decay: float, dt: float) -> dict[str, float]:
    """Return the constants of ``equations.RECEPTOR_STEP``, such that one unit of x gives a peak of 1."""
    rise_factor, decay_factor = math.exp(-dt / rise), math.exp(-dt / decay)
    if math.isclose(rise, decay, rel_tol=1e-6):
        transfer = dt / rise * math.exp(1 - dt / rise)
    else:
        peak_time = rise * decay * math.log(decay / rise) / (decay - rise)
        transfer = (decay_factor - rise_factor) / (math.exp(-peak_time / decay) - math.exp(-peak_time / rise))
    return {"rise_factor": rise_factor, "decay_factor": decay_factor, "transfer": transfer}


def get_kinetics(projection: Projection) -> tuple[float, float]:
    """Return the rise and decay times of a chemical projection, in seconds."""
    assert projection.rise and projection.decay
    return projection.rise, projection.decay


def create_cell_arrays(network: Network) -> Arrays:
    """Return the constants and initial state of all cells and their channels."""
    packer = ArrayPacker()
    for name, cells in get_cell_indices(network).items():
        cell_type = network.populations[name].details
        packer.append(
            "cells", len(cells), **_compute_cell_constants(cell_type), **_compute_resting_spike_gates()
        )
        _append_local_channels(packer, cell_type, cells)
    return packer.concatenate()


def create_synapse_arrays(network: Network, time_step: float) -> Arrays:
    """Return the wiring and constants of all projections, for a ``time_step`` in seconds."""
    cell_indices, packer, pool_count = get_cell_indices(network), ArrayPacker(), 0
    receptors: Arrays = {}
    capacity = count_receptor_pools(network)
    for projection in network.projections.values():
        if projection.receptor == "gap":
            _append_gap_junctions(packer, network, projection, cell_indices)
            continue
        targets = cell_indices[projection.target]
        pools = pool_count + np.arange(len(targets), dtype=np.int32)
        pool_count += len(pools)
        constants = _append_chemical_synapses(packer, network, projection, pools, time_step)
        for name, values in constants.items():
            receptors.setdefault(f"receptors.{name}", np.zeros(capacity))[pools] = values
    arrays = packer.concatenate() | receptors
    E_L = np.concatenate([np.full(each.size, each.details.E_L * MV) for each in network.populations.values()])
    for site in GAP_SITES:
        if f"gap_{site}.j" in arrays:
            sources, targets, g = (arrays[f"gap_{site}.{name}"] for name in "ijg")
            arrays[f"cells.g_gap_{site}"] = np.bincount(targets, g, len(E_L))
            arrays[f"cells.gap_drive_{site}"] = np.bincount(targets, g * E_L[sources], len(E_L))
    return arrays


def create_gate_arrays(network: Network, parameters: PlasticCircuit) -> Arrays:
    """Return the constants and the inputs of the gate in ``equations.RESONANCE``."""
    cell_indices, packer = get_cell_indices(network), ArrayPacker()
    delay, is_open = parameters.si("resonance_delay"), float(not parameters.resonance_gate)
    packer.append("gate", 1, resonance_delay=delay, is_open=is_open)
    for name in ("v1.relay", "v1.error"):
        cells = cell_indices[name]
        packer.append("gate_input", len(cells), i=cells, j=0, is_error=float(name == "v1.error"))
    return packer.concatenate()


def _compute_cell_constants(cell_type: CellType) -> dict[str, Any]:
    compartments = cell_type.compartments
    constants: dict[str, Any] = {
        "background": cell_type.background * PA / compartments["soma"].area,
        "E_L": cell_type.E_L * MV,
        "E_K": cell_type.E_K * MV,
        "g_Na": compartments["soma"].g_Na * DENSITY,
        "g_K": compartments["soma"].g_K * DENSITY,
        "g_AHP": cell_type.g_AHP * DENSITY,
        "g_sAHP": cell_type.g_sAHP * DENSITY,
        "sAHP_rest": cell_type.sAHP_rest,
        "ACh": cell_type.ACh,
        "depletion": cell_type.depletion,
        "recovery": cell_type.recovery * MS,
        "z": 1.0,
    }
    for name in COMPARTMENTS:
        constants[f"v_{name}"] = cell_type.E_L * MV
        constants[f"g_L_{name}"] = np.multiply(
            cell_type.leak_factors, compartments.get(name, compartments["soma"]).g_L * DENSITY
        )
    for parent, child in pairwise(COMPARTMENTS):
        g = (
            compute_axial_conductance(compartments[parent], compartments[child])
            if child in compartments
            else 0
        )
        constants[f"g_{parent}_{child}"] = g / compartments[parent].area
        constants[f"g_{child}_{parent}"] = g and g / compartments[child].area
    return constants


def _compute_resting_spike_gates(suffix: str = "") -> dict[str, float]:
    """Return the steady state of ``equations.SPIKE_GATES`` at u = 0."""
    rates = {
        "m": (0.32 * 13 / math.expm1(13 / 4), -0.28 * 40 / math.expm1(-40 / 5)),
        "h": (0.128 * math.exp(17 / 18), 4 / (1 + math.exp(40 / 5))),
        "n": (0.032 * 15 / math.expm1(15 / 5), 0.5 * math.exp(10 / 40)),
    }
    return {gate + suffix: alpha / (alpha + beta) for gate, (alpha, beta) in rates.items()}


def _append_local_channels(packer: ArrayPacker, cell_type: CellType, cells: np.ndarray) -> None:
    if group := cell_type.t_channel_group:
        v = cell_type.E_L  # m_inf and h_inf of the group's equations follow
        exponents = (
            (-(v + 63) / 7.8, (v + 83.5) / 6.3) if group == "relay_t" else (-(v + 52) / 7.4, (v + 80) / 5)
        )
        m_inf, h_inf = 1 / (1 + np.exp(exponents))
        packer.append(group, len(cells), i=cells, j=cells)
        for name, compartment in cell_type.compartments.items():
            values = {f"gbar_{name}": compartment.g_T * DENSITY, f"mT_{name}": m_inf, f"hT_{name}": h_inf}
            packer.append(group, len(cells), **values)
    if cell_type.has_dendritic_spikes:
        dendrite, gates = cell_type.compartments["dist"], _compute_resting_spike_gates("_dist")
        densities = {"gbar_Na": dendrite.g_Na * DENSITY, "gbar_K": dendrite.g_K * DENSITY}
        packer.append("dendritic_spikes", len(cells), i=cells, j=cells, **densities, **gates)


def _append_chemical_synapses(
    packer: ArrayPacker, network: Network, projection: Projection, pools: np.ndarray, time_step: float
) -> Mapping[str, float | np.ndarray]:
    """Append the synapses onto ``pools``, and return the constants of those pools."""
    cell_indices = get_cell_indices(network)
    sources, targets = cell_indices[projection.source], cell_indices[projection.target]
    kinetics, delay = compute_receptor_step(*get_kinetics(projection), time_step), projection.delay or 0.0
    matrix, g = projection.matrix, projection.weight * DENSITY
    if g:
        packer.append(f"{projection.receptor}_{projection.site}", len(pools), i=pools, j=targets)
    if not (g or projection.plastic):
        return kinetics
    i, j = sources[get_source_indices(matrix)], pools[matrix.indices]
    if not projection.plastic:
        packer.append("synapses", len(i), i=i, j=j, w=g * matrix.data)
        packer.append("synapses_pre", len(i), delay=delay)
        return kinetics
    law = projection.details.law
    assert network.job
    # The conductance varies, and not the weight, so that learning cannot remove the variation.
    factors = draw_synapse_factors(network.job, projection.details, matrix)
    packer.append("plastic", len(i), i=i, j=j, w=matrix.data, g_unit=g * factors)
    packer.append("gate_output", len(pools), i=0, j=pools)
    packer.append("plastic_pre", len(i), delay=delay)
    packer.append("presynaptic", len(sources), i=sources, j=sources, **kinetics)
    packer.append("presynaptic_pre", len(sources), delay=delay)
    packer.append(
        "postsynaptic", len(pools), i=targets, j=pools, T_1=law.T_1 * MS, T_2=law.T_2 * MS, since=1e3
    )
    return {**kinetics, "rate": law.rate / MS, "w_0": law.w_0, "w_max": law.w_max, **law.compute_gate_terms()}


def _append_gap_junctions(
    packer: ArrayPacker, network: Network, projection: Projection, cell_indices: CellIndices
) -> None:
    compartment, matrix = (
        network.populations[projection.target].details.compartments[projection.site],
        projection.matrix,
    )
    per_cm = compartment.diameter / (4 * compartment.length**2) * 1e4  # the original simulator's scaling
    i, j = (
        cell_indices[projection.source][get_source_indices(matrix)],
        cell_indices[projection.target][matrix.indices],
    )
    g = projection.weight * per_cm * DENSITY * matrix.data
    is_junction = (g != 0) & (i != j)
    if is_junction.any():
        packer.append(
            f"gap_{projection.site}",
            int(is_junction.sum()),
            i=i[is_junction],
            j=j[is_junction],
            g=g[is_junction],
        )
