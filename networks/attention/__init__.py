"""Models of attention, each in spikes and in rates."""

from spiking.experiment import define_model

MODEL = define_model(
    __name__,
    ["ardid"],
    title="Attention",
    citation="Ardid, Wang and Compte (2007), Journal of Neuroscience 27:8486",
)
