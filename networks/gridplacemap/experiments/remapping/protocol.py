"""One trained network runs a new path in each condition."""

from dataclasses import replace

from networks.gridplacemap.experiments.exploration import create_frozen_job, record_exploration
from networks.gridplacemap.experiments.remapping.frames import get_frames, move_stripes
from networks.gridplacemap.experiments.remapping.parameters import CONDITIONS, RemappingParameters
from networks.gridplacemap.network import build_hierarchy
from spiking.experiment import Outcome
from spiking.job import Job
from spiking.network import Network
from spiking.progress import track_progress


def build_network(job: Job[RemappingParameters]) -> Network:
    return build_hierarchy(job.but(learning_rate=0.0))


def simulate(job: Job[RemappingParameters]) -> Outcome:
    parameters, frozen_job, conditions = job.parameters, create_frozen_job(job, len(CONDITIONS)), {}
    with track_progress("Exploring") as report_progress:
        for condition in CONDITIONS:
            overrides = parameters.get_new_arena() if condition == "new-arena" else {}
            network = frozen_job.but(**overrides).build_network()
            tuning = move_stripes(network.details.stripe_tuning, get_frames(parameters, condition))
            network = replace(network, details=replace(network.details, stripe_tuning=tuning))
            conditions[condition] = record_exploration(frozen_job, network, condition)
            report_progress(len(conditions) / len(CONDITIONS))
    return Outcome(conditions)
