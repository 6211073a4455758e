"""Trials along the path, of which the first and the last are kept."""

from networks.gridplacemap.experiments.training import name_first_and_last, train_maps
from networks.gridplacemap.gridsmap.network import build_gridsmap
from networks.gridplacemap.gridsmap.parameters import GridsMapParameters
from spiking.experiment import Outcome
from spiking.job import Job
from spiking.network import Network


def build_network(job: Job[GridsMapParameters]) -> Network:
    return build_gridsmap(job)


def simulate(job: Job[GridsMapParameters]) -> Outcome:
    return train_maps(job, name_first_and_last(job.parameters.trials))
