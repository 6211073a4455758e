"""Sparse synchrony in leaky integrate-and-fire cells."""

from networks.rhythms.brunel.parameters import Brunel
from networks.rhythms.shared.counterpart import DERIVED_COUNTERPART
from spiking.experiment import define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "Delayed inhibition makes a fast rhythm, while each cell skips most cycles. Siegert predicts the rate.",
    Brunel,
    ("spiking", "rate"),
    counterpart=DERIVED_COUNTERPART,
    citation="Brunel (2000), Journal of Computational Neuroscience 8, 183-208, and Brunel and Wang (2003), "
    "Journal of Neurophysiology 90, 415-430",
)
