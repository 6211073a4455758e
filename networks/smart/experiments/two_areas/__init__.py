"""``smart.two-areas``: V1 and its thalamus, joined to V2 and the pulvinar."""

from networks.smart.experiments.parameters import LEARNING_EXPERIMENTS
from networks.smart.experiments.two_areas.parameters import TwoAreas
from spiking.experiment import define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "V1 drives V2 directly and through the pulvinar, and V2 primes V1.",
    TwoAreas,
    ["spiking"],
    starts_from=LEARNING_EXPERIMENTS,
)
