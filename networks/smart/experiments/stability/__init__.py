"""``smart.stability``: four bars in random order, while learning stays on."""

from networks.smart.experiments.parameters import LEARNING_EXPERIMENTS
from networks.smart.experiments.stability.parameters import Stability
from spiking.experiment import define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "Four bars keep their own categories and weights while learning stays on.",
    Stability,
    ["spiking"],
    starts_from=LEARNING_EXPERIMENTS,
)
