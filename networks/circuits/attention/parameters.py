from typing import Literal

from networks.circuits.parts.parameters import (
    CircuitParameters,
    create_dt_field,
    create_lesion_field,
    create_pool_field,
    create_recorded_field,
)
from spiking.parameters import calibrated, chosen


class Attention(CircuitParameters):
    pool: int = create_pool_field(100)
    recorded: int = create_recorded_field(4)
    dt: float = create_dt_field(1)
    sigma: float = calibrated(
        0.04,
        "",
        "The suppression at which a response is half saturated.",
        reason="Puts half saturation inside the range of contrasts shown.",
        within=(0.02, 1),
    )
    spatial_gain: float = chosen(1, "", "What attention to a place adds to A there.", within=(0, 2))
    feature_gain: float = chosen(1, "", "What the remembered direction adds to A.", within=(0, 2))
    pooling: float = chosen(5, "", "Width of the suppressive field, in places.", within=(1, 20))
    tau: float = chosen(30, "ms", "Time constant of the sensory and memory nodes.", within=(10, 100))
    delay: float = chosen(0.5, "s", "From the end of a cue to the stimulus.", within=(0.01, 10))
    duration: float = chosen(0.75, "s", "Each stimulus. Its last two thirds count.", within=(0.03, 5))
    task: Literal["all", "contrast", "tuning", "competition"] = chosen("all", "", "Which stimuli to show.")
    lesion: Literal["none", "recurrent", "bias"] = create_lesion_field()

    def compute_max_step(self) -> float:
        return min(self.si("tau") / 30, self.duration / 300)

    def result_bytes(self) -> float:
        return self.estimate_node_bytes(710, 28 * self.duration + 3 * self.delay, 0.1)
