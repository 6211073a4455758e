"""The gated dipole."""

from networks.circuits.dipole.parameters import Dipole, DipoleCells
from networks.circuits.parts.parameters import FORMS
from networks.circuits.shared.counterpart import create_counterpart, define_cell_experiment
from spiking.experiment import define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "Opponent channels with habituating transmitters rebound when a cue ends, or on surprise.",
    Dipole,
    FORMS,
    counterpart=create_counterpart(__name__, "opposed"),
)
CELL_EXPERIMENT = define_cell_experiment(
    __name__, "A gated dipole of conductance-based cells with depressing synapses.", DipoleCells, "opposed"
)
