"""The finding of ``gridplacemap.spectral-spacing``, in each form."""

from collections.abc import Callable
from typing import Any

from networks.gridplacemap.experiments.claim_settings import BOOK, FULL_SIZE, assign_seeds
from spiking.claims import Check, Claim, Setup, above, at_least, below


def _measure_spacing_ratio(band: str) -> Callable[[Any], float]:
    return lambda metrics: metrics[f"{band}.spacing_cm"] / metrics["fast.spacing_cm"]


def _create_claim(claim_id: str, model: str, form: str) -> Claim:
    """Fitted: the cells were calibrated on this result."""
    spectrum = Setup("gridplacemap.spectral-spacing", FULL_SIZE, form)
    return Claim(
        claim_id,
        f"In {model}, given the same stripes, slower cells learn wider grids than the fastest do. The groups "
        "are pooled in bands of mu; at mu 0.1 alone few cells learn a grid, or none.",
        f"Grossberg and Pilly 2012; {BOOK} 16.26",
        [
            Check(
                "spacing at mu 0.4-0.6 over that at mu 0.9-1",
                spectrum,
                _measure_spacing_ratio("slow"),
                at_least(1.4),
            ),
            Check("grid cells of 75 at mu 0.4-0.6", spectrum, "slow.grid_cells", at_least(15)),
            Check("that ratio at mu 0.7-0.8", spectrum, _measure_spacing_ratio("intermediate"), above(1)),
            Check("that ratio at mu 0.1-0.3", spectrum, _measure_spacing_ratio("slowest"), at_least(1.4)),
            Check("grid cells of 75 at mu 0.1-0.3", spectrum, "slowest.grid_cells", at_least(15)),
        ],
        Check(
            "the first ratio when all are equally fast",
            spectrum.but(slowest_response=1),
            _measure_spacing_ratio("slow"),
            below(1.2),
        ),
        kind="fitted",
    )


CLAIMS = assign_seeds(
    _create_claim("gridplacemap.spectral-spacing", "the Spectral Spacing rate model", "rate"),
    _create_claim("gridplacemap.spectral-spacing-spiking", "our spiking form of Spectral Spacing", "spiking"),
)
