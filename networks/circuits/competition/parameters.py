from typing import ClassVar, Literal

from networks.circuits.parts.parameters import (
    CellParameters,
    CircuitParameters,
    create_calibrated_pool_field,
    create_cell_dt_field,
    create_lesion_field,
)
from spiking.parameters import calibrated, chosen

KNEE = 0.07
AHP_FACTORS = (0, 1, 3, 6)
"""On the slow after-hyperpolarisation, in the conditions that measure the quenching threshold."""
LINEAR_REASON = "Set together, so that a node's recurrent gain hardly depends on its rate."


class Competition(CircuitParameters):
    pool: int = create_calibrated_pool_field(1000)
    A: float = chosen(0.2, "", "Passive decay.", within=(0.01, 2))
    B: float = chosen(1, "", "Ceiling of activity.", within=(0.1, 2))
    K: float = chosen(0.25, "", "Where the slower and the faster signal cross the linear.", within=(0.1, 1))
    knee: float = chosen(KNEE, "", "Where the sigmoid turns from quadratic to linear.", within=(0.001, 0.5))
    tau: float = calibrated(
        100,
        "ms",
        "The unit of time in the equation.",
        reason="Fast enough to settle, and slow enough that spike noise moves a stored pattern little.",
        within=(10, 1000),
    )
    duration: float = chosen(3, "s", "Time without input. Its last tenth counts.", within=(0.1, 30))
    lesion: Literal["none", "excitation", "inhibition"] = create_lesion_field()

    def compute_max_step(self) -> float:
        return min(self.si("tau") / (100 * max(1, self.A, self.B)), self.duration / 300)

    def result_bytes(self) -> float:
        return self.estimate_node_bytes(8, 4 * self.duration, 0.3)


class CompetitionCells(CellParameters):
    # The dendrite's leak in units of the recurrent excitation at the ceiling, and that ceiling.
    A: ClassVar[float] = 0.2
    B: ClassVar[float] = 1

    pool: int = create_calibrated_pool_field(400)
    dt: float = create_cell_dt_field(0.5)
    background: float = calibrated(
        13.7, "pA", "Steady current into the field's somata.", reason=LINEAR_REASON, within=(0, 40)
    )
    inhibition: float = calibrated(
        0.4, "nS", "Conductance for each Hz of a node's interneurons.", reason=LINEAR_REASON, within=(0, 2)
    )
    knee: float = chosen(KNEE, "", "The sigmoid's foot. slow_ahp is scaled by its square.", within=(0, 0.5))
    slow_ahp: float = calibrated(
        0.07,
        "nS",
        "The sigmoid's slow after-hyperpolarisation, at the default knee.",
        reason="Puts the quenching threshold where the rate equation has it.",
        within=(0, 1),
    )
    duration: float = calibrated(
        1,
        "s",
        "Time without input. Its last tenth counts.",
        reason="Long enough to choose and to quench. A linear signal's pattern drifts in a longer time.",
        within=(0.1, 30),
    )
    lesion: Literal["none", "excitation", "inhibition"] = create_lesion_field()

    def compute_slow_ahp(self) -> float:
        """Return the sigmoid's conductance in siemens. The threshold grows about as its square root."""
        return self.si("slow_ahp") * (self.knee / KNEE) ** 2

    def result_bytes(self) -> float:
        return self.estimate_spike_bytes(10, 8 * (self.duration + 0.3), 30)
