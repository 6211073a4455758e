"""Orientation maps: preference, selectivity, pinwheels and column spacing.

A map is a complex array. Half the argument of an element is its preferred orientation, and the modulus is
its selectivity. The methods follow Kaschube et al. (2010, Science 330:1113) and Stevens et al. (2013,
J. Neurosci. 33:15747).
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import least_squares

from spiking.errors import InputError

_MIN_CYCLES = 2.5
"""Slower variation across a map comes from its border, and not from columns."""


def compute_orientation_map(responses: ArrayLike, angles: ArrayLike) -> np.ndarray:
    """Return the complex map sum(R exp(2i angle)) / sum(R).

    Parameters
    ----------
    responses
        Non-negative responses R, with the orientation as the first axis.
    angles
        The orientations in radians.

    Returns
    -------
    numpy.ndarray
        The modulus runs from 0 (no tuning, or no response) to 1 (a response to only one orientation).
    """
    rates, phasors = np.asarray(responses, dtype=float), np.exp(2j * np.asarray(angles, dtype=float))
    if rates.shape[:1] != phasors.shape:
        raise InputError(
            f"responses has shape {rates.shape} and needs an angle for each row; got {phasors.size} angles."
        )
    if not (np.isfinite(rates) & (rates >= 0)).all():
        raise InputError(f"responses must be finite and at least 0; got a minimum of {rates.min()}.")
    total = rates.sum(axis=0)
    return np.tensordot(phasors, rates, 1) / np.where(total > 0, total, 1)


def compute_preference(z: np.ndarray) -> np.ndarray:
    """Return the preferred orientations in radians, in [0, pi)."""
    return np.angle(z) / 2 % np.pi


def wrap_orientation(angles: ArrayLike) -> np.ndarray:
    """Wrap differences of orientation into [-pi/2, pi/2)."""
    return (np.asarray(angles) + np.pi / 2) % np.pi - np.pi / 2


def compute_mean_difference(first: np.ndarray, second: np.ndarray) -> float:
    """Return the mean difference of preference between two maps, in degrees. Unrelated maps give 45."""
    return float(
        np.degrees(np.abs(wrap_orientation(compute_preference(first) - compute_preference(second))).mean())
    )


def compute_roughness(z: np.ndarray) -> float:
    """Return the mean difference of preference between neighbours, in degrees. A random map gives 45."""
    return compute_mean_difference(np.append(z[1:], z[:, 1:]), np.append(z[:-1], z[:, :-1]))


def find_pinwheels(z: np.ndarray) -> np.ndarray:
    """Find the squares of four neighbours around which the preference passes through every orientation.

    Parameters
    ----------
    z
        A complex orientation map.

    Returns
    -------
    numpy.ndarray
        For each pinwheel, its row and column in the map and its winding sign, +1 or -1.
    """
    corners = compute_preference(np.stack([z[:-1, :-1], z[:-1, 1:], z[1:, 1:], z[1:, :-1]]))
    winding = np.rint(wrap_orientation(np.roll(corners, -1, axis=0) - corners).sum(axis=0) / np.pi)
    return np.c_[np.argwhere(winding) + 0.5, winding[winding != 0]]


def compute_ring_spectrum(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return spatial frequencies in cycles per map side, and the mean power in a ring around each."""
    if z.ndim != 2 or z.shape[0] != z.shape[1] or len(z) < 16:
        raise InputError(f"z must be a square of at least 16 by 16; got shape {z.shape}. Crop it.")
    cycles = np.fft.fftfreq(len(z), 1 / len(z))
    radius = np.hypot(cycles[:, None], cycles).ravel()
    ring = np.rint(radius).astype(int)
    counts, power = np.bincount(ring), np.abs(np.fft.fft2(z - z.mean())).ravel() ** 2
    complete_rings = slice(1, len(z) // 2)
    mean_radius, mean_power = (np.bincount(ring, values) / counts for values in (radius, power))
    return mean_radius[complete_rings], mean_power[complete_rings]


def compute_column_spacing(z: np.ndarray) -> float:
    """Return the distance over which preferences repeat.

    It follows from the centre of a Gaussian fitted to the ring spectrum's amplitude above a quadratic
    background, as in Stevens et al. (2013), or from the strongest ring if the fit finds no peak near it.

    Parameters
    ----------
    z
        A complex orientation map.

    Returns
    -------
    float
        The spacing in map elements; NaN for a uniform map.
    """
    cycles, power = compute_ring_spectrum(z)
    is_column_scale = cycles >= _MIN_CYCLES
    cycles, amplitude = cycles[is_column_scale], np.sqrt(power[is_column_scale])
    if amplitude.max() ** 2 <= 1e-20 * np.sum(np.abs(z) ** 2):
        return float("nan")
    peak_cycles = cycles[np.argmax(cycles * amplitude**2)]  # the ring with the most total power

    def compute_residuals(gaussian: np.ndarray) -> np.ndarray:
        terms = np.c_[np.exp(-(((cycles - gaussian[0]) / gaussian[1]) ** 2) / 2), np.vander(cycles, 3)]
        return (terms @ np.linalg.lstsq(terms, amplitude)[0] - amplitude) / amplitude.max()

    bounds = [peak_cycles / 2, 0.4], [2 * peak_cycles, peak_cycles]
    fit = least_squares(compute_residuals, [peak_cycles, peak_cycles / 3], bounds=bounds)
    return float(len(z) / (peak_cycles if fit.active_mask[0] else fit.x[0]))


def compute_pinwheel_density(z: np.ndarray) -> float:
    """Return the number of pinwheels per squared column spacing.

    Ferret, tree shrew and galago give about pi. Band-pass random maps give pi too, so it is no evidence of
    learning. Small-scale noise raises it.

    Parameters
    ----------
    z
        A complex orientation map.

    Returns
    -------
    float
        The density; NaN for a uniform map.
    """
    return len(find_pinwheels(z)) * compute_column_spacing(z) ** 2 / (len(z) - 1) ** 2
