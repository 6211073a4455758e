"""SMART's findings on laminar fields."""

from typing import Any

from networks.smart.experiments.claims import BETA, PAPER, create_network_claim
from networks.smart.tables import HEIGHTS
from spiking.claims import Check, Claim, Setup, above, at_most, below, between

LAMINAR = Setup("smart.laminar")


def _compute_nearest_sink(metrics: Any) -> float:
    """Return the least distance, in um, of any driven layer's strongest sink from its somata."""
    sinks = {kind: f"drive-{kind}.sink_um" for kind in HEIGHTS}
    return min(abs(metrics[key] - HEIGHTS[kind][0]) for kind, key in sinks.items() if key in metrics)


CLAIMS = (
    Claim(
        "smart.currents-balance",
        "The currents that make the field are the cells' own: a passive dendrite's equals its leak plus its "
        "capacitive current.",
        "Conservation of charge",
        [
            Check(
                "relative error of the charge, in the worst of three layers",
                LAMINAR,
                "charge_error",
                below(0.05),
            )
        ],
        Check("with the article's axial equation", LAMINAR, "charge_error_as_printed", above(0.05)),
        kind="verification",
    ),
    Claim(
        "smart.sink-at-source",
        "The computed field and its current source density put the sink at the somata that are driven.",
        "Current source density analysis",
        [Check("greatest distance from the driven somata (um)", LAMINAR, "sink_error_um", below(25))],
        Check(
            "least distance with the current reversed",
            LAMINAR.but(drive="-3 uA/cm2", duration="0.1 s"),
            _compute_nearest_sink,
            above(25),
        ),
        kind="verification",
    ),
    create_network_claim(
        "smart.gamma-superficial",
        "The gamma of match is strongest in the upper layers' CSD, where the nonspecific cells excite layer "
        "5's apical dendrites.",
        "A prediction of SMART; no profile is published",
        [
            Check("CSD power, upper over deep layers", LAMINAR, "match.gamma_superficial", above(1)),
            Check(
                "upper over middle layers",
                LAMINAR,
                lambda metrics: metrics["match.gamma_superficial"] / metrics["match.gamma_middle"],
                above(1),
            ),
            Check(
                "significant peak in the upper layers (Hz)",
                LAMINAR,
                "match.superficial_peak_hz",
                between(30, 70),
            ),
        ],
        Check(
            "with nonspecific to layer 5 cut",
            LAMINAR.but(lesion="v1.nonspecific:v1.l5"),
            "match.gamma_superficial",
            below(1),
        ),
        kind="predicted",
    ),
    create_network_claim(
        "smart.beta-deep",
        "The beta of mismatch is strongest in the deep layers.",
        f"{PAPER}, abstract",
        [
            Check("CSD power, upper over deep layers", LAMINAR, "mismatch.beta_superficial", below(1)),
            Check("middle over deep layers", LAMINAR, "mismatch.beta_middle", below(1)),
            Check(
                "significant peak in the deep layers (Hz)", LAMINAR, "mismatch.deep_peak_hz", between(13, 30)
            ),
        ],
        Check(
            "a deep beta peak with nonspecific to layer 5 cut (1 or 0)",
            LAMINAR.but(lesion="v1.nonspecific:v1.l5"),
            lambda metrics: BETA.is_met_by(metrics["mismatch.deep_peak_hz"]),
            at_most(0),
        ),
        kind="predicted",
    ),
)
