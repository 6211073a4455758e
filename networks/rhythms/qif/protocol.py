from networks.rhythms.qif.parameters import Qif
from networks.rhythms.quadratic.network import create_quadratic_network
from networks.rhythms.shared.protocol import simulate
from spiking.job import Job
from spiking.network import Network

__all__ = ["build_network", "simulate"]


def build_network(job: Job[Qif]) -> Network:
    parameters = job.parameters
    return create_quadratic_network(
        job, {"i": parameters.eta}, {"i:i": (parameters.J, parameters.si("tau_d"))}
    )
