"""Attention by normalisation (Reynolds and Heeger 2009), cued from a memory ring (Ardid et al. 2007)."""

from networks.circuits.attention.parameters import Attention
from networks.circuits.parts.parameters import FORMS
from networks.circuits.shared.counterpart import create_counterpart
from spiking.experiment import define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "Attention multiplies a drive that is then normalised, and a memory ring holds the cue for it.",
    Attention,
    FORMS,
    counterpart=create_counterpart(__name__, "bias"),
    citation="Reynolds and Heeger (2009), with the memory ring of Ardid, Wang and Compte (2007)",
)
