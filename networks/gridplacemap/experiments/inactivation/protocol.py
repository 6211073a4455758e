"""A trained network with frozen weights runs one trial for each combination of drift and inhibition."""

from dataclasses import replace
from typing import Any

import numpy as np

from networks.gridplacemap.experiments.exploration import load_hierarchy_weights
from networks.gridplacemap.experiments.inactivation.parameters import CONDITIONS, InactivationParameters
from networks.gridplacemap.experiments.training import train_maps
from networks.gridplacemap.network import build_hierarchy
from networks.gridplacemap.populations import GRID_MAPS
from networks.gridplacemap.stimuli import create_trajectory_source
from spiking.analysis.spatial.trajectory import STEP
from spiking.experiment import Outcome
from spiking.job import Job
from spiking.network import Network
from spiking.signals import Trace


def build_network(job: Job[InactivationParameters]) -> Network:
    return build_hierarchy(job.but(learning_rate=0.0))


def simulate(job: Job[InactivationParameters]) -> Outcome:
    """The stripe cells get the drifting position, while the maps are scored against the true one."""
    parameters = job.parameters
    job.build_network()  # reject invalid edits before training
    weights = load_hierarchy_weights(job)
    trained_job = replace(job, start=weights, checkpoint_directory=None)
    trajectories = create_trajectory_source(trained_job)
    inputs: dict[str, dict[str, Any]] = {}
    for index, (condition, lesion) in enumerate(CONDITIONS.items()):
        xy = trajectories.create_trajectory(index).xy
        xy = xy + draw_drift(lesion.drift * parameters.drift, len(xy), job.rng("drift", condition))
        current = -lesion.inhibition * parameters.si("tonic_inhibition")
        inputs[condition] = {f"{name}.current": current for name in GRID_MAPS}
        inputs[condition]["position"] = Trace(xy.T / 100, 0.0, STEP, "m")
    return Outcome(train_maps(trained_job, list(CONDITIONS), inputs).conditions, weights)


def draw_drift(drift_cm: float, sample_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return a random walk in cm, as samples x 2, whose variance on each axis is ``drift_cm``² a second."""
    return rng.normal(0, drift_cm * STEP**0.5, (sample_count, 2)).cumsum(axis=0)
