"""Displays of oriented bars: lines, Kanizsa squares, a target with flankers, and a texture."""

from collections.abc import Mapping

import numpy as np

from networks.circuits.bipole.equations import HORIZONTAL, SHAPE, SIDE, VERTICAL, circuit
from networks.circuits.bipole.parameters import Bipole
from networks.circuits.parts import Epoch
from networks.circuits.shared.protocol import Conditions, compute_response, present_conditions, select_task
from spiking.experiment import Outcome, Response
from spiking.job import Job
from spiking.network import Network

MIDDLE = SIDE // 2
FIRST_EDGE, LAST_EDGE = 6, 16
"""The rows and columns of the square's edges."""
HIGH_CONTRAST = 4
ONE_FLANK_CONTRASTS = (1, 4, 100)
SUPPORTS = (2, 3, 4)
"""How far each inducer reaches along an edge of the square."""
TARGET_CONTRASTS = (0.1, 0.25, 1, 4)
TEXTURE_CONTRASTS = (0.3, 4)
FLANKER_CONTRAST, FLANKER_DISTANCE = 1, 4
INDUCERS = [*range(MIDDLE - 4, MIDDLE - 1)], [*range(MIDDLE + 2, MIDDLE + 5)]
"""The columns of the two flanks of a broken line."""
CONTOUR_ROWS = (5, 16)


def create_line(columns: list[int], contrast: float) -> np.ndarray:
    display = np.zeros(SHAPE)
    display[HORIZONTAL, MIDDLE, columns] = contrast
    return display


def create_contours() -> np.ndarray:
    """Return two equal broken lines, too far apart to interact."""
    display = np.zeros(SHAPE)
    display[HORIZONTAL][np.ix_(CONTOUR_ROWS, np.ravel(INDUCERS))] = HIGH_CONTRAST
    return display


def create_kanizsa_square(support: int) -> np.ndarray:
    """Return the straight edges of the four notched discs."""
    display = np.zeros(SHAPE)
    ends = [*range(FIRST_EDGE, FIRST_EDGE + support), *range(LAST_EDGE - support + 1, LAST_EDGE + 1)]
    display[HORIZONTAL][np.ix_([FIRST_EDGE, LAST_EDGE], ends)] = HIGH_CONTRAST
    display[VERTICAL] = display[HORIZONTAL].T
    return display


def create_texture(contrast: float) -> np.ndarray:
    """Return vertical bars on a lattice, and one horizontal bar in the middle."""
    display = np.zeros(SHAPE)
    display[VERTICAL, MIDDLE % 2 :: 2, MIDDLE % 2 :: 2] = contrast
    display[:, MIDDLE, MIDDLE] = contrast, 0
    return display


def create_displays(task: str) -> dict[str, np.ndarray]:
    left, right = INDUCERS
    flankers = create_line([MIDDLE - FLANKER_DISTANCE, MIDDLE + FLANKER_DISTANCE], FLANKER_CONTRAST)
    tasks = {
        "grouping": {
            **{f"one-flank-{contrast}": create_line(left, contrast) for contrast in ONE_FLANK_CONTRASTS},
            "both-flanks": create_line(left + right, HIGH_CONTRAST),
            **{f"kanizsa-{support}": create_kanizsa_square(support) for support in SUPPORTS},
        },
        "flankers": {
            **{f"target-{contrast}": create_line([MIDDLE], contrast) for contrast in TARGET_CONTRASTS},
            **{
                f"flanked-{contrast}": create_line([MIDDLE], contrast) + flankers
                for contrast in (0, *TARGET_CONTRASTS)
            },
        },
        "pop-out": {f"texture-{contrast}": create_texture(contrast) for contrast in TEXTURE_CONTRASTS},
    }
    return select_task(tasks, task)


def build_network(job: Job[Bipole]) -> Network:
    return circuit().build_network(job)


def simulate(job: Job[Bipole]) -> Outcome:
    return Outcome(
        present_conditions(
            job, create_conditions(create_displays(job.parameters.task), job.parameters.duration)
        )
    )


def held_out(job: Job[Bipole], trial_index: int) -> Response:
    conditions = create_conditions(draw_displays(job.rng("held out")), job.parameters.duration)
    return compute_response(job, conditions, trial_index, "layer23")


def draw_displays(rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Return bars scattered at random, each of its own contrast."""
    return {
        f"scatter-{density}": (rng.random(SHAPE) < density) * rng.uniform(0, HIGH_CONTRAST, SHAPE)
        for density in (0.03, 0.1)
    }


def create_conditions(displays: Mapping[str, np.ndarray], duration: float) -> Conditions:
    return {
        name: [
            Epoch(
                duration / 2,
                dict.fromkeys(["layer4.contrast", "layer6.contrast"], display.ravel()),
            ),
            Epoch(duration / 2, label="steady"),
        ]
        for name, display in displays.items()
    }
