"""The parameters of ``smart.two-areas``."""

from networks.smart.experiments.parameters import ExpectationParameters
from networks.smart.parameters import TwoAreaCircuit
from spiking.parameters import chosen


class TwoAreas(ExpectationParameters, TwoAreaCircuit):
    """The expectation protocol, on both areas."""

    long_duration: float = chosen(
        0,
        "s",
        "Length of a further match, after 1 s of input, for tests against surrogates.",
        within=(0, 120),
    )

    def result_bytes(self) -> float:
        field_bytes_per_second = 8 * 1000 * 54
        return (
            2
            * 2
            * (self.spike_bytes_per_second + field_bytes_per_second)
            * (self.simulated_duration + 0.5 + self.long_duration / 2)
        )
