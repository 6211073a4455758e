"""Moving patches at the central position, with attention on it, on a remembered direction, or elsewhere."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from networks.circuits.attention.equations import (
    CENTRE,
    DIRECTION_COUNT,
    circuit,
    create_ring_profile,
    create_spatial_profile,
)
from networks.circuits.attention.parameters import Attention
from networks.circuits.parts import Epoch
from networks.circuits.shared.protocol import Conditions, compute_response, present_conditions, select_task
from spiking.experiment import Outcome, Response
from spiking.job import Job
from spiking.network import Network

PREFERRED, OPPOSITE = DIRECTION_COUNT // 4, 3 * DIRECTION_COUNT // 4
CONTRASTS = (0.015, 0.04, 0.1, 0.3, 1)
REGIMES = {"small": (1.5, 10), "large": (5, 1)}
"""The widths of the stimulus and of the spotlight, in positions."""
TUNING_WIDTH = 2


@dataclass(frozen=True)
class Display:
    contrast: float = 1
    directions: tuple[int, ...] = (PREFERRED,)
    width: float = 3
    spotlight: float | None = None
    """The width of attention to the stimulus's position, if there is any."""
    cue: int | None = None
    """The direction that is shown to the memory ring before the delay."""

    def compute_drive(self) -> np.ndarray:
        tuning = create_ring_profile(np.array(self.directions), TUNING_WIDTH).sum(0)
        return self.contrast * np.outer(create_spatial_profile(CENTRE, self.width), tuning).ravel()

    def compute_spatial_attention(self) -> np.ndarray:
        return np.repeat(
            create_spatial_profile(CENTRE, self.spotlight or 1) * bool(self.spotlight), DIRECTION_COUNT
        )


def create_displays(task: str) -> dict[str, Display]:
    both = (PREFERRED, OPPOSITE)
    tasks = {
        "contrast": {
            f"{regime}-{state}-{contrast}": Display(contrast, width=width, spotlight=spotlight)
            for regime, (width, attended) in REGIMES.items()
            for state, spotlight in {"ignored": None, "attended": attended}.items()
            for contrast in CONTRASTS
        },
        "tuning": {
            "tuning-ignored": Display(),
            "tuning-place": Display(spotlight=1),
            "tuning-direction": Display(cue=PREFERRED),
        },
        "competition": {
            "preferred-alone": Display(),
            "opposite-alone": Display(directions=(OPPOSITE,)),
            "pair": Display(directions=both),
            "pair-cue-preferred": Display(directions=both, cue=PREFERRED),
            "pair-cue-opposite": Display(directions=both, cue=OPPOSITE),
        },
    }
    return select_task(tasks, task)


def build_network(job: Job[Attention]) -> Network:
    return circuit(job.parameters).build_network(job)


def simulate(job: Job[Attention]) -> Outcome:
    parameters = job.parameters
    return Outcome(present_conditions(job, _create_conditions(create_displays(parameters.task), parameters)))


def held_out(job: Job[Attention], trial_index: int) -> Response:
    """Present two random directions, of which the first is cued, at a random contrast and size."""
    parameters, rng, displays = job.parameters, job.rng("held out"), {}
    for k in range(4):
        cued, other = rng.choice(DIRECTION_COUNT, 2, replace=False).tolist()
        displays[f"display-{k}"] = Display(rng.uniform(0.1, 0.7), (cued, other), rng.uniform(1, 5), cue=cued)
    return compute_response(job, _create_conditions(displays, parameters), trial_index, "sensory")


def _create_conditions(displays: Mapping[str, Display], parameters: Attention) -> Conditions:
    def create_cue_epochs(direction: int | None) -> list[Epoch]:
        if direction is None:
            return []
        return [
            Epoch(0.1, {"memory.cue": 2 * create_ring_profile(direction, 1)}),
            Epoch(parameters.delay, {"memory.cue": 0}),
        ]

    return {
        name: [
            *create_cue_epochs(display.cue),
            Epoch(
                parameters.duration / 3,
                {"drive.E": display.compute_drive(), "drive.spotlight": display.compute_spatial_attention()},
            ),
            Epoch(2 * parameters.duration / 3, label="steady"),
        ]
        for name, display in displays.items()
    }
