"""What the field has stored, beside the closed forms."""

from dataclasses import replace

import numpy as np

from networks.circuits.competition.cells import CEILING_HZ, RAMP
from networks.circuits.competition.equations import NODE_COUNT, SHAPES
from networks.circuits.competition.parameters import AHP_FACTORS, Competition, CompetitionCells
from networks.circuits.competition.protocol import PATTERN
from networks.circuits.shared.counterpart import CELL_SUFFIX
from networks.circuits.shared.measures import (
    compute_ratio,
    compute_relative_error,
    get_binned_trace,
    get_time_step_ms,
)
from spiking.result import Run
from spiking.signals import Metrics, Trace

STORAGE_THRESHOLD = 0.01
"""The share of B above which a node counts as stored."""


def compute_quenching_threshold(parameters: Competition | CompetitionCells) -> float:
    """Return the share of the pattern that leaves a node at the sigmoid's knee."""
    return parameters.knee / (parameters.B - parameters.A) if parameters.B > parameters.A else np.inf


def compute_equilibrium(shape: str, parameters: Competition) -> np.ndarray:
    A, B, K = parameters.A, parameters.B, parameters.K
    if shape == "slower":
        return np.full(NODE_COUNT, max(K * (2 * B - A) / (A + 2 * K * NODE_COUNT), 0))
    if shape == "faster":
        discriminant = B**2 - 4 * A * K
        return (PATTERN.max() == PATTERN) * ((B + np.sqrt(discriminant)) / 2 if discriminant >= 0 else 0)
    unquenched = (
        PATTERN if shape == "linear" else PATTERN * (compute_quenching_threshold(parameters) <= PATTERN)
    )
    return max(B - A, 0) * unquenched / (unquenched.sum() or 1)


def get_activity(run: Run, condition: str) -> Trace:
    """Return x, which for conductance-based cells is their rate as a share of the ceiling."""
    if not run.experiment.endswith(CELL_SUFFIX):
        return get_binned_trace(run[condition], "field.x")
    rates = run[condition].traces["field"]
    return replace(rates, values=rates.values / CEILING_HZ, unit="")


def compute_stored_pattern(run: Run, condition: str) -> np.ndarray:
    return get_activity(run, condition).during(run[condition].epochs["stored"]).values.mean(1)


def compute_metrics(run: Run, parameters: Competition) -> Metrics:
    errors = [
        compute_relative_error(compute_stored_pattern(run, shape), compute_equilibrium(shape, parameters))
        for shape in SHAPES
    ]
    return _measure_storage(run, parameters) | {
        "closed_form_error": np.max(errors),
        "time_step_ms": get_time_step_ms(run, parameters),
    }


def compute_cell_metrics(run: Run, parameters: CompetitionCells) -> Metrics:
    metrics = _measure_storage(run, parameters)
    for factor in AHP_FACTORS:
        is_stored = compute_stored_pattern(run, f"ramp-{factor}") > STORAGE_THRESHOLD
        threshold = RAMP[is_stored].min() if is_stored.any() else np.nan
        metrics |= {
            f"ramp-{factor}.survivors": int(is_stored.sum()),
            f"ramp-{factor}.threshold": threshold,
            f"ramp-{factor}.order_errors": int((is_stored != (threshold <= RAMP)).sum()),
        }
    return metrics


def _measure_storage(run: Run, parameters: Competition | CompetitionCells) -> Metrics:
    metrics: Metrics = {}
    is_above_threshold = compute_quenching_threshold(parameters) <= PATTERN
    for shape in SHAPES:
        x = compute_stored_pattern(run, shape)
        is_stored = x > STORAGE_THRESHOLD * parameters.B
        metrics |= {
            f"{shape}.survivors": int(is_stored.sum()),
            f"{shape}.pattern_change": compute_ratio(np.abs(x - PATTERN * x.sum()).max(), x.sum()),
            f"{shape}.contrast": compute_ratio(np.ptp(x), x.max() + x.min()),
            f"{shape}.leader_share": compute_ratio(x[PATTERN.argmax()], x.sum()),
            f"{shape}.threshold_errors": int((is_stored != is_above_threshold).sum()),
        }
    return metrics | {"quenching_threshold": compute_quenching_threshold(parameters)}
