"""Connectivity between columns, and the moments of any connectivity that the rate form needs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from spiking.cells.description import get_cell
from spiking.network import Connectivity, Network, Projection

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class ColumnConnectivity(Connectivity):
    """Each target cell has synapses of one weight from the cells of each source column.

    Neither form needs the matrix of all cells while every cell of a column is a source.

    Parameters
    ----------
    weights
        The relative weight of one synapse, as source columns x target columns.
    shape
        The sizes of the source and the target population.
    input_count
        How many cells of a source column each target cell draws, without repetition. By default, all.
    seed
        Decides those draws.
    """

    def __init__(
        self,
        weights: ArrayLike,
        shape: tuple[int, int],
        input_count: int | None = None,
        seed: int | Sequence[int] = 1,
    ) -> None:
        super().__init__(self._draw_matrix)
        self.weights, self._shape, self._seed = np.atleast_2d(np.asarray(weights, float)), shape, seed
        self.column_sizes: list[int] = np.floor_divide(shape, self.weights.shape).tolist()
        self.input_count = self.column_sizes[0] if input_count is None else input_count
        if np.mod(shape, self.weights.shape).any() or not 0 < self.input_count <= self.column_sizes[0]:
            raise ValueError(
                f"weights of shape {self.weights.shape} must divide shape={shape}, and input_count="
                f"{input_count} must be from 1 to the size of a source column."
            )

    def _draw_matrix(self) -> csr_array:
        """Draw one source from each of ``input_count`` strata of a column, at a cost linear in synapses."""
        from scipy.sparse import csr_array

        source_size, target_size = self.column_sizes
        source_columns, target_columns = (each[:, None, None] for each in np.nonzero(self.weights))
        edges = np.linspace(0, source_size, self.input_count + 1).round().astype(np.int32)
        shape = len(source_columns), target_size, self.input_count
        sources = np.random.default_rng(self._seed).integers(edges[:-1], edges[1:], shape, np.int32)
        sources += source_size * source_columns.astype(np.int32)
        targets = (target_size * target_columns + np.arange(target_size)[:, None]).astype(np.int32)
        weights = np.broadcast_to(self.weights[source_columns, target_columns], shape).ravel()
        return csr_array((weights, (sources.ravel(), np.broadcast_to(targets, shape).ravel())), self._shape)


def is_common_input(projection: Projection) -> bool:
    """Return whether the cells of a target column all receive one waveform.

    Its fluctuation is that of the source's population rate, which inhibitory feedback largely cancels
    (Tetzlaff et al. 2012). So the rate form takes its mean, and gives the cells no noise from it.
    """
    connectivity = projection.connectivity
    return (
        isinstance(connectivity, ColumnConnectivity)
        and connectivity.input_count == connectivity.column_sizes[0]
        and projection.decay is not None
    )


def compute_column_moments(network: Network, projection: Projection) -> tuple[csr_array, csr_array]:
    """Return the sums of a target cell's relative weights and of their squares, as columns x columns."""
    from scipy.sparse import csr_array, eye_array, kron

    names = projection.source, projection.target
    column_counts = tuple(get_cell(network, name).column_count for name in names)
    connectivity = projection.connectivity
    if isinstance(connectivity, ColumnConnectivity):
        repeats, remainders = np.divmod(column_counts, connectivity.weights.shape)
        if not remainders.any():  # each of its columns is a whole number of the populations' columns
            weights = csr_array(np.kron(connectivity.weights, np.ones(repeats)))
            input_count = connectivity.input_count / repeats[0]
            return input_count * weights, input_count * weights**2
    sources, targets = (
        kron(eye_array(count), np.ones((network.populations[name].size // count, 1)), format="csr")
        for name, count in zip(names, column_counts, strict=True)
    )
    averages = targets * targets.shape[1] / targets.shape[0]
    matrix = projection.matrix
    return csr_array(sources.T @ matrix @ averages), csr_array(sources.T @ matrix**2 @ averages)
