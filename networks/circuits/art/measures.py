"""Categories, search and stability, beside the algorithm's answer."""

import numpy as np

from networks.circuits.art import algorithm
from networks.circuits.art.equations import BOTTOM_UP, TOP_DOWN, find_committed_templates
from networks.circuits.art.parameters import Art
from networks.circuits.shared.measures import (
    compute_relative_error,
    get_time_step_ms,
)
from spiking.result import Run
from spiking.signals import Metrics


def concatenate_passes(run: Run, name: str) -> np.ndarray:
    return np.concatenate([recording.arrays[name] for recording in run.conditions.values()])


def list_category_nodes(run: Run, parameters: Art) -> list[int]:
    """Return the node of each category: those committed at the start, then others in order of first use."""
    committed_nodes = find_committed_templates(run.start, parameters)
    return list(dict.fromkeys([*committed_nodes, *concatenate_passes(run, "winners").tolist()]))


def get_assignments(run: Run, parameters: Art) -> np.ndarray:
    """Return the category of each presentation."""
    nodes = list_category_nodes(run, parameters)
    return np.array([nodes.index(node) for node in concatenate_passes(run, "winners")])


def compute_metrics(run: Run, parameters: Art) -> Metrics:
    patterns, categories, nodes = (
        concatenate_passes(run, "patterns"),
        get_assignments(run, parameters),
        list_category_nodes(run, parameters),
    )
    resets = concatenate_passes(run, "resets").reshape(parameters.trials, -1)
    templates = list(find_committed_templates(run.start, parameters).values())
    expected, _ = algorithm.cluster_patterns(patterns, parameters, templates)
    previous_categories: dict[bytes, int] = {}
    follows_rule, is_recoded = [], []
    for pattern, category in zip(patterns, categories, strict=True):
        follows_rule.append(category in algorithm.find_best_categories(pattern, templates, parameters))
        algorithm.update_template(pattern, category, templates)
        is_recoded.append(previous_categories.get(pattern.tobytes(), category) != category)
        previous_categories[pattern.tobytes()] = category
    recoded_by_pass = np.reshape(is_recoded, resets.shape).sum(1)
    exact = np.array(templates, float)
    errors = [
        compute_relative_error(run.weights[TOP_DOWN].T[nodes], exact),
        compute_relative_error(
            run.weights[BOTTOM_UP][nodes], exact / (parameters.a + exact.sum(1, keepdims=True))
        ),
    ]
    return {
        "categories": len(nodes),
        "assignments": " ".join(map(str, categories[-resets.shape[1] :])),
        "same_as_algorithm": np.mean(categories == expected),
        "by_the_rule": np.mean(follows_rule),
        "first_pass.categories": len(set(categories[: resets.shape[1]])),
        "first_pass.searched": np.mean(resets[0] > 0),
        "last_pass.searched": np.mean(resets[-1] > 0),
        "last_pass.recoded": int(recoded_by_pass[-1]),
        "later_passes.min_recoded": int(recoded_by_pass[1:].min()) if parameters.trials > 1 else None,
        "closed_form_error": np.max(errors),
        "time_step_ms": get_time_step_ms(run, parameters),
    }
