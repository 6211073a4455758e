"""Claims on the separation of several contours."""

from networks.pglissom.claim_setups import (
    BOOK,
    SEGMENTATION,
    THESIS,
    create_claim,
    create_shuffle_control,
    create_shuffled_setup,
)
from spiking.claims import Check, above, at_least, at_most, below

_SEPARATED_SHARE = "share of trials with the worst pair below 0.3 and the mean within contours above 0.7"

CLAIMS = (
    create_claim(
        "segmentation",
        "fitted",
        "Each of two contours fires together, and apart from the other. Three do so on average.",
        f"{THESIS}; {BOOK}",
        [
            Check(
                "within minus across, two contours", SEGMENTATION, "two-contours.separation", at_least(0.5)
            ),
            Check(
                "share of trials with each of two contours above 0.5 within, and below 0.3 across",
                SEGMENTATION,
                "two-contours.grouped_share",
                at_least(0.8),
            ),
            *(
                Check(
                    f"lead over the equal-distance shuffle, {count} contours",
                    [SEGMENTATION, create_shuffled_setup(SEGMENTATION)],
                    lambda learned, shuffled, key=f"{count}-contours.separation": (
                        learned[key] - shuffled[key]
                    ),
                    at_least(0.3),
                )
                for count in ("two", "three")
            ),
            Check("silent share, two contours", SEGMENTATION, "two-contours.silent_share", below(0.1)),
        ],
        create_shuffle_control(SEGMENTATION, "two-contours.separation", below(0.5)),
    ),
    create_claim(
        "three-contours",
        "fitted",
        "Three contours fire apart, even the most correlated pair of them.",
        f"After {THESIS}, which compares means; the criterion is this project's",
        [Check(_SEPARATED_SHARE, SEGMENTATION, "three-contours.separated_share", at_least(0.8))],
        create_shuffle_control(SEGMENTATION, "three-contours.separated_share", at_most(0.1)),
    ),
    create_claim(
        "four-contours",
        "fitted",
        "Four contours fire apart in most trials, by the same criterion.",
        "This project",
        [Check(_SEPARATED_SHARE, SEGMENTATION, "four-contours.separated_share", above(0.5))],
        create_shuffle_control(SEGMENTATION, "four-contours.separated_share", at_most(0.1)),
    ),
)
