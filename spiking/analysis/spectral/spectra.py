"""Power spectra of a sampled signal, or of the population rate of spikes."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np

from spiking.analysis.inputs import SignalSource, as_signal
from spiking.analysis.spectral.segments import FREQUENCY_RESOLUTION, Segments
from spiking.errors import InputError, create_unknown_name_error
from spiking.signals import Window

type Band = tuple[float, float]
"""Lowest and highest frequency in Hz. The lowest belongs to the band and the highest does not."""

BANDS: Mapping[str, Band] = MappingProxyType(
    {"theta": (4.0, 8.0), "alpha": (8.0, 13.0), "beta": (13.0, 30.0), "gamma": (30.0, 80.0)}
)
FAST_BANDS: Mapping[str, Band] = MappingProxyType({"high_gamma": (80.0, 200.0)})
"""``spiking analyze`` adds these to ``BANDS`` if the main rhythm lies above those."""


@dataclass(frozen=True, eq=False)
class Spectrum:
    """One-sided power density, in ``unit`` squared per Hz. Frequency is the last axis of ``power``."""

    frequencies: np.ndarray
    power: np.ndarray
    unit: str = ""


@dataclass(frozen=True, eq=False)
class Spectrogram:
    """``power[..., f, t]`` is the density at ``frequencies[f]`` in the segment centred on ``times[t]``.

    It is NaN where that segment would overlap a gap or a trial boundary.
    """

    times: np.ndarray
    frequencies: np.ndarray
    power: np.ndarray
    unit: str = ""


def welch(
    source: SignalSource,
    window: Window | None = None,
    *,
    sampling_rate: float | None = None,
    segment: float = 1.0,
    overlap: float = 0.5,
    taper: str = "hann",
) -> Spectrum:
    """Estimate the power spectrum as the mean periodogram of overlapping segments (Welch 1967).

    The result equals that of ``scipy.signal.welch``. The frequency resolution is 1 / ``segment``. No
    segment crosses a gap or a trial boundary, and segments are shortened where most trials require it.

    Parameters
    ----------
    source
        Spikes, which are reduced to their population rate, or a sampled signal.
    window
        Start and stop in seconds. Required for spikes that do not carry their window.
    sampling_rate
        In Hz. Required for a signal given as an array.
    segment
        The segment duration in seconds.
    overlap
        The fraction by which consecutive segments overlap.
    taper
        ``"hann"``, ``"hamming"``, ``"blackman"``, ``"tukey"`` (a quarter tapered) or ``"boxcar"``.

    Returns
    -------
    Spectrum
        The one-sided power density of each channel. Silence gives zeros.
    """
    segments = Segments.from_trace(as_signal(source, window, sampling_rate), segment, overlap)
    return Spectrum(segments.get_frequencies(), segments.compute_mean_power(taper), segments.trace.unit)


def multitaper(
    source: SignalSource,
    window: Window | None = None,
    *,
    sampling_rate: float | None = None,
    segment: float = 2.0,
    half_bandwidth: float = 2.0,
) -> Spectrum:
    """Estimate the power spectrum as the mean over Slepian tapers (Thomson 1982).

    Segments overlap by half. With NW = ``half_bandwidth`` * ``segment``, there are floor(2 NW) - 1 tapers.

    Parameters
    ----------
    source
        Spikes, which are reduced to their population rate, or a sampled signal.
    window
        Start and stop in seconds. Required for spikes that do not carry their window.
    sampling_rate
        In Hz. Required for a signal given as an array.
    segment
        The segment duration in seconds.
    half_bandwidth
        The spectrum is smoothed over ± this many Hz. It is at least 1 / ``segment``.

    Returns
    -------
    Spectrum
        The one-sided power density of each channel. Silence gives zeros.
    """
    from scipy.signal.windows import dpss

    segments = Segments.from_trace(as_signal(source, window, sampling_rate), segment)
    duration = segments.length * segments.trace.step
    time_bandwidth = round(half_bandwidth * duration, 9)
    if not 1 <= time_bandwidth < segments.length / 2:
        raise InputError(
            f"half_bandwidth is {half_bandwidth!r} Hz. For segments of {duration:g} s, give at least "
            f"{1 / duration:g} Hz and less than half the sampling rate."
        )
    tapers = dpss(segments.length, time_bandwidth, int(2 * time_bandwidth) - 1, sym=False)
    power = np.mean([segments.compute_mean_power(taper) for taper in tapers], axis=0)
    return Spectrum(segments.get_frequencies(), power, segments.trace.unit)


def spectrogram(
    source: SignalSource,
    window: Window | None = None,
    *,
    sampling_rate: float | None = None,
    segment: float = 0.25,
    overlap: float = 0.9,
    max_frequency: float = 100.0,
) -> Spectrogram:
    """Compute the periodogram of each sliding Hann segment.

    Parameters
    ----------
    source
        Spikes, which are reduced to their population rate, or a sampled signal.
    window
        Start and stop in seconds. Required for spikes that do not carry their window.
    sampling_rate
        In Hz. Required for a signal given as an array.
    segment
        The segment duration in seconds.
    overlap
        The fraction by which consecutive segments overlap.
    max_frequency
        The highest frequency to include, in Hz.

    Returns
    -------
    Spectrogram
        The power density by frequency and time. Silence gives zeros, and a gap or a trial boundary NaN.
    """
    trace = as_signal(source, window, sampling_rate)
    segments = Segments.from_trace(trace, segment, overlap)
    power = segments.compute_powers("hann", max_frequency).swapaxes(-1, -2)
    # Each discontinuity gets NaN columns, about one hop apart, so that no plot interpolates across it.
    columns = np.cumsum(np.append(0, np.rint(np.diff(segments.starts) / segments.hop))).astype(int)
    if columns[-1] >= len(columns):
        padded = np.full((*power.shape[:-1], columns[-1] + 1), np.nan)
        padded[..., columns] = power
        power = padded
    starts = np.interp(np.arange(columns[-1] + 1), columns, segments.starts)
    times = trace.start + trace.step * (segments.length / 2 + starts)
    return Spectrogram(times, segments.get_frequencies(max_frequency), power, trace.unit)


def band_power(spectrum: Spectrum, band: str | Band, *, relative_to: Band | None = None) -> np.ndarray:
    """Integrate a spectrum's power density over a band, background and harmonics included.

    Parameters
    ----------
    spectrum
        The result of `welch` or `multitaper`.
    band
        A name such as ``"gamma"``, or the low and high frequency in Hz.
    relative_to
        A band whose power divides the result.

    Returns
    -------
    numpy.ndarray
        One value for each channel, or a NumPy scalar for a one-dimensional spectrum. It is NaN if the band
        contains none of the frequencies, and for the relative power of silence.
    """
    in_band = select_band(spectrum.frequencies, band)
    step = spectrum.frequencies[1] if in_band.any() else np.nan
    power = spectrum.power[..., in_band].sum(-1) * step
    with np.errstate(invalid="ignore"):
        return power if relative_to is None else power / band_power(spectrum, relative_to)


def select_band(frequencies: np.ndarray, band: str | Band) -> np.ndarray:
    """Return a mask of the frequencies in ``band``, excluding its upper edge."""
    low, high = get_band_edges(band)
    return (frequencies >= low - FREQUENCY_RESOLUTION) & (frequencies < high - FREQUENCY_RESOLUTION)


def get_band_edges(band: str | Band) -> Band:
    """Return the validated edges in Hz of a band given by name or by value."""
    if isinstance(band, str):
        if band not in BANDS:
            raise create_unknown_name_error("band", band, BANDS)
        return BANDS[band]
    if np.shape(band) != (2,) or not 0 < band[0] < band[1] < np.inf:
        raise InputError(f"A band must be (low, high) in Hz with 0 < low < high; got {band!r}.")
    return float(band[0]), float(band[1])
