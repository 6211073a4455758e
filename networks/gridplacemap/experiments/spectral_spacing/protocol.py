"""Ten groups with different response rates learn along the same path."""

from networks.gridplacemap.experiments.spectral_spacing.parameters import SpectralSpacingParameters
from networks.gridplacemap.experiments.training import name_first_and_last, train_maps
from networks.gridplacemap.spectral.network import build_spectral_network
from spiking.experiment import Outcome
from spiking.job import Job
from spiking.network import Network


def build_network(job: Job[SpectralSpacingParameters]) -> Network:
    return build_spectral_network(job, job.parameters.response_rates)


def simulate(job: Job[SpectralSpacingParameters]) -> Outcome:
    return train_maps(job, name_first_and_last(job.parameters.trials))
