"""The parameters of ``gridplacemap.inactivation``."""

from typing import NamedTuple

from networks.gridplacemap.experiments.learn.parameters import LearnParameters
from spiking.parameters import calibrated


class Lesion(NamedTuple):
    """The fractions of ``drift`` and ``tonic_inhibition`` that act in a condition."""

    drift: float = 0.0
    inhibition: float = 0.0


CONDITIONS = {
    "baseline": Lesion(),
    "inactivated": Lesion(drift=1, inhibition=1),
    "recovered": Lesion(),
    "inhibition": Lesion(inhibition=1),
    "quarter-drift": Lesion(drift=0.25),
    "half-drift": Lesion(drift=0.5),
    "drift": Lesion(drift=1),
}


class InactivationParameters(LearnParameters):
    drift: float = calibrated(
        2, "cm", "The standard deviation, on each axis, of the path integration error after 1 s.",
        reason="It removes the grid of an ideal cell with 35 cm stripes.", within=(0, 4),
    )  # fmt: skip
    tonic_inhibition: float = calibrated(
        0.17, "uA/cm2", "The outward current in each entorhinal cell.",
        reason="It lowers each map's mean rate by over half.", within=(0, 2),
    )  # fmt: skip

    def result_bytes(self) -> float:
        """Learning keeps two trials, and this experiment one for each condition."""
        return super().result_bytes() * len(CONDITIONS) / 2
