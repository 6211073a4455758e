"""Claims on the orientation maps that training produces."""

from collections.abc import Mapping

from networks.pglissom.claim_setups import BOOK, LAYERS, TRAINED, create_claim
from spiking.claims import Check, above, at_least, below, between


def _compute_untrained_density(metrics: Mapping[str, float]) -> float:
    """Use the trained map's column spacing as the unit, because an untrained map has none."""
    return metrics["smap.pinwheel_density"] * metrics["untrained.smap.pinwheels"] / metrics["smap.pinwheels"]


CLAIMS = (
    create_claim(
        "maps",
        "fitted",
        "Both layers grow smooth, selective and matching orientation maps.",
        BOOK,
        [
            *(
                Check(
                    f"{layer.upper()} selectivity over untrained",
                    TRAINED,
                    f"{layer}.selectivity_gain",
                    at_least(10),
                )
                for layer in LAYERS
            ),
            *(
                Check(
                    f"{layer.upper()} neighbours differ by (°)",
                    TRAINED,
                    f"{layer}.neighbour_difference_deg",
                    below(22.5),
                )
                for layer in LAYERS
            ),
            Check("the layers differ by (°)", TRAINED, "layer_difference_deg", below(15)),
        ],
        Check("untrained layers differ by (°)", TRAINED, "untrained.layer_difference_deg", above(40)),
    ),
    create_claim(
        "pinwheels",
        "fitted",
        "SMAP's pinwheel density lies in the range of animals' maps.",
        "Kaschube et al. 2010",
        [
            Check(
                "pinwheels in a squared column spacing", TRAINED, "smap.pinwheel_density", between(2.02, 3.88)
            )
        ],
        Check("pinwheels in the same area before training", TRAINED, _compute_untrained_density, above(3.88)),
        published="3.14 (ferrets: 2.02 to 3.88)",
    ),
)
