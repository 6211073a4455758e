"""A closed-form estimate of the maps' mean firing rates, which sets the time step and the memory estimate."""

import numpy as np

from networks.gridplacemap.parameters import CHUNK_SAMPLE_COUNT, SPIKE_BYTES, HierarchyParameters
from networks.gridplacemap.populations import GRID_MAPS, MAP_SIZE, SPACINGS_CM
from spiking.analysis.spatial.trajectory import STEP

RESET_MV, GABA_REVERSAL_MV = -60.0, -70.0


def estimate_rates(
    parameters: HierarchyParameters, weight_sum: float, drop_mv: float | None = None
) -> tuple[float, float]:
    """Return the mean rates (Hz) of the finest entorhinal map and the hippocampal map, without the leak.

    Excitation balances the inhibition and the ``drop_mv`` that each spike removes, by default down to reset.
    """
    drop_mv = drop_mv or parameters.threshold - RESET_MV
    potential = parameters.threshold - drop_mv / 2
    inhibition = (
        parameters.inhibition * (MAP_SIZE - 1) * parameters.gaba_decay * max(potential - GABA_REVERSAL_MV, 0)
    )
    gain = (
        1000
        * parameters.excitation
        * weight_sum
        * -potential
        / (parameters.capacitance * drop_mv + inhibition)
    )

    def compute_mean_gate(rates: np.ndarray | float) -> float:
        return float(
            np.mean(
                1 - np.exp(-rates * parameters.si("gate_hold")) / (1 + rates * parameters.si("nmda_decay"))
            )
        )

    phases = np.linspace(-0.5, 0.5, 100, endpoint=False)
    stripe_rates = (
        parameters.stripe_gain / min(SPACINGS_CM) * np.exp(-((phases / parameters.stripe_width) ** 2) / 2)
    )
    entorhinal_rate = gain * compute_mean_gate(stripe_rates)
    return entorhinal_rate, gain * compute_mean_gate(entorhinal_rate)


def estimate_spike_bytes(
    parameters: HierarchyParameters, initial_weight_sum: float, duration: float, trial_count: int = 1
) -> float:
    """Return the size of the maps' spikes. They fire most in the first chunk, before the weights sum to 1."""

    def estimate_bytes_per_second(weight_sum: float) -> float:
        entorhinal_rate, hippocampal_rate = estimate_rates(parameters, weight_sum)
        return SPIKE_BYTES * MAP_SIZE * (len(GRID_MAPS) * entorhinal_rate + hippocampal_rate)

    first_chunk_bytes = estimate_bytes_per_second(initial_weight_sum) * min(
        duration, CHUNK_SAMPLE_COUNT * STEP
    )
    return first_chunk_bytes + estimate_bytes_per_second(1) * duration * trial_count
