"""``smart.search``: reset, search and recall while two images alternate."""

from networks.smart.experiments.parameters import LEARNING_EXPERIMENTS
from networks.smart.experiments.search.parameters import Search
from spiking.experiment import define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "A mismatch resets the winner, and another category learns the new image.",
    Search,
    ["spiking"],
    starts_from=LEARNING_EXPERIMENTS,
)
