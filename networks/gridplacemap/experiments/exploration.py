"""A trained network, with learning off, follows synthetic paths that training never saw."""

from dataclasses import replace
from typing import Any

import numpy as np

from networks.gridplacemap.experiments.learn.parameters import LearnParameters
from networks.gridplacemap.experiments.training import BinnedCounts, encode_arena
from networks.gridplacemap.path_lowering import TrialContext, start_trial
from networks.gridplacemap.stimuli import STRIPE_ORIGIN, create_exploration_epoch
from spiking.job import Job
from spiking.network import Network
from spiking.result import Arrays, Recording
from spiking.signals import Rates
from spiking.simulation.simulator import check_recording_size


def load_hierarchy_weights(job: Job[Any]) -> Arrays:
    """Return the weights from ``--from``, or those of a cached training with the job's parameters."""
    values = job.parameters.serialize_values()
    return job.trained("gridplacemap.learn", **{name: values[name] for name in LearnParameters.model_fields})


def create_frozen_job(job: Job[Any], condition_count: int) -> Job[Any]:
    """Return a job with trained weights, whose synthetic arena is centred on their stripe origin.

    Its paths last ``test_duration``.
    """
    parameters = job.parameters
    recorders = job.create_simulator().recorders  # rejects invalid edits and recorders before training
    check_recording_size(recorders, condition_count * parameters.test_duration, parameters.result_bytes())
    return replace(job, start={**load_hierarchy_weights(job), STRIPE_ORIGIN: np.zeros(2)}).but(
        duration=parameters.test_duration,
        arena="rectangle" if parameters.arena == "sargolini" else parameters.arena,
    )


def record_exploration(job: Job[Any], network: Network, condition: str) -> Recording:
    """Run the condition's own path, and add the arrays ``arena`` and ``POPULATION.maps``."""
    trajectories = network.details.trajectories
    path = trajectories.create_trajectory(0, job.rng("test path", condition))
    binned = BinnedCounts(path, trajectories.arena)
    context = TrialContext(observe_rates=binned.add_rates, keeps_stripe_spikes=False)
    seed = job.stream("test spikes", condition)
    with start_trial(job.create_simulator(network), seed, context, record=True) as trial:
        recording = trial.run(create_exploration_epoch(path)).recording()
    binned.add_spikes(recording.spikes)
    maps = {f"{name}.maps": values.astype(np.float32) for name, values in binned.compute_maps().items()}
    rates = {
        name: Rates(counts.sum(axis=(1, 2)) / path.duration, (0.0, path.duration))
        for name, counts in binned.counts.items()
    }
    return replace(recording, rates=rates, arrays={**maps, "arena": encode_arena(trajectories.arena)})
