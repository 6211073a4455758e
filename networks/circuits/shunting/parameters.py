from typing import ClassVar, Literal

from networks.circuits.parts.parameters import (
    CellParameters,
    CircuitParameters,
    create_lesion_field,
    create_pool_field,
)
from spiking.parameters import calibrated, chosen


class Shunting(CircuitParameters):
    pool: int = create_pool_field(400)
    A: float = chosen(1, "", "Passive decay.", within=(0.1, 20))
    B: float = chosen(1, "", "Ceiling of activity.", within=(0.1, 4))
    C: float = chosen(0, "", "Depth of the floor of activity. B/4 silences uniform input.", within=(0, 4))
    tau: float = chosen(100, "ms", "The unit of time in the equation.", within=(10, 1000))
    duration: float = chosen(1.5, "s", "Each presentation. Its last two thirds count.", within=(0.03, 30))
    lesion: Literal["none", "inhibition"] = create_lesion_field()

    def compute_max_step(self) -> float:
        # Exponential Euler is exact for a constant input, so only the measurement window limits the step.
        return self.duration / 300

    def result_bytes(self) -> float:
        return self.estimate_node_bytes(10, 21 * self.duration, 0.3)


class ShuntingCells(CellParameters):
    # The units of input and activity: the dendrite's resting conductance, and the rate at saturation.
    A: ClassVar[float] = 1
    B: ClassVar[float] = 1

    pool: int = create_pool_field(40)
    C: float = chosen(0, "", "Inhibition reverses at (1 + C) times shunt.", within=(0, 0.5))
    background: float = calibrated(
        20,
        "pA",
        "Steady current into every soma.",
        reason="Makes an isolated cell's rate proportional to its further input.",
        within=(0, 40),
    )
    shunt: float = calibrated(
        -58.5,
        "mV",
        "Reversal potential of inhibition when C is 0.",
        reason="Near the soma's mean potential, so that inhibition divides and hardly subtracts.",
        within=(-70, -50),
    )
    inhibition: float = calibrated(
        3,
        "nS",
        "Conductance for each Hz of a node of interneurons.",
        reason="Makes an input give as much inhibition as excitation.",
        within=(0, 10),
    )
    duration: float = chosen(1.5, "s", "Each presentation. Its last two thirds count.", within=(0.03, 30))
    lesion: Literal["none", "inhibition"] = create_lesion_field()

    def result_bytes(self) -> float:
        return self.estimate_spike_bytes(10, 22 * self.duration, 30)
