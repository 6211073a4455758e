"""The two intervals of a forced choice: a display of ``pglissom.integration``, and one with no contour.

The state is cleared before each display, so their order has no effect. Trial k of the condition
``no-contour`` is the other interval for trial k at every jitter.
"""

import numpy as np

from networks.pglissom.experiments.detection.parameters import DetectionParameters
from networks.pglissom.experiments.integration import protocol as integration
from networks.pglissom.viewing.displays import BACKGROUND, Condition
from networks.pglissom.viewing.network import build_network
from networks.pglissom.viewing.protocol import present_conditions
from spiking.experiment import Outcome
from spiking.job import Job

__all__ = ["build_network", "create_conditions", "simulate"]

NO_CONTOUR = "no-contour"


def simulate(job: Job[DetectionParameters]) -> Outcome:
    return present_conditions(job, create_conditions)


def create_conditions(parameters: DetectionParameters, rng: np.random.Generator) -> dict[str, Condition]:
    """The display with no contour keeps each position and redraws each orientation, the only cue."""
    contour_rng, orientation_rng = rng.spawn(2)
    conditions = integration.create_conditions(parameters, contour_rng)
    elements = conditions["jitter-0"].elements.copy()
    elements[..., 2] = orientation_rng.uniform(0, np.pi, elements.shape[:2])
    return conditions | {NO_CONTOUR: Condition(elements, np.full(elements.shape[1], BACKGROUND))}
