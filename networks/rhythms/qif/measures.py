"""The rhythm, beside the fixed point of the exact reduction and its stability."""

import numpy as np

from networks.rhythms.qif.parameters import Qif
from networks.rhythms.shared.measures import compute_rhythm_metrics, is_edited
from spiking.result import Run
from spiking.signals import Metrics


def compute_fixed_point(parameters: Qif) -> float:
    """Return the rate in Hz that solves R = F(eta - J tau R)."""
    from scipy.optimize import brentq

    tau = parameters.si("tau")

    def compute_steady_rate(rate: float) -> float:
        drive = parameters.eta - parameters.J * tau * rate
        return np.sqrt((drive + np.hypot(drive, parameters.Delta)) / 2) / (np.pi * tau)

    return brentq(lambda rate: compute_steady_rate(rate) - rate, 0, compute_steady_rate(0))


def compute_growth_rate(parameters: Qif) -> float:
    """Return the largest real part, in 1/s, of the exact reduction's eigenvalues at its fixed point."""
    tau, tau_d, R = parameters.si("tau"), parameters.si("tau_d"), compute_fixed_point(parameters)
    U = -parameters.Delta / (2 * np.pi * tau * R)
    jacobian = [  # of (R, U, s)
        [2 * U / tau, 2 * R / tau, 0],
        [-2 * np.pi**2 * tau * R, 2 * U / tau, -parameters.J],
        [1 / tau_d, 0, -1 / tau_d],
    ]
    return float(np.linalg.eigvals(jacobian).real.max())


def compute_metrics(run: Run, parameters: Qif) -> Metrics:
    theory: Metrics = {
        "fixed_point_hz": compute_fixed_point(parameters),
        "growth_rate_per_s": compute_growth_rate(parameters),
    }
    return compute_rhythm_metrics(run) | (dict.fromkeys(theory) if is_edited(run, parameters) else theory)
