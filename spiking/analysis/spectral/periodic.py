"""Band power above the aperiodic background and without harmonics."""

import numpy as np

from spiking.analysis.spectral.aperiodic import compute_moving_mean
from spiking.analysis.spectral.peaks import Peak
from spiking.analysis.spectral.rhythm import Rhythm
from spiking.analysis.spectral.spectra import Band, select_band


def compute_periodic_power(rhythm: Rhythm, band: str | Band) -> float:
    """Sum the power above the aperiodic background of the rhythms whose frequency lies in a band.

    Unlike `band_power`, it excludes the background, harmonics and mains interference, so sharp beta volleys
    have no gamma power. A sharp line at a multiple of a comparably strong rhythm counts as its harmonic.

    Parameters
    ----------
    rhythm
        The result of `find_rhythm`.
    band
        A name such as ``"gamma"``, or the low and high frequency in Hz.

    Returns
    -------
    float
        The power in the signal's unit squared. It is 0 without a significant peak, and NaN if no frequency
        of the band was tested.
    """
    if np.isnan(rhythm.threshold[select_band(rhythm.spectrum.frequencies, band)]).all():
        return np.nan
    peaks = [peak for peak in rhythm.peaks if select_band(np.array(peak.hz), band)]
    harmonics = {
        (peak.harmonic_of, round(peak.hz / peak.harmonic_of)): peak for peak in peaks if peak.harmonic_of
    }
    own_powers = [_integrate_peak(peak, rhythm) for peak in peaks if peak.harmonic_of is None]
    return float(sum(own_powers) + sum(_measure_surplus(peak, rhythm) for peak in harmonics.values()))


def _integrate_peak(peak: Peak, rhythm: Rhythm) -> float:
    """Sum the excess over three times the peak's extent, up to the troughs before its neighbours.

    A much narrower neighbour sits on top of this peak, and is bridged by interpolation instead.
    """
    frequencies, excess = rhythm.spectrum.frequencies, rhythm.periodic_density
    step, width = frequencies[1] - frequencies[0], np.ptp(peak.extent_hz)
    low, high = peak.extent_hz[0] - width, peak.extent_hz[1] + width
    is_bridged = np.zeros(len(frequencies), bool)
    for other in rhythm.peaks:
        between = (frequencies - peak.hz) * (frequencies - other.hz) < 0
        if (other_width := np.ptp(other.extent_hz)) < width / 2:
            is_bridged |= np.abs(frequencies - other.hz) < other_width + step / 2
        elif between.any():
            trough = frequencies[between][np.argmin(compute_moving_mean(excess, 3)[between])]
            low, high = (max(low, trough), high) if other.hz < peak.hz else (low, min(high, trough))
    if not is_bridged.all():
        excess = np.interp(frequencies, frequencies[~is_bridged], excess[~is_bridged])
    return float(max(excess[(frequencies >= low) & (frequencies <= high)].sum() * step, 0))


def _measure_surplus(harmonic: Peak, rhythm: Rhythm) -> float:
    """Return the power of a broad rhythm that lies under a harmonic, or 0 if there is none.

    The harmonics of a waveform change smoothly with their order. A hump that makes one of them far stronger
    than all lower ones and the next is therefore a rhythm of its own.
    """
    assert harmonic.harmonic_of is not None
    frequencies, excess = rhythm.spectrum.frequencies, rhythm.periodic_density
    step = frequencies[1] - frequencies[0]
    orders = np.rint(frequencies / harmonic.harmonic_of).astype(int)
    order = round(harmonic.hz / harmonic.harmonic_of)
    for other in rhythm.peaks:  # these are counted already
        if other.harmonic_of is None and round(other.hz / harmonic.harmonic_of) == order:
            return 0.0
    powers = np.bincount(orders, excess, order + 2) * step
    expected = max(*powers[1:order], powers[order + 1])
    is_beside_line = (orders == order) & (np.abs(frequencies - harmonic.hz) > 2 * step)
    is_hump = excess[is_beside_line].sum() > rhythm.background[is_beside_line].sum() + expected / 4 / step
    return float(powers[order] - expected) if is_hump and powers[order] > 1.25 * expected else 0.0
