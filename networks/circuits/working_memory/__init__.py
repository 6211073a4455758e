"""An item-and-order working memory, its rehearsal, and a Masking Field."""

from networks.circuits.parts.parameters import FORMS
from networks.circuits.shared.counterpart import create_counterpart
from networks.circuits.working_memory.parameters import WorkingMemory
from spiking.experiment import define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "A list is stored as a gradient of activity, recalled in order, and chunked into a word.",
    WorkingMemory,
    FORMS,
    counterpart=create_counterpart(__name__, "stored"),
)
