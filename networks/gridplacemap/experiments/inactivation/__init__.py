"""Grids are lost while the hippocampus is inactive."""

from dataclasses import replace

from networks.gridplacemap.experiments.definition import define_path_experiment
from networks.gridplacemap.experiments.inactivation.parameters import InactivationParameters

EXPERIMENT = replace(
    define_path_experiment(
        __name__,
        "Grids are lost under the drift and inhibition that stand for an inactive hippocampus.",
        InactivationParameters,
        ["spiking"],
    ),
    starts_from=["gridplacemap.learn", "gridplacemap.inactivation"],
)
