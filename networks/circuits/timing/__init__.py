"""Spectral timing (Grossberg and Schmajuk 1989)."""

from networks.circuits.parts.parameters import FORMS
from networks.circuits.shared.counterpart import create_counterpart
from networks.circuits.timing.parameters import Timing
from spiking.experiment import define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "Cells of many speeds learn when a reward follows a cue, with an error that grows in proportion.",
    Timing,
    FORMS,
    counterpart=create_counterpart(__name__, "S", learns=True),
    starts_from=["circuits.timing"],
)
