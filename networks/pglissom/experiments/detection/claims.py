"""Claims on the detection of a contour in a two-interval forced choice."""

from networks.pglissom.claim_setups import THESIS, TRAINED, create_claim, create_shuffled_setup
from spiking.claims import Check, Setup, at_least, between

DETECTION = Setup("pglissom.detection", start=TRAINED)

CLAIMS = (
    create_claim(
        "detection",
        "fitted",
        "Synchrony alone tells which of two intervals holds a contour, and accuracy falls with jitter.",
        f"After {THESIS}, which plots correlation beside human accuracy; the observer is this project's",
        [
            Check("accuracy without jitter", DETECTION, "jitter-0.accuracy", at_least(0.7)),
            Check("fall from 0° to 70°", DETECTION, "accuracy_fall", at_least(0.2)),
        ],
        Check(
            "accuracy without jitter, with weights shuffled at equal distance",
            create_shuffled_setup(DETECTION),
            "jitter-0.accuracy",
            between(0.4, 0.6),
            on_mean=True,
        ),
    ),
)
