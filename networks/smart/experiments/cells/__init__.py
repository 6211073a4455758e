"""``smart.cells``: relay bursts, transmitter depletion, and layer 5's dendritic spikes and adaptation."""

from networks.smart.experiments.cells.parameters import Cells
from spiking.experiment import define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "Relay bursts, transmitter depletion, dendritic spikes and adaptation in single cells.",
    Cells,
    ["spiking"],
)
