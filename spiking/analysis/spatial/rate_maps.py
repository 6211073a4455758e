"""Firing rate maps, and their measures: information, stability and fields.

A map's rows run along y and its columns along x. A stack of maps has the cell as its first axis.
"""

from dataclasses import dataclass
from math import prod
from typing import ClassVar

import numpy as np
from scipy import ndimage

from spiking.analysis.spatial.trajectory import STEP, Trajectory
from spiking.errors import InputError
from spiking.signals import Spikes

BIN_CM = 2.5
SMOOTHING_CM = 2.5
MIN_MAP_BINS, MAX_MAP_BINS = 4, 250_000
MIN_FIELD_BINS = 6
MIN_TRACK_FIELD_BINS = 3


@dataclass(frozen=True)
class Arena:
    """Square bins over a rectangle, and the Gaussian that smooths maps on them."""

    corner: tuple[float, float]
    """The lowest x and y, in cm."""
    shape: tuple[int, int]
    bin_cm: float = BIN_CM
    smoothing_cm: float = SMOOTHING_CM
    spatial_axes: ClassVar[tuple[int, ...]] = (-2, -1)
    """The axes of a map that stand for position, and are smoothed."""

    @classmethod
    def from_positions(
        cls, xy: np.ndarray, bin_cm: float = BIN_CM, smoothing_cm: float = SMOOTHING_CM
    ) -> Arena:
        """Return the smallest arena that contains the positions, centred on them.

        Parameters
        ----------
        xy
            Positions in cm, with shape (samples, 2).
        bin_cm
            The side of a bin in cm.
        smoothing_cm
            The standard deviation of the smoothing Gaussian in cm, up to 20 bins.

        Returns
        -------
        Arena
            An arena of 4 to 250,000 bins.
        """
        if not 0 < bin_cm < np.inf or not 0 <= smoothing_cm <= 20 * bin_cm:
            raise InputError(
                "bin_cm (--bin-size) must be positive, and smoothing_cm (--smoothing) from 0 to 20 bins; "
                f"got bin_cm={bin_cm:g} and smoothing_cm={smoothing_cm:g}."
            )
        low, high = xy.min(axis=0), xy.max(axis=0)
        counts = np.maximum(np.ceil((high - low) / bin_cm - 1e-6), 1)
        if not MIN_MAP_BINS <= counts.prod() <= MAX_MAP_BINS:
            raise InputError(
                "The path spans {:.4g} by {:.4g} cm, ".format(*(high - low))
                + f"which is {counts.prod():.0f} bins of {bin_cm:g} cm, and a map has 4 to {MAX_MAP_BINS}. "
                "Check the unit of position, or change the bin size."
            )
        x, y = (low + high - counts * bin_cm) / 2
        return cls((float(x), float(y)), (int(counts[1]), int(counts[0])), bin_cm, smoothing_cm)

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """Left, right, bottom and top, in cm."""
        (x, y), (rows, columns) = self.corner, self.shape
        return x, x + columns * self.bin_cm, y, y + rows * self.bin_cm

    @property
    def centre(self) -> np.ndarray:
        return np.reshape(self.extent, (2, 2)).mean(axis=1)

    def compute_bin_centres(self) -> np.ndarray:
        """Return the x and y of each bin in cm, in the order of the flat indices."""
        rows, columns = np.indices(self.shape).reshape(2, -1)
        return self.corner + self.bin_cm * (np.column_stack([columns, rows]) + 0.5)

    def get_bin_indices(self, xy: np.ndarray) -> np.ndarray:
        """Return the flat index of the bin nearest each position."""
        column, row = np.floor((xy - self.corner) / self.bin_cm + 1e-9).astype(np.int64).T
        return np.ravel_multi_index((row, column), self.shape, mode="clip")

    def compute_occupancy(self, bins: np.ndarray) -> np.ndarray:
        """Return the seconds spent in each bin, given the bin of each path sample."""
        return STEP * np.bincount(bins, minlength=self.size).reshape(self.shape)

    def compute_coverage(self, xy: np.ndarray) -> float:
        """Return the fraction of the bins that a path enters."""
        return float(np.mean(self.compute_occupancy(self.get_bin_indices(xy)) > 0))

    def count_spikes(self, cells: np.ndarray, bins: np.ndarray, cell_count: int) -> np.ndarray:
        """Return spike counts by cell and bin, given the cell and the bin of each spike."""
        flat_indices = cells.astype(np.int64) * self.size + bins
        return np.bincount(flat_indices, minlength=cell_count * self.size).reshape(cell_count, *self.shape)

    def compute_rates(self, counts: np.ndarray, occupancy: np.ndarray) -> np.ndarray:
        """Smooth counts and occupancy separately, and return their ratio in Hz. Unvisited bins are NaN."""
        return self._smooth_maps(counts) / np.where(occupancy > 0, self._smooth_maps(occupancy), np.nan)

    def _smooth_maps(self, values: np.ndarray) -> np.ndarray:
        sigma = self.smoothing_cm / self.bin_cm
        return ndimage.gaussian_filter(
            values, sigma, output=float, mode="constant", truncate=2, axes=self.spatial_axes
        )


def count_spikes_per_bin(spikes: Spikes, path: Trajectory, arena: Arena) -> np.ndarray:
    """Return spike counts by cell and bin, excluding spikes at unknown positions."""
    samples = path.find_samples(spikes.times)
    is_on_path = samples >= 0
    return arena.count_spikes(
        spikes.cells[is_on_path], arena.get_bin_indices(path.xy)[samples[is_on_path]], spikes.size
    )


def compute_rate_maps(spikes: Spikes, path: Trajectory, arena: Arena) -> np.ndarray:
    """Return each cell's rate map: smoothed spike counts over smoothed occupancy.

    Parameters
    ----------
    spikes
        Spikes on the path's clock. Those at unknown positions are excluded, and so is the path in
        their gaps.
    path
        The animal's trajectory.
    arena
        The spatial bins.

    Returns
    -------
    numpy.ndarray
        Rates in Hz, with shape (cells, rows, columns). Unvisited bins are NaN, and a silent cell has 0 in the
        others.
    """
    path = path.exclude_intervals(spikes.gaps)
    return arena.compute_rates(
        count_spikes_per_bin(spikes, path, arena), arena.compute_occupancy(arena.get_bin_indices(path.xy))
    )


def compute_spatial_information(maps: np.ndarray, occupancy: np.ndarray) -> np.ndarray:
    """Return the sum over bins of p (r/R) log2(r/R) (Skaggs et al. 1993).

    p is a bin's fraction of the time, r its rate and R the mean rate. Few spikes bias it upwards, so compare
    it with shuffles.

    Parameters
    ----------
    maps
        A rate map or a stack of them.
    occupancy
        The time spent in each bin.

    Returns
    -------
    numpy.ndarray
        Bits per spike for each map; NaN for a silent cell.
    """
    visited = occupancy > 0
    time_fractions, rates = occupancy[visited] / occupancy.sum(), maps[..., visited]
    with np.errstate(invalid="ignore"):
        relative = rates / (rates @ time_fractions)[..., None]
    return (relative * np.log2(np.where(relative > 0, relative, 1))) @ time_fractions


def compute_stability(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return Pearson's r between two maps of each cell, over bins visited in both and active in either.

    Bins that are silent in both are excluded, because they would correlate any two sparse maps.

    Parameters
    ----------
    first, second
        Rate maps, or stacks of them, of the same shape.

    Returns
    -------
    numpy.ndarray
        The correlation for each cell; NaN if either map is silent.
    """
    first, second = (maps.reshape(*maps.shape[:-2], prod(maps.shape[-2:])) for maps in (first, second))
    return correlate_maps(np.where((first > 0) | (second > 0), first, np.nan), second)


def correlate_maps(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return Pearson's r along the last axis, over pairs without NaN; NaN if either side is constant."""
    is_defined = ~np.isnan(a + b)
    with np.errstate(invalid="ignore", divide="ignore"):
        if is_defined.size and is_defined.all():
            a, b = (v - v.mean(axis=-1, keepdims=True) for v in (a, b))
        else:
            n = is_defined.sum(axis=-1, keepdims=True)
            a, b = np.where(is_defined, a, 0), np.where(is_defined, b, 0)
            a, b = ((v - v.sum(axis=-1, keepdims=True) / n) * is_defined for v in (a, b))
        norms = np.sqrt(np.vecdot(a, a) * np.vecdot(b, b))
        return np.vecdot(a, b) / np.where(norms > 0, norms, np.nan)  # a decayed rate's square underflows


def label_regions(masks: np.ndarray) -> tuple[np.ndarray, int]:
    """Return consecutive labels for the connected regions of a stack of masks, and their count."""
    separated = np.pad(masks, ((0, 0), (0, 1), (0, 0)))
    labels, region_count = ndimage.label(separated.reshape(-1, separated.shape[-1]), output=np.intp)
    return np.ascontiguousarray(labels.reshape(separated.shape)[:, :-1]), region_count


def find_firing_fields(maps: np.ndarray) -> np.ndarray:
    """Label the firing fields of each map from 1, in descending order of total rate, with 0 elsewhere.

    A field is 6 or more connected bins (3 in a map of one row) above twice the map's mean or, if that is
    lower, above halfway from the mean to the peak. A fraction of the peak would miss the faint fields of real
    grid cells. Unvisited bins take the mean of their neighbours, so that poor coverage splits no field.
    """
    stack = maps.reshape(-1, *maps.shape[-2:])
    visited = ~np.isnan(stack)
    rates = np.where(visited, stack, 0)
    mean = rates.sum(axis=(1, 2), keepdims=True) / visited.sum(axis=(1, 2), keepdims=True)
    peak = np.fmax.reduce(stack, axis=(1, 2), keepdims=True)
    excess = np.where(visited, stack - np.minimum(2 * mean, (mean + peak) / 2), 0)
    if not visited.all():
        excess = np.where(visited, excess, ndimage.uniform_filter(excess, (1, 3, 3), mode="constant"))
    regions, region_count = label_regions(excess > 1e-9 * peak)
    min_bin_count = MIN_FIELD_BINS if maps.shape[-2] > 1 else MIN_TRACK_FIELD_BINS
    field_regions = 1 + np.flatnonzero(np.bincount(regions.ravel())[1:] >= min_bin_count)
    map_indices = np.maximum.accumulate(regions.max(axis=(1, 2))).searchsorted(field_regions)
    order = np.lexsort((-np.bincount(regions.ravel(), rates.ravel())[field_regions], map_indices))
    field_labels = np.zeros(region_count + 1, dtype=int)
    field_labels[field_regions[order]] = (
        1 + np.arange(len(field_regions)) - map_indices.searchsorted(map_indices)
    )
    return field_labels[regions].reshape(maps.shape)
