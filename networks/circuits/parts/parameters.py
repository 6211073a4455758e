"""The parameters that all circuits have."""

import math
from typing import Any

from pydantic import field_validator

from spiking.parameters import Parameters, calibrated, chosen

FORMS = ("spiking", "rate")
BIN_S = 0.01
"""The interval between samples of a layer's rate."""
NO_LESION = "none"
STEPS_PER_DECAY = 5
"""The variance of a signal is too large by the factor 1/(1 - step/(2*decay)), so a step must be short."""


def create_pool_field(cell_count: int) -> Any:
    return chosen(cell_count, "", "Spiking cells in each node.", within=(1, 50 * cell_count))


def create_calibrated_pool_field(cell_count: int) -> Any:
    reason = "Increased until spike noise left the claims intact."
    return calibrated(
        cell_count, "", "Spiking cells in each node.", reason=reason, within=(1, 50 * cell_count)
    )


def create_recorded_field(cell_count: int) -> Any:
    meaning = "Cells of each node whose spike times are kept. Rates count all cells."
    return chosen(cell_count, "", meaning, within=(1, 10 * cell_count))


def create_dt_field(step_ms: float) -> Any:
    meaning = "Largest time step. It must divide 10 ms. Fast dynamics get a smaller step."
    return chosen(step_ms, "ms", meaning, within=(0.01, 1))


def create_cell_dt_field(step_ms: float) -> Any:
    return chosen(step_ms, "ms", "Time step of the spiking form. It must divide 10 ms.", within=(0.01, 0.5))


def create_lesion_field() -> Any:
    return chosen(NO_LESION, "", "The input to cut, by its name in the equations.")


class _BinnedParameters(Parameters):
    @field_validator("dt", check_fields=False)
    @classmethod
    def _validate_dt(cls, dt: float) -> float:
        step_count = 1000 * BIN_S / dt if dt else 0
        if abs(step_count - round(step_count)) > 1e-9:
            raise ValueError("it should divide 10 ms, as 0.1 ms, 0.25 ms and 0.5 ms do")
        return dt


class CellParameters(_BinnedParameters):
    """The parameters of every circuit of conductance-based cells."""

    pool: int = create_pool_field(100)
    synapses: int = chosen(
        30, "", "Each cell's synapses from a connected node, up to half of its cells.", within=(1, 1000)
    )
    dt: float = create_cell_dt_field(0.25)

    def estimate_spike_bytes(self, node_count: int, duration: float, mean_hz: float) -> float:
        """Return the size of the rates and spikes of ``node_count`` nodes over ``duration`` seconds."""
        return node_count * duration * (8 / BIN_S + 12 * self.pool * mean_hz)


class CircuitParameters(_BinnedParameters):
    """The pool and the time step. A subclass adds the parameters that a circuit's equations name."""

    pool: int = create_pool_field(100)
    recorded: int = create_recorded_field(10)
    peak_rate: float = chosen(100, "Hz", "The firing rate that stands for an output of 1.", within=(10, 200))
    irregularity: float = chosen(
        0.3, "", "Coefficient of variation of a cell's intervals under steady drive.", within=(0, 0.55)
    )
    tau_synapse: float = chosen(5, "ms", "Decay of the conductance that a spike leaves.", within=(1, 20))
    dt: float = create_dt_field(0.5)

    def estimate_node_bytes(self, node_count: int, duration: float, mean_output: float) -> float:
        """Return the size of the rates and spikes of ``node_count`` nodes over ``duration`` seconds."""
        spikes_per_second = min(self.recorded, self.pool) * self.peak_rate * mean_output
        return node_count * duration * (8 / BIN_S + 12 * spikes_per_second)

    def compute_max_step(self) -> float:
        """Return the largest step, in seconds, that resolves the circuit's equations at these values."""
        return BIN_S

    def compute_time_step(self, form: str, min_decay: float = math.inf) -> float:
        """Return the largest step, in seconds, that divides ``BIN_S`` and meets ``dt`` and every limit.

        Parameters
        ----------
        form
            ``"spiking"`` or ``"rate"``.
        min_decay
            The shortest synaptic time constant that an edit has set, in seconds.
        """
        limit = min(self.si("dt"), self.compute_max_step())
        if form == "spiking":
            limit = min(limit, min(self.si("tau_synapse"), min_decay) / STEPS_PER_DECAY)
        return BIN_S / math.ceil(BIN_S / limit - 1e-6)
