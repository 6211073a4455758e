"""SMART's findings on vigilance."""

from typing import Any

from networks.smart.experiments.claims import PAPER, create_network_claim
from networks.smart.experiments.learning.claims import LEARNING
from spiking.claims import Check, Setup, above, at_least, at_most, between

VIGILANCE = Setup("smart.vigilance", start=LEARNING)
NO_AHP = VIGILANCE.but(slow_ahp="0 mS/cm2", levels=2)


def _compute_loop_gain(metrics: Any) -> float:
    return metrics["closed-loop.resets"] - metrics["ach-0.resets"]


CLAIMS = (
    create_network_claim(
        "smart.vigilance",
        "With more acetylcholine a smaller mismatch resets the winner.",
        f"{PAPER}, Fig. 12 and the theory of vigilance",
        [
            Check(
                "resetting images of 5, full less no acetylcholine", VIGILANCE, "vigilance_gain", at_least(1)
            ),
            Check(
                "highest resetting overlap, full less half acetylcholine",
                VIGILANCE,
                lambda metrics: metrics["ach-1.highest_overlap"] - (metrics["ach-0.5.highest_overlap"] or 0),
                above(0),
                on_mean=True,
            ),
            Check("highest resetting overlap; 5 is a match", VIGILANCE, "ach-1.highest_overlap", at_most(4)),
        ],
        Check("without the after-hyperpolarisation", NO_AHP, "vigilance_gain", between(0, 0)),
        kind="fitted",
    ),
    create_network_claim(
        "smart.basalis-loop",
        "Through the nucleus basalis, a mismatch raises the vigilance that it needs to reset the winner.",
        "An extension: the published network has no such loop",
        [
            Check("resetting images of 5, closed less open loop", VIGILANCE, _compute_loop_gain, at_least(1)),
            Check(
                "highest resetting overlap; 5 is a match",
                VIGILANCE,
                "closed-loop.highest_overlap",
                at_most(4),
            ),
        ],
        Check("without the after-hyperpolarisation", NO_AHP, _compute_loop_gain, at_most(0)),
        kind="fitted",
    ),
)
