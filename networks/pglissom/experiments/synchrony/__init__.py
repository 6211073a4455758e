"""``pglissom.synchrony``"""

from networks.pglissom.experiments.synchrony.parameters import SynchronyParameters
from spiking.experiment import define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "In small networks, decay rates, noise and the refractory period decide synchrony.",
    SynchronyParameters,
    ("spiking",),
)
