"""Interneuron gamma in Hodgkin-Huxley cells."""

from networks.rhythms.shared.counterpart import DERIVED_COUNTERPART
from networks.rhythms.wang_buzsaki.parameters import WangBuzsaki
from spiking.experiment import define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "Mutual inhibition synchronises fast-spiking cells in gamma, if they are alike and well connected.",
    WangBuzsaki,
    ("spiking", "rate"),
    counterpart=DERIVED_COUNTERPART,
    citation="Wang and Buzsáki (1996), Journal of Neuroscience 16, 6402-6413",
)
