"""Divides a picture's elements among overlapping tiles, and joins the tiles' synchrony into groups."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from networks.pglissom.stimuli import RETINA_CENTRE
from networks.pglissom.viewing.displays import BACKGROUND, NO_ELEMENT, Condition
from spiking.result import Arrays

TILE_SIDE, OVERLAP_COUNT = 33, 3
"""Each element lies in ``OVERLAP_COUNT`` tiles along each axis, and so meets several parts of the map."""
MIN_SHARED_TILE_COUNT = 4
"""In fewer tiles, unrelated elements often share a phase by chance. Neighbours share at least this many."""
_MAX_CORRELATION = 0.99
_OFF_RETINA = -100.0

type PairCorrelations = tuple[np.ndarray, np.ndarray]
"""Rows of two elements' indices, and each row's correlation."""


def create_tiles(elements: np.ndarray, min_count: int = 1) -> Arrays:
    """Return the tiles that hold at least two of ``elements``, with the fullest first.

    Each tile is one display. They are repeated until there are at least ``min_count``. If no tile holds two
    elements, those that hold one are returned.

    Returns
    -------
    Arrays
        ``element_indices`` is tiles x slots, padded with ``NO_ELEMENT``. ``elements`` is tiles x slots x
        (x, y, orientation) on the retina, and ``tile_centres`` gives each tile's position in the picture.
    """
    positions, stride = elements[:, :2], TILE_SIDE / OVERLAP_COUNT
    cells = np.floor(positions / stride).astype(int)
    offsets = np.array(list(product(range(OVERLAP_COUNT), repeat=2)))
    corners, tile_indices, counts = np.unique(
        (cells[:, None] - offsets).reshape(-1, 2), axis=0, return_inverse=True, return_counts=True
    )
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= min(int(counts.max()), 2))]
    indices = np.full((len(order), counts.max()), NO_ELEMENT)
    for row, tile in zip(indices, order, strict=True):
        row[: counts[tile]] = np.flatnonzero(tile_indices == tile) // len(offsets)
    repeats = -(-min_count // len(order))
    indices, centres = np.tile(indices, (repeats, 1)), np.tile(corners[order] * stride, (repeats, 1))
    centres += TILE_SIDE / 2
    displays = elements[indices]
    displays[..., :2] += RETINA_CENTRE - centres[:, None]
    displays[indices == NO_ELEMENT] = _OFF_RETINA
    return {"elements": displays, "element_indices": indices, "tile_centres": centres}


def create_tile_condition(tiles: Arrays) -> Condition:
    """Return the condition that presents each tile of ``create_tiles`` once."""
    indices = tiles["element_indices"]
    return Condition(tiles["elements"], np.full(indices.shape[1], BACKGROUND), element_indices=indices)


def average_over_tiles(correlations: np.ndarray, element_indices: np.ndarray) -> PairCorrelations:
    """Return the pairs of elements that both fire in enough shared tiles, and their mean correlation there.

    ``correlations`` is tiles x slots x slots, with NaN for a silent or empty slot. The mean is of Fisher's z.
    """
    first, second = np.broadcast_arrays(element_indices[:, :, None], element_indices[:, None])
    is_pair = (first != NO_ELEMENT) & (first < second) & ~np.isnan(correlations)
    pairs, inverse, counts = np.unique(
        np.c_[first[is_pair], second[is_pair]], axis=0, return_inverse=True, return_counts=True
    )
    z = np.arctanh(correlations[is_pair].clip(-_MAX_CORRELATION, _MAX_CORRELATION))
    means = np.tanh(np.bincount(inverse, z) / counts)
    return pairs[counts >= MIN_SHARED_TILE_COUNT], means[counts >= MIN_SHARED_TILE_COUNT]


def link_elements(synchrony: PairCorrelations, element_count: int, min_correlation: float) -> np.ndarray:
    """Return each element's group by single linkage. Group 0 is the largest.

    A burst travels along a long contour, so its neighbours fire together although its distant parts do not.
    """
    pairs, correlations = synchrony
    first, second = pairs[correlations > min_correlation].T
    links = coo_array((np.ones(len(first)), (first, second)), shape=(element_count, element_count))
    return rank_by_size(connected_components(links, directed=False)[1])


def rank_by_size(labels: np.ndarray) -> np.ndarray:
    """Renumber labels from 0, with the most frequent first."""
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]


def merge_tiles(tile_sets: Sequence[Arrays], element_counts: Sequence[int]) -> Arrays:
    """Return the tiles of several pictures as one set, whose elements are numbered picture by picture."""
    slot_count = max(tiles["element_indices"].shape[1] for tiles in tile_sets)
    displays, indices = [], []
    for tiles, offset in zip(tile_sets, np.cumsum([0, *element_counts[:-1]]), strict=True):
        own_indices = tiles["element_indices"]
        padding = [(0, 0), (0, slot_count - own_indices.shape[1])]
        shifted = np.where(own_indices == NO_ELEMENT, NO_ELEMENT, own_indices + offset)
        indices.append(np.pad(shifted, padding, constant_values=NO_ELEMENT))
        displays.append(np.pad(tiles["elements"], [*padding, (0, 0)], constant_values=_OFF_RETINA))
    return {"elements": np.concatenate(displays), "element_indices": np.concatenate(indices)}
