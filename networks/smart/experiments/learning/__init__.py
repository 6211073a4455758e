"""``smart.learning``: gated STDP, at one synapse and in the network."""

from networks.smart.experiments.learning.parameters import Learning
from networks.smart.experiments.parameters import LEARNING_EXPERIMENTS
from spiking.experiment import deferred, define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "Gated STDP turns unoriented weights into the template of a bar.",
    Learning,
    ["spiking", "rate"],
    read_input=deferred("networks.smart.readers:read_input"),
    starts_from=LEARNING_EXPERIMENTS,
)
