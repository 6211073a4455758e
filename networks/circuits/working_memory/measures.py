"""The stored gradient, the order of recall, and the winning chunk."""

import numpy as np

from networks.circuits.parts import mean_hz
from networks.circuits.shared.measures import (
    compute_ratio,
    compute_relative_error,
    get_time_step_ms,
)
from networks.circuits.working_memory.equations import SCALE, WORDS, compute_gradient
from networks.circuits.working_memory.parameters import WorkingMemory
from networks.circuits.working_memory.protocol import LONG_LENGTH, SHORT_LENGTH
from spiking.result import Recording, Run
from spiking.signals import Metrics


def compute_stored_activity(
    recording: Recording, parameters: WorkingMemory, epoch: str = "stored"
) -> np.ndarray:
    return mean_hz(recording, "items", epoch) / (SCALE * parameters.peak_rate)


def find_recall_order(recording: Recording, parameters: WorkingMemory) -> np.ndarray:
    """Return the items whose recall nodes fired a burst, sorted by its mean time."""
    rates = recording.traces["recall"].during(recording.epochs["rehearsal"])
    bursts = rates.values * (rates.values > parameters.peak_rate / 2)
    recalled_items = np.flatnonzero(bursts.any(1))
    return recalled_items[np.argsort(bursts[recalled_items] @ rates.times / bursts[recalled_items].sum(1))]


def compute_metrics(run: Run, parameters: WorkingMemory) -> Metrics:
    metrics: Metrics = {}
    if parameters.task != "words":
        metrics |= _measure_recall([run[f"recall-{k}"] for k in range(1, parameters.trials + 1)], parameters)
    if parameters.task == "all":
        metrics |= _measure_long_list(run["long-list"], parameters)
    if parameters.task != "recall":
        for word in WORDS:
            rates = mean_hz(run[word], "chunks", "stored")
            metrics[f"{word}.winner"] = WORDS[rates.argmax()] if rates.any() else None
            metrics[f"{word}.share"] = compute_ratio(rates[WORDS.index(word)], rates.sum())
    return metrics | {"time_step_ms": get_time_step_ms(run, parameters)}


def _measure_recall(trials: list[Recording], parameters: WorkingMemory) -> Metrics:
    x = np.mean([compute_stored_activity(recording, parameters)[:SHORT_LENGTH] for recording in trials], 0)
    orders = [find_recall_order(recording, parameters) for recording in trials]
    displacements = np.concatenate([np.abs(order - np.arange(len(order))) for order in orders])
    return {
        "short.falling_steps": int((np.diff(x) < 0).sum()),
        "recall.order": " ".join(map(str, orders[0] + 1)),
        "recall.correct": (displacements == 0).sum() / (SHORT_LENGTH * len(trials)),
        "recall.neighbour_share": compute_ratio((displacements == 1).sum(), (displacements > 0).sum()),
    }


def _measure_long_list(recording: Recording, parameters: WorkingMemory) -> Metrics:
    x = compute_stored_activity(recording, parameters)
    snapshots = [
        compute_stored_activity(recording, parameters, f"after-{count}")
        for count in range(1, LONG_LENGTH + 1)
    ]
    first, middle, last = x[:3].mean(), x[7:12].mean(), x[-3:].mean()
    ratio_changes = [
        compute_ratio(compute_ratio(x[k], x[k - 1]), compute_ratio(snapshots[k][k], snapshots[k][k - 1]))
        for k in range(1, LONG_LENGTH)
    ]
    return {
        "long.primacy": compute_ratio(first, middle),
        "long.recency": compute_ratio(last, middle),
        "long.total": x.sum(),
        "long.ratio_kept": ratio_changes[0],
        "long.min_ratio_kept": np.min(ratio_changes),
        "long.max_ratio_kept": np.max(ratio_changes),
        "closed_form_error": compute_relative_error(x, compute_gradient(LONG_LENGTH, parameters)),
    }
