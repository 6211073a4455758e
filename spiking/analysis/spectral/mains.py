"""Sharp spectral lines at a mains frequency, at its harmonics and at their aliases."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spiking.analysis.spectral.aperiodic import MAINS_HZ, NullModel
from spiking.analysis.spectral.peaks import Peak
from spiking.analysis.spectral.segments import Segments

_TOLERANCE_HZ = 0.15
"""How far a power grid strays from its nominal frequency."""
_SEGMENT_DURATION = 8.0
"""In seconds. Its resolution separates a line from a rhythm that is 1 Hz wide."""
_MIN_SHARPNESS = 6
"""The minimum ratio of a line's excess power to that on its flanks."""
_MAX_MULTIPLE = 20


@dataclass(frozen=True)
class MainsLine:
    """A line at ``hz``: a multiple of ``mains_hz``, or its alias. ``power`` is in the unit squared."""

    hz: float
    mains_hz: float
    power: float

    def get_extent(self, frequency_step: float, background: float) -> tuple[float, float]:
        """Return the range in Hz in which the line's leakage through a Hann taper exceeds ``background``."""
        sidelobe_bins = (5 * self.power / frequency_step / background / np.pi**2) ** (1 / 6)
        half_width = frequency_step * max(sidelobe_bins, 2) + _TOLERANCE_HZ
        return self.hz - half_width, self.hz + half_width


def find_mains_lines(
    segments: Segments, null: NullModel, is_significant: np.ndarray, peaks: Sequence[Peak], is_field: bool
) -> list[MainsLine]:
    """Return the lines of 50 or 60 Hz mains in the signal of ``segments``.

    ``is_significant`` marks the bins of ``null`` whose power exceeds it, and ``peaks`` are the rhythms that
    were found without regard to mains. A line that is a harmonic of an equally sharp rhythm is not mains.
    """
    sampling_rate, frequencies = 1 / segments.trace.step, null.frequencies
    step = frequencies[1] - frequencies[0]
    sharp_hz = {peak.hz for peak in peaks if np.ptp(peak.extent_hz) < 3.5 * step}
    multiples = np.arange(1, _MAX_MULTIPLE + 1)
    fine_spectrum = None
    lines: list[MainsLine] = []
    for mains_hz in MAINS_HZ.tolist():
        aliases = np.abs((multiples * mains_hz + sampling_rate / 2) % sampling_rate - sampling_rate / 2)
        series: dict[int, MainsLine] = {}
        for multiple, hz in zip(multiples.tolist(), aliases.tolist(), strict=True):
            is_alias = multiple * mains_hz > sampling_rate / 2
            is_tested = frequencies[0] <= hz <= frequencies[-1]
            nearby_peaks = [peak for peak in peaks if abs(peak.hz - hz) <= step]
            if series:  # an alias must continue the series, in which even harmonics may be missing
                is_candidate = not is_alias or multiple - 1 in series or multiple - 1 - multiple % 2 in series
            elif not is_tested or any(peak.harmonic_of in sharp_hz for peak in nearby_peaks):
                is_candidate = False
            elif multiple == 1:  # binning attenuates an alias, and a low one is more probably a rhythm
                is_candidate = not is_alias or (is_field and sampling_rate >= 1.5 * mains_hz)
            else:  # a rectifier or a notch filter leaves the second harmonic without the first
                is_candidate = not is_alias and multiple == 2 and bool(nearby_peaks)
            if not is_candidate or (is_tested and not is_significant[np.abs(frequencies - hz) < step].any()):
                continue
            fine_spectrum = fine_spectrum or _compute_fine_spectrum(segments)
            background = np.interp(hz, frequencies, null.background) if is_tested else 0
            power = _measure_line(*fine_spectrum, background, hz, multiple)
            # Harmonics fall with their order, so a strong line at an alias is a rhythm.
            max_power = next(iter(series.values())).power * (3 / multiple) ** 2 if series else np.inf
            if power > 0 and (not is_alias or power <= max_power):
                series[multiple] = MainsLine(round(hz, 1), mains_hz, power)
        lines += series.values()
    return sorted({line.hz: line for line in reversed(lines)}.values(), key=lambda line: line.hz)


def remove_lines(powers: np.ndarray, null: NullModel, lines: Sequence[MainsLine]) -> np.ndarray:
    """Return periodograms (segment, frequency) in which each line is replaced by the mean of its flanks."""
    frequencies, cleaned = null.frequencies, powers.copy()
    is_line = np.zeros(len(frequencies), bool)
    for line in lines:
        background = np.interp(line.hz, frequencies, null.background)
        low, high = line.get_extent(frequencies[1] - frequencies[0], background)
        is_line |= (frequencies > low) & (frequencies < high)
    clean_indices = np.flatnonzero(~is_line)
    for index in np.flatnonzero(is_line) if len(clean_indices) else ():
        position = clean_indices.searchsorted(index)
        cleaned[:, index] = powers[:, clean_indices[max(position - 2, 0) : position + 2]].mean(1)
    return cleaned


def _compute_fine_spectrum(segments: Segments) -> tuple[np.ndarray, np.ndarray]:
    fine = Segments.from_trace(segments.trace, _SEGMENT_DURATION, spans=segments.spans)
    power = fine.compute_mean_power()
    return fine.get_frequencies(), power.reshape(-1, power.shape[-1]).mean(0)


def _measure_line(
    frequencies: np.ndarray, power: np.ndarray, background: float, hz: float, multiple: int
) -> float:
    """Return the power of a sharp line at ``hz``, or 0 if the spectrum has none there."""
    step = frequencies[1]
    tolerance = max(multiple * _TOLERANCE_HZ, step / 4)
    nearby_indices = np.flatnonzero(np.abs(frequencies - hz) <= tolerance + step / 2)
    distances = np.abs(frequencies - frequencies[nearby_indices[np.argmax(power[nearby_indices])]])
    guard = max(2 * step, 2.5 * _TOLERANCE_HZ * min(multiple, 3)) - step / 2
    is_core = distances < 1.5 * step
    is_flank = (distances > guard) & (distances < guard + max(3 * step, 1.25))
    excess = np.maximum(power[is_core] - background, 0)
    if not is_flank.any() or excess.mean() <= _MIN_SHARPNESS * max(power[is_flank].mean() - background, 0):
        return 0.0
    is_on_frequency = abs(np.average(frequencies[is_core], weights=excess) - hz) <= tolerance
    return float(excess.sum() * step) if is_on_frequency else 0.0
