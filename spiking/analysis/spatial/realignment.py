"""Compares a population's rate maps in two environments, allowing for a shift, rotation or rescaling."""

from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from spiking.analysis.spatial.rate_maps import Arena, correlate_maps

MIN_OVERLAP_FRACTION = 0.3
"""Shifts that leave less of the largest overlap are not searched, since their correlation is noisy."""


class Frame(NamedTuple):
    """A position z = x + iy moves to scale * exp(i * rotation) * z + shift."""

    shift_cm: complex = 0j
    rotation_deg: float = 0.0
    scale: float = 1.0

    @property
    def factor(self) -> complex:
        return complex(self.scale * np.exp(1j * np.radians(self.rotation_deg)))


def transform_maps(maps: np.ndarray, source: Arena, target: Arena, frame: Frame) -> np.ndarray:
    """Move a stack of maps by ``frame``, and interpolate them linearly on the bins of ``target``.

    Parameters
    ----------
    maps
        Rates with shape (cells, rows, columns) on ``source``, with NaN in the same bins for all cells.
    source, target
        The bins of ``maps``, and those of the result.
    frame
        The motion of the maps.

    Returns
    -------
    numpy.ndarray
        The maps on ``target``. A bin is NaN unless visited bins have over half of its interpolation weight.
    """
    origins = (target.compute_bin_centres() @ [1, 1j] - frame.shift_cm) / frame.factor
    indices = (origins - complex(*source.corner)) / source.bin_cm - (0.5 + 0.5j)
    weights, *sums = (
        ndimage.map_coordinates(values, [indices.imag, indices.real], float, order=1, mode="grid-constant")
        for values in (np.isfinite(maps[0]).astype(float), *np.nan_to_num(maps))
    )
    return np.reshape(np.array(sums) / np.where(weights > 0.5, weights, np.nan), (-1, *target.shape))


def find_common_shift(first: np.ndarray, second: np.ndarray, bin_cm: float) -> complex:
    """Return the one shift that best moves every cell's first map onto its second.

    It is the peak of the cross-correlograms of the standardised maps, averaged over the cells.

    Parameters
    ----------
    first, second
        Stacks of maps on the same bins. Within a stack, all cells have NaN in the same bins.
    bin_cm
        The side of a bin in cm.

    Returns
    -------
    complex
        The shift x + iy in cm, in whole bins; NaN if no cell is active in both stacks.
    """
    fft_shape = [2 * size for size in first.shape[1:]]

    def cross_correlate(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        products = (
            fft.rfft2(x, fft_shape).conj() * fft.rfft2(y, fft_shape) for x, y in zip(a, b, strict=True)
        )
        return fft.irfft2(np.asarray(sum(products)), fft_shape)

    sums = cross_correlate(_standardize_maps(first), _standardize_maps(second))
    if not sums.any():
        return complex(np.nan, np.nan)
    overlaps = np.rint(cross_correlate(np.isfinite(first[:1]), np.isfinite(second[:1])))
    means = sums / np.where(overlaps >= MIN_OVERLAP_FRACTION * overlaps.max(), overlaps, np.nan)
    peak = np.unravel_index(np.nanargmax(means), means.shape)
    y, x = (fft.fftfreq(size, 1 / size)[index] for size, index in zip(fft_shape, peak, strict=True))
    return bin_cm * complex(x, y)


def correlate_cells(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return Pearson's r between each cell's two maps, over the bins that both visited."""
    return correlate_maps(first.reshape(len(first), -1), second.reshape(len(second), -1))


def _standardize_maps(maps: np.ndarray) -> np.ndarray:
    """Return z-scores, with 0 for an unvisited bin and for a flat map."""
    is_visited, scores = np.isfinite(maps[0]), np.zeros(maps.shape)
    if is_visited.any():
        rates = maps[:, is_visited]
        deviations = rates.std(axis=1, keepdims=True)
        scores[:, is_visited] = (rates - rates.mean(axis=1, keepdims=True)) / np.where(
            deviations, deviations, 1
        )
    return scores
