"""Inhibitory quadratic cells and their exact reduction."""

from networks.rhythms.qif.parameters import Qif
from networks.rhythms.shared.counterpart import EXACT_COUNTERPART
from spiking.experiment import define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "Inhibitory quadratic cells make gamma. Their exact reduction has it, and Wilson-Cowan does not.",
    Qif,
    ("spiking", "rate"),
    counterpart=EXACT_COUNTERPART,
    citation="Devalle, Roxin and Montbrió (2017), PLoS Computational Biology 13, e1005881",
)
