"""The findings of ``gridplacemap.remapping``."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from networks.gridplacemap.experiments.claim_settings import TRAINED, UNSEEN_SEEDS
from networks.gridplacemap.populations import GRID_MAPS, MAPS
from spiking.claims import Check, Claim, Setup, above, at_most, below

REMAPPED = Setup("gridplacemap.remapping", start=TRAINED)
_COMMON_CHANGES = ("shifted", "rotated", "rescaled")
_FRAME_CHANGES = (*_COMMON_CHANGES, "shifted-apart")


def _reduce_metric(
    reduce: Callable[[Iterable[float]], float], conditions: Sequence[str], maps: Sequence[str], metric: str
) -> Callable[[Any], float]:
    return lambda metrics: reduce(
        metrics[f"{condition}.{name}.{metric}"] for condition in conditions for name in maps
    )


_SAME_ARENA = Check(
    "r in the worst of the four maps, in the same arena on a new path",
    REMAPPED,
    _reduce_metric(min, ["repeat"], MAPS, "correlation"),
    above(0.8),
)

CLAIMS = (
    # Verification: the network has no input but the stripes, so this follows from their geometry.
    Claim(
        "gridplacemap.realignment",
        "When the stripe cells' frame shifts, rotates or expands, every grid of a module moves with it.",
        "Fyhn et al. 2007 (Nature 446:190) report coherent realignment in rats; the test is this project's",
        [
            Check(
                "r after one alignment for each module, of the worst cell in four conditions",
                REMAPPED,
                _reduce_metric(min, _FRAME_CHANGES, GRID_MAPS, "min_aligned_correlation"),
                above(0.8),
            ),
            Check(
                "largest error of the shift that is estimated from a module's maps (cm)",
                REMAPPED,
                _reduce_metric(max, _FRAME_CHANGES, GRID_MAPS, "shift_error_cm"),
                at_most(2.5),
            ),
            Check(
                "highest mean r of a module without alignment",
                REMAPPED,
                _reduce_metric(max, _FRAME_CHANGES, GRID_MAPS, "correlation"),
                below(0.6),
            ),
        ],
        _SAME_ARENA,
        seeds=UNSEEN_SEEDS,
        kind="verification",
    ),
    # Fitted: the remapping was stated as partial after a calibration seed showed that it is.
    Claim(
        "gridplacemap.remapping",
        "Place cells remap in part when the modules shift apart: no one shift restores their maps. When the "
        "modules move together, the place map moves whole.",
        "This project's test, after Monaco and Abbott 2011 (J Neurosci 31:9414)",
        [
            Check(
                "place cells' r after their best shift, with the modules apart",
                REMAPPED,
                "shifted-apart.place.aligned_correlation",
                below(0.8),
            ),
            Check("their r without that shift", REMAPPED, "shifted-apart.place.correlation", below(0.2)),
            Check(
                "their information there (bits a spike)",
                REMAPPED,
                "shifted-apart.place.information_bits",
                above(1.5),
            ),
            Check(
                "their lowest r after alignment, when the modules shift, rotate or expand together",
                REMAPPED,
                _reduce_metric(min, _COMMON_CHANGES, ["place"], "aligned_correlation"),
                above(0.9),
            ),
        ],
        _SAME_ARENA,
        seeds=UNSEEN_SEEDS,
        kind="fitted",
    ),
    Claim(
        "gridplacemap.new-arena",
        "New walls alone cause no remapping, since no cell senses them: a circle in place of the square "
        "keeps every map.",
        "This project's finding",
        [
            Check(
                "r in the worst of the four maps",
                REMAPPED,
                _reduce_metric(min, ["new-arena"], MAPS, "correlation"),
                above(0.8),
            )
        ],
        Check(
            "r in the best map when the frame shifts instead",
            REMAPPED,
            _reduce_metric(max, ["shifted"], MAPS, "correlation"),
            below(0.6),
        ),
        seeds=UNSEEN_SEEDS,
        kind="verification",
    ),
)
