"""``smart.laminar``: field potentials and current source density on a probe through area 1."""

from networks.smart.experiments.laminar.parameters import Laminar
from networks.smart.experiments.parameters import LEARNING_EXPERIMENTS
from spiking.experiment import define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "Field potentials and current source density on a 54-contact probe.",
    Laminar,
    ["spiking"],
    starts_from=LEARNING_EXPERIMENTS,
)
