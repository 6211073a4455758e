"""The parameters of ``smart.vigilance``."""

from networks.smart.parameters import PlasticCircuit
from spiking.parameters import chosen


class Vigilance(PlasticCircuit):
    """The levels of acetylcholine, and the basalis loop."""

    duration: float = chosen(0.35, "s", "How long each test image is shown.", within=(0.15, 60))
    lead: float = chosen(400, "ms", "How long the learned bar is shown first.", within=(50, 10_000))
    levels: int = chosen(3, "", "Levels of acetylcholine, evenly from 0 to `acetylcholine`.", within=(2, 11))
    basalis_gain: float = chosen(
        0.15,
        "",
        "Acetylcholine released by each nonspecific spike in the closed loop, an extension; 0 leaves it out.",
        within=(0, 1),
    )
    basalis_decay: float = chosen(100, "ms", "Decay time of that acetylcholine.", within=(1, 10_000))

    def result_bytes(self) -> float:
        return self.spike_bytes_per_second * 5 * (self.levels + 1) * (self.si("lead") + self.duration)
