"""The findings of ``gridplacemap.inactivation``."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

from networks.gridplacemap.experiments.claim_settings import BOOK, assign_seeds
from networks.gridplacemap.populations import GRID_MAPS
from spiking.claims import Check, Claim, Setup, above, below

# The weights are frozen, so the short training, which already gives grids, is enough.
INACTIVATION = Setup("gridplacemap.inactivation", {"score_every": 10})

type Reduction = Callable[[Iterable[float]], float]
type Measure = Callable[[Any], float]


def _measure_gridness(reduce: Reduction, condition: str) -> Measure:
    return lambda metrics: reduce(metrics[f"{condition}.{name}.gridness"] for name in GRID_MAPS)


def _measure_relative(reduce: Reduction, condition: str, score: str) -> Measure:
    return lambda metrics: reduce(
        metrics[f"{condition}.{name}.{score}"] / metrics[f"baseline.{name}.{score}"] for name in GRID_MAPS
    )


def _compute_smallest_drop(metrics: Any) -> float:
    conditions = ("baseline", "quarter-drift", "drift")
    means = [_measure_gridness(sum, condition)(metrics) / len(GRID_MAPS) for condition in conditions]
    return min(first - second for first, second in pairwise(means))


CLAIMS = assign_seeds(
    Claim(
        "gridplacemap.inactivation",
        "Drifting path integration with tonic inhibition, which stand for an inactive hippocampus, remove "
        "the grids of each learned spiking map. The loss of spikes does not explain it.",
        f"{BOOK}s 16.37 and 16.38",
        [
            Check(
                "mean gridness while inactive, in the best map",
                INACTIVATION,
                _measure_gridness(max, "inactivated"),
                below(0.3),
            ),
            Check("before, in the worst map", INACTIVATION, _measure_gridness(min, "baseline"), above(0.3)),
        ],
        Check(
            "the worst map's baseline, thinned to as few spikes",
            INACTIVATION,
            _measure_gridness(min, "thinned"),
            above(0.3),
        ),
        published="Gridness falls from 1.41 to 0.05",
        kind="fitted",
    ),
    Claim(
        "gridplacemap.inactivation-drift",
        "Drift alone removes the grids, by degrees. Inhibition alone does not.",
        f"This project's dissection of {BOOK} 16.38",
        [
            Check(
                "mean gridness with drift alone, in the best map",
                INACTIVATION,
                _measure_gridness(max, "drift"),
                below(0.3),
            ),
            Check(
                "smallest fall of the maps' mean gridness, from no drift to a quarter to all",
                INACTIVATION,
                _compute_smallest_drop,
                above(0.1),
            ),
        ],
        Check(
            "the worst map with inhibition alone",
            INACTIVATION,
            _measure_gridness(min, "inhibition"),
            above(0.3),
        ),
        kind="fitted",
    ),
    Claim(
        "gridplacemap.inactivation-rate",
        "Inhibition alone lowers each map's mean rate by over half. Drift alone lowers it by under a fifth.",
        f"This project's dissection of {BOOK} 16.38",
        [
            Check(
                "largest ratio of a map's rate to its baseline",
                INACTIVATION,
                _measure_relative(max, "inhibition", "mean_rate_hz"),
                below(0.5),
            )
        ],
        Check(
            "smallest ratio with drift alone",
            INACTIVATION,
            _measure_relative(min, "drift", "mean_rate_hz"),
            above(0.8),
        ),
        kind="fitted",
    ),
)
