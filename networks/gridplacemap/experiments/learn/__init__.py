"""Grid and place cells are learned together along a rat's path."""

from networks.gridplacemap.experiments.definition import define_path_experiment
from networks.gridplacemap.experiments.learn.parameters import LearnParameters
from networks.gridplacemap.experiments.metric_descriptions import METRIC_DESCRIPTIONS
from spiking.experiment import Counterpart, deferred

COUNTERPART = Counterpart(
    deferred(f"{__name__}.counterpart:compute_response"),
    weights=deferred(f"{__name__}.counterpart:load_trained_weights"),
    alternatives={
        "shunting": deferred(f"{__name__}.counterpart:compute_shunting_response"),
        "shuffled": deferred(f"{__name__}.counterpart:compute_shuffled_response"),
    },
    learn=deferred(f"{__name__}.counterpart:measure_learning"),
    learning_seeds=3,
    panels=deferred(f"{__name__}.figures:create_comparison_panels"),
    meanings={
        "theta_cells": "Map cells of 400 with a 4-12 Hz peak. The rate form's spikes are Poisson draws.",
        **METRIC_DESCRIPTIONS,
    },
)
EXPERIMENT = define_path_experiment(
    __name__,
    "Grid and place cells are learned together along a rat's path.",
    LearnParameters,
    ["spiking", "rate"],
    counterpart=COUNTERPART,
)
