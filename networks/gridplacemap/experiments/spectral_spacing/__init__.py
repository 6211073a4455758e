"""Cells that respond more slowly learn wider grids."""

from networks.gridplacemap.experiments.definition import define_path_experiment
from networks.gridplacemap.experiments.spectral_spacing.parameters import SpectralSpacingParameters
from spiking.experiment import Counterpart, deferred

COUNTERPART = Counterpart(
    deferred("networks.gridplacemap.experiments.learn.counterpart:compute_response"),
    trials=4,
    weights=deferred(f"{__name__}.counterpart:load_trained_weights"),
    alternatives={
        "shuffled": deferred("networks.gridplacemap.experiments.learn.counterpart:compute_shuffled_response")
    },
    meanings={"theta_cells": "Cells with a 4-12 Hz peak. The rate form's spikes are Poisson draws."},
    caveat="The spiking form is this project's construction, and full_rate was fitted to its counts.",
)
EXPERIMENT = define_path_experiment(
    __name__,
    "Cells that respond more slowly learn wider grids.",
    SpectralSpacingParameters,
    ["rate", "spiking"],
    counterpart=COUNTERPART,
)
