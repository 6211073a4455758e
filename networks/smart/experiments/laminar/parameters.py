"""The parameters of ``smart.laminar``."""

from networks.smart.experiments.parameters import ExpectationParameters
from spiking.parameters import chosen


class Laminar(ExpectationParameters):
    """The expectation protocol, and the current that drives each layer alone."""

    drive: float = chosen(
        3, "uA/cm2", "The inward current with which each layer is driven alone.", within=(-100, 100)
    )

    def result_bytes(self) -> float:
        compartment_count = 16 * self.side**2  # of the cortex, each sampled at 1 kHz in two conditions
        return 2 * (8 * 1000 * compartment_count + self.spike_bytes_per_second) * self.simulated_duration
