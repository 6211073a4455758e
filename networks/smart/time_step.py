"""Chooses the integration steps from the parameters, with ``dt`` and ``learning_step`` as upper limits."""

import math
from collections.abc import Sequence

from networks.smart.constants import MS
from networks.smart.parameters import Circuit, PlasticCircuit
from networks.smart.wiring import get_kinetics
from spiking.network import Network, Projection

GRID_MS = 0.1
"""Delays, noise and voltage samples lie on this grid, so a step must divide it."""
REFERENCE_STEP_MS = 0.025
"""The step of the default circuit. The sodium current allows no longer one."""

DRIVE_UNITS = ("mS/cm2", "nA", "mV", "")
MAX_DRIVE_REFINEMENT = 4
MAX_LEARNING_PER_STEP = 0.05
"""Of learning rate x learning step."""


def choose_time_step(parameters: Circuit) -> float:
    """Return the step in ms: the longest that divides ``GRID_MS`` and meets every limit."""
    refinement = max(1, _compute_coupling_refinement(parameters), _compute_drive_refinement(parameters))
    return _round_down_to_grid(min(parameters.dt, REFERENCE_STEP_MS / refinement))


def refine_time_step(network: Network) -> float:
    """Return the step in seconds. An edit that multiplies a weight shortens it as a parameter would."""
    multiple = 1
    for projection in network.projections.values():
        if projection.details and (reference := max(projection.details.g, projection.details.archived_g)):
            multiple = max(multiple, int(min(projection.weight / reference, MAX_DRIVE_REFINEMENT)))
    return _round_down_to_grid(min(network.time_step / MS, REFERENCE_STEP_MS / multiple)) * MS


def choose_learning_step(parameters: PlasticCircuit, projections: Sequence[Projection]) -> float:
    """Return the time between weight updates in ms. It resolves the rate and the plastic ``projections``."""
    rate = max(parameters.bottom_up_rate, parameters.top_down_rate)
    time_constant = min((min(get_kinetics(each)) / MS for each in projections), default=math.inf)
    rate_limit = MAX_LEARNING_PER_STEP / rate if rate else math.inf
    return min(parameters.learning_step, time_constant / 2, rate_limit)


def _round_down_to_grid(step_ms: float) -> float:
    return GRID_MS / math.ceil(round(GRID_MS / step_ms, 6))


def _compute_coupling_refinement(parameters: Circuit) -> float:
    """Return the greatest ratio of an axial coupling to its default, or to 1 if that is more.

    Exponential Euler holds a compartment's neighbours constant over a step, which adds axial conductance x
    step to the cell's capacitance. Dividing the step by this ratio keeps that error at its default size.
    """
    couplings = {name: field for name, field in Circuit.model_fields.items() if name.endswith("_coupling")}
    return max(getattr(parameters, name) / max(field.default, 1) for name, field in couplings.items())


def _compute_drive_refinement(parameters: Circuit) -> int:
    """Return the greatest whole multiple of a conductance, current or gain over default and archive.

    The method lengthens each spike by a few steps, which matters in a cell that is driven to fire fast.
    Rates saturate, so the refinement does too.
    """
    multiple, archive = 1, parameters.resolve({"preset": "archive"})
    for name, field in type(parameters).model_fields.items():
        metadata = parameters.get_metadata(name)
        if metadata.origin != "chosen" and metadata.within and metadata.unit in DRIVE_UNITS:
            reference = max(field.default, getattr(archive, name))
            multiple = max(multiple, int(getattr(parameters, name) / reference))
    return min(multiple, MAX_DRIVE_REFINEMENT)
