"""Claims on the groups in line drawings."""

from networks.pglissom.claim_setups import TRAINED, create_claim, create_shuffle_control
from spiking.claims import Check, Setup, at_least, at_most

_SHAPES = Setup("pglissom.shapes", start=TRAINED)
_SOURCE = "This project's extension to pictures, with its own front end, tiles and criterion"

CLAIMS = tuple(
    create_claim(
        name,
        "fitted",
        statement,
        _SOURCE,
        [
            Check(
                "share of drawings in which a group holds 90% of each shape, and is 80% that shape",
                _SHAPES,
                f"{condition}.recovered_share",
                at_least(0.8),
            )
        ],
        create_shuffle_control(_SHAPES.but(trials=10), f"{condition}.recovered_share", at_most(0.1)),
    )
    for name, condition, statement in [
        (
            "drawn-circle",
            "circle",
            "Chains of synchrony join a drawn circle in clutter into one group.",
        ),
        ("two-shapes", "two-shapes", "Two drawn shapes that lie close together become two groups."),
    ]
)
