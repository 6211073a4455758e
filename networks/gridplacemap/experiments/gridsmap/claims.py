"""The findings of ``gridplacemap.gridsmap``."""

from collections.abc import Callable
from typing import Any

from networks.gridplacemap.experiments.claim_settings import BOOK, FULL_SIZE, assign_seeds
from networks.gridplacemap.gridsmap.parameters import MAP_COUNT, MAP_SIZE
from networks.gridplacemap.populations import GRID_SPACING_RATIO
from spiking.claims import Check, Claim, Setup, at_least, at_most, below

PAPER = "Mhatre, Gorchetchnikov and Grossberg 2012"
LEARNED = Setup("gridplacemap.gridsmap", FULL_SIZE)
UNLEARNED = LEARNED.but(learning_rate=0, trials=1)


def _measure_percent(metric: str) -> Callable[[Any], float]:
    return lambda metrics: 100 * metrics[metric] / (MAP_COUNT * MAP_SIZE)


_GRID_PERCENT, _SQUARE_PERCENT = map(_measure_percent, ("mec.grid_cells", "mec.square_cells"))

# Fitted: the 20 trials of the full size were chosen after seeing both results at 5 trials and at 20,
# and the first claim's bounds after seeing that a third of untrained cells pass.
CLAIMS = assign_seeds(
    Claim(
        "gridplacemap.gridsmap",
        "In GRIDSmap, most cells learn a hexagonal grid, at a median spacing of 2/√3 times the stripes'.",
        f"{PAPER}; {BOOK} 16.12",
        [
            Check("cells with gridness above 0.3 (%)", LEARNED, _GRID_PERCENT, at_least(70)),
            Check(
                "error of their median spacing (%)",
                LEARNED,
                lambda metrics: 100 * abs(metrics["mec.spacing_cm"] / (20 * GRID_SPACING_RATIO) - 1),
                at_most(5),
            ),
        ],
        Check("such cells without learning (%)", UNLEARNED, _GRID_PERCENT, below(50), on_mean=True),
        kind="fitted",
    ),
    Claim(
        "gridplacemap.no-squares",
        "In GRIDSmap, stripes 45 degrees apart give square grids in under a fifth of the cells.",
        f"{PAPER}; {BOOK} 16.15",
        [Check("square cells (%)", LEARNED.but(direction_step="45 deg"), _SQUARE_PERCENT, below(20))],
        Check(
            "untrained, with stripes 90 degrees apart",
            UNLEARNED.but(direction_step="90 deg"),
            _SQUARE_PERCENT,
            at_least(20),
        ),
        published="No rectangular grids",
        kind="fitted",
    ),
)
