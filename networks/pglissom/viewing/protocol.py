"""Presents displays to a trained network.

A condition's trials are the epochs of one recording. Each lasts ``steps`` and starts from a cleared state.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from networks.pglissom.lowering import (
    RunOptions,
    concatenate_activity,
    convert_to_spikes,
    get_initial_weights,
    run_epochs,
)
from networks.pglissom.network import GMAP_EXCITATION
from networks.pglissom.stimuli import render_gaussians
from networks.pglissom.viewing import size_limit
from networks.pglissom.viewing.displays import Condition
from networks.pglissom.viewing.parameters import ViewingParameters
from networks.pglissom.viewing.tiles import create_tile_condition
from networks.pglissom.wiring import LAYERS, RETINA_SIDE
from spiking.experiment import Outcome
from spiking.job import Job
from spiking.network import Epoch, Protocol
from spiking.network.edits import filter_scale_factors
from spiking.result import Arrays, Recording
from spiking.signals import Rates
from spiking.simulation.simulator import Simulator, Trial

NO_REGION = -1

type ConditionFactory[P] = Callable[[P, np.random.Generator], dict[str, Condition]]


def present_conditions[P: ViewingParameters](job: Job[P], create_conditions: ConditionFactory[P]) -> Outcome:
    """Check the size of the output, and then record each condition."""
    conditions, simulator = resolve_conditions(job, create_conditions), job.create_simulator()
    size_limit.check_estimated_size(job, simulator, len(conditions))
    size_limit.check_tile_recorders(job, simulator, conditions.values())
    size_limit.check_measured_size(job, simulator, render_first_images(job.parameters, conditions.values()))
    return Outcome({name: record_condition(job, simulator, name, each) for name, each in conditions.items()})


def resolve_conditions[P: ViewingParameters](
    job: Job[P], create_conditions: ConditionFactory[P]
) -> dict[str, Condition]:
    """Return the experiment's conditions, or the user's own display if there is one."""
    if not job.input:
        return create_conditions(job.parameters, job.rng("layouts"))
    if "element_indices" in job.input:
        return {"input": create_tile_condition(job.input)}
    layouts = np.tile(job.input["elements"], (job.parameters.trials, 1, 1))
    return {"input": Condition(layouts, job.input["contour"])}


def record_condition(job: Job[Any], simulator: Simulator, label: str, condition: Condition) -> Recording:
    """Run a condition's trials in one process. ``label`` seeds their noise."""
    parameters, network = job.parameters, simulator.network
    if condition.lesion == "excitation":
        lesion = filter_scale_factors({f"{GMAP_EXCITATION}.weight": 0}, network.projections)
        simulator = job.create_simulator(network.scale(lesion))
    arrays = _compute_stimulus_arrays(parameters, get_initial_weights(network)["gmap_A"], condition)
    epochs = _create_epochs(parameters, condition, arrays)
    step, element_indices = network.time_step, np.arange(len(condition.contour))

    batches, totals, per_trial = [], dict.fromkeys(LAYERS, np.zeros(1)), defaultdict(list)
    batch_size = max(size_limit.BATCH_STEP_COUNT // parameters.steps, 1)
    with Trial(simulator) as trial:
        for first in range(0, len(epochs), batch_size):
            batch = slice(first, first + batch_size)
            activity = run_epochs(trial, epochs[batch], RunOptions(seed=job.stream(f"{label} {first}")))
            for index, regions in enumerate(arrays["regions"][batch]):
                rows = slice(
                    index * parameters.steps + parameters.analysed_steps.start, (index + 1) * parameters.steps
                )
                analysed = {layer: output[rows] for layer, output in activity.items()}
                per_trial["mua"].append((analysed["gmap"] @ (regions[:, None] == element_indices)).T)
                for layer, output in analysed.items():
                    per_trial[layer].append(output.sum(axis=0) / (output.shape[0] * step))
            if job.form != "spiking":
                totals = {layer: totals[layer] + output.sum(axis=0) for layer, output in activity.items()}
            elif first == 0 or condition.element_indices is None:
                batches.append(activity)
        traces, window = trial.compute_traces(), trial.window

    arrays |= {f"{layer}_trial_hz": np.array(per_trial[layer], np.float32) for layer in LAYERS}
    arrays["analysed_steps"] = np.array(parameters.analysed_steps)
    arrays["mua"] = np.array(per_trial["mua"], np.int16 if job.form == "spiking" else float)
    spikes, rates = {}, {}
    if condition.element_indices is not None:
        arrays["element_indices"] = condition.element_indices
        if batches:  # a picture's hundreds of tiles keep the spikes of the first batch only
            window = window[0], window[0] + batches[0]["gmap"].shape[0] * step
    if job.form == "spiking":
        spikes = {
            layer: convert_to_spikes(each, step, window)
            for layer, each in concatenate_activity(batches).items()
        }
    else:
        rates = {layer: Rates(total / window[1], window) for layer, total in totals.items()}
    return Recording(spikes, rates, traces, arrays, Protocol(epochs).events)


def assign_regions(afferent_weights: csr_array, element_images: csr_array, level: float) -> np.ndarray:
    """Return, for each GMAP cell, the only element that drives it above ``level`` of that element's peak.

    Only the afferent weights decide, so a region is fixed before any cell fires.
    """
    drive = (element_images @ afferent_weights).toarray()
    is_driven = drive > level * drive.max(axis=1, keepdims=True)
    return np.where(is_driven.sum(axis=0) == 1, is_driven.argmax(axis=0), NO_REGION).astype(np.int16)


def render_first_images(parameters: ViewingParameters, conditions: Iterable[Condition]) -> np.ndarray:
    """Return the image of each condition's first trial."""
    return np.array([_render_display(parameters, condition, 0)[1] for condition in conditions])


def _render_display(
    parameters: ViewingParameters, condition: Condition, trial_index: int
) -> tuple[csr_array, np.ndarray]:
    """Return an image of each element, hidden or not, and the combined image of those that are shown."""
    element_images = render_gaussians(
        condition.elements[trial_index], parameters.element_a2, parameters.element_b2
    )
    return element_images, element_images.toarray()[condition.is_shown].max(axis=0)


def _compute_stimulus_arrays(
    parameters: ViewingParameters, afferent_weights: csr_array, condition: Condition
) -> Arrays:
    """Return each trial's image, its regions and their mean afferent input."""
    images, regions, afferent_inputs = [], [], []
    for trial_index, elements in enumerate(condition.elements):
        element_images, image = _render_display(parameters, condition, trial_index)
        images.append(image)
        regions.append(assign_regions(afferent_weights, element_images, parameters.region_level))
        is_member = regions[-1][:, None] == np.arange(len(elements))
        afferent_inputs.append(image @ afferent_weights @ is_member / np.maximum(is_member.sum(axis=0), 1))
    return {
        "elements": condition.elements,
        "contour": condition.contour,
        "shown": condition.is_shown,
        "images": np.reshape(images, (len(images), RETINA_SIDE, -1)).astype(np.float32),
        "regions": np.array(regions),
        "afferent": np.array(afferent_inputs),
    }


def _create_epochs(parameters: ViewingParameters, condition: Condition, arrays: Arrays) -> list[Epoch]:
    epochs = []
    for number, (image, regions) in enumerate(zip(arrays["images"], arrays["regions"], strict=True), 1):
        inputs = {"image": image, "reset": 1}
        if condition.lesion == "afferent":
            inputs["gmap.afferent_lesion"] = np.isin(regions, condition.hidden)
        epochs.append(Epoch(parameters.trial_duration, inputs, f"trial-{number}"))
    return epochs
