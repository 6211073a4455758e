from typing import ClassVar, Literal

from networks.circuits.parts.parameters import (
    CircuitParameters,
    create_lesion_field,
    create_pool_field,
    create_recorded_field,
)
from spiking.parameters import calibrated, chosen


class Art(CircuitParameters):
    bundles: ClassVar = {("size", "full"): {"letters": 26, "copies": 3, "categories": 80}}

    pool: int = create_pool_field(40)
    recorded: int = create_recorded_field(2)
    vigilance: float = chosen(0.7, "", "The share of the input that a template must match.", within=(0.05, 1))
    a: float = chosen(4, "", "Bottom-up weights are the template over (a + its size).", within=(0.5, 20))
    matching: bool = chosen(True, "", "Whether the winner's template selects among the features.")
    categories: int = chosen(30, "", "Category nodes, used or not.", within=(2, 100))
    learning_rate: float = chosen(70, "Hz", "Speed of learning during resonance.", within=(70, 500))
    tau_choice: float = calibrated(
        400,
        "ms",
        "Time constant of the category nodes.",
        reason="Slow enough that spikes resolve a few percent of difference in evidence.",
        within=(200, 1000),
    )
    patterns: Literal["alphabet", "nested"] = chosen(
        "alphabet", "", "Noisy letters, or the sequence A B C A D. A file given with --input replaces both."
    )
    letters: int = chosen(12, "", "How many letters, from A on.", within=(1, 26))
    copies: int = chosen(2, "", "Noisy copies of each letter.", within=(1, 10))
    noise: float = chosen(0.04, "", "The chance that a pixel is flipped.", within=(0, 0.3))
    trials: int = chosen(4, "", "Passes through the patterns, in the same order.", within=(1, 20))
    lesion: Literal["none", "expected", "reset"] = create_lesion_field()

    def compute_max_step(self) -> float:
        # learning_rate is 0 while `spiking compare` presents its patterns.
        return min(self.si("tau_choice") / 800, 0.1 / max(self.learning_rate, 1), 0.5e-3)

    def result_bytes(self) -> float:
        return self.estimate_node_bytes(27 + self.categories, self.trials * self.letters * self.copies, 0.3)
