from networks.rhythms.ping.parameters import Ping
from networks.rhythms.quadratic.network import create_quadratic_network
from networks.rhythms.shared.protocol import simulate
from spiking.job import Job
from spiking.network import Network

__all__ = ["build_network", "simulate"]


def build_network(job: Job[Ping]) -> Network:
    parameters = job.parameters
    couplings = {
        "e:i": (parameters.J_e_to_i, parameters.si("tau_e")),
        "i:e": (parameters.J_i_to_e, parameters.si("tau_d")),
    }
    return create_quadratic_network(job, {"e": parameters.eta_e, "i": parameters.eta_i}, couplings)
