"""A minimal model with an analytic solution, for ``spiking doctor``."""

from brian2 import Network, NeuronGroup


def build_decay_network() -> Network:
    return Network(NeuronGroup(16, "dx/dt = -x/second : 1", method="exact", name="cells"))
