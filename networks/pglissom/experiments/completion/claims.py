"""Claims on gaps and illusory contours."""

from networks.pglissom.claim_setups import (
    BOOK,
    THESIS,
    TRAINED,
    create_claim,
    divide_metrics,
    subtract_metrics,
)
from spiking.claims import Check, Setup, above, at_least, below

COMPLETION = Setup("pglissom.completion", {"trials": 60}, start=TRAINED)

CLAIMS = (
    create_claim(
        "completion",
        "fitted",
        "Weak afferent input and lateral excitation fill a gap together, and neither does alone.",
        THESIS,
        [
            Check(
                "correlation of the gap with its flankers", COMPLETION, "gap.gap_correlation", at_least(0.4)
            ),
            Check("share of trials with a silent gap", COMPLETION, "gap.gap_silent_share", below(0.1)),
            Check(
                "the gap's afferent input over that of a drawn element",
                COMPLETION,
                divide_metrics("gap.gap_input", "no-gap.gap_input"),
                below(0.5),
            ),
            *(
                Check(
                    f"firing with {source} input alone, over both",
                    COMPLETION,
                    divide_metrics(f"gap-{source}-only.gap_firing", "gap.gap_firing"),
                    below(0.25),
                )
                for source in ("afferent", "lateral")
            ),
        ],
        Check("correlation with the flankers turned", COMPLETION, "gap-rotated.gap_correlation", below(0.1)),
    ),
    create_claim(
        "kanizsa",
        "fitted",
        "Kanizsa inducers bind better than a rotated or an incomplete set.",
        f"After {THESIS} and {BOOK}; the book's triangle is recalled",
        [
            Check("correlation of a side's ends", COMPLETION, "kanizsa.side_correlation", at_least(0.3)),
            Check(
                "that of the side that an incomplete set keeps, complete minus incomplete",
                COMPLETION,
                subtract_metrics(
                    "kanizsa.intact_side_correlation", "kanizsa-incomplete.intact_side_correlation"
                ),
                above(0),
            ),
            Check(
                "mid-side firing over that of the incomplete set",
                COMPLETION,
                divide_metrics("kanizsa.illusory_firing", "kanizsa-incomplete.illusory_firing"),
                above(1),
            ),
        ],
        Check("with the inducers turned", COMPLETION, "kanizsa-rotated.side_correlation", below(0.15)),
    ),
)
