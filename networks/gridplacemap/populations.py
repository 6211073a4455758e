"""The sizes of the populations, and the tuning of the stripe cells."""

from collections.abc import Sequence

import numpy as np

SPACINGS_CM = (20, 35, 50)
GRID_SPACING_RATIO = 2 / 3**0.5
"""Three sets of stripes 60 degrees apart cross at this multiple of their spacing."""
PHASE_COUNT = 5
MAP_SIZE = 100
GRID_MAPS = tuple(f"mec{spacing}" for spacing in SPACINGS_CM)
LEVELS = {"entorhinal": GRID_MAPS, "hippocampal": ("place",)}
"""The maps in each level. A level is one Brian2 group, and one array among a run's weights."""
MAPS = (*GRID_MAPS, "place")
MAX_INITIAL_WEIGHTS = {"entorhinal": 0.1, "hippocampal": 0.03}
"""These make a cell's weights sum to about 4.5 in both levels."""

SPECTRAL_SPACINGS_CM = (20, 35)
SPECTRAL_PHASE_COUNT = 4
SPECTRAL_GROUP_SIZE = 25
"""The cells of the Spectral Spacing model compete in groups of this size."""


def compute_directions(step_deg: float) -> np.ndarray:
    """Return the stripe directions in degrees."""
    return np.arange(-90, 90 - 1e-6, step_deg)


def create_stripe_tuning(
    spacings_cm: Sequence[float], direction_step_deg: float, phase_count: int
) -> dict[str, np.ndarray]:
    """Return each cell's spacing (m), direction and phase (cycles) by symbol. Cells sort in that order."""
    directions = np.radians(compute_directions(direction_step_deg))
    spacing, direction, phase = (
        grid.ravel() for grid in np.meshgrid(spacings_cm, directions, np.arange(phase_count), indexing="ij")
    )
    return {
        "s": spacing / 100,
        "cos_d": np.cos(direction),
        "sin_d": np.sin(direction),
        "p": phase / phase_count,
    }
