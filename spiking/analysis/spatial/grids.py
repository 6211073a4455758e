"""The spatial autocorrelogram and the lattice in it: gridness, spacing and orientation."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.sparse import csr_array

from spiking.analysis.spatial.rate_maps import correlate_maps, find_firing_fields, label_regions

GRID_THRESHOLD = 0.3
"""The customary gridness above which a cell counts as a grid cell."""
MIN_OVERLAP_BINS = 20
PEAK_REGION_THRESHOLD = 0.05
MIN_RELATIVE_SD = 0.1
"""A map whose standard deviation is below this fraction of its mean has no fields."""
MIN_GRID_FIELDS = 3
MIN_PEAK_CORRELATION = 0.4
DOMINANT_VARIANCE_FRACTION = 0.6
"""A field with this fraction of the variance counts as single, except with three fields and clear peaks."""
RING_RADII = (0.5, 1.25)
"""The ring that holds the six inner peaks, in units of the spacing."""
_ROTATIONS = np.exp(1j * np.radians([0, 30, 45, 60, 90, 120, 150]))
_BATCH_BINS = 25_000
"""The total bin count of the maps in one batch, chosen to fit in the CPU cache."""


class Lattice(NamedTuple):
    """Grid scores. All are NaN for a flat map, a single field, or fewer than six autocorrelogram peaks."""

    gridness: float = np.nan
    """min(r60, r120) - max(r30, r90, r150): r correlates the ring with itself rotated by that angle."""
    spacing_cm: float = np.nan
    """The median distance to the six peaks nearest the centre."""
    orientation_deg: float = np.nan
    """The mean direction of those peaks modulo 60 degrees, anticlockwise from the x axis."""
    squareness: float = np.nan
    """r90 - r45, which is high for a square lattice."""


def compute_autocorrelograms(maps: np.ndarray) -> np.ndarray:
    """Return Pearson's r between each map and its shifted copy, for every shift.

    Parameters
    ----------
    maps
        A rate map with shape (rows, columns), or a stack of maps that have NaN in the same bins.

    Returns
    -------
    numpy.ndarray
        Shape (..., 2 rows - 1, 2 columns - 1), with zero shift at the centre. A shift is NaN if fewer than 20
        bins overlap or the map is flat over them, so a silent cell gives only NaN.
    """
    row_count, column_count = maps.shape[-2:]
    visited = ~np.isnan(maps.reshape(-1, row_count, column_count)[0])
    fft_shape = [fft.next_fast_len(2 * n - 1, real=True) for n in (row_count, column_count)]

    def compute_fft(values: np.ndarray) -> np.ndarray:
        return fft.fft(fft.rfft(values, fft_shape[1]), fft_shape[0], axis=-2)

    def sum_over_shifts(product: np.ndarray, direction: int = 1) -> np.ndarray:
        """Return the sums for upward shifts, or for their opposites if ``direction`` is -1."""
        sums = fft.irfft(product[..., direction * np.arange(row_count), :], fft_shape[1])
        return sums.take(direction * np.arange(1 - column_count, column_count), axis=-1)

    values = np.where(visited, maps - np.nanmean(maps, axis=(-2, -1), keepdims=True), 0)
    mask_fft, value_fft, square_fft = (compute_fft(a) for a in (visited.astype(float), values, values**2))
    overlaps, value_sums, squares, products = (
        fft.ifft(a * b.conj(), axis=-2, overwrite_x=True)
        for a, b in (
            (mask_fft, mask_fft),
            (value_fft, mask_fft),
            (square_fft, mask_fft),
            (value_fft, value_fft),
        )
    )
    n = np.rint(sum_over_shifts(overlaps))
    n[n < MIN_OVERLAP_BINS] = np.nan
    sums = [sum_over_shifts(value_sums, direction) for direction in (1, -1)]
    variances = [
        sum_over_shifts(squares, direction) - total**2 / n
        for direction, total in zip((1, -1), sums, strict=True)
    ]
    # Below this, a variance is the transform's rounding error.
    is_flat = np.minimum(*variances) <= 1e-12 * np.nansum(maps**2, axis=(-2, -1), keepdims=True)
    variances[0][is_flat] = np.nan
    upper = (sum_over_shifts(products) - sums[0] * sums[1] / n) / np.sqrt(variances[0] * variances[1])
    upper[..., 0, : column_count - 1] = upper[..., 0, : column_count - 1 : -1]
    return np.concatenate([upper[..., :0:-1, ::-1], upper], axis=-2)


def fit_lattices(maps: np.ndarray, bin_cm: float) -> np.ndarray:
    """Return a row with the fields of `Lattice` for each map of a stack."""
    if 1 in maps.shape[1:]:  # a one-dimensional map has no lattice
        return np.full((len(maps), len(Lattice._fields)), np.nan)
    batch_size = max(1, _BATCH_BINS // maps[0].size)
    batches = (maps[start : start + batch_size] for start in range(0, len(maps), batch_size))
    return np.concatenate([_fit_lattice_batch(batch, bin_cm) for batch in batches])


def fit_lattice(rate_map: np.ndarray, bin_cm: float) -> Lattice:
    """Measure the gridness (after Sargolini et al. 2006), spacing and orientation of one rate map.

    Gridness is min(r60, r120) - max(r30, r90, r150), where r correlates the autocorrelogram's ring from 0.5
    to 1.25 spacings with its rotated copy. It depends on the choice of ring, so compare scores only within
    one method.

    Parameters
    ----------
    rate_map
        Rates with shape (rows, columns), and NaN in unvisited bins.
    bin_cm
        The side of a bin in cm.

    Returns
    -------
    Lattice
        All NaN for a silent cell, a flat map or a single field.
    """
    return Lattice(*fit_lattices(rate_map[None], bin_cm)[0].tolist())


def correlate_aligned_pairs(
    maps: np.ndarray, orientations_deg: np.ndarray, within_deg: float = 5.0
) -> np.ndarray:
    """Return Pearson's r for each pair of maps whose orientations differ by at most ``within_deg``."""
    maps, orientations_deg = (values[~np.isnan(orientations_deg)] for values in (maps, orientations_deg))
    differences = np.abs((orientations_deg[:, None] - orientations_deg + 30) % 60 - 30)
    pairs = np.triu(differences <= within_deg, k=1)
    return np.corrcoef(maps[:, ~np.isnan(maps[0])])[pairs] if pairs.any() else np.empty(0)


def _has_single_field(maps: np.ndarray, lowest_peaks: np.ndarray) -> np.ndarray:
    visited = ~np.isnan(maps[0])
    field_labels, rates = find_firing_fields(maps)[:, visited], maps[:, visited]
    variance = (rates - rates.mean(axis=1, keepdims=True)) ** 2
    is_dominant = np.vecdot(variance, field_labels == 1) > DOMINANT_VARIANCE_FRACTION * variance.sum(axis=1)
    lacks_lattice = (lowest_peaks < MIN_PEAK_CORRELATION) | (field_labels.max(axis=1) < MIN_GRID_FIELDS)
    return is_dominant & lacks_lattice


def _fit_lattice_batch(maps: np.ndarray, bin_cm: float) -> np.ndarray:
    correlograms, rates = compute_autocorrelograms(maps), maps[:, ~np.isnan(maps[0])]
    peaks, heights = _find_inner_peaks(correlograms)
    spacings = np.median(np.abs(peaks), axis=1)
    orientations = np.degrees(np.angle(np.exp(6j * np.angle(peaks)).sum(axis=1))) / 6 % 60
    # The autocorrelogram of a single field is noise outside its central peak, and noise can look hexagonal.
    is_excluded = _has_single_field(maps, heights.min(axis=1))
    is_excluded |= rates.std(axis=1) <= MIN_RELATIVE_SD * rates.mean(axis=1)
    correlations = np.full((len(maps), len(_ROTATIONS) - 1), np.nan)
    for k in np.flatnonzero(~is_excluded & ~np.isnan(spacings)):
        correlations[k] = _compute_ring_correlations(correlograms[k], spacings[k])
    r30, r45, r60, r90, r120, r150 = correlations.T
    gridness = np.minimum(r60, r120) - np.max([r30, r90, r150], axis=0)
    scores = np.column_stack([gridness, spacings * bin_cm, orientations, r90 - r45])
    return np.where(np.isnan(gridness)[:, None], np.nan, scores)


def _compute_ring_correlations(autocorrelogram: np.ndarray, spacing: float) -> np.ndarray:
    distance = _get_upper_half(autocorrelogram.shape)[2]
    ring = slice(
        distance.searchsorted(RING_RADII[0] * spacing),
        distance.searchsorted(RING_RADII[1] * spacing, "right"),
    )
    corners, weights = (part[ring].ravel() for part in _get_rotation_weights(autocorrelogram.shape))
    starts = np.arange(0, len(corners) + 1, 4, dtype=np.int32)
    interpolator = csr_array((weights, corners, starts), shape=(len(starts) - 1, autocorrelogram.size))
    values = (interpolator @ autocorrelogram.ravel()).reshape(-1, len(_ROTATIONS)).T.copy()
    return correlate_maps(values[:1], values[1:])


def _find_inner_peaks(stack: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions and heights of the three innermost peaks in each autocorrelogram's upper half.

    A position is x + iy in bins, and a missing peak is NaN. A peak is the maximum of a connected region above
    0.05. The threshold is raised where a rate gradient would merge all regions, and a peak must be a local
    maximum, since noise splits off small regions.
    """
    bins, shifts, _ = _get_upper_half(stack.shape[1:])
    filled, half = np.fmax(stack, -1), stack.reshape(len(stack), -1).take(bins, axis=1)
    troughs, depths = _find_first_troughs(half, stack.shape[1:])
    thresholds = PEAK_REGION_THRESHOLD + np.maximum(depths, 0)
    regions, region_count = label_regions(filled > thresholds[:, None, None])
    region_bins, maxima = np.flatnonzero(regions), np.full(region_count + 1, -np.inf)
    np.maximum.at(maxima, regions.ravel()[region_bins], filled.ravel()[region_bins])
    half_regions = regions.reshape(len(stack), -1).take(bins, axis=1)
    map_indices, ranks_in_half = np.nonzero(half == maxima[half_regions])
    rows, columns = np.unravel_index(bins[ranks_in_half], stack.shape[1:])

    radii = np.maximum(np.rint(0.7 * troughs), 1).astype(int)[map_indices]
    margin, is_maximum = radii.max(initial=1), np.zeros(len(map_indices), bool)
    padded = np.pad(stack, ((0, 0), (margin, margin), (margin, margin)), constant_values=np.nan)
    rows, columns = rows + margin, columns + margin
    for radius in np.unique(radii):
        selected = radii == radius
        windows = sliding_window_view(padded, (1, 2 * radius + 1, 2 * radius + 1))
        top_rows, left_columns = rows[selected] - radius, columns[selected] - radius
        neighbourhoods = windows[map_indices[selected], top_rows, left_columns, 0]
        centres = neighbourhoods[:, radius, radius, None, None]
        is_maximum[selected] = ~(neighbourhoods > centres).any(axis=(1, 2))
    map_indices, ranks_in_half, rows, columns = (
        values[is_maximum] for values in (map_indices, ranks_in_half, rows, columns)
    )

    ranks = np.arange(len(map_indices)) - map_indices.searchsorted(map_indices)
    offsets = np.array([[-1], [0], [1]])
    x = _interpolate_vertices(padded[map_indices, rows, columns + offsets])
    y = _interpolate_vertices(padded[map_indices, rows + offsets, columns])
    peaks, heights = np.full((len(stack), 3), np.nan, complex), np.full((len(stack), 3), np.nan)
    is_inner = ranks < 3
    peaks[map_indices[is_inner], ranks[is_inner]] = (shifts[ranks_in_half] + x + 1j * y)[is_inner]
    heights[map_indices[is_inner], ranks[is_inner]] = half[map_indices, ranks_in_half][is_inner]
    return peaks, heights


def _find_first_troughs(half: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Return the radius of the radial profile's first minimum, about half the spacing, and its value.

    The value is NaN if the profile has no minimum.
    """
    radii, starts = np.unique(np.rint(_get_upper_half(shape)[2]).astype(int), return_index=True)
    is_defined = ~np.isnan(half)
    counts = np.add.reduceat(is_defined, starts, axis=1)
    profile = np.add.reduceat(np.where(is_defined, half, 0), starts, axis=1) / np.maximum(counts, 1)
    has_outer_bins = np.cumsum(counts[:, :0:-1], axis=1)[:, ::-1] > 0
    rises = np.pad((np.diff(profile) > 0) & has_outer_bins, ((0, 0), (0, 1)))
    trough_indices = rises.argmax(axis=1)
    depths = np.where(rises.any(axis=1), profile[np.arange(len(half)), trough_indices], np.nan)
    return radii[trough_indices], depths


def _interpolate_vertices(triples: np.ndarray) -> np.ndarray:
    """Return the vertex of each parabola through three adjacent values, in bins from the middle one."""
    before, middle, after = triples
    return np.nan_to_num((after - before) / np.maximum(2 * (2 * middle - before - after), 1e-12))


@lru_cache(maxsize=4)
def _get_upper_half(shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the flat index, shift (x + iy) and radius of an autocorrelogram's upper bins, by radius."""
    bins = np.arange(shape[0] * shape[1] // 2 + 1, shape[0] * shape[1])
    shifts = (bins % shape[1] - shape[1] // 2) + 1j * (bins // shape[1] - shape[0] // 2)
    distance = np.sqrt(shifts.real**2 + shifts.imag**2)
    order = np.argsort(distance, kind="stable")
    return bins[order], shifts[order], distance[order]


@lru_cache(maxsize=1)
def _get_rotation_weights(shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Return the bins and bilinear weights that rotate the upper half, by (shift, rotation, corner)."""
    rotated = _get_upper_half(shape)[1][:, None, None] * _ROTATIONS[:, None]
    corners, weights = [], np.ones(1)
    for offsets, size, steps in (
        (rotated.imag, shape[0], [0, 0, 1, 1]),
        (rotated.real, shape[1], [0, 1, 0, 1]),
    ):
        coordinates = offsets + size // 2
        bins = np.floor(coordinates) + steps
        in_bounds = (coordinates >= 0) & (coordinates <= size - 1)
        weights = weights * np.where(in_bounds, 1 - np.abs(coordinates - bins), np.nan)
        corners.append(bins.astype(int))
    return np.ravel_multi_index(corners, shape, mode="clip").astype(np.int32), weights
