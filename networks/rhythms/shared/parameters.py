from abc import abstractmethod
from typing import Any

from spiking.parameters import Parameters, chosen

SAMPLE_INTERVAL_S = 0.001
"""The bin width of population rates."""
SPIKE_BYTES, TYPICAL_RATE_HZ = 12, 100


def create_dt_field(step_ms: float) -> Any:
    return chosen(step_ms, "ms", "Time step of the spiking form.", within=(step_ms / 10, 2 * step_ms))


class RhythmParameters(Parameters):
    """A network under steady drive."""

    unperturbed = Parameters.unperturbed | {"settling"}

    settling: float = chosen(0.5, "s", "Simulated before time 0, and not measured.", within=(0.001, 10))
    duration: float = chosen(1, "s", "The measured time.", within=(0.1, 30))

    @abstractmethod
    def get_drives(self) -> dict[str, float]:
        """Return the inputs that ``spiking compare`` varies, with their values in SI units."""

    def estimate_spike_bytes(self, cell_count: int) -> float:
        return SPIKE_BYTES * TYPICAL_RATE_HZ * cell_count * (self.settling + self.duration)
