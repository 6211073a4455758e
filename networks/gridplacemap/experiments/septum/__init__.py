"""Grids collapse while the medial septum is inactive, and recover."""

from networks.gridplacemap.experiments.definition import define_path_experiment
from networks.gridplacemap.experiments.septum.parameters import SeptumParameters

EXPERIMENT = define_path_experiment(
    __name__,
    "Grids collapse while the medial septum is inactive, and recover.",
    SeptumParameters,
    ["rate", "spiking"],
)
