"""SMART's finding on stable memory."""

from networks.smart.experiments.claims import PAPER, create_network_claim
from spiking.claims import Check, Setup, at_least, below

STABILITY = Setup("smart.stability")

CLAIMS = (
    create_network_claim(
        "smart.memory-survives-switches",
        "Over 40 presentations of four bars in random order, each bar reaches its own category, which keeps "
        "its weights.",
        f"{PAPER}, abstract",
        [
            Check("share that reach their own category", STABILITY, "own_category_share", at_least(0.95)),
            Check(
                "least share of a learned weight that is left", STABILITY, "lowest_weight_kept", at_least(0.8)
            ),
        ],
        Check(
            "that share after one switch, without the learning gate and depletion",
            STABILITY.but(resonance_gate=False, l6i_depletion=0, presentations=2),
            "lowest_weight_kept",
            below(0.8),
        ),
        kind="fitted",
    ),
)
