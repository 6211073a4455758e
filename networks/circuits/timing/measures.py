"""When the learned response peaks, and how wide it is."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from networks.circuits.shared.measures import (
    compute_ratio,
    compute_relative_error,
    get_binned_trace,
    get_time_step_ms,
)
from networks.circuits.timing.equations import compute_speeds
from networks.circuits.timing.parameters import Timing
from networks.circuits.timing.protocol import SCHEDULES
from spiking.result import Recording, Run
from spiking.signals import Metrics

PROMINENCE = 0.15
"""The share of the largest response by which a peak must stand out."""


def compute_response_curve(recording: Recording) -> tuple[np.ndarray, np.ndarray]:
    """Return each millisecond, and the response in Hz at that time, smoothed over 15 ms."""
    rates = recording.traces["response"]
    times_ms = np.arange(round(1000 * rates.window[1]))
    rates_hz = gaussian_filter1d(rates.values[0].astype(float), 0.015 / rates.step)
    return times_ms, np.interp(times_ms, 1000 * (rates.times + rates.step / 2), rates_hz)


def compute_exact_spectrum(times_ms: np.ndarray, parameters: Timing) -> np.ndarray:
    decay = parameters.A + parameters.B * parameters.cue
    return parameters.cue / decay * -np.expm1(-np.outer(compute_speeds(parameters), times_ms) * decay)


def compute_final_transmitter(parameters: Timing) -> float:
    """Return the transmitter that remains once a node has reached its equilibrium."""
    C, D, b, n = parameters.C, parameters.D, parameters.b, parameters.n
    x = parameters.cue / (parameters.A + parameters.B * parameters.cue)
    return C / (C + D * x**n / (b**n + x**n))


def compute_metrics(run: Run, parameters: Timing) -> Metrics:
    metrics: dict[str, float] = {}
    for name, delays in SCHEDULES.items():
        times_ms, rates_hz = compute_response_curve(run[name])
        peaks = find_peaks(rates_hz, prominence=PROMINENCE * rates_hz.max())[0]
        metrics[f"{name}.peaks"] = len(peaks)
        highest_peaks = sorted(peaks[np.argsort(-rates_hz[peaks])][: len(delays)])
        times = times_ms[highest_peaks] if len(highest_peaks) == len(delays) else np.full(len(delays), np.nan)
        metrics[f"{name}.timing_error"] = np.abs(times / (parameters.interval * np.array(delays)) - 1).max()
        if len(delays) == 1:
            metrics[f"{name}.peak_ms"] = times[0]
            metrics[f"{name}.width_ms"] = (rates_hz > rates_hz.max() / 2).sum()
    x = get_binned_trace(run["middle"], "spectrum.x")
    final_transmitter = get_binned_trace(run["middle"], "gated.y").values[0, -1]
    errors = [
        compute_relative_error(x.values, compute_exact_spectrum(1000 * x.times, parameters)),
        compute_relative_error(final_transmitter, compute_final_transmitter(parameters)),
    ]
    return {
        **metrics,
        "width_ratio": compute_ratio(metrics["long.width_ms"], metrics["short.width_ms"]),
        "closed_form_error": max(errors),
        "time_step_ms": get_time_step_ms(run, parameters),
    }
