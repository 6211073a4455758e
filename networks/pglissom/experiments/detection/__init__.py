"""``pglissom.detection``"""

from networks.pglissom.experiments.detection.parameters import DetectionParameters
from networks.pglissom.viewing import EXPERIMENT_FIELDS
from spiking.experiment import define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "Figure from ground: which of two displays holds a contour, read from synchrony, against jitter.",
    DetectionParameters,
    ("spiking", "rate"),
    **EXPERIMENT_FIELDS | {"read_input": None},
)
