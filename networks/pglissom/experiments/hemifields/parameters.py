"""The parameters of ``pglissom.hemifields``."""

from typing import Any

from networks.pglissom.parameters import FRACTION_RANGE
from networks.pglissom.viewing.parameters import ViewingParameters
from spiking.parameters import calibrated, chosen


class HemifieldsParameters(ViewingParameters):
    """Mirrored displays, for a network whose halves were trained unequally."""

    trials: int = chosen(100, "", "Trials in each condition.", within=(1, 1000))
    upper_share: float = calibrated(
        0.15,
        "",
        "Without --from: the share of training images that the upper half sees.",
        reason="At 0.2 the halves differ little, and at 0.14 an eighth of its regions are silent.",
        within=FRACTION_RANGE,
    )
    curvature: float = calibrated(
        0.04,
        "",
        "Without --from: the training lines' largest curvature, in radians per pixel.",
        reason="Comes near the curvature of the test.",
        within=(0, 0.2),
    )
    lower_curvature: float = chosen(
        0, "", "Without --from: added to it in the lines that only the lower half sees.", within=(0, 0.2)
    )
    turn_deg: float = calibrated(
        25,
        "",
        "Turn between neighbouring elements of a curved contour, in degrees.",
        reason="At 45, both halves group little better than by proximity.",
        within=(0, 60),
    )
    jitter_deg: float = chosen(
        40, "", "Orientation jitter of a jittered contour's elements, in degrees.", within=(0, 90)
    )

    def get_training_overrides(self) -> dict[str, Any]:
        return self.model_dump(include={"size", "upper_share", "curvature", "lower_curvature"})
