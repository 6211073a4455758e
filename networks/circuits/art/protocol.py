"""Each pattern stays on until a category has resonated and learned, and a blank follows."""

import numpy as np

from networks.circuits.art.algorithm import cluster_patterns
from networks.circuits.art.equations import (
    LEARNING_COMPLETE,
    circuit,
    find_committed_templates,
    initialize_weights,
)
from networks.circuits.art.parameters import Art
from networks.circuits.art.patterns import create_patterns
from networks.circuits.parts import Epoch, Trial
from networks.circuits.parts.lowering import poll_arrays, start_trial
from networks.circuits.shared.protocol import compute_response
from spiking.errors import InputError, SimulationError
from spiking.experiment import Outcome, Response
from spiking.job import Job
from spiking.network import Network
from spiking.progress import track_progress
from spiking.result import Arrays

FIRST_POLL_S, POLL_INTERVAL_S, BLANK_S = 0.55, 0.25, 0.05


def build_network(job: Job[Art]) -> Network:
    feature_count = _get_patterns(job, "patterns").shape[1]
    return circuit(initialize_weights(feature_count, job.parameters)).build_network(job)


def simulate(job: Job[Art]) -> Outcome:
    parameters, patterns, simulator = job.parameters, _get_patterns(job, "patterns"), job.create_simulator()
    _validate_category_count(job, patterns)
    weights: Arrays = {}
    recordings = {}
    with track_progress("Learning") as report_progress:
        for number in range(1, parameters.trials + 1):
            with start_trial(simulator, job.stream("pass", number), weights) as trial:
                searches = []
                for pattern in patterns:
                    searches.append(_run_search(trial, pattern, parameters))
                    report_progress((number - 1 + len(searches) / len(patterns)) / parameters.trials)
                onsets, winners, resets = zip(*searches, strict=True)
                recordings[f"pass-{number}"] = trial.recording(
                    patterns=patterns, onsets=onsets, winners=winners, resets=resets
                )
                weights = trial.learned()
    return Outcome(recordings, weights)


def learn_weights(job: Job[Art]) -> Arrays:
    return simulate(job.but(trials=1)).weights


def held_out(job: Job[Art], trial_index: int) -> Response:
    """Present new noisy copies, or the user's own patterns, long enough to search but without learning."""
    conditions = {
        f"pattern-{k}": [Epoch(0.5, _create_inputs(pattern), "early"), Epoch(1.5, label="late")]
        for k, pattern in enumerate(_get_patterns(job, "held out")[:12])
    }
    return compute_response(job.but(learning_rate=0), conditions, trial_index, "orienting")


def _get_patterns(job: Job[Art], label: str) -> np.ndarray:
    return job.input["patterns"] if job.input else create_patterns(job.parameters, job.rng(label))


def _validate_category_count(job: Job[Art], patterns: np.ndarray) -> None:
    parameters = job.parameters
    initial_templates = find_committed_templates(job.start, parameters).values()
    _, templates = cluster_patterns(np.tile(patterns, (parameters.trials, 1)), parameters, initial_templates)
    if parameters.matching and len(templates) > parameters.categories:
        raise InputError(
            f"categories={parameters.categories}: these patterns need {len(templates)} at a vigilance of "
            f"{parameters.vigilance:g}. Give more (the range is {parameters.format_range('categories')}), "
            "or a lower vigilance."
        )


def _create_inputs(pattern: np.ndarray) -> Arrays:
    return {
        "features.I": pattern,
        "orienting.input_size": pattern.sum(),
        **dict.fromkeys(("gain_control.present", "categories.present"), np.array(pattern.any())),
    }


def _run_search(trial: Trial, pattern: np.ndarray, parameters: Art) -> tuple[float, int, int]:
    """Return the pattern's onset, the node that learned it, and the number of nodes that were reset."""
    onset, timeout = trial.time, 2 + 2 * parameters.categories * parameters.si("tau_choice")
    state = poll_arrays(trial, "categories.held", "categories.y")
    trial.run(Epoch(FIRST_POLL_S, _create_inputs(pattern)))
    while True:
        held, is_reset = state["categories.held"], state["categories.y"] < 0.5
        if held.max() >= LEARNING_COMPLETE:
            break
        if is_reset.all():
            raise InputError(
                f"categories={parameters.categories}: every node was reset by one pattern. Give more "
                "categories or a lower vigilance; or, if some nodes are still unused, a larger pool."
            )
        if trial.time - onset > timeout:
            raise SimulationError(
                f"No category resonated in {trial.time - onset:.0f} s with pool={parameters.pool}. Use a "
                "larger pool, or weaker edits."
            )
        trial.run(Epoch(POLL_INTERVAL_S))
    trial.run(Epoch(BLANK_S, _create_inputs(np.zeros_like(pattern))))
    return onset, int(held.argmax()), int(is_reset.sum())
