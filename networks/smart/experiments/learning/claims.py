"""SMART's findings on learning."""

from typing import Any

from networks.smart.experiments.claims import INTACT, PAPER, count_missed_requirements, create_network_claim
from spiking.claims import Check, Setup, above, at_least, at_most, below

LEARNING = Setup("smart.learning")
NO_LEARNING = LEARNING.but(bottom_up_rate=0, top_down_rate=0, duration="0.3 s", probe="0.05 s")
NO_MATCHING = LEARNING.but(lesion="v1.l6ii:v1.trn+v1.l6ii:v1.relay", duration="0.1 s")
CROSS = LEARNING.but(overlap=3, probe="0.05 s")
LEARNED = Setup(INTACT.experiment, start=LEARNING)
UNLEARNED = Setup(
    INTACT.experiment, {"conditions": "input-only+mismatch", "duration": "0.4 s"}, start=NO_LEARNING
)


def _compute_bottom_up_ratio(metrics: Any) -> float:
    return metrics["mismatch.bottom_up_change"] / metrics["match.bottom_up_change"]


def _compute_top_down_ratio(metrics: Any) -> float:
    return metrics["mismatch.template_change"] / metrics["match.template_change"]


def _compute_worse_ratio(metrics: Any) -> float:
    return max(_compute_bottom_up_ratio(metrics), _compute_top_down_ratio(metrics))


def _list_depressions(metrics: Any) -> list[float]:
    return [value for name, value in metrics.items() if name.endswith(".depression")]


def _compute_cross_orientation(metrics: Any, key: str = "orientation") -> float:
    return max(abs(metrics[f"top_down.{key}"]), abs(metrics[f"bottom_up.{key}"]))


CLAIMS = (
    create_network_claim(
        "smart.pairing-curve",
        "Under each of the five gates, input before a spike strengthens a synapse, and input after weakens "
        "it.",
        f"{PAPER}, Fig. 6a",
        [
            Check(
                "gates with a peak at 0 to 10 ms and a trough of at least 5% of it at -10 to 0 ms",
                LEARNING,
                "pairing.gates_in_shape",
                at_least(5),
            ),
            Check(
                "depression over potentiation under the worst gate",
                LEARNING,
                lambda metrics: min(_list_depressions(metrics)),
                at_least(0.05),
            ),
        ],
        Check(
            "with no baseline weight, so no depressing window",
            LEARNING.but(bottom_up_baseline=0, duration="0.1 s", probe="0.05 s"),
            "pairing.gates_in_shape",
            at_most(0),
        ),
        kind="predicted",
    ),
    create_network_claim(
        "smart.oriented-maps",
        "From unoriented weights, 1.5 s of a bar makes the winner's bottom-up and top-down maps oriented.",
        f"{PAPER}, Fig. 6b and c",
        [
            Check("top-down orientation, 0 to 1", LEARNING, "top_down.orientation", at_least(0.5)),
            Check("bottom-up orientation", LEARNING, "bottom_up.orientation", at_least(0.5)),
            Check("cells of the winning assembly that fire", LEARNING, "assembly_cells", at_least(5)),
        ],
        Check("the greater of the two after learning a cross", CROSS, _compute_cross_orientation, below(0.1)),
        published="both become horizontal, in 100 ms",
        kind="fitted",
    ),
    create_network_claim(
        "smart.oriented-in-100-ms",
        "Both maps are oriented after 100 ms of the bar.",
        f"{PAPER}, Fig. 6b and c",
        [
            Check("top-down orientation, 0 to 1", LEARNING, "top_down.orientation_100ms", at_least(0.5)),
            Check("bottom-up orientation", LEARNING, "bottom_up.orientation_100ms", at_least(0.5)),
        ],
        Check(
            "the greater of the two after 100 ms of a cross",
            CROSS,
            lambda metrics: _compute_cross_orientation(metrics, "orientation_100ms"),
            below(0.1),
        ),
        published="both become horizontal, with layer 6II driven directly",
        kind="predicted",
    ),
    create_network_claim(
        "smart.learned-template",
        "The learned template, untouched, gives the relay's matching, the mismatch signal and both peaks.",
        f"{PAPER}, Figs. 7 and 14",
        [
            Check("nonspecific rate, mismatch over match", LEARNED, "nonspecific_ratio", at_least(1.5)),
            Check(
                "expected relay cells under expectation alone (Hz)",
                LEARNED,
                "expectation-only.expected_hz",
                at_most(3),
            ),
            Check("slowest bar cell in match (Hz)", LEARNED, "match.slowest_relay_hz", at_least(30)),
            Check(
                "fastest unexpected cell over the input-only rate", LEARNED, "unexpected_share", below(0.3)
            ),
            Check(
                "checks of gamma in match and beta in mismatch that miss",
                LEARNED,
                count_missed_requirements,
                at_most(0),
            ),
        ],
        Check("unexpected share with unlearned weights", UNLEARNED, "unexpected_share", at_least(0.3)),
        kind="fitted",
    ),
    create_network_claim(
        "smart.match-gates-learning",
        "The weights of each pathway change at least three times more in match than in mismatch.",
        f"{PAPER}, abstract",
        [
            Check(
                "change in mismatch over match, in the worse pathway",
                LEARNING,
                _compute_worse_ratio,
                at_most(1 / 3),
            ),
        ],
        Check("with matching cut", NO_MATCHING, _compute_worse_ratio, above(1 / 3)),
        kind="fitted",
    ),
    create_network_claim(
        "smart.match-gates-bottom-up",
        "Bottom-up weights change at least three times more in match than in mismatch.",
        f"{PAPER}, abstract",
        [Check("their change, mismatch over match", LEARNING, _compute_bottom_up_ratio, at_most(1 / 3))],
        Check("with matching cut", NO_MATCHING, _compute_bottom_up_ratio, above(1 / 3)),
        kind="fitted",
    ),
    create_network_claim(
        "smart.match-gates-top-down",
        "The expected category's top-down weights change less in mismatch than in match.",
        f"{PAPER}, abstract",
        [Check("their change, mismatch over match", LEARNING, _compute_top_down_ratio, below(1))],
        Check("with matching cut", NO_MATCHING, _compute_top_down_ratio, at_least(1)),
        kind="fitted",
    ),
)
