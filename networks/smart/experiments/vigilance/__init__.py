"""``smart.vigilance``: how large a mismatch resets the winner, at several levels of acetylcholine."""

from networks.smart.experiments.parameters import LEARNING_EXPERIMENTS
from networks.smart.experiments.vigilance.parameters import Vigilance
from spiking.experiment import define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "With more acetylcholine, a smaller mismatch resets the winner.",
    Vigilance,
    ["spiking"],
    starts_from=LEARNING_EXPERIMENTS,
)
