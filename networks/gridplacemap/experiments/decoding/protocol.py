"""A trained network runs one path for the decoder's rate maps, and another that is decoded."""

from networks.gridplacemap.experiments.decoding.parameters import CONDITIONS, DecodingParameters
from networks.gridplacemap.experiments.exploration import create_frozen_job, record_exploration
from networks.gridplacemap.network import build_hierarchy
from spiking.experiment import Outcome
from spiking.job import Job
from spiking.network import Network


def build_network(job: Job[DecodingParameters]) -> Network:
    return build_hierarchy(job.but(learning_rate=0.0))


def simulate(job: Job[DecodingParameters]) -> Outcome:
    frozen_job = create_frozen_job(job, len(CONDITIONS))
    network = frozen_job.build_network()
    return Outcome({name: record_exploration(frozen_job, network, name) for name in CONDITIONS})
