"""A cue comes on and the ON channel habituates. Then the cue ends, or it stays and arousal steps up."""

import numpy as np

from networks.circuits.dipole.equations import circuit
from networks.circuits.dipole.parameters import Dipole, DipoleCells
from networks.circuits.parts import Epoch
from networks.circuits.shared.protocol import Conditions, compute_response, present_conditions
from spiking.experiment import Outcome, Response
from spiking.job import Job
from spiking.network import Network

SURPRISES = (0.5, 1.5, 2, 3)
"""Steps of arousal, in units of A."""


def build_network(job: Job[Dipole]) -> Network:
    return circuit(job.parameters).build_network(job)


def simulate(job: Job[Dipole]) -> Outcome:
    return Outcome(present_conditions(job, create_conditions(job.parameters)))


def held_out(job: Job[Dipole], trial_index: int) -> Response:
    return compute_response(
        job, draw_conditions(job.parameters, job.rng("held out")), trial_index, "opponents"
    )


def create_conditions(parameters: Dipole | DipoleCells) -> Conditions:
    return {"offset": _create_epochs(parameters, parameters.cue, 0, 0)} | {
        f"surprise-{step}": _create_epochs(parameters, parameters.cue, parameters.cue, step * parameters.A)
        for step in SURPRISES
    }


def draw_conditions(parameters: Dipole | DipoleCells, rng: np.random.Generator) -> Conditions:
    """Return cues of random strengths, which end, meet a random surprise, or weaken."""
    first, second, third = parameters.cue * rng.uniform(0.5, 1.5, 3)
    return {
        "offset": _create_epochs(parameters, first, 0, 0),
        "surprise": _create_epochs(parameters, second, second, parameters.A * rng.uniform(0, 3)),
        "fading": _create_epochs(parameters, third, third * rng.random(), 0),
    }


def _create_epochs(
    parameters: Dipole | DipoleCells, cue: float, later_cue: float, surprise: float
) -> list[Epoch]:
    return [
        Epoch(0.3),
        Epoch(0.1, {"inputs.J": [cue, 0]}, "onset"),
        Epoch(parameters.duration - 0.6),
        Epoch(0.5, label="sustained"),
        Epoch(0.1, {"inputs.J": [later_cue, 0], "inputs.I": parameters.arousal + surprise}, "change"),
        Epoch(1, label="after"),
    ]
