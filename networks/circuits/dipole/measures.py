"""Habituation, rebound and reset, beside their closed forms."""

import numpy as np

from networks.circuits.dipole.parameters import Dipole, DipoleCells
from networks.circuits.dipole.protocol import SURPRISES
from networks.circuits.parts import mean_hz
from networks.circuits.shared.measures import (
    compute_ratio,
    compute_relative_error,
    get_time_step_ms,
)
from spiking.result import Recording, Run
from spiking.signals import Metrics

ON, OFF = 0, 1


def compute_sustained_on(parameters: Dipole) -> float:
    """Return the exact ON output once the transmitters have habituated to the cue."""
    A, B, arousal, cue = parameters.A, parameters.B, parameters.arousal, parameters.cue
    return A**2 * B * cue / ((A + arousal + cue) * (A + arousal))


def compute_surprise_off(step: float, parameters: Dipole) -> float:
    """Return the exact OFF output at the instant when arousal rises by ``step``."""
    A, B, arousal, cue = parameters.A, parameters.B, parameters.arousal, parameters.cue
    return A * B * cue * (step - A) / ((A + arousal) * (A + arousal + cue))


def compute_cell_metrics(run: Run, parameters: Dipole | DipoleCells) -> Metrics:
    """Return the metrics that need only the output cells' rates."""
    offset = run["offset"]
    onset, sustained = (mean_hz(offset, "opponents", epoch)[ON] for epoch in ("onset", "sustained"))
    metrics: Metrics = {
        "onset_hz": onset,
        "sustained_hz": sustained,
        "overshoot": compute_ratio(onset, sustained),
    }
    for name, recording in run.conditions.items():
        change = mean_hz(recording, "opponents", "change")
        metrics[f"{name}.rebound_hz"] = change[OFF] - change[ON]
    return metrics


def compute_metrics(run: Run, parameters: Dipole) -> Metrics:
    before, after = _sample_around_change(run["offset"])
    actual = [
        before[ON],
        after[OFF],
        *(_sample_around_change(run[f"surprise-{step}"])[1][OFF] for step in SURPRISES),
    ]
    exact = [
        compute_sustained_on(parameters),
        compute_sustained_on(parameters) * parameters.arousal / parameters.A,
    ]
    exact += [compute_surprise_off(step * parameters.A, parameters) for step in SURPRISES]
    return compute_cell_metrics(run, parameters) | {
        "exact_sustained_hz": compute_sustained_on(parameters) * parameters.peak_rate,
        "closed_form_error": compute_relative_error(actual, exact) if run.form == "rate" else None,
        "time_step_ms": get_time_step_ms(run, parameters),
    }


def _sample_around_change(recording: Recording) -> tuple[np.ndarray, np.ndarray]:
    """Return ``net`` just before and after the change, which is when the closed forms hold."""
    net, epochs = recording.traces["opponents.net"], recording.epochs
    return net.during(epochs["sustained"]).values[:, -1], net.during(epochs["change"]).values[:, 0]
