"""ART 1 (Carpenter and Grossberg 1987) as dynamics in time."""

from networks.circuits.art.parameters import Art
from networks.circuits.parts.parameters import FORMS
from networks.circuits.shared.counterpart import create_counterpart
from spiking.experiment import deferred, define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "ART 1 searches for a category that matches a binary pattern, and learns when it resonates.",
    Art,
    FORMS,
    counterpart=create_counterpart(__name__, "expected", learns=True),
    starts_from=["circuits.art"],
    read_input=deferred("networks.circuits.art.reader:read_input"),
)
