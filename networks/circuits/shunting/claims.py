from networks.circuits.shared.claims import (
    BOOK,
    create_agreement_claim,
    create_derived_rate_claim,
    create_exact_claim,
    restate_claims,
)
from networks.circuits.shunting import CELL_EXPERIMENT, EXPERIMENT
from spiking.claims import Check, Claim, Setup, above, below, between

SOURCE = f"{BOOK}, Figs. 2.23-2.32"
INTACT = Setup(EXPERIMENT.name)
NO_SURROUND = INTACT.but(lesion="inhibition")

FINDINGS = (
    Claim(
        "circuits.shunting.ratios",
        "Activities keep the ratios of the inputs over a 33-fold range of intensity.",
        SOURCE,
        [Check("largest error in a node's share", INTACT, "ratio_error", below(0.03))],
        Check("without the surround", NO_SURROUND, "ratio_error", above(0.1)),
        kind="verification",
    ),
    Claim(
        "circuits.shunting.normalisation",
        "Total activity stays under the ceiling of one node, for each of the 21 stimuli.",
        SOURCE,
        [Check("largest total over B", INTACT, "largest_total_all_stimuli", below(1))],
        Check("without the surround", NO_SURROUND, "largest_total", above(2)),
        kind="verification",
    ),
    Claim(
        "circuits.shunting.shift",
        "A brighter surround shifts the response curve along log input by ln((A + J1)/(A + J2)).",
        SOURCE,
        [
            Check(
                "shift over its exact value",
                INTACT,
                lambda metrics: metrics["shift"] / metrics["exact_shift"],
                between(0.95, 1.05),
            )
        ],
        Check("shift without the surround", NO_SURROUND, "shift", between(-0.1, 0.1)),
        kind="verification",
    ),
    Claim(
        "circuits.shunting.uniform",
        "With C/(B + C) = 1/n, a uniform input gives almost no response.",
        SOURCE,
        [
            Check(
                "response over that to a pattern as intense", INTACT.but(C=0.25), "uniform_share", below(0.2)
            )
        ],
        Check("with C = 0", INTACT, "uniform_share", above(0.9)),
        kind="verification",
    ),
)
CLAIMS = (
    *FINDINGS,
    create_exact_claim(
        INTACT,
        "every equilibrium equals its closed form.",
        SOURCE,
        "without the surround",
        lesion="inhibition",
    ),
    create_agreement_claim(EXPERIMENT, "field"),
)
CELL_CLAIMS = (
    *restate_claims(FINDINGS, CELL_EXPERIMENT),
    create_derived_rate_claim(CELL_EXPERIMENT, "field", "fitted"),
)
