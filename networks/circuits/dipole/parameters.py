from typing import Literal

from networks.circuits.parts.parameters import (
    CellParameters,
    CircuitParameters,
    create_calibrated_pool_field,
    create_cell_dt_field,
    create_lesion_field,
    create_pool_field,
)
from spiking.parameters import calibrated, chosen


class Dipole(CircuitParameters):
    unperturbed = CircuitParameters.unperturbed | {"D"}  # a control: the closed forms have D = 1

    pool: int = create_pool_field(400)
    A: float = chosen(1, "", "Recovery of transmitter.", within=(0.1, 3))
    B: float = chosen(1, "", "The full store of transmitter.", within=(0.1, 2))
    D: float = chosen(1, "", "Use of transmitter. The closed forms have 1, and 0 stops it.", within=(0, 2))
    arousal: float = chosen(2, "", "I, the tonic input to both channels.", within=(0, 5))
    cue: float = chosen(2, "", "J, the phasic input to the ON channel.", within=(0.1, 5))
    tau: float = chosen(1, "s", "The unit of time in the transmitter's equation.", within=(0.1, 10))
    tau_opponent: float = chosen(10, "ms", "Time constant of the output nodes.", within=(1, 100))
    duration: float = chosen(
        3, "s", "How long the cue lasts before it ends or arousal rises.", within=(1, 30)
    )
    lesion: Literal["none", "opposed"] = create_lesion_field()

    def compute_max_step(self) -> float:
        max_input = self.arousal + self.cue + 3 * self.A
        tau_gate = self.tau / (self.A + self.D * max_input)
        # 0.5 ms is 0.5% of the rebound's 100 ms window.
        return min(tau_gate / 100, self.si("tau_opponent") / 20, 0.5e-3)

    def result_bytes(self) -> float:
        return self.estimate_node_bytes(6, 5 * (self.duration + 1.4), 0.5)


class DipoleCells(CellParameters):
    unperturbed = Dipole.unperturbed

    pool: int = create_calibrated_pool_field(300)
    dt: float = create_cell_dt_field(0.5)
    A: float = chosen(1, "", "Recoveries of transmitter in each second.", within=(0.1, 3))
    D: float = chosen(1, "", "Use of transmitter, in each second for a unit of input.", within=(0, 2))
    arousal: float = chosen(2, "", "I, the tonic input to both channels.", within=(0, 5))
    cue: float = chosen(2, "", "J, the phasic input to the ON channel.", within=(0.1, 5))
    excitation: float = calibrated(
        0.26,
        "nS",
        "An output cell's conductance for each Hz of its channel, at full transmitter.",
        reason="Gives about the rates of the simple pool.",
        within=(0, 1),
    )
    inhibition: float = calibrated(
        0.19,
        "nS",
        "That for each Hz of the other channel's interneurons.",
        reason="Cancels the excitation when both channels have the same input.",
        within=(0, 1),
    )
    duration: float = chosen(
        3, "s", "How long the cue lasts before it ends or arousal rises.", within=(1, 30)
    )
    lesion: Literal["none", "opposed"] = create_lesion_field()

    def result_bytes(self) -> float:
        return self.estimate_spike_bytes(6, 5 * (self.duration + 2.6), 60)
