"""Which cell connects to which, as a sparse matrix of sources x targets."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from spiking.errors import InputError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

type Matrix = ArrayLike | csr_array


class Connectivity:
    """The relative weight of each synapse of a projection.

    Parameters
    ----------
    matrix
        Sources x targets, dense or sparse, or a function that returns it. A function is called on first
        use, so a network can be listed and edited before its weights are trained.
    """

    def __init__(self, matrix: Matrix | Callable[[], Matrix]) -> None:
        self._source = matrix

    @cached_property
    def matrix(self) -> csr_array:
        """Read-only, with sorted indices. A zero that a sparse matrix stores remains a synapse."""
        from scipy.sparse import csr_array

        matrix = csr_array(self._source() if callable(self._source) else self._source, dtype=float)
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        matrix.data = matrix.data.view()
        matrix.data.flags.writeable = False
        return matrix


def parse_connectivity(value: Connectivity | Matrix | str, shape: tuple[int, int]) -> Connectivity:
    """Check and copy a user's matrix, or make that of ``"all"`` or ``"one-to-one"``."""
    from scipy.sparse import csr_array, eye_array

    if isinstance(value, Connectivity):
        return value
    if isinstance(value, str):
        if value == "all":
            return Connectivity(partial(np.ones, shape))
        if value == "one-to-one" and shape[0] == shape[1]:
            return Connectivity(eye_array(shape[0]))
        raise InputError(
            f"connectivity={value!r}: give 'all', a matrix of shape {shape}, or 'one-to-one' between "
            "populations of one size."
        )
    try:
        matrix = csr_array(value, dtype=float, copy=True)
    except TypeError, ValueError:
        raise InputError(f"connectivity must be a matrix of numbers, of shape {shape}.") from None
    if matrix.shape != shape:
        raise InputError(f"connectivity has shape {matrix.shape}; expected {shape}, sources x targets.")
    if not np.isfinite(matrix.data).all():
        raise InputError("connectivity must hold finite numbers; it has NaN or infinity.")
    return Connectivity(matrix)


def get_source_indices(matrix: csr_array) -> np.ndarray:
    """Return the source of each synapse. ``matrix.indices`` holds its target."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def shuffle_sources(
    matrix: csr_array, rng: np.random.Generator, positions: tuple[np.ndarray, np.ndarray] | None = None
) -> csr_array:
    """Give each target's weights to a random permutation of the sources.

    With ``positions`` of the sources and targets, a weight stays at its distance, rounded to a whole unit.
    """
    source_count, target_count = matrix.shape
    incoming = matrix.T.tocsr(copy=True)
    new_sources, distances = np.empty(source_count, np.int32), np.zeros(source_count)
    for target in range(target_count):
        if positions is not None:
            distances = np.rint(np.hypot(*(positions[0] - positions[1][target]).T))
        new_sources[np.argsort(distances)] = np.argsort(distances + rng.random(source_count))
        synapses = slice(*incoming.indptr[target : target + 2])
        incoming.indices[synapses] = new_sources[incoming.indices[synapses]]
    return incoming.T.tocsr()
