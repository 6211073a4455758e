"""Cell positions, initial connectivity, and operations on weight matrices.

Positions and distances are in retinal pixels, with y upwards. A cell's index is side * row + column.
"""

from collections.abc import Mapping
from math import isqrt

import numpy as np
from scipy.sparse import csr_array

from spiking.network.connectivity import get_source_indices
from spiking.result import Arrays

RETINA_SIDE = 46
MAPPED_RANGE = (5.5, 39.5)
"""The part of each retinal axis that the layers cover, so that no receptive field is truncated."""
LAYERS = ("smap", "gmap")
WEIGHT_SOURCES = {
    "smap_A": "retina",
    "smap_E": "smap",
    "smap_I": "smap",
    "smap_C": "gmap",
    "gmap_A": "retina",
    "gmap_E": "gmap",
    "gmap_C": "smap",
}
"""The source of each learned matrix. Its name gives the target and the receptor: afferent, excitatory,
inhibitory or columnar. GMAP's inhibition is pooled, and has no matrix."""

type Weights = dict[str, csr_array]
"""Matrices of sources x targets, by the names in ``WEIGHT_SOURCES``."""

_CSR_ARRAYS = ("data", "indices", "indptr")


def compute_axis(side: int) -> np.ndarray:
    """Return the positions of a layer's rows, which are also those of its columns."""
    start, stop = MAPPED_RANGE
    return start + (stop - start) * (np.arange(side) + 0.5) / side


def create_grid(axis: np.ndarray) -> np.ndarray:
    """Return the (x, y) of each point of a square grid, in the order of cell indices."""
    return np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)


PIXEL_POSITIONS = create_grid(np.arange(float(RETINA_SIDE)))


def compute_positions(side: int) -> np.ndarray:
    return create_grid(compute_axis(side))


def get_sides(weights: Weights) -> dict[str, int]:
    return {layer: isqrt(weights[f"{layer}_A"].shape[1]) for layer in LAYERS}


def create_random_weights(
    sides: Mapping[str, int], radii: Mapping[str, float], rng: np.random.Generator
) -> Weights:
    """Return uniform random weights on a disc around each cell, truncated at the layer's edge."""
    axes = {"retina": np.arange(float(RETINA_SIDE))} | {layer: compute_axis(sides[layer]) for layer in LAYERS}
    return {
        name: _create_disc_weights(axes[source], axes[name[:4]], radii[name], rng)
        for name, source in WEIGHT_SOURCES.items()
    }


def _create_disc_weights(
    source_axis: np.ndarray, target_axis: np.ndarray, radius: float, rng: np.random.Generator
) -> csr_array:
    squared_offsets = (source_axis[:, None] - target_axis) ** 2
    targets, counts = [], []
    for vertical in squared_offsets:  # one row of sources, and only the rows of targets within the radius
        rows = np.flatnonzero(vertical <= radius**2)
        is_inside = vertical[rows, None] + squared_offsets[:, None, :] <= radius**2
        _, row, column = np.nonzero(is_inside)
        targets.append((rows[row] * len(target_axis) + column).astype(np.int32))
        counts.append(is_inside.sum(axis=(1, 2)))
    indices, indptr = np.concatenate(targets), np.append(0, np.cumsum(counts)).astype(np.int32)
    shape = len(source_axis) ** 2, len(target_axis) ** 2
    return normalize_weights(csr_array((1 - rng.random(len(indices)), indices, indptr), shape=shape))


def replace_values(matrix: csr_array, values: np.ndarray) -> csr_array:
    """Return a matrix with the same synapses and the weights ``values``."""
    return csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def normalize_weights(matrix: csr_array) -> csr_array:
    """Scale the weights into each cell so that they sum to 1."""
    return replace_values(matrix, matrix.data / matrix.sum(axis=0)[matrix.indices])


def select_synapses(matrix: csr_array, mask: np.ndarray) -> csr_array:
    """Delete the synapses outside ``mask``, and normalise the others."""
    selected = replace_values(matrix, matrix.data * mask).copy()
    selected.eliminate_zeros()
    return normalize_weights(selected)


def compute_synapse_lengths(lateral: csr_array) -> np.ndarray:
    """Return the length of each synapse of a projection within one layer."""
    positions = compute_positions(isqrt(lateral.shape[0]))
    return np.hypot(*(positions[get_source_indices(lateral)] - positions[lateral.indices]).T)


def serialize_weights(weights: Weights) -> Arrays:
    """Return the arrays that ``Run.weights`` stores."""
    return {f"{name}.{key}": getattr(matrix, key) for name, matrix in weights.items() for key in _CSR_ARRAYS}


def deserialize_weights(arrays: Mapping[str, np.ndarray]) -> Weights:
    source_counts = {name: len(arrays[f"{name}.indptr"]) - 1 for name in WEIGHT_SOURCES}
    return {
        name: csr_array(
            tuple(arrays[f"{name}.{key}"] for key in _CSR_ARRAYS),
            shape=(source_counts[name], source_counts[f"{name[:4]}_E"]),
        )
        for name in WEIGHT_SOURCES
    }
