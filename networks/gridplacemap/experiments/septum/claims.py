"""The finding of ``gridplacemap.septum``, in each form."""

from networks.gridplacemap.experiments.claim_settings import BOOK, FULL_SIZE, assign_seeds
from spiking.claims import Check, Claim, ClaimKind, Setup, above, below


def _create_claim(claim_id: str, model: str, form: str, kind: ClaimKind) -> Claim:
    septum = Setup("gridplacemap.septum", FULL_SIZE, form)
    return Claim(
        claim_id,
        f"In {model}, most grids collapse while the response rate is lowered, as by "
        "inactivating the medial septum, and most regain a grid, not necessarily the same one.",
        f"Pilly and Grossberg 2013 (Front Neural Circuits); {BOOK} 16.40",
        [
            Check("the grid cells' mean gridness while inactive", septum, "inactivated.gridness", below(0.1)),
            Check("before", septum, "baseline.gridness", above(0.3)),
            Check("after", septum, "recovered.gridness", above(0.3)),
            Check(
                "fraction of them above 0.3 while inactive", septum, "inactivated.grid_fraction", below(0.25)
            ),
            Check("that fraction after", septum, "recovered.grid_fraction", above(0.5)),
        ],
        Check(
            "mean gridness during a sham",
            septum.but(inactivated_response=1),
            "inactivated.gridness",
            above(0.3),
        ),
        kind=kind,
    )


CLAIMS = assign_seeds(
    _create_claim("gridplacemap.septum", "the Spectral Spacing rate model", "rate", "predicted"),
    # Fitted: other somata and stripe rates were tried on this result, though none was adopted.
    _create_claim("gridplacemap.septum-spiking", "our spiking form of Spectral Spacing", "spiking", "fitted"),
)
