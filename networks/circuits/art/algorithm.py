"""ART 1 with fast learning as a rule on sets: the exact answer that the dynamics should reach."""

from collections.abc import Iterable

import numpy as np

from networks.circuits.art.parameters import Art


def find_best_categories(pattern: np.ndarray, templates: list[np.ndarray], parameters: Art) -> list[int]:
    """Return the categories with most evidence of those that pass the vigilance test, or a new one."""
    committed = np.reshape(templates, (-1, len(pattern))).astype(bool)
    overlaps = (committed & pattern).sum(1)
    candidates = np.flatnonzero(overlaps / pattern.sum() >= parameters.vigilance)
    if not candidates.size:
        return [len(templates)]
    evidence = (overlaps / (parameters.a + committed.sum(1)))[candidates]
    return candidates[evidence == evidence.max()].tolist()


def update_template(pattern: np.ndarray, category: int, templates: list[np.ndarray]) -> None:
    if category == len(templates):
        templates.append(pattern)
    templates[category] = templates[category] & pattern


def cluster_patterns(
    patterns: Iterable[np.ndarray], parameters: Art, initial_templates: Iterable[np.ndarray] = ()
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return each presentation's category, and the final templates."""
    categories: list[int] = []
    templates = list(initial_templates)
    for pattern in patterns:
        categories.append(find_best_categories(pattern, templates, parameters)[0])
        update_template(pattern, categories[-1], templates)
    return np.array(categories), templates
