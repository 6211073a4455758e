"""The circuit on which the rate models' coefficients are frozen."""

from dataclasses import replace

from networks.smart.network import create_network
from networks.smart.parameters import SheetCircuit
from spiking.network import Network


def create_default_network(network: Network) -> Network:
    """Return the spiking network with default parameters and no variation, whatever ``network`` changed."""
    assert network.job
    return create_network(replace(network.job, parameters=SheetCircuit.resolve({"variation": 0}), start={}))


def differs_only_in_modelled_values(network: Network) -> bool:
    """Return whether frozen coefficients can respond to every change of ``network``'s parameters.

    They read the chemical synapses' strengths, the inputs and depletion. They cannot read the other constants
    of a cell, its noise, delays or gap junctions.
    """
    default = create_default_network(network)

    def list_unmodelled_values(each: Network) -> list[object]:
        cell_types = [
            replace(population.details, size=0, leak_factors=1, depletion=0, recovery=0)
            for population in each.populations.values()
        ]
        synapses = {
            name: projection.weight if projection.receptor == "gap" else projection.delay
            for name, projection in each.original_projections.items()
            if name in default.original_projections
        }
        return [cell_types, synapses, each.parameters.get_value("noise")]

    return list_unmodelled_values(network) == list_unmodelled_values(default)
