"""Refuses a viewing run whose output would exceed the memory limit.

Weak inhibition or a low threshold can make every cell fire in every step. ``check_estimated_size`` detects
that from the parameters and edits, before training or compiling. ``check_measured_size`` covers the cases
that depend on the learned weights.
"""

from collections.abc import Iterable
from math import exp
from typing import Any

import numpy as np

from networks.pglissom.lowering import BYTES_PER_OUTPUT, RunOptions, SpikingLowering, run_epochs
from networks.pglissom.viewing.displays import Condition
from networks.pglissom.wiring import LAYERS
from spiking.job import Job
from spiking.network import Epoch, Network
from spiking.simulation.resources import estimate_result_resources
from spiking.simulation.simulator import Simulator, Trial, check_recording_size

BATCH_STEP_COUNT = 15_000
"""Trials run in batches of about this many steps, which bounds the rate form's memory."""
_PILOT_STEP_COUNT = 100
_SAMPLE_CELL_COUNT = 400
# One element drives a trained layer at least this much, so the estimate errs on the low side.
_DRIVEN_FRACTION, _AFFERENT_INPUT = 0.01, 0.15


def check_estimated_size(job: Job[Any], simulator: Simulator, condition_count: int) -> None:
    """Raise InputError if the recorders, or the firing that the parameters imply, would exceed the limit."""
    parameters, network = job.parameters, simulator.network
    check_recording_size(simulator.recorders, condition_count * parameters.trials * parameters.trial_duration)
    fractions = estimate_firing_fractions(network)
    outputs_per_step = sum(fractions[layer] * network.populations[layer].size for layer in LAYERS)
    _check_output_count(job, outputs_per_step, condition_count)


def check_tile_recorders(job: Job[Any], simulator: Simulator, conditions: Iterable[Condition]) -> None:
    """Raise InputError if the recorders would exceed the limit over tiles, which outnumber ``trials``."""
    tile_count = sum(len(each.elements) for each in conditions if each.element_indices is not None)
    check_recording_size(simulator.recorders, tile_count * job.parameters.trial_duration)


def check_measured_size(job: Job[Any], simulator: Simulator, images: np.ndarray) -> None:
    """Raise InputError if a pilot run on ``images``, one for each condition, predicts too much output."""
    duration = _PILOT_STEP_COUNT * simulator.network.time_step
    epochs = [Epoch(duration, {"image": image, "reset": 1}) for image in images]
    with Trial(simulator, job.stream("pilot"), record=False) as trial:
        output_count = sum(output.nnz for output in run_epochs(trial, epochs, RunOptions()).values())
    _check_output_count(job, output_count / (len(images) * _PILOT_STEP_COUNT), len(images))


def estimate_firing_fractions(network: Network) -> dict[str, float]:
    """Return the mean fraction of each layer that fires per step if all lateral weights are uniform.

    Weights into a cell sum to 1, so learning does not change the input that uniform firing produces.
    """
    rng, lowering = np.random.default_rng(0), SpikingLowering(network)
    settings = {layer: lowering.get_layer_values(layer) for layer in LAYERS}
    afferent = _AFFERENT_INPUT * (np.arange(_SAMPLE_CELL_COUNT) < _DRIVEN_FRACTION * _SAMPLE_CELL_COUNT)
    traces = {layer: dict.fromkeys("eicp", 0.0) for layer in settings}
    adaptation = {layer: np.zeros(_SAMPLE_CELL_COUNT) for layer in settings}
    ready_step = {layer: np.zeros(_SAMPLE_CELL_COUNT) for layer in settings}
    totals = dict.fromkeys(settings, 0.0)
    for step in range(_PILOT_STEP_COUNT):
        fractions = {}
        for layer, values in settings.items():
            excitation, inhibition, columnar, pooled = (
                values[f"gain_{kind}"] * traces[layer][kind] for kind in "eicp"
            )
            u = values["gain_a"] * afferent + excitation + columnar - inhibition - pooled
            v = np.clip((u - values["delta"]) / (values["beta"] - values["delta"]), 0, 1)
            base = max(values["floor"], values["fraction"] * v.max())
            noise = values["noise"] * rng.uniform(-1, 1, _SAMPLE_CELL_COUNT)
            fires = (v + noise > base + values["tau"] * adaptation[layer]) & (step >= ready_step[layer])
            adaptation[layer] = exp(-values["decay_r"]) * adaptation[layer] + fires
            ready_step[layer][fires] = step + values["kappa"] + 1
            fractions[layer] = float(fires.mean())
        for layer, other in zip(LAYERS, reversed(LAYERS), strict=True):
            totals[layer] += fractions[layer]
            for kind, trace in traces[layer].items():
                source = other if kind == "c" else layer
                traces[layer][kind] = exp(-settings[layer][f"decay_{kind}"]) * trace + fractions[source]
    return {layer: total / _PILOT_STEP_COUNT for layer, total in totals.items()}


def _check_output_count(job: Job[Any], outputs_per_step: float, condition_count: int) -> None:
    trials, steps = job.parameters.trials, job.parameters.steps
    if job.form == "spiking":
        stored_step_count = trials * steps * condition_count
    else:
        stored_step_count = min(trials * steps, max(steps, BATCH_STEP_COUNT))
    remedy = (
        f"About {outputs_per_step:,.0f} cells fire in each step; reduce trials={trials} or steps={steps}, "
        f"or raise gmap_floor={job.parameters.gmap_floor:g}"
    )
    estimate_result_resources(BYTES_PER_OUTPUT * outputs_per_step * stored_step_count, remedy)
