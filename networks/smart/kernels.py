"""The weight matrix of each table row, in time and memory proportional to its synapses."""

from math import isqrt

import numpy as np
from scipy.sparse import csr_array

from networks.smart.assemblies import get_assembly_cells, get_categories
from networks.smart.stimuli import get_centre, get_expected_bar
from networks.smart.tables import ARCHIVED_SIDE, ProjectionRow

MIN_WEIGHT = 0.001
"""A smaller weight makes no synapse."""

type Synapses = tuple[np.ndarray, np.ndarray, np.ndarray]
"""The source, target and weight of each synapse."""


def compute_weights(row: ProjectionRow, source_count: int, target_count: int) -> csr_array:
    """Return the initial weights of ``row`` as sources x targets, before any variation."""
    sources, targets, weights = _compute_kernel(row, source_count, target_count)
    if row.taught_weight:
        sources, targets, weights = _insert_template(row, isqrt(source_count), (sources, targets, weights))
    is_synapse = weights >= MIN_WEIGHT
    if "mean" in row.notes:
        weights = weights * (ARCHIVED_SIDE**2 / source_count)
    coordinates = sources[is_synapse].astype(np.int32), targets[is_synapse].astype(np.int32)
    return csr_array((weights[is_synapse], coordinates), shape=(source_count, target_count))


def connect_all_pairs(weights: np.ndarray) -> csr_array:
    """Return a matrix that stores every element, so that a weight of 0 remains a synapse and can grow."""
    source_count, target_count = weights.shape
    targets = np.tile(np.arange(target_count, dtype=np.int32), source_count)
    row_starts = target_count * np.arange(source_count + 1, dtype=np.int32)
    return csr_array((weights.flatten(), targets, row_starts), shape=weights.shape)


def _compute_kernel(row: ProjectionRow, source_count: int, target_count: int) -> Synapses:
    if row.spread in ("all", "same"):
        pairs = (
            np.indices((source_count, target_count)) if row.spread == "all" else np.diag_indices(source_count)
        )
        return pairs[0].ravel(), pairs[1].ravel(), np.full(pairs[0].size, row.w)
    side, is_bounded = isqrt(source_count), "edge" in row.notes
    width = ARCHIVED_SIDE if isinstance(row.spread, str) else side
    steps = np.arange(1 - side, side) if is_bounded else np.arange(width) - width // 2
    offsets = np.array(np.meshgrid(steps, steps, indexing="ij"), np.int32).reshape(2, -1)
    squared_distances = (offsets**2).sum(0)
    sigma = np.inf if isinstance(row.spread, str) else row.spread
    profile = row.w * np.exp(-squared_distances / (2 * sigma**2))
    in_range = (profile >= MIN_WEIGHT) & ((squared_distances > 0) | ("ring" not in row.notes))

    # A population that is no sheet lies at the centre.
    is_sheet = target_count == source_count
    positions = np.arange(target_count) if is_sheet else np.full(target_count, get_centre(side))
    coordinates = np.array(np.divmod(positions, side), np.int32)[:, :, None] + offsets[:, None, in_range]
    is_inside = ((coordinates >= 0) & (coordinates < side)).all(0) | (not is_bounded)
    targets, offset_indices = np.nonzero(is_inside)
    source_rows, source_columns = coordinates[:, is_inside] % side
    sources, weights = side * source_rows + source_columns, profile[in_range][offset_indices]
    if row.spread in ("assembly", "rivals"):
        categories = get_categories(side)
        is_kept = (categories[sources] == categories[targets]) == (row.spread == "assembly")
        return sources[is_kept], targets[is_kept], weights[is_kept]
    return sources, targets, weights


def _insert_template(row: ProjectionRow, side: int, synapses: Synapses) -> Synapses:
    """Replace the synapses of the central category by those of a learned horizontal bar."""
    template = np.full(side**2, row.pruned_weight)
    template[get_expected_bar(side)] = row.taught_weight
    assembly = get_assembly_cells(side, get_centre(side))
    cells, pixels = np.repeat(assembly, side**2), np.tile(np.arange(side**2), len(assembly))
    is_top_down = row.weight_name == "top_down"
    is_other = ~np.isin(synapses[0 if is_top_down else 1], assembly)
    taught = (*((cells, pixels) if is_top_down else (pixels, cells)), template[pixels])
    sources, targets, weights = (np.r_[old[is_other], new] for old, new in zip(synapses, taught, strict=True))
    return sources, targets, weights
