"""The aperiodic background of a spectrum, and the null distribution of power around it."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

MAINS_HZ = np.array([50.0, 60.0])

_HANN_CORRELATION = np.array([1 / 36, 4 / 9, 1, 4 / 9, 1 / 36])
"""The correlation of power between neighbouring frequencies, for noise under a Hann taper."""

_HUMP_BINS = 5
_HUMP_P_VALUE = 0.0005
_HUMP_HEIGHT = 4
"""The minimum ratio of a hump's mean power to that on either side."""

_MODEL_ERROR = (0.06, 0.2)
"""The bounds of the fitted shape's assumed relative error, independent of the record's length."""


@dataclass(frozen=True, eq=False)
class NullModel:
    """The spectrum of an aperiodic signal. Power over background follows an F distribution."""

    frequencies: np.ndarray
    background: np.ndarray
    degrees: np.ndarray
    """Degrees of freedom of the power at each frequency."""
    background_degrees: np.ndarray

    def compute_p_values(self, power: np.ndarray, width: int) -> np.ndarray:
        """Return the probability of at least ``power`` in the ``width`` bins around each frequency."""
        ratio = compute_moving_mean(power / self.background, width)
        return special.fdtrc(self.degrees * count_independent_bins(width), self.background_degrees, ratio)

    def raise_to_flanks(self, power: np.ndarray, peaks: np.ndarray) -> NullModel:
        """Raise the background to the flanks' level where the fit is too low, as on a filter's shoulder.

        ``peaks`` marks the bins that belong to rhythms, which are excluded from the flanks.
        """
        flanks = [
            _select_relative_range(self.frequencies, *side) & ~peaks
            for side in ((1 / 2, 1 / 1.25), (1.25, 2))
        ]
        levels = [_estimate_flank_level(power / self.background, flank, self.degrees) for flank in flanks]
        return replace(self, background=self.background * np.maximum(*levels))

    def compute_threshold(self, p_value: float) -> np.ndarray:
        """Return the power that one bin exceeds with probability ``p_value``."""
        return self.background * special.fdtri(self.degrees, self.background_degrees, 1 - p_value)


@dataclass(frozen=True, eq=False)
class _Shapes:
    """Candidate backgrounds, as frequencies x shapes. ``log_sums`` sums ``logarithms`` over frequency."""

    logarithms: np.ndarray
    log_sums: np.ndarray
    reciprocals: np.ndarray


def fit_null(frequencies: np.ndarray, powers: np.ndarray, floor: float) -> NullModel:
    """Fit the null model to Hann periodograms ``powers`` (segment, frequency) that overlap by half."""
    power = powers.mean(0)
    neighbourhood = _select_relative_range(frequencies, 1 / 2, 2)
    degrees = _estimate_degrees_of_freedom(powers / power, neighbourhood)
    fit = _fit_background(frequencies, power, degrees)
    fit_degrees = degrees * count_independent_bins(neighbourhood.sum(1))
    variance = 2 / fit_degrees + _estimate_model_error(power / fit, degrees) ** 2
    return NullModel(frequencies, np.maximum(fit, floor), degrees, 2 / variance)


def count_passband_bins(power: np.ndarray) -> int:
    """Return the number of bins below the cutoff of a steep low-pass filter, or all if there is none.

    ``power`` starts at 0 Hz.
    """
    for cutoff in range(16, len(power) - 4):
        passband_power = np.sort(power[cutoff // 2 : cutoff])[cutoff // 8]
        stopband_power = power[cutoff + 3 : int(1.3 * cutoff) + 3]
        if (
            passband_power > 100 * np.sort(stopband_power)[len(stopband_power) // 2]
            and passband_power > 10 * power[cutoff + 3 + len(stopband_power) // 2 :].max()
        ):
            return cutoff
    return len(power)


def count_independent_bins(bins: np.ndarray | int) -> np.ndarray:
    overlaps = np.maximum(np.subtract.outer(bins, [2, 1, 0, 1, 2]), 0)
    return np.square(bins) / np.maximum(overlaps @ _HANN_CORRELATION, 1)


def compute_moving_mean(values: np.ndarray, width: int) -> np.ndarray:
    return _get_windows(values, width) @ np.full(width, 1 / width)


def compute_moving_median(values: np.ndarray, width: int) -> np.ndarray:
    return np.median(_get_windows(values, width), axis=-1)


def _get_windows(values: np.ndarray, width: int) -> np.ndarray:
    """Return the ``width`` values centred on each index of the last axis, repeating the edge values."""
    indices = np.arange(values.shape[-1])[:, None] + np.arange(width) - width // 2
    return values.take(indices, axis=-1, mode="clip")


def _select_relative_range(frequencies: np.ndarray, low: float, high: float) -> np.ndarray:
    """Return a mask whose row ``f`` selects from ``low`` to ``high`` times frequency ``f``."""
    ratios = frequencies / frequencies[:, None]
    return (ratios >= low - 1e-9) & (ratios <= high + 1e-9)


def _estimate_degrees_of_freedom(relative_powers: np.ndarray, neighbourhood: np.ndarray) -> np.ndarray:
    """Count two for each segment, weighted by its power, so that a transient counts as a short record."""
    weights = relative_powers @ neighbourhood.T
    # Overlapping segments share 1/36 of steady noise, and all of an event that falls in their overlap.
    events = np.maximum(weights - 2 * np.median(weights, axis=0), 0)
    overlap = (weights[1:] * weights[:-1]).sum(0) / 36 + (events[1:] * events[:-1]).sum(0)
    return 2 * weights.sum(0) ** 2 / ((weights**2).sum(0) + 2 * overlap)


def _estimate_model_error(ratio: np.ndarray, degrees: np.ndarray) -> float:
    """Return the deficit of power below the fit, beyond chance. Only a poor fit causes one, not a rhythm."""
    smoothed_degrees = degrees * count_independent_bins(5)
    deficits = np.log(
        special.chdtri(smoothed_degrees, 0.95) / smoothed_degrees / compute_moving_mean(ratio, 5)
    )
    return float(np.clip(np.quantile(deficits - np.sqrt(1 / smoothed_degrees), 0.9), *_MODEL_ERROR))


def _fit_background(frequencies: np.ndarray, power: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """Maximise Whittle's likelihood over decreasing shapes, excluding outliers above the fit."""
    shapes = _create_shapes(frequencies[0], frequencies[-1], len(frequencies))
    design_matrix = np.vander(np.log(frequencies), 2)
    outlier_ratio = np.maximum(special.chdtri(degrees, 0.002) / degrees, 1.5)
    # The first fit is to a running median, which a comb of harmonics does not lift.
    medians = compute_moving_median(power, 7)
    is_usable = np.abs(frequencies[:, None] - MAINS_HZ).min(1) > 3  # hum, or the notch that removed it
    is_usable &= ~_find_humps(power, degrees)
    is_usable[-max(len(is_usable) // 5, 4) :] = True  # the fit is never extrapolated
    data, is_included = medians * degrees / special.chdtri(degrees, 0.5), is_usable
    log_sums, is_summed = shapes.log_sums, np.ones(len(power), bool)
    for _ in range(12):
        changed = np.flatnonzero(is_included != is_summed)  # a few bins, so their terms are updated
        log_sums = log_sums + np.where(is_included[changed], 1.0, -1.0) @ shapes.logarithms[changed]
        is_summed = is_included
        scales = (data * is_included) @ shapes.reciprocals / is_included.sum()
        best = np.argmin(is_included.sum() * np.log(scales) + log_sums)
        fit = scales[best] / shapes.reciprocals[:, best]
        # The shapes' exponents lie on a grid, and a slight tilt closes the gap between them.
        tilt = np.linalg.lstsq(design_matrix[is_included], (data / fit - 1)[is_included])[0]
        fit *= np.exp(np.clip(design_matrix @ tilt, -0.4, 0.4))
        is_inlier = is_usable & (compute_moving_mean(power > outlier_ratio * fit, 3) == 0)
        if (data is power and (is_inlier == is_included).all()) or is_inlier.mean() < 0.2:
            break
        data, is_included = power, is_inlier
    return fit


def _find_humps(power: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """Mark each run of ``_HUMP_BINS`` bins whose mean power is significantly above that of all lower bins.

    No falling background gives such a run, so the test needs no fit. In a short record a shape with a knee
    would otherwise absorb a drifting rhythm, and none of its bins would be an outlier. The power must also
    fall above the run, or the passband of a high-pass filter would count.
    """
    means = sliding_window_view(power, _HUMP_BINS).mean(1)[1:]
    lower_counts = np.arange(1, len(means) + 1)
    lower_means = np.cumsum(power)[: len(means)] / lower_counts
    hump_degrees = degrees[lower_counts + _HUMP_BINS // 2] * count_independent_bins(_HUMP_BINS)
    lower_degrees = degrees[lower_counts // 2] * count_independent_bins(lower_counts)
    ratios = means / lower_means
    upper_means = sliding_window_view(np.pad(power, (0, _HUMP_BINS), "edge"), _HUMP_BINS).mean(1)
    is_hump = special.fdtrc(hump_degrees, lower_degrees, ratios) < _HUMP_P_VALUE
    is_hump &= (ratios > _HUMP_HEIGHT) & (means > _HUMP_HEIGHT * upper_means[_HUMP_BINS + 1 :])
    return np.convolve(np.r_[False, is_hump], np.ones(_HUMP_BINS)) > 0


@lru_cache(maxsize=2)
def _create_shapes(min_frequency: float, max_frequency: float, count: int) -> _Shapes:
    """Return power laws with optional knee, roll-off and white floor."""
    f = np.linspace(min_frequency, max_frequency, count) / max_frequency
    corners = np.geomspace(2 * f[0], 1, 14)
    knees = [np.ones(count)] + [1 / (1 + (f / corner) ** order) for corner in corners for order in (2, 3, 4)]
    knees += [
        1 / (1 + (f / corner) ** 8) ** passes for corner in np.geomspace(0.3, 1.1, 24) for passes in (1, 2)
    ]
    shapes = np.array([f**-exponent * knee for exponent in np.arange(0, 3.1, 0.25) for knee in knees])
    floors = np.vstack([0 * shapes[:, 0], shapes.T[np.geomspace(count / 20, count - 1, 7).astype(int)]])
    shapes = np.add(shapes.T[:, None], floors, order="C").reshape(count, -1)
    logarithms = np.log(shapes)
    return _Shapes(logarithms, logarithms.sum(0), np.reciprocal(shapes, out=shapes))


def _estimate_flank_level(ratio: np.ndarray, flank: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """Return a lower confidence bound, at least 1, of the median ratio on one flank of each frequency."""
    counts = flank.sum(1)
    sorted_ratios = np.sort(np.where(flank, ratio, np.inf))
    medians = np.take_along_axis(sorted_ratios, np.c_[(counts - 1) // 2, counts // 2], 1).mean(1)
    error = np.sqrt(np.pi / (degrees * np.maximum(count_independent_bins(counts), 1)))
    return np.maximum(np.where(counts > 0, medians, 0) * np.exp(-error), 1)
