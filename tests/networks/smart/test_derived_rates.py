"""SMART's description by cells, from which ``rate_model=derived`` follows."""

import numpy as np
import pytest

import spiking
from networks.smart.inputs import compute_input_arrays, create_expectation
from networks.smart.rate.derived.cells import derive_cell_network, describe_cell_network
from networks.smart.rate.derived.lowering import convert_to_cell_inputs
from networks.smart.rate.transfer_curves import compute_input_conductances
from networks.smart.stimuli import create_bar
from networks.smart.wiring import get_cell_indices
from spiking.cells import Input
from spiking.cells.rate.sampling import create_input_spaces
from spiking.errors import InputError
from spiking.network import Epoch
from spiking.simulation.simulator import Simulator

NAME = "smart.match-mismatch"


def build_derived_network(**options):
    return spiking.build_network(NAME, form="rate", rate_model="derived", **options)


def describe_input_spaces(**options):
    """Return all that decides the transfer functions."""
    return repr(create_input_spaces(derive_cell_network(build_derived_network(**options)).details.reference))


def test_isolated_cells_fire_as_in_smarts_program():
    """Each cell has its own current and leak. One spike can fall on either side of the trial's end."""
    network = spiking.build_network(NAME, noise=0, background=0).remove_projection("*")
    conductances = compute_input_conductances(network)
    densities, currents = {}, {}
    for name, population in network.populations.items():
        densities[f"{name}.density"] = np.linspace(0.06, 0.001, population.size) * conductances[name]
        currents[f"{name}.current"] = (
            densities[f"{name}.density"] * population.details.compartments["soma"].area
        )
    inputs = dict.fromkeys(network.populations, (Input("density", "I_inject", "A/m2", (0, 1)),))
    expected = Simulator(network).present([Epoch(0.2, currents)]).spikes
    spikes = (
        Simulator(describe_cell_network(network, inputs, network)).present([Epoch(0.2, densities)]).spikes
    )
    for name, trains in expected.items():
        counts, expected_counts = (
            np.bincount(each.cells, minlength=each.size) for each in (spikes[name], trains)
        )
        assert expected_counts.max() > 5 and counts == pytest.approx(expected_counts, abs=1), name


def test_only_a_changed_cell_changes_the_transfer_functions():
    expected = describe_input_spaces()
    changes = {"lesion": "v1.l6ii:v1.trn", "trn_to_relay": "0.18 mS/cm2", "acetylcholine": 0.5, "side": 10}
    assert describe_input_spaces(seed=2, **changes) == expected != describe_input_spaces(l5_leak=1.5)


def test_stimuli_reach_the_cells_as_in_the_spiking_form():
    network = build_derived_network()
    cell_network, inputs = (
        derive_cell_network(network),
        {"image": create_bar(2), **create_expectation(network.job)},
    )
    expected, cell_indices = compute_input_arrays(network, inputs), get_cell_indices(network)
    ports = {
        port: values[0]
        for name, value in inputs.items()
        for port, values in convert_to_cell_inputs(network, cell_network, name, value.reshape(1, -1))
    }
    assert {"v1.relay.E_input", "v1.nonspecific.g_input", "v1.l6ii.I_inject"} <= ports.keys()
    for port, values in ports.items():
        population, _, variable = port.rpartition(".")
        assert values == pytest.approx(expected[f"cells.{variable}"][cell_indices[population]])
    for name, value in [("image", 3 * create_bar()), ("image", np.ones(81)), ("v1.trn.current", 1e-9)]:
        with pytest.raises(InputError, match=f"{name}.*rate_model=derived"):
            list(convert_to_cell_inputs(network, cell_network, name, np.reshape(value, (1, -1))))
