from networks.circuits.dipole import CELL_EXPERIMENT, EXPERIMENT
from networks.circuits.shared.claims import (
    BOOK,
    create_agreement_claim,
    create_derived_rate_claim,
    create_exact_claim,
    restate_claims,
)
from spiking.claims import Check, Claim, Setup, above, below

SOURCE = f"{BOOK}, Figs. 13.26-13.34"
INTACT = Setup(EXPERIMENT.name)
NO_DEPLETION = INTACT.but(D=0)
CONTROL = "with transmitter that is never used up"

FINDINGS = (
    Claim(
        "circuits.dipole.habituation",
        "The ON response overshoots, then habituates to a sustained level.",
        SOURCE,
        [
            Check("first 100 ms over the sustained rate", INTACT, "overshoot", above(2)),
            Check("sustained rate (Hz)", INTACT, "sustained_hz", above(10)),
        ],
        Check(CONTROL, NO_DEPLETION, "overshoot", below(1.1)),
        kind="verification",
    ),
    Claim(
        "circuits.dipole.rebound",
        "When the cue ends, the OFF channel rebounds.",
        SOURCE,
        [Check("OFF minus ON in the next 100 ms (Hz)", INTACT, "offset.rebound_hz", above(10))],
        Check(CONTROL, NO_DEPLETION, "offset.rebound_hz", below(0)),
        kind="verification",
    ),
    Claim(
        "circuits.dipole.surprise",
        "With the cue still on, each step of arousal above A reverses the dipole, and a step of A/2 "
        "does not.",
        SOURCE,
        [
            Check("OFF minus ON after a step of 3A (Hz)", INTACT, "surprise-3.rebound_hz", above(5)),
            Check(
                "the least after steps of 1.5A, 2A and 3A",
                INTACT,
                lambda metrics: min(metrics[f"surprise-{step}.rebound_hz"] for step in (1.5, 2, 3)),
                above(0),
            ),
            Check("after a step of A/2", INTACT, "surprise-0.5.rebound_hz", below(0)),
        ],
        Check(f"3A, {CONTROL}", NO_DEPLETION, "surprise-3.rebound_hz", below(0)),
        kind="verification",
    ),
)
CLAIMS = (
    *FINDINGS,
    create_exact_claim(
        INTACT, "the sustained response and both rebounds equal their closed forms.", SOURCE, CONTROL, D=0
    ),
    create_agreement_claim(EXPERIMENT, "opponents"),
)
CELL_CLAIMS = (
    *restate_claims(FINDINGS, CELL_EXPERIMENT),
    create_derived_rate_claim(CELL_EXPERIMENT, "opponents"),
)
