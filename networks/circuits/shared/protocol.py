"""Presents a circuit's conditions, for a run and for ``spiking compare``."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from networks.circuits.parts import Epoch, mean_hz
from spiking.experiment import Response
from spiking.job import Job
from spiking.progress import track_progress
from spiking.result import Recording
from spiking.signals import Trace

type Conditions = Mapping[str, Sequence[Epoch]]


def select_task[T](tasks: Mapping[str, Mapping[str, T]], task: str) -> dict[str, T]:
    """Return the stimuli of one task, or of ``"all"``."""
    return {
        name: item for key, group in tasks.items() if task in (key, "all") for name, item in group.items()
    }


def present_conditions(job: Job[Any], conditions: Conditions, trial_index: int = 0) -> dict[str, Recording]:
    """Run each condition from rest, with independent noise."""
    simulator, recordings = job.create_simulator(), {}
    with track_progress("Simulating") as report_progress:
        for name, epochs in conditions.items():
            recordings[name] = simulator.present(epochs, job.stream(name, trial_index))
            report_progress(len(recordings) / len(conditions))
    return recordings


def compute_response(job: Job[Any], conditions: Conditions, trial_index: int, plotted_layer: str) -> Response:
    """Return the rate of every node in every labelled epoch, and two time courses of ``plotted_layer``.

    Layers that only turn the stimulus into spikes would inflate the agreement, and are omitted.
    """
    recordings = present_conditions(job, conditions, trial_index)
    stimuli = [(name, label) for name, recording in recordings.items() for label in recording.epochs]
    layers = [name for name, population in job.build_network().populations.items() if population.receptors]
    return Response(
        [f"{name} {label}" for name, label in stimuli],
        {
            layer: np.array([mean_hz(recordings[name], layer, label) for name, label in stimuli])
            for layer in layers
        },
        compute_mean_courses(recordings, plotted_layer),
    )


def compute_mean_courses(recordings: Mapping[str, Recording], layer: str) -> dict[str, Trace]:
    """Return the mean rate of ``layer`` in the first two conditions, by title."""
    traces = {name: recording.traces[layer] for name, recording in list(recordings.items())[:2]}
    return {
        f"{name}: mean of {layer}": replace(trace, values=trace.values.mean(0))
        for name, trace in traces.items()
    }
