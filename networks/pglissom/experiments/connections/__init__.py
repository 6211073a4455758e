"""``pglissom.connections``"""

from networks.pglissom.experiments.connections.parameters import ConnectionsParameters
from spiking.experiment import define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "Learned excitation joins cells of like orientation that lie on one smooth path.",
    ConnectionsParameters,
    ("spiking", "rate"),
    starts_from=("pglissom.train",),
)
