from typing import Literal

from networks.circuits.parts.parameters import (
    CircuitParameters,
    create_calibrated_pool_field,
    create_lesion_field,
)
from spiking.parameters import calibrated, chosen


class WorkingMemory(CircuitParameters):
    pool: int = create_calibrated_pool_field(500)
    A: float = calibrated(
        0.71, "", "Passive decay.", reason="Puts the bottom of the bow near item 9.", within=(0.5, 2)
    )
    item: float = chosen(0.02, "", "The input that one item gives.", within=(0.01, 0.05))
    tau: float = chosen(20, "ms", "Time constant of storage.", within=(5, 100))
    tau_recall: float = chosen(400, "ms", "Time constant of the nodes that rehearse.", within=(100, 600))
    tau_chunk: float = chosen(100, "ms", "Time constant of the chunk nodes.", within=(20, 500))
    masking: float = calibrated(
        0.35,
        "",
        "A chunk inhibits another by their ratio of sizes to this power.",
        reason="Lets a complete word mask its parts, and no word mask a complete shorter one.",
        within=(0, 2),
    )
    duration: float = chosen(0.25, "s", "How long each item lasts, and each gap.", within=(0.05, 1))
    task: Literal["all", "recall", "words"] = chosen(
        "all", "", "Everything, the six-item list, or the words."
    )
    trials: int = chosen(1, "", "How often the six-item list is stored and recalled.", within=(1, 100))
    lesion: Literal["none", "stored", "stored_by_others", "recalled"] = create_lesion_field()

    def compute_max_step(self) -> float:
        limits = self.si("tau") / 40, self.si("tau_recall") / 400, self.si("tau_chunk") / 200
        return min(*limits, self.duration / 500, 0.5e-3)  # 1% of a recall burst

    def result_bytes(self) -> float:
        return self.estimate_node_bytes(66, (12 * self.duration + 4) * (self.trials + 7), 0.2)
