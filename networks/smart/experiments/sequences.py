"""A sequence of images in one trial with learning on: its simulation, winners and retained weights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from networks.smart import categories
from networks.smart.experiments.protocols import present_with_snapshots
from networks.smart.inputs import IMAGE
from networks.smart.parameters import SNAPSHOT_INTERVAL_S
from networks.smart.stimuli import get_centre
from networks.smart.stored_weights import label_weights
from networks.smart.tables import LEARNED_WEIGHTS
from spiking.experiment import Outcome
from spiking.job import Job
from spiking.network import Epoch, Protocol
from spiking.result import Recording
from spiking.signals import Trace

SETTLED_FRACTION = 1 / 3
RETENTION_SUFFIX = ".retention"


@dataclass(frozen=True)
class Presentation:
    """The first presentation of an image has the image's name as its ``label``."""

    label: str
    image_name: str
    duration: float


def find_winners(recording: Recording) -> dict[str, int | None]:
    """Return the category that wins the last ``SETTLED_FRACTION`` of each epoch, if one does."""
    return {
        label: categories.find_winner(
            recording.spikes["v1.l4e"], (stop - SETTLED_FRACTION * (stop - start), stop)
        )
        for label, (start, stop) in recording.epochs.items()
    }


def simulate_sequence(
    job: Job[Any], condition: str, images: Mapping[str, np.ndarray], presentations: Sequence[Presentation]
) -> Outcome:
    """Run the trial. The recording's arrays are the images, and it has two kinds of trace.

    ``LABEL`` is the mean top-down template of that presentation's winner. ``IMAGE.retention`` starts when the
    image's first presentation ends. It is the least share of its value at that time that any synapse has
    between the image's pixels and its category, in either direction.
    """
    protocol = Protocol(
        Epoch(each.duration, {IMAGE: images[each.image_name]}, each.label) for each in presentations
    )
    recording, weights, history = present_with_snapshots(job, protocol, condition, LEARNED_WEIGHTS)
    history = {name: np.dstack([copies, weights[name]]) for name, copies in history.items()}
    winners, traces = find_winners(recording), dict(recording.traces)
    templates = {
        category: Trace(
            categories.select_category_weights(history, category)["top_down"], 0.0, SNAPSHOT_INTERVAL_S
        )
        for category in set(winners.values())
        if category is not None
    }
    for label, category in winners.items():
        if category is None:
            continue
        traces[label] = templates[category]
        if label in images:
            first = round(recording.epochs[label][1] / SNAPSHOT_INTERVAL_S)
            pathways = categories.select_assembly_weights(history, category).values()
            synapses = np.concatenate([*pathways])[:, np.flatnonzero(images[label]), first:]
            with np.errstate(invalid="ignore", divide="ignore"):  # a weight of 0 has no share
                retention = (synapses / synapses[..., :1]).min((0, 1))
            traces[label + RETENTION_SUFFIX] = Trace(
                retention, first * SNAPSHOT_INTERVAL_S, SNAPSHOT_INTERVAL_S
            )
    winner = winners[presentations[0].label]
    return Outcome(
        {condition: replace(recording, traces=traces, arrays={**recording.arrays, **images})},
        label_weights(weights, get_centre(job.parameters.side) if winner is None else winner),
    )


def get_template(recording: Recording, label: str, time: float) -> np.ndarray:
    """Return the top-down weights of a presentation's winner, at the snapshot nearest ``time``."""
    trace = recording.traces[label]
    return trace.values[:, np.abs(trace.times - time).argmin()]


def get_lowest_retention(recording: Recording, image_name: str, stop: float = np.inf) -> float:
    """Return the minimum of an image's retention until ``stop``; NaN if no category learned it."""
    trace = recording.traces.get(image_name + RETENTION_SUFFIX)
    return np.nan if trace is None else float(trace.values[trace.times < stop + trace.step / 2].min())
