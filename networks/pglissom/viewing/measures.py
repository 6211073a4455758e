"""Measures of grouping. Synchrony is Pearson's correlation of multi-unit activity.

In the rate form, a region's activity is its summed rate. A silent region has no correlation. It is
excluded from every mean, and counted in ``silent_share``.
"""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from networks.pglissom.viewing.displays import BACKGROUND, NO_ELEMENT
from networks.pglissom.viewing.parameters import ViewingParameters
from networks.pglissom.viewing.tiles import average_over_tiles, link_elements, rank_by_size
from spiking.result import Recording, Run
from spiking.signals import Metrics

MIN_SPIKE_COUNT = 10
"""A region with fewer spikes in the analysed steps of a trial is silent."""
MIN_VARIATION = 1e-3
"""Activity with a lower coefficient of variation has settled, and has no correlation."""
SILENT = -1


def find_silent_regions(recording: Recording) -> np.ndarray:
    """Return a mask of trials x elements."""
    return recording.arrays["mua"].sum(axis=2) < MIN_SPIKE_COUNT


def compute_silent_share(recording: Recording) -> float:
    """Return the fraction of the shown elements whose regions are silent."""
    is_silent = find_silent_regions(recording)
    if "element_indices" in recording.arrays:
        return float(is_silent[recording.arrays["element_indices"] != NO_ELEMENT].mean())
    return float(is_silent[:, recording.arrays["shown"]].mean())


def compute_correlations(recording: Recording) -> np.ndarray:
    """Return trials x elements x elements, with NaN where either region is silent or has settled."""
    mua = recording.arrays["mua"]
    is_varying = ~find_silent_regions(recording) & (mua.std(axis=2) > MIN_VARIATION * mua.mean(axis=2))
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.array([np.atleast_2d(np.corrcoef(trial)) for trial in mua * is_varying[..., None]])


def create_pair_masks(contour: np.ndarray) -> dict[str, np.ndarray]:
    """Return the pairs of elements within a contour, across contours, and with the background."""
    is_contour = contour != BACKGROUND
    are_contours, is_same = np.outer(is_contour, is_contour), contour[:, None] == contour
    return {
        "within": np.triu(are_contours & is_same, 1),
        "across": np.triu(are_contours & ~is_same),
        "background": np.outer(is_contour, ~is_contour),
    }


def compute_nanmean(values: np.ndarray, axis: int | None = None) -> np.ndarray:
    """Return ``np.nanmean``, without its warning if every value is NaN."""
    is_defined = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.where(is_defined, values, 0).sum(axis) / is_defined.sum(axis)


def compute_standard_error(values: np.ndarray) -> float:
    defined = values[~np.isnan(values)]
    return float(defined.std(ddof=1) / np.sqrt(len(defined))) if len(defined) > 1 else np.nan


def compute_trial_correlations(recording: Recording, kind: str) -> np.ndarray:
    """Return each trial's mean correlation over one kind of pair in ``create_pair_masks``."""
    mask = create_pair_masks(recording.arrays["contour"])[kind]
    return compute_nanmean(compute_correlations(recording)[:, mask], axis=1)


def compute_region_rates(recording: Recording) -> np.ndarray:
    """Return spikes per step and cell, as trials x elements. NaN for a region without cells."""
    mua = recording.arrays["mua"]
    sizes = (recording.arrays["regions"][:, None] == np.arange(mua.shape[1])[:, None]).sum(axis=2)
    return mua.mean(axis=2) / np.where(sizes, sizes, np.nan)


def cluster_elements(recording: Recording, min_correlation: float) -> np.ndarray:
    """Return each element's group by average linkage, or ``SILENT``. Group 0 is the largest."""
    similarity = compute_nanmean(compute_correlations(recording), axis=0)
    is_active = ~np.isnan(np.diag(similarity))
    groups = np.where(is_active, 0, SILENT)
    if is_active.sum() > 1:
        distance = np.clip(1 - np.nan_to_num(similarity[np.ix_(is_active, is_active)]), 0, 2)
        tree = linkage(squareform(distance, checks=False), "average")
        labels = fcluster(tree, 1 - min_correlation, "distance") - 1
        groups[is_active] = rank_by_size(labels)
    return groups


def group_tiled_elements(recording: Recording, element_count: int, min_correlation: float) -> np.ndarray:
    """Return the group of each of a picture's elements, or ``SILENT``. Group 0 is the largest."""
    indices = recording.arrays["element_indices"]
    groups = link_elements(
        average_over_tiles(compute_correlations(recording), indices), element_count, min_correlation
    )
    is_shown = indices != NO_ELEMENT
    groups[np.setdiff1d(indices[is_shown], indices[is_shown & ~find_silent_regions(recording)])] = SILENT
    return groups


def find_input_groups(run: Run, parameters: ViewingParameters) -> np.ndarray:
    """Return the group of each element of the user's list or picture, or ``SILENT``."""
    if "picture" in run.input:
        element_count = len(run.input["picture_elements"])
        return group_tiled_elements(run["input"], element_count, parameters.group_correlation)
    return cluster_elements(run["input"], parameters.group_correlation)


def compute_grouping_metrics(run: Run) -> dict[str, float]:
    """Return each condition's mean correlation for each kind of pair, and its silent share."""
    metrics: dict[str, float] = {}
    for name, recording in run.conditions.items():
        for kind, mask in create_pair_masks(recording.arrays["contour"]).items():
            if mask.any():
                values = compute_trial_correlations(recording, kind)
                metrics[f"{name}.{kind}"] = float(compute_nanmean(values))
                metrics[f"{name}.{kind}_se"] = compute_standard_error(values)
        metrics[f"{name}.silent_share"] = compute_silent_share(recording)
    return metrics


def compute_input_metrics(run: Run, parameters: ViewingParameters) -> Metrics:
    """Return the groups of a user's own display."""
    labels = find_input_groups(run, parameters)
    clusters = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
    groups = [cluster for cluster in clusters if len(cluster) > 1]
    tiling = {}
    if "picture" in run.input:
        tiling["input.picture_scale"] = float(run.input["picture_size"].max())
        tiling["input.tiles"] = len(run.input["elements"])
    return {
        **tiling,
        "input.elements": len(labels),
        "input.groups": len(groups),
        **{f"input.group-{number}": " ".join(map(str, group)) for number, group in enumerate(groups, 1)},
        **compute_grouping_metrics(run),
    }
