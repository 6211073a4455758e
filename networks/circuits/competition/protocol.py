"""The field starts with a pattern and no input, under each of the four signal functions."""

import numpy as np

from networks.circuits.competition.equations import NODE_COUNT, SHAPES, circuit
from networks.circuits.competition.parameters import Competition
from networks.circuits.parts import Epoch
from networks.circuits.shared.protocol import compute_response, present_conditions
from spiking.experiment import Outcome, Response
from spiking.job import Job
from spiking.network import Network

PATTERN = np.array([0.03, 0.04, 0.12, 0.22, 0.30, 0.13, 0.11, 0.05])


def build_network(job: Job[Competition]) -> Network:
    return circuit().build_network(job)


def simulate(job: Job[Competition]) -> Outcome:
    conditions = {shape: _create_epochs(PATTERN, shape, job.parameters) for shape in SHAPES}
    return Outcome(present_conditions(job, conditions))


def held_out(job: Job[Competition], trial_index: int) -> Response:
    conditions = {
        f"{shape}-{k}": _create_epochs(pattern, shape, job.parameters)
        for k, pattern in enumerate(draw_patterns(job.rng("held out")))
        for shape in SHAPES
    }
    return compute_response(job, conditions, trial_index, "field")


def draw_patterns(rng: np.random.Generator) -> list[np.ndarray]:
    """Return shuffled ranks raised to a random power. Noise would decide between two near-equal maxima."""
    patterns = [(1 + rng.permutation(NODE_COUNT)) ** rng.uniform(1, 2) for _ in range(2)]
    return [pattern / pattern.sum() for pattern in patterns]


def _create_epochs(pattern: np.ndarray, shape: str, parameters: Competition) -> list[Epoch]:
    initial_state = {"field.x": parameters.B * pattern, "field.shape": SHAPES.index(shape)}
    return [Epoch(0.9 * parameters.duration, initial_state), Epoch(0.1 * parameters.duration, label="stored")]
