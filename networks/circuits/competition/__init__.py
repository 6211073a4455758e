"""The recurrent competitive field."""

from networks.circuits.competition.parameters import Competition, CompetitionCells
from networks.circuits.parts.parameters import FORMS
from networks.circuits.shared.counterpart import create_counterpart, define_cell_experiment
from spiking.experiment import define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "A recurrent field keeps, flattens, chooses or sharpens a pattern, by the shape of its signal.",
    Competition,
    FORMS,
    counterpart=create_counterpart(__name__, "inhibition"),
)
CELL_EXPERIMENT = define_cell_experiment(
    __name__,
    "After-hyperpolarisation shapes what a recurrent field of conductance-based cells stores.",
    CompetitionCells,
    "inhibition",
)
