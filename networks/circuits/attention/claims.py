from networks.circuits.attention import EXPERIMENT
from networks.circuits.shared.claims import create_agreement_claim, create_exact_claim
from spiking.claims import Check, Claim, Setup, above, below, between

SOURCE = "Reynolds and Heeger 2009"
INTACT = Setup(EXPERIMENT.name)

CLAIMS = (
    Claim(
        "circuits.attention.contrast-gain",
        "A small stimulus under a wide attention field shows contrast gain.",
        SOURCE,
        [
            Check("factor by which half saturation falls", INTACT, "small.contrast_gain", above(1.6)),
            Check("factor by which the ceiling rises", INTACT, "small.response_gain", between(0.85, 1.15)),
        ],
        Check(
            "the first factor for a large stimulus under a narrow field",
            INTACT,
            "large.contrast_gain",
            below(1.6),
        ),
        kind="fitted",
    ),
    Claim(
        "circuits.attention.response-gain",
        "A large stimulus under a narrow attention field shows response gain.",
        SOURCE,
        [
            Check("factor by which the ceiling rises", INTACT, "large.response_gain", above(1.4)),
            Check("factor by which half saturation falls", INTACT, "large.contrast_gain", below(1.6)),
        ],
        Check(
            "the first factor if the suppressive field is as narrow as attention",
            INTACT.but(task="contrast", pooling=1),
            "large.response_gain",
            below(1.3),
        ),
        kind="fitted",
    ),
    Claim(
        "circuits.attention.tuning",
        "Attention to a place scales the tuning curve, and attention to a direction sharpens it.",
        SOURCE,
        [
            Check("relative width, attending a direction", INTACT, "direction.width", below(0.88)),
            Check("relative width, attending a place", INTACT, "place.width", between(0.92, 1.08)),
            Check("relative height, attending a place", INTACT, "place.height", above(1.3)),
        ],
        Check(
            "the first, if the memory ring cannot hold the cue",
            INTACT.but(task="tuning", lesion="recurrent"),
            "direction.width",
            between(0.92, 1.08),
        ),
        kind="fitted",
    ),
    Claim(
        "circuits.attention.biased-competition",
        "After a delay, the response to a pair moves toward that to the remembered stimulus alone.",
        f"{SOURCE}; Ardid, Wang and Compte 2007",
        [
            Check("share of the way, if the preferred is cued", INTACT, "toward_preferred", above(0.4)),
            Check("if the opposite is cued", INTACT, "toward_opposite", above(0.1)),
        ],
        Check(
            "the first, if the memory ring cannot hold the cue",
            INTACT.but(task="competition", lesion="recurrent"),
            "toward_preferred",
            between(-0.15, 0.15),
        ),
        kind="fitted",
    ),
    create_exact_claim(
        INTACT,
        "the sensory rings settle at the normalisation equation for the memory ring's measured output.",
        SOURCE,
        "without the memory ring's bias",
        lesion="bias",
    ),
    create_agreement_claim(EXPERIMENT, "sensory"),
)
