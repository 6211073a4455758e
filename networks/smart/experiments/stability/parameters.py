"""The parameters of ``smart.stability``."""

from networks.smart.experiments.parameters import SequenceParameters
from networks.smart.stimuli import BAR_STEPS
from spiking.parameters import chosen


class Stability(SequenceParameters):
    """The length of the sequence."""

    presentations: int = chosen(
        40, "", "Of the four bars together, in an order drawn from the seed.", within=(2, 400)
    )

    def result_bytes(self) -> float:
        duration = len(BAR_STEPS) * self.duration + self.presentations * self.recall
        return (self.spike_bytes_per_second + self.snapshot_bytes_per_second) * duration
