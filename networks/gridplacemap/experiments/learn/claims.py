"""The findings of ``gridplacemap.learn``."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from networks.gridplacemap.experiments.claim_settings import (
    BOOK,
    FULL_SIZE,
    TRAINED,
    UNSEEN_SEEDS,
    assign_seeds,
)
from networks.gridplacemap.experiments.learn.prediction_claims import PREDICTION_CLAIMS
from networks.gridplacemap.populations import GRID_MAPS, GRID_SPACING_RATIO, MAPS, SPACINGS_CM
from spiking.claims import Check, Claim, Setup, above, at_least, at_most, below

PAPER = "Pilly and Grossberg 2013"

LEARNED = Setup("gridplacemap.learn", FULL_SIZE)
# These two controls stop early, since later trials change nothing: without inhibition every cell fires fast
# enough for its weights to settle within the first trial.
UNLEARNED = LEARNED.but(learning_rate=0, trials=3)
UNINHIBITED = LEARNED.but(inhibition=0, trials=3)
COMPARED = replace(LEARNED, start=LEARNED, compared_over=8)

type Measure = Callable[[Any], float]


def _reduce_over_maps(reduce: Callable[[Iterable[float]], float], metric: str) -> Measure:
    return lambda metrics: reduce(metrics[f"{name}.{metric}"] for name in GRID_MAPS)


def _measure_growth(population: str, score: str) -> Measure:
    return lambda metrics: metrics[f"{population}.{score}"] - metrics[f"{population}.first_{score}"]


def _measure_gridness_growth(reduce: Callable[[Iterable[float]], float]) -> Measure:
    return lambda metrics: reduce(_measure_growth(name, "gridness")(metrics) for name in GRID_MAPS)


def _compute_spacing_errors(metrics: Any, metric: str) -> list[float]:
    """Return each map's deviation from the hexagonal spacing, in percent."""
    expected = zip(GRID_MAPS, SPACINGS_CM, strict=True)
    return [
        100 * abs(metrics[f"{name}.{metric}"] / (GRID_SPACING_RATIO * spacing) - 1)
        for name, spacing in expected
    ]


def _sum_over_populations(metric: str) -> Measure:
    return lambda metrics: sum(metrics[f"{name}.{metric}"] for name in MAPS)


_MIN_GRID_COUNT, _MAX_GRID_COUNT = (_reduce_over_maps(reduce, "grid_cells") for reduce in (min, max))
_MAX_SQUARE_COUNT = _reduce_over_maps(max, "square_cells")
_THETA_CELLS = _sum_over_populations("theta_cells")
_SHUFFLED_THETA_CELLS = _sum_over_populations("shuffled_theta_cells")
_STRIPES_AT_45 = TRAINED.but(direction_step="45 deg")
_STRIPES_AT_90 = UNLEARNED.but(direction_step="90 deg", trials=1)

_FULL_SIZE_CLAIMS = assign_seeds(
    Claim(
        "gridplacemap.grids",
        "Most cells of each entorhinal map learn a hexagonal grid.",
        PAPER,
        [
            Check(
                "cells of 100 with gridness above 0.3, in the worst map",
                LEARNED,
                _MIN_GRID_COUNT,
                at_least(75),
            )
        ],
        Check("the best map without learning", UNLEARNED, _MAX_GRID_COUNT, below(20), on_mean=True),
        kind="predicted",
    ),
    Claim(
        "gridplacemap.spacing",
        "Each map's median grid spacing is 2/√3 times its stripe spacing: 23.1, 40.4 and 57.7 cm.",
        f"{PAPER}; the values follow from geometry",
        [
            Check(
                "largest error of the three maps (%)",
                LEARNED,
                lambda metrics: max(_compute_spacing_errors(metrics, "spacing_cm")),
                at_most(5),
            ),
            Check(
                "the same over all cells with a lattice, hexagonal or not",
                LEARNED,
                lambda metrics: max(_compute_spacing_errors(metrics, "lattice_spacing_cm")),
                at_most(5),
            ),
        ],
        Check(
            "smallest such error with stripes 90 degrees apart, untrained",
            _STRIPES_AT_90,
            lambda metrics: min(_compute_spacing_errors(metrics, "lattice_spacing_cm")),
            above(5),
        ),
        kind="predicted",
    ),
    Claim(
        "gridplacemap.development",
        "Gridness rises from the first trial to the last, while spacing stays flat.",
        f"{BOOK} 16.32",
        [
            Check(
                "smallest rise of a map's mean gridness",
                LEARNED,
                _measure_gridness_growth(min),
                at_least(0.5),
            ),
            Check(
                "largest deviation of a map's spacing from its last, on trials 1, 2, 10, 20 and 29 (%)",
                LEARNED,
                _reduce_over_maps(max, "spacing_drift_percent"),
                at_most(10),
            ),
        ],
        Check("largest rise without learning", UNLEARNED, _measure_gridness_growth(max), below(0.2)),
        kind="predicted",
    ),
    Claim(
        "gridplacemap.place-cells",
        "Hippocampal cells become place cells, growing in information and stability.",
        f"{PAPER}; {BOOK} 16.33",
        [
            Check("mean information (bits a spike)", LEARNED, "place.information_bits", above(2.5)),
            Check("that of the least informative cell", LEARNED, "place.min_information_bits", above(1)),
            Check("rise of the mean", LEARNED, _measure_growth("place", "information_bits"), at_least(1)),
            Check("rise of stability", LEARNED, _measure_growth("place", "stability"), at_least(0.1)),
        ],
        Check("mean information without learning", UNLEARNED, "place.information_bits", below(1)),
        kind="predicted",
    ),
    # Fitted: the control stops after one trial because of what longer runs showed on these seeds.
    Claim(
        "gridplacemap.phases",
        "Grids of one spacing and orientation are spread in phase: few pairs coincide, and their mean "
        "correlation is near 0.",
        f"{BOOK} 16.30",
        [
            Check(
                "mean correlation of such pairs, in the worst map",
                LEARNED,
                _reduce_over_maps(max, "aligned_correlation"),
                below(0.1),
            ),
            # Three equal clusters of phase also have a mean of 0, but a third of their pairs coincide.
            Check(
                "fraction of them with r above 0.7, in the worst map",
                LEARNED,
                _reduce_over_maps(max, "same_phase_fraction"),
                below(0.15),
            ),
        ],
        Check(
            "mean correlation in mec20 without inhibition, before the maps turn flat",
            UNINHIBITED.but(trials=1),
            "mec20.aligned_correlation",
            above(0.9),
        ),
        kind="fitted",
    ),
    # Fitted: the bound under which a map counts as flat was set after seeing this result.
    Claim(
        "gridplacemap.competition",
        "Without inhibition, no grids form.",
        f"This project's test of the competitive map of {PAPER}",
        [Check("grid cells of 100 in the best map", UNINHIBITED, _MAX_GRID_COUNT, at_most(0))],
        Check("the worst map with inhibition", LEARNED, _MIN_GRID_COUNT, at_least(75)),
        kind="fitted",
    ),
    Claim(
        "gridplacemap.theta",
        "With no rhythmic input, some grid and place cells have a 4-12 Hz peak in the spectrum of their "
        "autocorrelogram. Shuffling the intervals keeps it: it shows a preferred interval, and no lasting "
        "rhythm.",
        f"{BOOK} 16.34 reports theta-modulated cells; the shuffle is this project's",
        [
            Check("cells of 400 with a peak inside 4-12 Hz", LEARNED, _THETA_CELLS, at_least(40)),
            Check(
                "entorhinal cells of 300 among them",
                LEARNED,
                _reduce_over_maps(sum, "theta_cells"),
                at_least(30),
            ),
            Check("place cells of 100 among them", LEARNED, "place.theta_cells", at_least(10)),
            Check("stripe cells of 270 with such a peak", LEARNED, "stripe.theta_cells", at_most(5)),
            Check(
                "count with each cell's intervals shuffled, over the count without",
                LEARNED,
                lambda metrics: _SHUFFLED_THETA_CELLS(metrics) / _THETA_CELLS(metrics),
                at_least(1),
            ),
        ],
        Check("cells of 400 without inhibition", UNINHIBITED, _THETA_CELLS, at_most(8)),
        kind="predicted",
    ),
    Claim(
        "gridplacemap.rates",
        "With the same weights, the reduced rate form predicts each map's spike counts by position, but "
        "loses the 4-12 Hz peak.",
        "This project",
        [
            Check("R squared about the identity line", COMPARED, "r_squared", at_least(0.9)),
            Check("the lower end of its 95% interval", COMPARED, "r_squared_low", at_least(0.9)),
            Check(
                "R squared in the worst of the four maps",
                COMPARED,
                lambda metrics: min(metrics[f"{name}.r_squared"] for name in MAPS),
                at_least(0.9),
            ),
            Check("cells of 400 with the peak, with spikes", COMPARED, "spiking.theta_cells", at_least(40)),
            Check("the same, drawn from the rates", COMPARED, "rate.theta_cells", at_most(8)),
        ],
        Check("R squared with shuffled weights", COMPARED, "shuffled.r_squared", below(0.5)),
        kind="fitted",
    ),
)
# Fitted: it was stated after these squares had refuted the opposite claim.
_SQUARES = Claim(
    "gridplacemap.squares",
    "In spiking GridPlaceMap, stripes 45 degrees apart give some square grids.",
    f"This project's finding. {BOOK} 16.15 reports no rectangular grids in GRIDSmap, another model",
    [Check("square cells of 100, in the map with most", _STRIPES_AT_45, _MAX_SQUARE_COUNT, at_least(10))],
    Check("the same with the published stripes, 10 degrees apart", TRAINED, _MAX_SQUARE_COUNT, below(10)),
    seeds=UNSEEN_SEEDS,
    kind="fitted",
)
CLAIMS = (*_FULL_SIZE_CLAIMS, _SQUARES, *PREDICTION_CLAIMS)
