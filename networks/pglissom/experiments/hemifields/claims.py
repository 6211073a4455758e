"""Claims on networks whose halves were trained unequally."""

from dataclasses import replace
from math import sqrt

from networks.pglissom.claim_setups import CONNECTIONS, SEEDS, THESIS, TRAINED, create_claim, divide_metrics
from spiking.claims import Check, Setup, above, between

_CURVED_TRAINING = TRAINED.but(curvature=0.04)
UNEQUAL = Setup(
    "pglissom.hemifields", {"trials": 300, "steps": 250}, start=_CURVED_TRAINING.but(upper_share=0.15)
)
EQUAL = replace(UNEQUAL, start=_CURVED_TRAINING)
UNEQUAL_CONNECTIONS, EQUAL_CONNECTIONS = (replace(CONNECTIONS, start=each.start) for each in (UNEQUAL, EQUAL))
RICHER = Setup(
    "pglissom.hemifields", {"turn_deg": 40}, start=TRAINED.but(upper_share=0.25, lower_curvature=0.12)
)
# lower_curvature applies only to the extra images, so upper_share=1 alone gives the default training.
WITHOUT_EXTRA_INPUT = replace(RICHER, start=TRAINED)
_LINK_RATIO = divide_metrics("lower.cocircular_links", "upper.cocircular_links")
_MEAN_Z_THRESHOLD = round(1.645 / sqrt(len(SEEDS)), 2)
"""The networks' mean z-score at a one-sided p of 0.05, by Stouffer's method."""


def _create_equal_input_check(description: str, setup: Setup, metric: str) -> Check:
    return Check(
        f"{description}, with equal input to both halves", setup, metric, between(-0.05, 0.05), on_mean=True
    )


CLAIMS = (
    create_claim(
        "hemifields",
        "fitted",
        "The half that saw more input groups better.",
        THESIS,
        [
            Check(f"its lead on {shape} contours", UNEQUAL, f"{shape}.lower_minus_upper", above(0.05))
            for shape in ("straight", "curved")
        ],
        _create_equal_input_check("on straight contours", EQUAL, "straight.lower_minus_upper"),
    ),
    create_claim(
        "hemifield-curves",
        "fitted",
        "The half that saw more input leads more at 40° of orientation jitter than at 0°.",
        f"{THESIS}, whose axis is orientation jitter; the 40° is recalled",
        [
            Check(
                "lead at 40° minus lead at 0°", UNEQUAL, "jittered_minus_straight", above(0.05), on_mean=True
            ),
            Check(
                "the same in standard errors over paired trials",
                UNEQUAL,
                divide_metrics("jittered_minus_straight", "jittered_minus_straight_se"),
                above(_MEAN_Z_THRESHOLD),
                on_mean=True,
            ),
        ],
        _create_equal_input_check("that difference", EQUAL, "jittered_minus_straight"),
    ),
    create_claim(
        "hemifield-links",
        "fitted",
        "The half that saw more input has more co-circular connections.",
        THESIS,
        [
            Check(
                "co-circular links into a cell, lower over upper", UNEQUAL_CONNECTIONS, _LINK_RATIO, above(1)
            ),
            Check("the same over the networks", UNEQUAL_CONNECTIONS, _LINK_RATIO, above(1.05), on_mean=True),
            Check(
                "their summed weight, lower over upper",
                UNEQUAL_CONNECTIONS,
                divide_metrics("lower.cocircular_weight", "upper.cocircular_weight"),
                above(1.2),
            ),
        ],
        Check(
            "the links' ratio, with equal input to both halves",
            EQUAL_CONNECTIONS,
            _LINK_RATIO,
            between(0.95, 1.05),
            on_mean=True,
        ),
    ),
    create_claim(
        "richer-input",
        "fitted",
        "A half whose extra input was curved leads more on curves than on straight contours.",
        "This project, after Choe and Miikkulainen 2004",
        [
            Check(
                "lead on curves minus lead on straight contours",
                RICHER,
                "curved_minus_straight",
                above(0.05),
                on_mean=True,
            ),
            Check("its lead on curves", RICHER, "curved.lower_minus_upper", above(0.05)),
        ],
        _create_equal_input_check("that difference", WITHOUT_EXTRA_INPUT, "curved_minus_straight"),
    ),
)
