"""``pglissom.shapes``"""

from networks.pglissom.experiments.shapes.parameters import ShapesParameters
from networks.pglissom.viewing import EXPERIMENT_FIELDS
from spiking.experiment import define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "Groups in random line drawings: a circle in clutter, and two shapes.",
    ShapesParameters,
    ("spiking",),
    **EXPERIMENT_FIELDS,
)
