"""Learning, a baseline, one trial at a lower response rate, and recovery."""

from networks.gridplacemap.experiments.septum.parameters import CONDITIONS, SeptumParameters
from networks.gridplacemap.experiments.training import train_maps
from networks.gridplacemap.spectral.network import build_spectral_network
from spiking.experiment import Outcome
from spiking.job import Job
from spiking.network import Network

GROUP_COUNT = 4


def build_network(job: Job[SeptumParameters]) -> Network:
    return build_spectral_network(job, {"mec": 1.0}, GROUP_COUNT)


def simulate(job: Job[SeptumParameters]) -> Outcome:
    """Learning continues throughout, so recovery is not simply a return to frozen weights."""
    parameters = job.parameters
    baseline, inactivated, recovered = CONDITIONS
    names = [
        *[None] * parameters.trials,
        baseline,
        inactivated,
        *[None] * (parameters.recovery_trials - 1),
        recovered,
    ]
    return train_maps(job, names, {inactivated: {"mec.response_rate": parameters.inactivated_response}})
