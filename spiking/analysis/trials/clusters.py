"""The cluster-based permutation test between two sets of trials."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from spiking.errors import InputError

CLUSTER_ALPHA = 0.05
"""The pointwise level that forms clusters, and the family-wise level at which they are reported."""
_BLOCK_PERMUTATIONS = 25


@dataclass(frozen=True, eq=False)
class ClusterTest:
    """The result of `run_cluster_test`. Clusters are sorted by the magnitude of their mass, largest first."""

    t_values: np.ndarray
    """Student's t of the first set minus the second, with the shape of one trial. NaN where not tested."""
    cluster_indices: np.ndarray
    """The cluster of each point, or -1."""
    masses: np.ndarray
    """Each cluster's sum of t."""
    p_values: np.ndarray
    """Each cluster's probability, corrected for the whole map and both signs."""

    @property
    def p_value(self) -> float:
        """The p-value of any difference between the two sets."""
        return float(self.p_values.min(initial=1))

    def get_significant_mask(self, alpha: float = CLUSTER_ALPHA) -> np.ndarray:
        """Return a mask of the points in clusters with a p-value of at most ``alpha``."""
        return np.isin(self.cluster_indices, np.flatnonzero(self.p_values <= alpha))


def run_cluster_test(a: ArrayLike, b: ArrayLike, *, permutations: int = 1000, seed: int = 0) -> ClusterTest:
    """Test whether two independent sets of trials differ anywhere (Maris and Oostenveld 2007).

    Adjacent points whose t has the same sign and a two-sided p below 0.05 form a cluster. Its sum of t is
    compared with the largest such magnitude in each permutation of the trials, as in MNE's
    ``permutation_cluster_test``. A significant cluster shows that the sets differ; its extent is not tested.

    Parameters
    ----------
    a, b
        Arrays with shape (trials, times) or (trials, frequencies, times). A point with a NaN is not tested.
    permutations
        The number of assignments of trials to the sets, the observed one included.
    seed
        Decides the permutations.

    Returns
    -------
    ClusterTest
        It has no cluster if no point passes the threshold.

    Raises
    ------
    InputError
        If a set has fewer than 2 trials, or the trials' shapes differ.
    """
    a, b = np.asarray(a), np.asarray(b)
    if a.ndim < 2 or a.shape[1:] != b.shape[1:] or min(len(a), len(b)) < 2:
        raise InputError(
            f"a and b must each hold at least 2 trials of one shape; got shapes {a.shape} and {b.shape}."
        )
    if permutations < 2:
        raise InputError(f"permutations must be at least 2; got permutations={permutations}.")
    shape, count = a.shape[1:], len(a) + len(b)
    scores = np.concatenate([a, b], dtype=float).reshape(count, -1)
    is_tested = np.isfinite(scores).all(0)
    scores[:, ~is_tested] = 0
    scores -= scores[0].copy()  # a constant becomes exactly zero
    scores -= scores.mean(0)
    norms = np.sqrt(np.einsum("ij,ij->j", scores, scores) * (len(a) * len(b) / count))
    scores /= np.where(norms > 0, norms, 1)
    # The sum of a set's scores is their correlation with membership, so one product serves a whole block.
    correlations = scores[: len(a)].sum(0).reshape(shape)
    cluster_numbers, masses, _ = _find_clusters(correlations[None], count)
    rng, max_masses = np.random.default_rng(seed), [np.abs(masses).max(initial=0)]
    while len(masses) and (remaining_count := permutations - len(max_masses)):
        is_first = np.zeros((min(remaining_count, _BLOCK_PERMUTATIONS), count))
        for row in is_first:
            row[rng.permutation(count)[: len(a)]] = 1
        max_masses += _find_clusters((is_first @ scores).reshape(-1, *shape), count)[2].tolist()
    order = np.argsort(-np.abs(masses), kind="stable")
    lower_counts = np.searchsorted(np.sort(max_masses), np.abs(masses[order]) * (1 - 1e-8))
    return ClusterTest(
        np.where(is_tested.reshape(shape), _convert_to_t(correlations, count), np.nan),
        np.append(-1, np.argsort(order))[cluster_numbers.sum(0)],
        masses[order],
        (permutations - lower_counts) / permutations,
    )


def _convert_to_t(correlations: np.ndarray, trial_count: int) -> np.ndarray:
    return correlations * np.sqrt((trial_count - 2) / np.maximum(1 - correlations**2, 1e-9))


def _find_clusters(correlations: np.ndarray, trial_count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the cluster numbers from 1, each cluster's sum of t, and each map's largest magnitude of a sum.

    ``correlations`` is a stack of maps. The numbers are a stack for positive t followed by one for negative.
    """
    from scipy import ndimage

    t_threshold = special.stdtrit(trial_count - 2, 1 - CLUSTER_ALPHA / 2)
    threshold = t_threshold / np.sqrt(t_threshold**2 + trial_count - 2)
    is_member = np.concatenate([correlations > threshold, correlations < -threshold])
    adjacency = ndimage.generate_binary_structure(correlations.ndim, 1)
    adjacency[[0, 2]] = False  # the maps of a stack are not neighbours
    numbers, _ = ndimage.label(is_member, adjacency)
    member_indices = np.flatnonzero(is_member)
    member_numbers, point_indices = numbers.ravel()[member_indices], member_indices % correlations.size
    masses = np.bincount(member_numbers, _convert_to_t(correlations.ravel()[point_indices], trial_count))
    max_masses = np.zeros(len(correlations))
    np.maximum.at(max_masses, point_indices // correlations[0].size, np.abs(masses[member_numbers]))
    return numbers, masses[1:], max_masses
