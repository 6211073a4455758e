"""The peaks of a spectrum that exceed its aperiodic background, and which of them are harmonics."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from spiking.analysis.spectral.aperiodic import NullModel, compute_moving_mean, compute_moving_median
from spiking.analysis.spectral.spectra import Band, Spectrum

FALSE_ALARM_RATE = 0.002

_WIDTHS = (1, 5, 13, 25)
"""The peak widths that are tested, in bins, from a sharp line to a broad hump."""
_MIN_FUNDAMENTAL_RATIO = 0.25
"""A fundamental has at least half its harmonic's amplitude. A weaker peak is a subharmonic."""

type _Detection = tuple[int, int, float]
"""The bin index, width in bins and corrected p-value of a peak."""


@dataclass(frozen=True)
class Peak:
    """A significant spectral peak at ``hz``. ``harmonic_of`` is its fundamental, if it is a harmonic."""

    hz: float
    interval_hz: Band
    """The 95% interval of the frequency, from resampling the segments."""
    band: str | None
    p_value: float
    """The probability of such a peak anywhere in the search range, if the signal is aperiodic."""
    height: float
    """Power as a multiple of the background."""
    excess: float
    """Power density above the background."""
    extent_hz: Band
    """Where that excess has fallen to half, on either side."""
    harmonic_of: float | None = None


def count_tests(in_range: np.ndarray) -> float:
    """Return the number of independent tests in a search of the bins that ``in_range`` marks."""
    return max(int(in_range.sum()), 1) * sum(1 / width for width in _WIDTHS)


def find_peaks(
    powers: np.ndarray, fitted_null: NullModel, in_range: np.ndarray, bands: Mapping[str, Band]
) -> tuple[tuple[Peak, ...], NullModel, np.ndarray]:
    """Return the peaks of periodograms (segment, frequency), the final null, and each bin's p-value."""
    spectrum, test_count = Spectrum(fitted_null.frequencies, powers.mean(0)), count_tests(in_range)
    lines = _mask_lines(spectrum.power)
    null = fitted_null.raise_to_flanks(spectrum.power, lines)
    detections, p_values = _detect_peaks(spectrum, null, in_range, test_count)
    if detections:  # test again, with the detected peaks excluded from their neighbours' flanks
        null = fitted_null.raise_to_flanks(
            spectrum.power, lines | _mask_peak_extents(detections, spectrum.power / fitted_null.background)
        )
        detections, p_values = _detect_peaks(spectrum, null, in_range, test_count)
    peaks = [_describe_peak(*detection, spectrum, powers, null, bands) for detection in detections]
    step = spectrum.frequencies[1] - spectrum.frequencies[0]
    return _sort_peaks(_mark_harmonics(peaks, step)), null, p_values


def _detect_peaks(
    spectrum: Spectrum, null: NullModel, in_range: np.ndarray, test_count: float
) -> tuple[list[_Detection], np.ndarray]:
    """Return the separate significant peaks, and the lowest p-value at each bin."""
    step = spectrum.frequencies[1] - spectrum.frequencies[0]
    detections: list[_Detection] = []
    min_p_values = np.ones(len(in_range))
    excesses = {width: compute_moving_mean(spectrum.power - null.background, width) for width in _WIDTHS}
    # A mean smears a comb of harmonics into a hump, and a median does not.
    median_excesses = {width: compute_moving_median(excesses[1], width) for width in _WIDTHS}

    def is_hump(index: int, width: int) -> bool:
        """Test for a broad peak. Each smoothing step more than halves the height of a sharp line."""
        span = slice(max(index - width // 2, 0), index + width // 2 + 1)
        heights = np.array([excesses[narrower][span].max() for narrower in _WIDTHS if narrower <= width])
        survives_median = median_excesses[width][index] > excesses[width][index] / 2
        return (heights[1:] > heights[:-1] / 2).all() and survives_median

    def is_separate(index: int, width: int, other: int, other_width: int) -> bool:
        """Require a deep trough between the peaks, unless this one is far higher than a broader one."""
        between, height = slice(min(index, other), max(index, other) + 1), excesses[width][index]
        if median_excesses[max(other_width, 13)][between].min() > height / 3:
            return False
        if other_width == width:
            return excesses[width][between].min() < height / 2
        return (
            median_excesses[other_width][between].min() < median_excesses[other_width][other] / 2
            or height > 5 * excesses[other_width][other]
        )

    # Broad peaks come first, so that the noise on a hump is not taken for several sharp ones.
    for width in reversed(_WIDTHS):
        excess = excesses[width]
        p_values = np.minimum(null.compute_p_values(spectrum.power, width) * test_count, 1)
        is_maximum = (excess > np.roll(excess, 1)) & (excess >= np.roll(excess, -1)) & (excess > 0)
        candidates = np.flatnonzero(is_maximum & in_range & (spectrum.frequencies >= 2 * width * step))
        # A significant maximum counts only if it is accepted below: it may be the flank of another peak.
        rejected = candidates[p_values[candidates] >= FALSE_ALARM_RATE]
        min_p_values[rejected] = np.minimum(min_p_values[rejected], p_values[rejected])
        significant = candidates[p_values[candidates] < FALSE_ALARM_RATE]
        for index in sorted(significant, key=lambda index: -excess[index]):
            if is_hump(index, width) and all(
                is_separate(index, width, other, other_width) for other, other_width, _ in detections
            ):
                detections.append((index, width, float(p_values[index])))
    detections += _detect_fundamentals(detections, spectrum, null, in_range)
    for index, _, p_value in detections:
        min_p_values[index] = min(min_p_values[index], p_value)
    return detections, min_p_values


def _mask_lines(power: np.ndarray) -> np.ndarray:
    """Return a mask of sharp lines, so that adjacent ones do not raise each other's background."""
    padded = np.pad(power, 2, mode="edge")
    return compute_moving_mean(power > 8 * np.maximum(padded[:-4], padded[4:]), 3) > 0


def _mask_peak_extents(detections: list[_Detection], ratio: np.ndarray) -> np.ndarray:
    """Return a mask of each peak's bins, down to the background or a trough on either side."""
    mask = np.zeros(len(ratio), bool)
    for index, width, _ in detections:
        smooth = np.maximum(compute_moving_mean(ratio, max(width, 3)), 1)
        bins, slopes = np.arange(len(ratio) - 1), np.diff(smooth)
        first = bins[(slopes <= 0) & (bins < index - width // 2 - 1)].max(initial=-1) + 1
        last = bins[(slopes >= 0) & (bins > index + width // 2)].min(initial=len(ratio))
        mask[first : last + 1] = True
    return mask


def _detect_fundamentals(
    detections: list[_Detection], spectrum: Spectrum, null: NullModel, in_range: np.ndarray
) -> list[_Detection]:
    """Test half the frequency of each detected peak. That bin is known, so no search correction applies."""
    frequencies, excess = spectrum.frequencies, spectrum.power - null.background
    p_values = null.compute_p_values(spectrum.power, 1)
    fundamentals: list[_Detection] = []
    for harmonic, _, p_value in detections:
        nearest_bins = np.argsort(np.abs(frequencies - frequencies[harmonic] / 2))[:2]
        index = int(nearest_bins[np.argmax(excess[nearest_bins])])
        is_strong = (
            excess[index] >= _MIN_FUNDAMENTAL_RATIO * excess[harmonic]
            and p_values[index] < FALSE_ALARM_RATE / 2
        )
        if (
            is_strong
            and in_range[index]
            and all(abs(index - other) > width + 1 for other, width, _ in detections + fundamentals)
        ):
            fundamentals.append((index, 1, p_value))
    return fundamentals


def _describe_peak(
    index: int,
    width: int,
    p_value: float,
    spectrum: Spectrum,
    powers: np.ndarray,
    null: NullModel,
    bands: Mapping[str, Band],
) -> Peak:
    frequencies = spectrum.frequencies
    step = frequencies[1] - frequencies[0]
    excess = compute_moving_mean(spectrum.power - null.background, width)
    # A resampled maximum may lie anywhere in the peak's extent at half height.
    first = max(index - _measure_half_width(excess[index::-1]), 1)
    last = min(index + _measure_half_width(excess[index:]), len(excess) - 2)

    def locate_maxima(spectra: np.ndarray, first: int, last: int) -> np.ndarray:
        """Return the frequency of each row's maximum in these bins, by parabolic interpolation."""
        excesses = compute_moving_mean(spectra - null.background, width)
        maxima = first + excesses[:, first : last + 1].argmax(1)
        neighbours = maxima[:, None] + np.arange(-1, 2)
        triples = np.take_along_axis(compute_moving_mean(spectra, width), neighbours, 1)
        left, middle, right = np.log(triples).T
        offsets = (right - left) / (2 * np.maximum(2 * middle - left - right, 1e-12))
        return frequencies[maxima] + step * np.clip(offsets, -0.5, 0.5)

    hz = float(locate_maxima(spectrum.power[None], index, index)[0])
    blocks = np.array([block.mean(0) for block in np.array_split(powers, min(len(powers), 100))])
    draws = np.random.default_rng(0).multinomial(len(blocks), np.full(len(blocks), 1 / len(blocks)), 200)
    resampled_hz = locate_maxima(draws @ blocks / len(blocks), first, last)
    # A few segments underestimate the variance; the record's length then sets the interval.
    min_margin = max(step / (len(powers) + 1), step / 10)
    lower, upper = np.percentile(resampled_hz, [2.5, 97.5])
    interval = round(float(min(lower, hz - min_margin)), 2), round(float(max(upper, hz + min_margin)), 2)
    height = float(compute_moving_mean(spectrum.power / null.background, width)[index])
    # Between two bins a line loses up to 28% of its height, which their sum recovers.
    raw_excess = (spectrum.power - null.background)[max(index - width // 2 - 1, 0) : index + width // 2 + 2]
    strength = float(max(raw_excess.max(), raw_excess.sum() / 1.5 if width == 1 else 0))
    hz = round(hz, 1)
    extent = float(frequencies[first]), float(frequencies[last])
    band = _get_band_name(hz, bands)
    return Peak(hz, interval, band, p_value, height, strength, extent)


def _measure_half_width(heights: np.ndarray) -> int:
    """Return the bins from a maximum to below half its height, or to the trough before a higher one."""
    end = int(np.flatnonzero((heights < heights[0] / 2) | (heights > heights[0])).min(initial=len(heights)))
    return int(np.argmin(heights[: end + 1]))


def _get_band_name(hz: float, bands: Mapping[str, Band]) -> str | None:
    names = [name for name, (low, high) in bands.items() if low <= hz <= high]
    return min(names, key=lambda name: hz == bands[name][1], default=None)


def _mark_harmonics(peaks: list[Peak], step: float) -> list[Peak]:
    """Mark each peak that continues an unbroken series of multiples of a sufficiently strong one."""
    marked = sorted(peaks, key=lambda peak: peak.hz)
    for index in range(len(marked)):
        base = marked[index]
        if base.harmonic_of is not None:
            continue
        min_ratio = _MIN_FUNDAMENTAL_RATIO
        for multiple in range(2, int(marked[-1].hz / base.hz) + 2):
            members = [
                k
                for k, peak in enumerate(marked)
                if k > index
                and _is_at_multiple(multiple, base, peak, step)
                and base.excess >= min_ratio * peak.excess
            ]
            for k in members:
                marked[k] = replace(marked[k], harmonic_of=marked[k].harmonic_of or base.hz)
            if not members:
                if multiple % 2:
                    break
                min_ratio = 2.0  # a square wave skips the even harmonics, and its odd ones are weak
    return marked


def _is_at_multiple(multiple: int, base: Peak, peak: Peak, step: float) -> bool:
    """Test for a harmonic. Frequency drift broadens it, so a weak hump need only contain the multiple."""
    expected, (low, high) = multiple * base.hz, peak.extent_hz
    if low < expected < high < low + base.hz and peak.excess < _MIN_FUNDAMENTAL_RATIO * base.excess:
        return True
    tolerance = (
        multiple * max(np.ptp(base.interval_hz) / 2, step / 4) + np.ptp(peak.interval_hz) / 2 + step / 2
    )
    return bool(abs(peak.hz - expected) <= min(tolerance, base.hz / 4))


def _sort_peaks(peaks: list[Peak]) -> tuple[Peak, ...]:
    """Sort fundamentals before harmonics, each by the strongest peak of its series."""

    def get_sort_key(peak: Peak) -> tuple[bool, bool, float]:
        series = [other.excess for other in peaks if other is peak or other.harmonic_of == peak.hz]
        return peak.harmonic_of is not None, peak.band is None, -max(series)

    return tuple(sorted(peaks, key=get_sort_key))
