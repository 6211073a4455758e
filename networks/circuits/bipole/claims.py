from collections.abc import Callable
from dataclasses import replace
from functools import partial

from networks.circuits.bipole import CELL_EXPERIMENT, EXPERIMENT
from networks.circuits.shared.claims import (
    BOOK,
    CELL_SEEDS,
    TOLERANCE,
    create_agreement_claim,
    create_derived_rate_claim,
    create_exact_claim,
    restate_claims,
)
from spiking.claims import Check, Claim, Setup, above, at_most, below, between

SOURCE = f"{BOOK}, Figs. 4.28, 4.29 and 10.5-10.18"
INTACT = Setup(EXPERIMENT.name)
GROUPING = INTACT.but(task="grouping")
CELLS = Setup(CELL_EXPERIMENT.name)


def _get_leads(metrics: dict[str, float]) -> list[float]:
    return [value for name, value in metrics.items() if name.endswith("lead_hz")]


def _reduce_contours(reduce: Callable[..., float], name: str, metrics: dict[str, float]) -> float:
    return reduce(metrics[f"contour-1.{name}"], metrics[f"contour-2.{name}"])


FINDINGS = (
    Claim(
        "circuits.bipole.inward",
        "Two flanks fire each node between them. One flank, at contrast 1, 4 or 100, fires nothing beyond "
        "itself.",
        SOURCE,
        [
            Check("slowest node between two flanks (Hz)", INTACT, "both_flanks_min_hz", above(15)),
            Check("fastest node beyond one flank, up to contrast 100 (Hz)", INTACT, "one_flank_hz", below(1)),
        ],
        Check(
            "beyond one flank, without interneurons",
            GROUPING.but(lesion="interneurons", duration="0.2 s"),
            "one_flank_hz",
            above(15),
        ),
        kind="fitted",
    ),
    Claim(
        "circuits.bipole.kanizsa",
        "The edges of a Kanizsa square complete, more strongly as their supported share grows.",
        SOURCE,
        [
            Check(
                "slowest node in the four gaps, with 8 of 11 places given (Hz)",
                INTACT,
                "kanizsa-4.min_gap_hz",
                above(15),
            ),
            Check(
                "least gain of any edge from 4 to 6 to 8 places (Hz)",
                INTACT,
                "kanizsa.min_growth_hz",
                above(2),
            ),
            Check("fastest node off the square (Hz)", INTACT, "kanizsa.outside_hz", below(1)),
        ],
        Check(
            "the middle of the gaps if interneurons do not inhibit each other",
            GROUPING.but(lesion="opposite"),
            "kanizsa-4.illusory_hz",
            below(1),
        ),
        kind="fitted",
    ),
    Claim(
        "circuits.bipole.flankers",
        "Collinear flankers help a faint target and suppress a strong one.",
        f"Polat et al. 1998; {SOURCE}",
        [
            Check(
                "gain of a faint target, beyond the flankers' own effect (Hz)",
                INTACT,
                lambda metrics: metrics["faint.change_hz"] - metrics["flankers.alone_hz"],
                above(2),
            ),
            Check("change for a strong target (Hz)", INTACT, "strong.change_hz", below(-5)),
        ],
        Check(
            "change for a faint target without long-range excitation",
            INTACT.but(task="flankers", collinear=0),
            "faint.change_hz",
            below(1),
        ),
        kind="fitted",
    ),
    Claim(
        "circuits.bipole.pop-out",
        "The odd bar in a uniform texture responds most.",
        "Li 2002",
        [
            Check(
                "its lead over every other node, at both contrasts (Hz)",
                INTACT,
                lambda metrics: min(_get_leads(metrics)),
                above(15),
            )
        ],
        Check(
            "the larger of those leads without the surround",
            INTACT.but(task="pop-out", lesion="surround"),
            lambda metrics: max(_get_leads(metrics)),
            below(0),
        ),
        kind="fitted",
    ),
)
CLAIMS = (
    *FINDINGS,
    create_exact_claim(
        GROUPING,
        "layer 2/3 and its interneurons settle at the closed form for their measured inputs.",
        SOURCE,
        "if interneurons do not inhibit each other",
        checks=[
            Check(
                "that of the interneurons",
                replace(GROUPING, form="rate"),
                "interneuron_error",
                at_most(TOLERANCE),
            )
        ],
        lesion="opposite",
    ),
    create_agreement_claim(EXPERIMENT, "layer23"),
)
CELL_CLAIMS = (
    *restate_claims(FINDINGS, CELL_EXPERIMENT),
    Claim(
        "circuits.bipole-cells.gamma",
        "Under constant input, the cells at the two ends of a completed contour synchronise in gamma, more "
        "than those of separate contours do.",
        "Léveillé, Versace and Grossberg 2010, abstract",
        [
            Check(
                "least correlation between a contour's ends",
                CELLS,
                partial(_reduce_contours, min, "correlation"),
                above(0.3),
            ),
            Check(
                "its largest p against surrogates",
                CELLS,
                partial(_reduce_contours, max, "correlation_p"),
                below(0.01),
            ),
            Check(
                "lowest main frequency (Hz)",
                CELLS,
                partial(_reduce_contours, min, "peak_hz"),
                between(30, 80),
            ),
            Check(
                "highest main frequency (Hz)",
                CELLS,
                partial(_reduce_contours, max, "peak_hz"),
                between(30, 80),
            ),
            Check(
                "its largest p against the background",
                CELLS,
                partial(_reduce_contours, max, "rhythm_p"),
                below(0.002),
            ),
            Check(
                "the least correlation minus that between separate contours",
                CELLS,
                lambda metrics: _reduce_contours(min, "correlation", metrics) - metrics["across.correlation"],
                above(0.2),
            ),
        ],
        Check(
            "largest correlation between the ends without long-range connections",
            CELLS.but(task="synchrony", collinear=0),
            partial(_reduce_contours, max, "correlation"),
            below(0.2),
        ),
        seeds=CELL_SEEDS,
        kind="fitted",
    ),
    create_derived_rate_claim(CELL_EXPERIMENT, "layer23"),
)
