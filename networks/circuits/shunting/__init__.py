"""The feedforward shunting network with an on-centre and an off-surround."""

from networks.circuits.parts.parameters import FORMS
from networks.circuits.shared.counterpart import create_counterpart, define_cell_experiment
from networks.circuits.shunting.parameters import Shunting, ShuntingCells
from spiking.experiment import define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "An on-centre off-surround network codes the ratios of its inputs at any intensity.",
    Shunting,
    FORMS,
    counterpart=create_counterpart(__name__, "inhibition"),
)
CELL_EXPERIMENT = define_cell_experiment(
    __name__,
    "Ratio coding by conductance-based cells whose dendrites are shunted.",
    ShuntingCells,
    "inhibition",
)
