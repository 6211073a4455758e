"""Bipole grouping in laminar cortex, after LAMINART (Grossberg and Raizada 2000)."""

from networks.circuits.bipole.parameters import Bipole, BipoleCells
from networks.circuits.parts.parameters import FORMS
from networks.circuits.shared.counterpart import create_counterpart, define_cell_experiment
from spiking.experiment import define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "Laminar cortex completes boundaries inward only, weighs flankers by contrast, and finds the odd bar.",
    Bipole,
    FORMS,
    counterpart=create_counterpart(__name__, "surround"),
)
CELL_EXPERIMENT = define_cell_experiment(
    __name__, "Conductance-based cells complete a contour, and synchronise along it.", BipoleCells, "surround"
)
