"""One pattern at four intensities, a uniform one, and a centre that brightens against two surrounds."""

from collections.abc import Mapping

import numpy as np

from networks.circuits.parts import Epoch
from networks.circuits.shared.protocol import Conditions, compute_response, present_conditions
from networks.circuits.shunting.equations import NODE_COUNT, circuit
from networks.circuits.shunting.parameters import Shunting
from spiking.experiment import Outcome, Response
from spiking.job import Job
from spiking.network import Network

PATTERN = np.array([1, 3, 6, 4, 2]) / 16
INTENSITIES = (3, 10, 30, 100)
CENTRES = (1, 2, 4, 8, 16, 32, 64, 128)
SURROUNDS = (4, 19)

STIMULI = {
    **{f"intensity-{total}": total * PATTERN for total in INTENSITIES},
    "uniform": np.full(NODE_COUNT, 20.0),
    **{
        f"surround-{surround}-centre-{centre}": np.array(
            [centre, *[surround / (NODE_COUNT - 1)] * (NODE_COUNT - 1)]
        )
        for surround in SURROUNDS
        for centre in CENTRES
    },
}


def build_network(job: Job[Shunting]) -> Network:
    return circuit().build_network(job)


def simulate(job: Job[Shunting]) -> Outcome:
    return Outcome(present_conditions(job, create_conditions(STIMULI, job.parameters.duration)))


def held_out(job: Job[Shunting], trial_index: int) -> Response:
    conditions = create_conditions(draw_stimuli(job.rng("held out")), job.parameters.duration)
    return compute_response(job, conditions, trial_index, "field")


def draw_stimuli(rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Return random patterns at random intensities."""
    return {f"pattern-{k}": 10 ** rng.uniform(0.5, 2) * rng.dirichlet(np.ones(NODE_COUNT)) for k in range(8)}


def create_conditions(stimuli: Mapping[str, np.ndarray], duration: float) -> Conditions:
    return {
        name: [
            Epoch(duration / 3, {"inputs.I": inputs}),
            Epoch(2 * duration / 3, label="steady"),
        ]
        for name, inputs in stimuli.items()
    }
