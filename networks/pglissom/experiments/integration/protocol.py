"""A contour among six random elements. The conditions share their layouts."""

import numpy as np

from networks.pglissom.experiments.integration.parameters import IntegrationParameters
from networks.pglissom.viewing.displays import (
    Condition,
    apply_jitter,
    create_contour_condition,
)
from networks.pglissom.viewing.network import build_network
from networks.pglissom.viewing.parameters import ViewingParameters
from networks.pglissom.viewing.protocol import present_conditions
from spiking.experiment import Outcome
from spiking.job import Job

__all__ = ["build_network", "create_conditions", "simulate"]

JITTERS_DEG = (0, 30, 50, 70)


def simulate(job: Job[IntegrationParameters]) -> Outcome:
    return present_conditions(job, create_conditions)


def create_conditions(parameters: ViewingParameters, rng: np.random.Generator) -> dict[str, Condition]:
    """Rotate each of the contour's elements by exactly plus or minus each jitter."""
    straight = create_contour_condition(parameters, rng, contour_count=1, background_count=6)
    signs = rng.spawn(1)[0].choice([-1, 1], (parameters.trials, 3))
    return {f"jitter-{jitter}": apply_jitter(straight, jitter * signs) for jitter in JITTERS_DEG}
