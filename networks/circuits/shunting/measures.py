"""Ratio coding, normalisation and the shift property, beside their closed forms."""

import numpy as np

from networks.circuits.parts import mean_hz
from networks.circuits.shared.measures import (
    compute_ratio,
    compute_relative_error,
    get_time_step_ms,
)
from networks.circuits.shunting.parameters import Shunting, ShuntingCells
from networks.circuits.shunting.protocol import CENTRES, INTENSITIES, PATTERN, STIMULI, SURROUNDS
from spiking.result import Run
from spiking.signals import Metrics


def compute_equilibrium(inputs: np.ndarray, parameters: Shunting | ShuntingCells) -> np.ndarray:
    A, B, C, total = parameters.A, parameters.B, parameters.C, inputs.sum()
    return ((B + C) * total / (A + total) * (inputs / total - C / (B + C))).clip(0)


def compute_activity(run: Run, condition: str, parameters: Shunting | ShuntingCells) -> np.ndarray:
    """Return rates in units of the peak rate, which is measured for conductance-based cells."""
    peak_hz = parameters.peak_rate if isinstance(parameters, Shunting) else _get_ceiling_hz(run)
    return mean_hz(run[condition], "field") / peak_hz


def compute_response_curve(run: Run, surround: int, parameters: Shunting | ShuntingCells) -> np.ndarray:
    return np.array(
        [compute_activity(run, f"surround-{surround}-centre-{centre}", parameters)[0] for centre in CENTRES]
    )


def compute_metrics(run: Run, parameters: Shunting) -> Metrics:
    return _measure_findings(run, parameters) | {"time_step_ms": get_time_step_ms(run, parameters)}


def compute_cell_metrics(run: Run, parameters: ShuntingCells) -> Metrics:
    metrics = _measure_findings(run, parameters)
    metrics["equation_error"] = metrics.pop("closed_form_error")
    return metrics | {"ceiling_hz": _get_ceiling_hz(run)}


def _get_ceiling_hz(run: Run) -> float:
    return float(mean_hz(run["ceiling"], "field")[0])


def _measure_findings(run: Run, parameters: Shunting | ShuntingCells) -> Metrics:
    activities = {name: compute_activity(run, name, parameters) for name in STIMULI}
    patterns = [activities[f"intensity-{total}"] for total in INTENSITIES]
    weak, strong = (
        _fit_half_saturation(compute_response_curve(run, surround, parameters) / parameters.B)
        for surround in SURROUNDS
    )
    return {
        "ratio_error": float(np.max([_compute_ratio_error(x) for x in patterns])),
        "largest_total": max(x.sum() for x in patterns) / parameters.B,
        "largest_total_all_stimuli": max(x.sum() for x in activities.values()) / parameters.B,
        "shift": strong - weak,
        "exact_shift": np.log((parameters.A + SURROUNDS[1]) / (parameters.A + SURROUNDS[0]))
        if parameters.C == 0
        else None,
        "uniform_share": compute_ratio(activities["uniform"].sum(), patterns[-1].sum()),
        "closed_form_error": compute_relative_error(
            [*activities.values()], [compute_equilibrium(inputs, parameters) for inputs in STIMULI.values()]
        ),
    }


def _compute_ratio_error(x: np.ndarray) -> float:
    return np.abs(x / x.sum() - PATTERN).max() if x.any() else np.nan


def _fit_half_saturation(curve: np.ndarray) -> float:
    """Return the log input that gives half the ceiling, from a linear fit to the unsaturated logits."""
    is_unsaturated = (curve > 0.1) & (curve < 0.9)
    if is_unsaturated.sum() < 2:
        return np.nan
    logits = np.log(curve[is_unsaturated] / (1 - curve[is_unsaturated]))
    return float(np.polyfit(logits, np.log(CENTRES)[is_unsaturated], 1)[1])
