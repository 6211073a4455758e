"""The rhythm, beside Siegert's rate and the phase condition's frequency."""

import numpy as np

from networks.rhythms.brunel.parameters import (
    CELLS_PER_INPUT,
    JUMP,
    REFRACTORY,
    RESET,
    TAU,
    THRESHOLD,
    Brunel,
)
from networks.rhythms.shared.measures import compute_rhythm_metrics, is_edited
from networks.rhythms.shared.parameters import SAMPLE_INTERVAL_S
from networks.rhythms.shared.protocol import CONDITION, get_population_rates
from spiking.result import Run
from spiking.signals import Metrics

_MAX_STANDARDISED_DISTANCE = 25
"""Beyond it erfcx overflows, and the rate is 0 to rounding error."""


def compute_siegert_rate(mean: float, sd: float) -> float:
    """Return the rate in Hz of a leaky cell whose input is white noise. Both arguments are in volts."""
    from scipy.integrate import quad
    from scipy.special import erfcx

    if not sd:
        is_firing = mean > THRESHOLD
        return 1 / (REFRACTORY + TAU * np.log((mean - RESET) / (mean - THRESHOLD))) if is_firing else 0.0
    low, high = (RESET - mean) / sd, (THRESHOLD - mean) / sd
    if high > _MAX_STANDARDISED_DISTANCE:
        return 0.0
    return 1 / (REFRACTORY + TAU * np.sqrt(np.pi) * quad(lambda u: erfcx(-u), low, high)[0])


def solve_mean_field(parameters: Brunel, *, has_noise: bool = True) -> float:
    """Return the self-consistent rate in Hz of the network of 2000, with or without its input's variance."""
    from scipy.optimize import brentq

    sizes, drive, g = parameters.get_sizes(), parameters.si("drive"), parameters.g

    def compute_residual(rate: float) -> float:
        excitatory, inhibitory = (rate * sizes[name] / CELLS_PER_INPUT for name in "ei")
        mean = TAU * JUMP * (drive + excitatory - g * inhibitory)
        sd = JUMP * np.sqrt(TAU * (drive + excitatory + g**2 * inhibitory))
        return compute_siegert_rate(mean, sd if has_noise else 0) - rate

    return brentq(compute_residual, 0, 1 / REFRACTORY)


def solve_phase_condition(parameters: Brunel) -> float:
    """Return the frequency in Hz at which latency, rise and decay delay the inhibition by half a cycle."""
    from scipy.optimize import brentq

    latency, rise, decay = (parameters.si(name) for name in ("delay", "gaba_rise", "gaba_decay"))
    w = brentq(lambda w: w * latency + np.arctan(w * rise) + np.arctan(w * decay) - np.pi, 0, np.pi / latency)
    return w / (2 * np.pi)


def compute_metrics(run: Run, parameters: Brunel) -> Metrics:
    metrics = compute_rhythm_metrics(run)
    name, size = next(iter(parameters.get_sizes().items()))
    rates = get_population_rates(run[CONDITION])[name].values
    poisson_sd = np.sqrt(rates.mean() / (size * SAMPLE_INTERVAL_S))
    metrics["sd_over_poisson"] = rates.std() / poisson_sd if poisson_sd and run.form == "spiking" else None
    theory: Metrics = (
        {
            "siegert_hz": solve_mean_field(parameters),
            "noiseless_hz": solve_mean_field(parameters, has_noise=False),
        }
        if parameters.variant == "brunel"
        else {"phase_condition_hz": solve_phase_condition(parameters)}
    )
    return metrics | (dict.fromkeys(theory) if is_edited(run, parameters) else theory)
