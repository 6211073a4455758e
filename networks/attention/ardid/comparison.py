"""The stimuli on which the two forms of ``attention.ardid`` are compared."""

from dataclasses import replace

import numpy as np

from networks.attention.ardid.measures import get_test_window
from networks.attention.ardid.parameters import Ardid
from networks.attention.ardid.protocol import create_protocols
from spiking import cells
from spiking.experiment import Response
from spiking.job import Job

COURSE_SAMPLE_COUNT = 10
"""Samples of a population's trace in each bin of its time course."""


def compute_response(job: Job[Ardid], trial_index: int) -> Response:
    """Return each column's rate during the delay and the test of each condition with a steady stimulus."""
    windows = {"delay": (-job.parameters.delay / 2, 0.0), "test": get_test_window(job.parameters)}
    protocols = {
        name: each for name, each in create_protocols(job.parameters).items() if "test" in each.events
    }
    response, recordings = cells.compute_response(job, trial_index, protocols, windows)
    courses = {}
    for title, population in (("PFC", "pfc.e"), ("MT", "mt.e")):
        for condition in ("unattended", "attended"):
            trace = recordings[condition].traces[population]
            samples = trace.values[[-1, 0, 1]].mean(0)
            bins = np.reshape(
                samples[: len(samples) - len(samples) % COURSE_SAMPLE_COUNT], (-1, COURSE_SAMPLE_COUNT)
            )
            courses[f"{title} at 0°, {condition}"] = replace(
                trace, values=bins.mean(1), step=COURSE_SAMPLE_COUNT * trace.step
            )
    return replace(response, courses=courses)


def compute_disinhibited_response(job: Job[Ardid]) -> Response:
    """Return the rate form's response with half its inhibition, as a control for its agreement."""
    return compute_response(replace(job, edits=job.build_network().scale({"gaba.weight": 0.5}).edits), 0)
