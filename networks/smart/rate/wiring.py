"""Converts projections to the mean conductances and arrays that the rate models take."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from scipy.sparse import csr_array

from networks.smart.constants import DENSITY, MS
from networks.smart.rate.constants import SIGNALS, TERM_COUNT
from networks.smart.time_step import choose_time_step
from networks.smart.wiring import compute_receptor_step, get_cell_indices, get_kinetics, get_parameters
from spiking.network import Network, Projection
from spiking.network.connectivity import get_source_indices
from spiking.result import Arrays
from spiking.simulation.lowering import ArrayPacker

EFFICACIES = {"ampa": 1, "nmda": 0.1, "gaba": -1}
"""Magnesium leaves about a tenth of the NMDA receptors open near threshold."""
NANOSIEMENS_MS = 1e-12

type Pathways = Mapping[str, Mapping[str, csr_array]]
"""By target and then source population, as sources x targets. Inhibition is negative."""


def compute_waveform_area(projection: Projection, time_step: float) -> float:
    """Return the time integral, in seconds, of a response to one spike that has a peak of 1."""
    step = compute_receptor_step(*get_kinetics(projection), time_step)
    return step["transfer"] / ((1 - step["rise_factor"]) * (1 - step["decay_factor"])) * time_step


def compute_mean_conductances(network: Network) -> dict[Projection, csr_array]:
    """Return each static chemical projection's mean conductance, in S/m2 for each Hz of the source."""
    time_step = choose_time_step(get_parameters(network)) * MS
    return {
        projection: projection.matrix
        * (projection.weight * DENSITY * compute_waveform_area(projection, time_step))
        for projection in network.projections.values()
        if projection.receptor != "gap" and projection.weight and not projection.plastic
    }


def compute_pathways(network: Network) -> Pathways:
    """Return each population's inputs in nS ms, summed over compartments and receptors.

    Excitation within a population is left to its transfer function: it rises with the cell's own rate,
    so a calibration could not tell cause from effect.
    """
    totals: dict[tuple[str, str], csr_array] = {}
    for projection, g in compute_mean_conductances(network).items():
        area = network.populations[projection.target].details.compartments[projection.site].area
        weights, pair = (
            EFFICACIES[projection.receptor] * area / NANOSIEMENS_MS * g,
            (projection.source, projection.target),
        )
        totals[pair] = totals[pair] + weights if pair in totals else weights
    totals = {pair: weights.minimum(0) if pair[0] == pair[1] else weights for pair, weights in totals.items()}
    return {
        target: {
            source: totals[source, target]
            for source in network.populations
            if (source, target) in totals and totals[source, target].count_nonzero()
        }
        for target in network.populations
    }


def create_shunting_arrays(network: Network) -> Arrays:
    """Return the shunting model's synapses. Static ones are merged by receptor and site."""
    cell_indices, packer = get_cell_indices(network), ArrayPacker()
    cell_count, pieces = sum(map(len, cell_indices.values())), defaultdict(list)
    for projection, g in compute_mean_conductances(network).items():
        ends = (
            cell_indices[projection.source][get_source_indices(g)],
            cell_indices[projection.target][g.indices],
        )
        pieces[f"{projection.receptor}_{projection.site}"].append((*ends, g.data))
    for group, columns in pieces.items():
        sources, targets, values = map(np.concatenate, zip(*columns, strict=True))
        total = csr_array((values, (sources, targets)), shape=(cell_count, cell_count))
        packer.append(group, total.nnz, i=get_source_indices(total), j=total.indices, w=total.data)
    time_step = choose_time_step(get_parameters(network)) * MS
    for projection in (each for each in network.projections.values() if each.plastic):
        group, law, matrix = projection.details.weight_name, projection.details.law, projection.matrix
        sources, targets = cell_indices[projection.source], cell_indices[projection.target]
        packer.append(
            group, matrix.nnz, i=sources[get_source_indices(matrix)], j=targets[matrix.indices], w=matrix.data
        )
        packer.append(
            group,
            1,
            g_unit=projection.weight * DENSITY,
            waveform_area=compute_waveform_area(projection, time_step),
        )
        packer.append(group, 1, rate=law.rate / MS, T_1=law.T_1 * MS, w_0=law.w_0, w_max=law.w_max)
        packer.append(group, 1, **law.compute_gate_terms())
    return packer.concatenate()


def create_reduced_arrays(network: Network, pathways: Pathways, coefficients: Arrays) -> Arrays:
    """Return the reduced model's synapses and terms. Pools are ordered by target, source and cell."""
    cell_indices, packer, pool_count = get_cell_indices(network), ArrayPacker(), 0
    for target, sources in pathways.items():
        cells = cell_indices[target][:, None]
        terms = TERM_COUNT * cells + np.arange(TERM_COUNT)
        rate, chance = coefficients[target][:TERM_COUNT].T, coefficients[target][TERM_COUNT:].T
        packer.append("terms", terms.shape, rate_bias=rate[-2], chance_bias=chance[-2], max_rate=rate[-1])
        packer.append("stimulated", terms.shape, i=cells, j=terms, rate=rate[0], chance=chance[0])
        packer.append("sum", terms.shape, i=terms, j=cells)
        for index, (source, weights) in enumerate(sources.items()):
            i, j = cell_indices[source][get_source_indices(weights)], pool_count + weights.indices
            packer.append("synapses", weights.nnz, i=i, j=j, w=np.abs(weights.data))
            packer.append("synaptic", terms.shape, i=pool_count + cells - cells[0], j=terms)
            for row, signal in enumerate(SIGNALS, 1 + len(SIGNALS) * index):
                packer.append(
                    "synaptic", terms.shape, **{f"rate_{signal}": rate[row], f"chance_{signal}": chance[row]}
                )
            pool_count += len(cells)
    return packer.concatenate()
