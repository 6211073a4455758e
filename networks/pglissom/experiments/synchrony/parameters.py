"""The parameters of ``pglissom.synchrony``."""

from typing import Any, ClassVar

from networks.pglissom.parameters import (
    DECAY_RANGE,
    FRACTION_RANGE,
    GAIN_RANGE,
    REFRACTORY_RANGE,
    TrialParameters,
)
from spiking.parameters import Range, calibrated, chosen


def _declare_searched(value: float, meaning: str, within: Range) -> Any:
    reason = "Found by a search for the published effects; they do not hold at all values."
    return calibrated(value, "", meaning, reason=reason, within=within)


class SynchronyParameters(TrialParameters):
    """Two networks of 36 cells under one constant input: an excitatory one, and an inhibitory one."""

    spikes_per_step: ClassVar[int] = 100

    trials: int = chosen(10, "", "Trials in each condition.", within=(1, 1000))
    fast: float = chosen(3, "", "Decay rate of a fast synapse.", within=DECAY_RANGE)
    slow: float = chosen(0.1, "", "Decay rate of a slow synapse.", within=DECAY_RANGE)
    floor: float = chosen(0.1, "", "Threshold at rest.", within=(0.001, 1))
    noise: float = _declare_searched(
        0.013, "Half-width of the uniform noise on the squashed input.", FRACTION_RANGE
    )

    drive: float = _declare_searched(0.945, "Input to the excitatory network.", GAIN_RANGE)
    gain_e: float = _declare_searched(0.336, "Strength of its excitation.", GAIN_RANGE)
    tau: float = _declare_searched(0.185, "Rise of its cells' thresholds with each spike.", GAIN_RANGE)
    decay_r: float = _declare_searched(0.048, "Decay rate of that rise.", DECAY_RANGE)
    heavy_noise: float = _declare_searched(0.068, "The noise in the noisy conditions.", FRACTION_RANGE)
    kappa: int = calibrated(
        5,
        "",
        "Steps of absolute refractory period in noisy-refractory.",
        reason="About the natural interval between spikes.",
        within=REFRACTORY_RANGE,
    )
    groups_gain_i: float = _declare_searched(
        0.7, "Strength of the inhibition when it is split in two groups.", GAIN_RANGE
    )
    groups_decay_i: float = chosen(0.5, "", "Decay rate of that inhibition.", within=DECAY_RANGE)
    groups_coupling: float = chosen(
        0,
        "",
        "A control: excitatory weight between the two groups, over that within one.",
        within=FRACTION_RANGE,
    )

    inhibitory_drive: float = _declare_searched(0.53, "Input to the inhibitory network.", GAIN_RANGE)
    gain_i: float = _declare_searched(0.05, "Strength of its inhibition.", GAIN_RANGE)
    inhibitory_tau: float = _declare_searched(
        0.66, "Rise of its cells' thresholds with each spike.", GAIN_RANGE
    )
    inhibitory_decay_r: float = calibrated(
        0.86,
        "",
        "Decay rate of that rise.",
        reason="Slow inhibition synchronises only cells that recover faster than it decays.",
        within=DECAY_RANGE,
    )
