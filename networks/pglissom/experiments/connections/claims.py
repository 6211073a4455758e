"""Claims on the lateral connections that training produces."""

from networks.pglissom.claim_setups import (
    BOOK,
    CONNECTIONS,
    THESIS,
    create_claim,
    create_shuffle_control,
    create_shuffled_setup,
    subtract_metrics,
)
from spiking.claims import Check, above, at_least, below, between

_HISTOGRAM_CONTRAST = subtract_metrics("histogram_centre_percent", "histogram_edge_percent")

CLAIMS = (
    create_claim(
        "lateral",
        "fitted",
        "Long excitatory connections are patchy, join like orientations and run along the preferred axis.",
        BOOK,
        [
            Check("share within 22.5° of the axis", CONNECTIONS, "along_axis_share", at_least(0.5)),
            Check(
                "share within 22.5° of the preference", CONNECTIONS, "like_orientation_share", at_least(0.5)
            ),
            Check(
                "patchiness over shuffled",
                [CONNECTIONS, create_shuffled_setup(CONNECTIONS)],
                lambda learned, shuffled: learned["patchiness"] / shuffled["patchiness"],
                at_least(2),
            ),
        ],
        create_shuffle_control(CONNECTIONS, "along_axis_share", below(0.3)),
    ),
    create_claim(
        "histogram",
        "predicted",
        "Connections peak at equal preference and fall off quickly.",
        BOOK,
        [
            Check("connections at 0° minus those at 90° (%)", CONNECTIONS, _HISTOGRAM_CONTRAST, at_least(10)),
            Check("peak (°)", CONNECTIONS, "histogram_peak_deg", between(-5, 5)),
            Check(
                "half-width (°; a linear fall gives 43)", CONNECTIONS, "histogram_half_width_deg", below(30)
            ),
        ],
        create_shuffle_control(CONNECTIONS, _HISTOGRAM_CONTRAST, below(5)),
    ),
    create_claim(
        "cocircular",
        "predicted",
        "After straight training lines, connected fields turn in the direction of a circle through them.",
        THESIS,
        [
            Check("share that turns with the circle", CONNECTIONS, "cocircular_share", at_least(0.75)),
            Check("turn over direction (parallel 0, exact circle 2)", CONNECTIONS, "turn_slope", above(0.5)),
        ],
        create_shuffle_control(CONNECTIONS, "cocircular_share", below(0.6)),
    ),
)
