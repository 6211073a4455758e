"""SMART's findings on reset and search."""

from typing import Any

from networks.smart.experiments.claims import OWN_SOURCE, PAPER, create_network_claim
from spiking.claims import Check, Setup, above, at_least, at_most, below

SHORT = {"duration": "1.2 s", "recall": "0.1 s"}
"""A control ends with image B."""
SEARCH = Setup("smart.search")
SIMILAR = SEARCH.but(overlap=3)
# With one shared pixel a winner runs out of input by itself, so that would not test the reset.
NO_AROUSAL = SIMILAR.but(lesion="v1.nonspecific:v1.l5", **SHORT)
NO_DEPLETION = SEARCH.but(l6i_depletion=0, **SHORT)
UNPROTECTED = NO_DEPLETION.but(resonance_gate=False)
IMAGE_SIZES = {3: 1, 15: 5}
"""Pixels of an image, and how many of them the next one shares."""


def _separates_images(metrics: Any) -> bool:
    """Return whether both images learn their own template in their own category, and A is recalled."""
    is_learned = min(metrics["a.template_correlation"] or 0, metrics["b.template_correlation"] or 0) > 0.9
    return bool(is_learned and metrics["new_category"] and metrics["recalled"])


def _compute_arousal(metrics: Any) -> float:
    return metrics["b.nonspecific_hz"] / metrics["b.nonspecific_before_hz"]


CLAIMS = (
    create_network_claim(
        "smart.mismatch-resets",
        "A new bar speeds up the nonspecific thalamus, layer 5 fires, and the winner gives way.",
        f"{PAPER}, Fig. 10",
        [
            Check("latency of the reset (ms)", SEARCH, "b.reset_latency_ms", below(300)),
            Check("latency of layer 5's volley (ms)", SEARCH, "b.l5_latency_ms", below(300)),
            Check("nonspecific rate, after over before", SEARCH, _compute_arousal, at_least(1.5)),
            Check("latency of the reset with three pixels shared", SIMILAR, "b.reset_latency_ms", below(300)),
        ],
        Check("that last reset with nonspecific to layer 5 cut (1 or 0)", NO_AROUSAL, "b.reset", at_most(0)),
        published="the nonspecific rate rises at about 50 ms; no reset latency is given",
        kind="fitted",
    ),
    create_network_claim(
        "smart.search-finds-category",
        "From naive weights one assembly wins and learns a bar. Because it is depleted, another takes "
        "over and learns the next.",
        f"{PAPER}, Fig. 10",
        [
            Check(
                "the second template's correlation with bar B", SEARCH, "b.template_correlation", above(0.9)
            ),
            Check("the first one's with bar A", SEARCH, "a.template_correlation", above(0.9)),
            Check("they are different assemblies (1 or 0)", SEARCH, "new_category", at_least(1)),
        ],
        Check(
            "the winner holds on without depletion in layer 6I", NO_DEPLETION, "same_category", at_least(1)
        ),
        kind="fitted",
    ),
    create_network_claim(
        "smart.memory-is-stable",
        "After one other bar, the first reaches its own category again, which has kept its weights.",
        f"{PAPER}, abstract",
        [
            Check("correlation of the template before and after bar B", SEARCH, "template_kept", above(0.9)),
            Check("the same category wins (1 or 0)", SEARCH, "recalled", at_least(1)),
            Check("least share of a learned weight that is left", SEARCH, "weight_kept", at_least(0.8)),
        ],
        Check("that share without the learning gate and depletion", UNPROTECTED, "weight_kept", below(0.8)),
        kind="fitted",
    ),
    create_network_claim(
        "smart.finer-categories",
        "With acetylcholine, an image that shares three or four of five pixels gets its own category, and "
        "the first keeps its weights.",
        f"{PAPER}, the theory of vigilance",
        [
            check
            for overlap in (3, 4)
            for check in (
                Check(
                    f"two categories at an overlap of {overlap} (1 or 0)",
                    SEARCH.but(overlap=overlap),
                    _separates_images,
                    at_least(1),
                ),
                Check(
                    "least share of a learned weight that is left",
                    SEARCH.but(overlap=overlap),
                    "lowest_weight_kept",
                    at_least(0.8),
                ),
            )
        ],
        Check(
            "one category at an overlap of 3 without acetylcholine",
            SIMILAR.but(acetylcholine=0, **SHORT),
            "same_category",
            at_least(1),
        ),
        kind="fitted",
    ),
    create_network_claim(
        "smart.match-by-share",
        "Images of 3 and of 15 pixels at random positions are learned, and one that shares a third of "
        "them gets another category. So five expected pixels can be a mismatch, and three a match.",
        OWN_SOURCE,
        [
            Check(
                f"two categories of {pixels} pixels (1 or 0)",
                SEARCH.but(pixels=pixels, overlap=overlap),
                _separates_images,
                at_least(1),
            )
            for pixels, overlap in IMAGE_SIZES.items()
        ],
        Check(
            "one category of 15 pixels with nonspecific to layer 5 cut",
            SEARCH.but(pixels=15, overlap=5, lesion="v1.nonspecific:v1.l5", **SHORT),
            "same_category",
            at_least(1),
        ),
        kind="fitted",
    ),
)
