"""Chooses the time step from the parameters and the weights, so that Euler's error stays bounded.

A form's stiffness is the factor by which it needs a shorter step than the authors' 2 ms.
"""

from math import ceil, prod, sqrt

from networks.gridplacemap.mean_field import GABA_REVERSAL_MV, RESET_MV, estimate_rates
from networks.gridplacemap.parameters import HierarchyParameters, SpectralParameters
from networks.gridplacemap.populations import MAP_SIZE, SPECTRAL_GROUP_SIZE
from spiking.result import Arrays

REFERENCE_STEP = 0.002
MAX_WEIGHT_DECAY = 0.5
"""The largest fraction of a weight that one update may remove, with every trace at its maximum of 1."""
REFERENCE_WEIGHT_SUM = 2.25
MAX_VOLLEY_STIFFNESS = 64
"""The factors of the volley stiffness do not compound without bound, because the gates saturate."""
REFERENCE_FIRING_RATE = 100.0
"""In Hz. A spike is late by half a step on average, which at this rate is a tenth of the interval."""
REFERENCE_DECAY_RATE = 600.0
"""In 1/s: the bound on a rate model's fastest decay that ``REFERENCE_STEP`` resolves."""
MAX_STIFFNESS = 2000
"""This gives a step of 1 microsecond. Only an edit can exceed it."""

# The spiking form's main error is that inhibition acts one step late, so too many cells join a volley.
# Each exponent covers the measured growth of that error towards the end of the parameter's range.
_VOLLEY_EXPONENTS = {
    "stripe_width": 1.5,
    "stripe_gain": 0.5,
    "capacitance": -1,
    "excitation": 0.5,
    "inhibition": 0.8,
    "nmda_decay": 0.35,
    "gaba_decay": -1,
}


def select_step(stiffness: float, max_step: float) -> float:
    """Return the longest divisor of ``REFERENCE_STEP``, up to ``max_step`` (s), for this ``stiffness``."""
    return REFERENCE_STEP / max(ceil(stiffness - 0.25), ceil(REFERENCE_STEP / max_step - 1e-9))


def compute_weight_sum(weights: Arrays) -> float:
    """Return the largest mean, over a map's cells, of the summed input weights. Learning takes it to 1."""
    return max(float(matrix.sum(axis=1).mean(axis=1).max()) for matrix in weights.values())


def compute_spiking_stiffness(parameters: HierarchyParameters, weight_sum: float) -> float:
    reset_ratio = (parameters.threshold - RESET_MV) / (_get_default("threshold") - RESET_MV)
    factors = [
        weight_sum / REFERENCE_WEIGHT_SUM,
        sqrt(max(reset_ratio, 1 / reset_ratio)),
        *(_compute_ratio(parameters, name) ** exponent for name, exponent in _VOLLEY_EXPONENTS.items()),
    ]
    return max(
        min(prod(max(factor, 1) for factor in factors), MAX_VOLLEY_STIFFNESS),
        max(estimate_rates(parameters, weight_sum)) / REFERENCE_FIRING_RATE,
        _compute_leak_rate(parameters) / (REFERENCE_FIRING_RATE / 2),
        # An edit can exceed the parameters' ranges. These keep the gates and a volley stable.
        2 * REFERENCE_STEP / min(parameters.si("nmda_decay"), parameters.si("gaba_decay")),
        0.75 * _compute_ratio(parameters, "inhibition") / _compute_ratio(parameters, "capacitance"),
    )


def compute_reduced_stiffness(parameters: HierarchyParameters, weight_sum: float) -> float:
    """Rate and inhibition form a damped oscillator, and a gate relaxes at its cell's firing rate."""
    drop = min(parameters.grid_drop, parameters.place_drop)
    driving_force = (
        parameters.threshold - min(parameters.grid_margin, parameters.place_margin) - GABA_REVERSAL_MV
    )
    loop_gain = MAP_SIZE * parameters.si("inhibition") / parameters.si("capacitance") * driving_force / drop
    angular_frequency = sqrt(loop_gain / parameters.si("rate_lag"))
    return max(
        max(angular_frequency / REFERENCE_DECAY_RATE, 1) ** 1.5,  # a faster loop is also less damped
        2 * max(estimate_rates(parameters, weight_sum, drop)) / REFERENCE_FIRING_RATE,
        1 / _compute_ratio(parameters, "rate_lag"),
        1 / _compute_ratio(parameters, "gaba_decay"),
        2 * REFERENCE_STEP / parameters.si("nmda_decay"),
    )


def compute_current_stiffness(parameters: HierarchyParameters, current: float, drop_mv: float) -> float:
    """Return the stiffness of a cell that ``current`` (A/m2) drives, if a spike removes ``drop_mv``."""
    return current / (parameters.si("capacitance") * drop_mv / 1000) / REFERENCE_FIRING_RATE


def compute_shunting_stiffness(parameters: HierarchyParameters, weight_sum: float) -> float:
    """The fastest mode is that of a whole map just above its threshold."""
    excitation = (
        parameters.shunting_excitation * weight_sum * _estimate_mean_stripe_activity(parameters.stripe_width)
    )
    inhibition = (
        parameters.shunting_inhibition
        * MAP_SIZE
        * (1 + parameters.shunting_threshold)
        / (1 - parameters.shunting_threshold)
    )
    return (parameters.shunting_leak + excitation + inhibition) / REFERENCE_DECAY_RATE


def compute_spectral_stiffness(parameters: SpectralParameters, weight_sum: float) -> float:
    """Return the stiffness of the fastest cells, at mu = 1."""
    excitation = (
        weight_sum * _estimate_mean_stripe_activity(parameters.stripe_width) + parameters.self_excitation
    )
    habituation = parameters.habituation_rate * (1 + parameters.depletion * parameters.self_excitation**2)
    return (
        10
        * max(parameters.leak + excitation + parameters.inhibition * SPECTRAL_GROUP_SIZE, habituation)
        / REFERENCE_DECAY_RATE
    )


def _get_default(name: str) -> float:
    return HierarchyParameters.model_fields[name].default


def _compute_ratio(parameters: HierarchyParameters, name: str) -> float:
    return getattr(parameters, name) / _get_default(name)


def _compute_leak_rate(parameters: HierarchyParameters) -> float:
    return parameters.si("leak") / parameters.si("capacitance")


def _estimate_mean_stripe_activity(stripe_width: float) -> float:
    """Return the area of a Gaussian of height 1, per period."""
    return 2.5 * stripe_width
