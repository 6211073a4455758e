"""``pglissom.segmentation``"""

from networks.pglissom.experiments.segmentation.parameters import SegmentationParameters
from networks.pglissom.viewing import EXPERIMENT_FIELDS
from spiking.experiment import define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "Correlation within and across contours, in displays of two, three and four.",
    SegmentationParameters,
    ("spiking", "rate"),
    **EXPERIMENT_FIELDS,
)
