from itertools import pairwise

from networks.circuits.competition import CELL_EXPERIMENT, EXPERIMENT
from networks.circuits.competition.parameters import AHP_FACTORS
from networks.circuits.shared.claims import (
    BOOK,
    CELL_SEEDS,
    create_agreement_claim,
    create_derived_rate_claim,
    create_exact_claim,
    restate_claims,
)
from spiking.claims import Check, Claim, Setup, above, at_least, at_most, below

SOURCE = f"{BOOK}, Figs. 1.7-1.9"
INTACT, CELLS = Setup(EXPERIMENT.name), Setup(CELL_EXPERIMENT.name)

FINDINGS = (
    Claim(
        "circuits.competition.linear",
        "A linear signal keeps the pattern.",
        SOURCE,
        [Check("largest change in a node's share", INTACT, "linear.pattern_change", below(0.05))],
        Check("with a slower-than-linear signal", INTACT, "slower.pattern_change", above(0.1)),
        kind="fitted",
    ),
    Claim(
        "circuits.competition.slower",
        "A slower-than-linear signal flattens the pattern.",
        SOURCE,
        [Check("contrast of the stored pattern", INTACT, "slower.contrast", below(0.1))],
        Check("with a linear signal", INTACT, "linear.contrast", above(0.6)),
        kind="fitted",
    ),
    Claim(
        "circuits.competition.faster",
        "A faster-than-linear signal keeps the largest node alone.",
        SOURCE,
        [Check("its share of the stored activity", INTACT, "faster.leader_share", above(0.99))],
        Check("with a linear signal", INTACT, "linear.leader_share", below(0.4)),
        kind="fitted",
    ),
    Claim(
        "circuits.competition.quenching",
        "A sigmoid erases each node under the quenching threshold, and stores the rest. No node of the "
        "pattern is within 15% of that threshold.",
        SOURCE,
        [
            Check("nodes on the wrong side", INTACT, "sigmoid.threshold_errors", at_most(0)),
            Check(
                "the same with a higher knee", INTACT.but(knee=0.15), "sigmoid.threshold_errors", at_most(0)
            ),
        ],
        Check("with a linear signal", INTACT, "linear.threshold_errors", at_least(3)),
        kind="fitted",
    ),
)
CLAIMS = (
    *FINDINGS,
    create_exact_claim(
        INTACT,
        "all four stored patterns equal their closed forms.",
        SOURCE,
        "without the surround",
        lesion="inhibition",
    ),
    create_agreement_claim(EXPERIMENT, "field"),
)
CELL_CLAIMS = (
    *restate_claims(FINDINGS, CELL_EXPERIMENT),
    Claim(
        "circuits.competition-cells.ahp-threshold",
        "The slow after-hyperpolarisation sets the quenching threshold: each increase raises it, and without "
        "that current nothing is quenched.",
        "Palma, Grossberg and Versace 2012, Frontiers in Computational Neuroscience 6:42, abstract",
        [
            Check(
                "least factor by which an increase raises the threshold",
                CELLS,
                lambda metrics: min(
                    metrics[f"ramp-{high}.threshold"] / metrics[f"ramp-{low}.threshold"]
                    for low, high in pairwise(AHP_FACTORS)
                ),
                above(1.2),
            ),
            Check(
                "nodes that are erased while a weaker one is stored",
                CELLS,
                lambda metrics: sum(metrics[f"ramp-{factor}.order_errors"] for factor in AHP_FACTORS),
                at_most(0),
            ),
        ],
        Check("nodes left with the current blocked", CELLS, "ramp-0.survivors", at_least(8)),
        seeds=CELL_SEEDS,
        kind="fitted",
    ),
    create_derived_rate_claim(CELL_EXPERIMENT, "field", "fitted"),
)
