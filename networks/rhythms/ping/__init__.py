"""Pyramidal-interneuron gamma in quadratic cells, and its exact reduction."""

from networks.rhythms.ping.parameters import Ping
from networks.rhythms.shared.counterpart import EXACT_COUNTERPART
from spiking.experiment import define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "Excitatory cells recruit inhibitory ones, which silence them: gamma or beta, with an exact reduction.",
    Ping,
    ("spiking", "rate"),
    counterpart=EXACT_COUNTERPART,
)
