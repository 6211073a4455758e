"""Claims on the synchrony of one contour."""

from networks.pglissom.claim_setups import BOOK, INTEGRATION, THESIS, create_claim, create_shuffle_control
from spiking.claims import Check, above, at_least, below, between

CLAIMS = (
    create_claim(
        "integration",
        "fitted",
        "A contour's synchrony falls at each step of orientation jitter.",
        f"{THESIS}; {BOOK}",
        [
            Check("fall from 0° to 70°", INTEGRATION, "fall", at_least(0.3)),
            Check("smallest step", INTEGRATION, "smallest_step", above(0)),
            Check("silent share at 0°", INTEGRATION, "jitter-0.silent_share", below(0.1)),
            Check("fall with single spikes", INTEGRATION.but(firing="single-spikes"), "fall", at_least(0.3)),
            Check(
                "smallest step with single spikes",
                INTEGRATION.but(firing="single-spikes"),
                "smallest_step",
                above(0),
            ),
        ],
        create_shuffle_control(INTEGRATION, "fall", between(-0.15, 0.15)),
    ),
    create_claim(
        "straight-contour",
        "fitted",
        "Averaged over layouts, a straight contour among random elements is strongly synchronous.",
        "This project's aim; the published values are not known",
        [Check("correlation at 0°", INTEGRATION, "jitter-0.within", at_least(0.7))],
        create_shuffle_control(INTEGRATION, "jitter-0.within", below(0.3)),
    ),
)
