"""The parameters of ``smart.learning``."""

from networks.smart.parameters import PlasticCircuit
from spiking.parameters import chosen


class Learning(PlasticCircuit):
    """The training image, and the durations of training and of its tests."""

    duration: float = chosen(1.5, "s", "How long the bar is shown.", within=(0.1, 60))
    probe: float = chosen(
        0.5, "s", "How long match and mismatch are then shown, with learning on.", within=(0.05, 60)
    )
    overlap: int = chosen(
        5, "", "Pixels that the trained image shares with the horizontal bar; 3 is a cross.", within=(0, 5)
    )

    def result_bytes(self) -> float:
        return (self.spike_bytes_per_second + self.snapshot_bytes_per_second) * (
            self.duration + 2 * self.probe
        )
