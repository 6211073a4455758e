"""The shunting model's transfer functions: the f-I curve of each kind of spiking cell, in isolation."""

from dataclasses import replace
from functools import partial

import numpy as np

from networks.smart.constants import MV
from networks.smart.inputs import CURRENT_SUFFIX, compute_input_arrays
from networks.smart.network import create_network
from networks.smart.parameters import Circuit, SheetCircuit
from networks.smart.rate.calibration import compute_tapered_rates, create_presenter
from networks.smart.rate.constants import LEVEL_COUNT
from networks.smart.wiring import create_cell_arrays, get_cell_indices
from spiking.job import load_cached_arrays
from spiking.network import Epoch, Network, Protocol
from spiking.result import Arrays
from spiking.simulation.keys import compute_result_key, find_function_dependencies

STAIR_COUNT, STAIR_DURATION_S = 16, 0.25
DEPOLARISATION_RANGE = (2 * MV, 600 * MV)
"""The weakest and strongest current, each as the potential that it would raise in a passive cell."""
MIN_FIRING_HZ = 2.0


def create_transfer_arrays(network: Network) -> Arrays:
    """Return the equations' thresholds and curves. They do not depend on the synapses or the side."""
    assert network.job
    values = network.parameters.model_dump(include=set(Circuit.model_fields))
    values.update(background=0, variation=0)
    parameters = SheetCircuit.model_construct(**values)
    isolated = create_network(replace(network.job, parameters=parameters, start={})).remove_projection("*")
    data = create_cell_arrays(isolated) | compute_input_arrays(isolated, {})
    key = compute_result_key(
        [parameters.noise, isolated.time_step], data, find_function_dependencies([measure_curves])
    )
    curves = load_cached_arrays(key, partial(measure_curves, isolated))
    populations = np.repeat(
        np.arange(len(network.populations)), [each.size for each in network.populations.values()]
    )
    return {
        "curve.values": curves["rates"].T.ravel(),
        "cells.threshold": curves["threshold"][populations],
        "cells.I_max": curves["I_max"][populations],
        "cells.population": populations,
    }


def compute_input_conductances(network: Network) -> dict[str, float]:
    """Return that of each population's passive cell under a dark image, as a density at its soma."""
    arrays = create_cell_arrays(network) | compute_input_arrays(network, {})
    g = {name.removeprefix("cells.g_"): values for name, values in arrays.items()}
    dist = g["L_dist"] / (g["L_dist"] + g["dist_prox"])
    prox = g["L_prox"] + g["input"] + g["prox_dist"] * dist
    soma = g["L_soma"] + g["soma_prox"] * prox / (prox + g["prox_soma"])
    return {name: float(soma[cells[0]]) for name, cells in get_cell_indices(network).items()}


def measure_curves(isolated: Network) -> Arrays:
    """Drive each cell with a staircase of currents. A sheet's cells are staggered, for more levels."""
    conductances = compute_input_conductances(isolated)
    densities = {
        name: np.geomspace(*DEPOLARISATION_RANGE, STAIR_COUNT * each.size).reshape(STAIR_COUNT, -1)
        * conductances[name]
        for name, each in isolated.populations.items()
    }
    areas = {name: each.details.compartments["soma"].area for name, each in isolated.populations.items()}
    protocol = Protocol(
        Epoch(
            STAIR_DURATION_S,
            {name + CURRENT_SUFFIX: densities[name][stair] * areas[name] for name in densities},
        )
        for stair in range(STAIR_COUNT)
    )
    spikes = create_presenter(isolated)(protocol, "isolated")
    windows = [(start, stop) for _, start, stop in protocol.events.iterate_events()]
    curves, thresholds, spans = [], [], []
    for name, population in isolated.populations.items():
        currents = densities[name].ravel()
        # Past its highest rate a cell enters depolarisation block, which no circuit here reaches.
        rates = np.maximum.accumulate(
            np.ravel([compute_tapered_rates(spikes[name], window) for window in windows])
        )
        rheobase = currents[max(int(np.sum(rates < MIN_FIRING_HZ)) - 1, 0)]
        spans.append(max(currents[-1] - rheobase, currents[0]))
        thresholds.append(population.details.E_L * MV + rheobase / conductances[name])
        excess = np.linspace(0, 1, LEVEL_COUNT) ** 2 * spans[-1]
        curves.append(np.interp(rheobase + excess, currents, rates) * (excess > 0))
    return {"rates": np.array(curves), "threshold": np.array(thresholds), "I_max": np.array(spans)}
