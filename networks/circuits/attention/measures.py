"""Contrast response functions, tuning and competition, beside the normalisation equation."""

import numpy as np
from scipy.optimize import least_squares

from networks.circuits.attention import equations, protocol
from networks.circuits.attention.equations import CENTRE, DIRECTION_COUNT, POSITION_COUNT, RESPONSE_SCALE
from networks.circuits.attention.parameters import Attention
from networks.circuits.attention.protocol import CONTRASTS, PREFERRED, Display
from networks.circuits.parts import mean_hz
from networks.circuits.shared.measures import (
    compute_ratio,
    compute_relative_error,
    get_time_step_ms,
)
from spiking.result import Recording, Run
from spiking.signals import Metrics


def compute_ring_rates(recording: Recording) -> np.ndarray:
    """Return the sensory ring at the central position. By symmetry it is also one node's tuning curve."""
    return mean_hz(recording, "sensory").reshape(POSITION_COUNT, DIRECTION_COUNT)[CENTRE]


def compute_contrast_response(run: Run, regime: str, state: str) -> np.ndarray:
    return np.array(
        [compute_ring_rates(run[f"{regime}-{state}-{contrast}"])[PREFERRED] for contrast in CONTRASTS]
    )


def compute_normalised_rates(display: Display, memory: np.ndarray, parameters: Attention) -> np.ndarray:
    """Return R = A E/(s * (A E) + sigma) in Hz, given the memory ring's output."""
    field = (
        1
        + parameters.spatial_gain * display.compute_spatial_attention()
        + parameters.feature_gain * equations.create_feedback_weights() @ memory
    )
    drive = field * display.compute_drive()
    suppression = np.repeat(equations.create_suppressive_weights(parameters) @ drive, DIRECTION_COUNT)
    return parameters.peak_rate * RESPONSE_SCALE * drive / (suppression + parameters.sigma)


def compute_metrics(run: Run, parameters: Attention) -> Metrics:
    metrics: Metrics = {}
    if parameters.task in ("all", "contrast"):
        for regime in protocol.REGIMES:
            attended, ignored = (
                _fit_saturation(compute_contrast_response(run, regime, state))
                for state in ("attended", "ignored")
            )
            metrics[f"{regime}.response_gain"] = compute_ratio(attended[0], ignored[0])
            metrics[f"{regime}.contrast_gain"] = compute_ratio(ignored[1], attended[1])
    if parameters.task in ("all", "tuning"):
        ignored = compute_ring_rates(run["tuning-ignored"])
        for kind in ("place", "direction"):
            attended = compute_ring_rates(run[f"tuning-{kind}"])
            metrics[f"{kind}.height"] = compute_ratio(attended[PREFERRED], ignored[PREFERRED])
            metrics[f"{kind}.width"] = compute_ratio(_compute_width(attended), _compute_width(ignored))
    if parameters.task in ("all", "competition"):
        rates_hz = {
            name: compute_ring_rates(run[name])[PREFERRED] for name in protocol.create_displays("competition")
        }
        for cue in ("preferred", "opposite"):
            metrics[f"toward_{cue}"] = compute_ratio(
                rates_hz[f"pair-cue-{cue}"] - rates_hz["pair"], rates_hz[f"{cue}-alone"] - rates_hz["pair"]
            )
        metrics["memory_hz"] = mean_hz(run["pair-cue-preferred"], "memory")[PREFERRED]
    displays = protocol.create_displays(parameters.task)
    exact = [
        compute_normalised_rates(display, mean_hz(run[name], "memory") / parameters.peak_rate, parameters)
        for name, display in displays.items()
    ]
    return metrics | {
        "closed_form_error": compute_relative_error(
            [mean_hz(run[name], "sensory") for name in displays], exact
        ),
        "time_step_ms": get_time_step_ms(run, parameters),
    }


def _fit_saturation(rates_hz: np.ndarray) -> np.ndarray:
    """Return the ceiling and the half-saturating contrast of ceiling*c/(c + c50)."""
    c = np.array(CONTRASTS)
    return least_squares(
        lambda fit: fit[0] * c / (c + fit[1]) - rates_hz, [rates_hz.max() + 1, 0.2], bounds=(0, np.inf)
    ).x


def _compute_width(rates_hz: np.ndarray) -> float:
    """Return area over height, which is invariant under scaling."""
    return compute_ratio(rates_hz.sum(), rates_hz[PREFERRED])
