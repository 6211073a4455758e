"""``pglissom.train``"""

from networks.pglissom.experiments.train.parameters import TrainingParameters
from spiking.experiment import define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "Two spiking layers grow orientation maps and patchy connections from random weights.",
    TrainingParameters,
    ("spiking", "rate"),
)
