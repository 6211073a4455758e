import math
from typing import Literal

from networks.circuits.parts.parameters import (
    CircuitParameters,
    create_calibrated_pool_field,
    create_dt_field,
    create_lesion_field,
)
from spiking.parameters import calibrated, chosen


class Timing(CircuitParameters):
    pool: int = create_calibrated_pool_field(800)
    dt: float = create_dt_field(1)
    A: float = chosen(1, "", "Passive decay.", within=(0.01, 10))
    B: float = chosen(1, "", "Saturation of activity.", within=(0.1, 10))
    b: float = chosen(0.8, "", "The activity that gives half the largest signal.", within=(0.1, 2))
    n: float = chosen(8, "", "Steepness of the signal function.", within=(1, 20))
    C: float = chosen(0.0001, "", "Recovery of transmitter, per ms.", within=(1e-6, 0.01))
    D: float = calibrated(
        0.25,
        "",
        "Use of transmitter, per ms.",
        reason="A gate must empty before its signal saturates, or short intervals are timed too broadly.",
        within=(0, 1),
    )
    E: float = chosen(0.01, "", "Learning rate, per ms.", within=(0, 0.1))
    fastest: float = calibrated(
        0.0014,
        "",
        "Node i has the speed r = fastest/i^spread, per ms.",
        reason="Spreads the gated signals' peaks over about two seconds.",
        within=(0.00001, 1),
    )
    spread: float = chosen(1, "", "How much the speeds differ. At 0 they are equal.", within=(0, 2))
    cue: float = calibrated(
        10,
        "",
        "Strength of the conditioned stimulus, CS.",
        reason="At 1, x never reaches b, so all gates empty equally slowly and there is no Weber law.",
        within=(0.1, 50),
    )
    interval: float = calibrated(
        600,
        "ms",
        "From cue to reward. Half and twice this are trained too.",
        reason="Long enough for the response's width to grow about in proportion to it.",
        within=(100, 800),
    )
    trials: int = chosen(4, "", "Pairings of cue and reward at each interval.", within=(1, 50))
    lesion: Literal["none", "S"] = create_lesion_field()

    def compute_max_step(self) -> float:
        # A gate empties at the rate D, or more slowly while the fastest node's signal is still rising.
        rise_rate = self.fastest * self.cue / self.b
        gate_rate = min(self.D, math.sqrt(self.D * rise_rate))
        return min(0.07e-3 / max(gate_rate, self.E, self.C), self.si("interval") / 600)

    def result_bytes(self) -> float:
        return self.estimate_node_bytes(161, 16 * self.si("interval"), 0.3)
