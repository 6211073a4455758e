"""Presents the same layouts to both forms, through the same weights."""

from dataclasses import replace

import numpy as np

from networks.pglissom.experiments.connections.parameters import ConnectionsParameters
from networks.pglissom.experiments.connections.statistics import describe_connections
from networks.pglissom.experiments.integration import protocol as integration
from networks.pglissom.experiments.integration.parameters import IntegrationParameters
from networks.pglissom.experiments.segmentation import protocol as segmentation
from networks.pglissom.experiments.segmentation.measures import compute_discrimination
from networks.pglissom.experiments.train.measures import compute_map_metrics
from networks.pglissom.lowering import get_initial_weights
from networks.pglissom.maps import compute_orientation_maps
from networks.pglissom.viewing import size_limit
from networks.pglissom.viewing.displays import Condition
from networks.pglissom.viewing.protocol import record_condition, render_first_images, resolve_conditions
from networks.pglissom.wiring import LAYERS
from spiking.experiment import Response
from spiking.job import Job
from spiking.result import Arrays
from spiking.signals import Metrics, Trace

_COURSE_STEP_COUNT, _COURSE_COUNT = 100, 4
_LEARNING_METRICS = (
    "smap.selectivity gmap.selectivity smap.neighbour_difference_deg layer_difference_deg "
    "far_share like_orientation_share along_axis_share turn_slope"
)


def load_shared_weights(job: Job[IntegrationParameters]) -> Arrays:
    _create_displays(job)  # raises InputError before training
    return job.trained("pglissom.train", **job.parameters.get_training_overrides())


def compute_response(job: Job[IntegrationParameters], trial_index: int) -> Response:
    """Present each layout once, at each jitter in turn, and then the two-contour displays."""
    parameters, step = job.parameters, job.parameters.si("step")
    names, jittered, two_contours = _create_displays(job)
    simulator = job.create_simulator()
    if trial_index == 0:
        size_limit.check_measured_size(job, simulator, render_first_images(parameters, [jittered]))
    recording = record_condition(job, simulator, f"trial {trial_index}", jittered)
    pair_recording = record_condition(job, simulator, f"pairs {trial_index}", two_contours)

    region_sizes = np.bincount(recording.arrays["regions"][0] + 1, minlength=len(jittered.contour) + 1)[1:]
    courses = recording.arrays["mua"][0, :, :_COURSE_STEP_COUNT] / (
        np.maximum(region_sizes, 1)[:, None] * step
    )
    return Response(
        stimuli=[f"{name}-layout-{index}" for index, name in enumerate(names)],
        rates={layer: recording.arrays[f"{layer}_trial_hz"].astype(float) for layer in LAYERS},
        courses={
            f"First layout, element {index}": Trace(
                course, parameters.analysed_steps.start * step, step, "Hz"
            )
            for index, course in enumerate(courses[:_COURSE_COUNT])
        },
        metrics=compute_discrimination(pair_recording),
        arrays={"pair_mua": pair_recording.arrays["mua"][0], "pair_contour": two_contours.contour},
    )


def compute_lissom_response(job: Job[IntegrationParameters]) -> Response:
    return compute_response(job.but(rate_model="lissom"), 0)


def compute_shuffled_response(job: Job[IntegrationParameters]) -> Response:
    return compute_response(job.but(shuffle="all"), 0)


def measure_learning(job: Job[IntegrationParameters]) -> Metrics:
    """Measure the maps and connections that the job's form learns from random weights."""
    weights = get_initial_weights(job.build_network())
    maps = compute_orientation_maps(weights)
    _, statistics = describe_connections(weights["gmap_E"], maps["gmap"], ConnectionsParameters().far)
    metrics = {**compute_map_metrics(maps), **statistics}
    return {name: metrics[name] for name in _LEARNING_METRICS.split()}


def _create_displays(job: Job[IntegrationParameters]) -> tuple[list[str], Condition, Condition]:
    """Return each layout's condition name, those layouts as one condition, and the two-contour displays.

    Raises InputError if the displays do not fit the retina, or their spikes do not fit in memory.
    """
    conditions = resolve_conditions(job, integration.create_conditions)
    layout_count = 1 if job.input else job.parameters.trials
    names = [list(conditions)[index % len(conditions)] for index in range(layout_count)]
    layouts = np.array([conditions[name].elements[index] for index, name in enumerate(names)])
    two_contours = segmentation.create_condition(job.parameters, job.rng("pairs"), contour_count=2)
    size_limit.check_estimated_size(replace(job, form="spiking"), job.create_simulator(), condition_count=1)
    return names, replace(conditions[names[0]], elements=layouts), two_contours
