"""``pglissom.hemifields``"""

from networks.pglissom.experiments.hemifields.parameters import HemifieldsParameters
from networks.pglissom.viewing import EXPERIMENT_FIELDS
from spiking.experiment import define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "The half of the map that saw more input groups contours better.",
    HemifieldsParameters,
    ("spiking", "rate"),
    **EXPERIMENT_FIELDS,
)
