"""The findings of ``gridplacemap.decoding``."""

from collections.abc import Callable
from typing import Any

from networks.gridplacemap.experiments.claim_settings import TRAINED, UNSEEN_SEEDS
from networks.gridplacemap.populations import GRID_MAPS, MAPS
from spiking.claims import Check, Claim, Setup, above, at_least, below

DECODED = Setup("gridplacemap.decoding", start=TRAINED)
_UNTRAINED = Setup("gridplacemap.decoding", start=TRAINED.but(learning_rate=0, trials=1, duration="2 s"))


def _compute_place_ratio(metric: str) -> Callable[[Any], float]:
    return lambda metrics: metrics[f"place.{metric}"] / max(metrics[f"{name}.{metric}"] for name in GRID_MAPS)


CLAIMS = (
    Claim(
        "gridplacemap.decoding",
        "On a path that training never saw, 400 ms of spikes give the position to within 5 cm in the median, "
        "from the place cells, from the grid cells, and from each entorhinal map alone.",
        "This project's test, with the decoder of Zhang et al. 1998",
        [
            Check("median error from the place cells (cm)", DECODED, "place.median_error_cm", below(5)),
            Check("from all grid cells", DECODED, "grid.median_error_cm", below(5)),
            Check(
                "from the worst entorhinal map alone",
                DECODED,
                lambda metrics: max(metrics[f"{name}.median_error_cm"] for name in GRID_MAPS),
                below(5),
            ),
        ],
        Check(
            "the lowest median error with the path shifted in time",
            DECODED,
            lambda metrics: min(metrics[f"{name}.chance_error_cm"] for name in (*MAPS, "grid")),
            above(30),
        ),
        seeds=UNSEEN_SEEDS,
        kind="predicted",
    ),
    # Fitted: the measures were chosen after a calibration seed showed no advantage for whole populations,
    # and the control after it showed that place cells with input from one scale keep their range.
    Claim(
        "gridplacemap.larger-spaces",
        "On average, one place cell is unambiguous over a larger space than one grid cell of any scale. This "
        "concerns single cells, not whole maps.",
        "Pilly and Grossberg 2013, abstract; the measures are this project's",
        [
            Check(
                "place cells' mean range, over that of the best entorhinal map",
                DECODED,
                _compute_place_ratio("range_cm"),
                at_least(1.2),
            ),
            Check(
                "that ratio for the fraction of spikes within 15 cm of the cell's peak",
                DECODED,
                _compute_place_ratio("peak_spike_fraction"),
                at_least(1.2),
            ),
        ],
        Check(
            "the first ratio without learning",
            _UNTRAINED,
            _compute_place_ratio("range_cm"),
            below(1.2),
        ),
        seeds=UNSEEN_SEEDS,
        kind="fitted",
    ),
)
