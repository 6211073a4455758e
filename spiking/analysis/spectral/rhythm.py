"""Whether a signal has a rhythm, and at what frequency."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import cast

import numpy as np

from spiking.analysis.inputs import (
    RATE_BIN,
    SignalSource,
    SpikeSource,
    TraceSource,
    as_spikes,
    as_trace,
    compute_train_rates,
    is_sampled,
    population_rate,
)
from spiking.analysis.spectral.aperiodic import count_passband_bins, fit_null
from spiking.analysis.spectral.mains import MainsLine, find_mains_lines, remove_lines
from spiking.analysis.spectral.peaks import FALSE_ALARM_RATE, Peak, count_tests, find_peaks
from spiking.analysis.spectral.segments import (
    Segments,
    compute_length_limit,
    compute_power,
    find_row_spans,
    find_spans,
    flatten_rows,
)
from spiking.analysis.spectral.spectra import BANDS, Band, Spectrum, get_band_edges, select_band
from spiking.errors import InputError
from spiking.signals import Trace, Window

MIN_SPIKES = 10
MAX_BAND_RATIO = 300
"""The limit on the highest band edge over the lowest, which sets the resolution for the whole range."""

_MIN_BINS = 12


@dataclass(frozen=True, eq=False)
class Rhythm:
    """The peaks of a spectrum. Without one, ``peak_hz`` is NaN, ``band`` is None and ``reason`` says why."""

    peaks: tuple[Peak, ...]
    """The main rhythm, then the other peaks from the strongest down."""
    p_value: float
    spectrum: Spectrum
    background: np.ndarray
    threshold: np.ndarray
    """The power that a sharp peak must exceed."""
    p_values: np.ndarray
    """The search-corrected p-value of a peak at each frequency; 1 where there is no local maximum."""
    periodic_density: np.ndarray
    """The power density minus the background and any mains lines."""
    reason: str = ""
    mains_lines: tuple[MainsLine, ...] = ()
    """Probable mains interference. It is in ``spectrum``, and was removed before the search for peaks."""

    def get_band_p_value(self, band: str | Band) -> float:
        """Return the lowest p-value of any peak in ``band``, harmonics included; NaN if none was tested."""
        p_values = self.p_values[select_band(self.spectrum.frequencies, band)]
        return float(p_values.min()) if len(p_values) else np.nan

    @property
    def peak_hz(self) -> float:
        return self.peaks[0].hz if self.peaks else np.nan

    @property
    def band(self) -> str | None:
        return self.peaks[0].band if self.peaks else None


def find_rhythm(
    source: SignalSource,
    window: Window | None = None,
    *,
    sampling_rate: float | None = None,
    bands: Mapping[str, Band] = BANDS,
    trials: bool = False,
) -> Rhythm:
    """Find the fundamental of the strongest rhythm that significantly exceeds the aperiodic background.

    The ratio of power to a fitted background is F-tested at four peak widths. The p-value is corrected for
    the search, and must be below 0.002. Lines of mains interference are listed apart, unless the signal is
    simulated. docs/synchrony.md gives the method and its measured error rates.

    Parameters
    ----------
    source
        Spikes, which are reduced to their population rate, or a sampled signal.
    window
        Start and stop in seconds. Required for spikes that do not carry their window.
    sampling_rate
        In Hz. Required for a signal given as an array.
    bands
        The frequency bands in Hz, by name.
    trials
        Whether the rows of a signal, or the spike trains, are independent trials. Rows are always averaged in
        power, but only trials add degrees of freedom, since channels share their noise. Trains that are not
        trials are pooled. A signal that carries its own ``trials`` ignores this option.

    Returns
    -------
    Rhythm
        Without a peak, ``peak_hz`` is NaN and ``reason`` says why: for example, fewer than 10 spikes or a
        constant signal.
    """
    low, high = _get_search_range(bands)
    if is_field := is_sampled(source, sampling_rate):
        trace, floor, reason = as_trace(cast("TraceSource", source), window, sampling_rate), 0.0, ""
    else:
        spikes = as_spikes(cast("SpikeSource", source), window)
        trials = trials and not spikes.trials
        trace = (compute_train_rates if trials else population_rate)(spikes, bin_width=choose_rate_bin(bands))
        mean_rate = trace.values.mean(where=~np.isnan(trace.values))
        floor = 2 * mean_rate / (1 if trials else max(spikes.size, 1))  # that of Poisson trains
        reason = f"{len(spikes)} spikes are too few; {MIN_SPIKES} are needed" * (len(spikes) < MIN_SPIKES)
    if trials and not trace.trials:
        segments = _create_segments(flatten_rows(trace), find_row_spans(trace), low)
    else:
        segments = _create_segments(trace, find_spans(trace), low)
    frequencies, powers = _compute_periodograms(segments, low, high)
    spectrum = Spectrum(frequencies, powers.mean(0), trace.unit)
    if len(frequencies) < _MIN_BINS:
        reason = reason or "the record is too short, or too coarsely sampled, for these bands"
    elif not spectrum.power.any():
        reason = reason or "the signal is constant"
    if reason:
        undefined_values = np.full(len(frequencies), np.nan)
        return Rhythm((), np.nan, spectrum, *(undefined_values,) * 4, reason)

    in_range = (frequencies >= low - 1e-6) & (frequencies <= high)
    in_range[[0, -1]] = False
    bin_p_value = FALSE_ALARM_RATE / count_tests(in_range)
    peaks, null, p_values = find_peaks(powers, fit_null(frequencies, powers, floor), in_range, bands)
    is_significant = spectrum.power > null.compute_threshold(bin_p_value)
    lines = [] if trace.is_simulated else find_mains_lines(segments, null, is_significant, peaks, is_field)
    if lines:
        powers = remove_lines(powers, null, lines)
        peaks, null, p_values = find_peaks(powers, fit_null(frequencies, powers, floor), in_range, bands)
    lines = [line for line in lines if low <= line.hz <= min(high, frequencies[-1])]
    reason = "" if peaks else "no peak stands above the aperiodic background"
    if lines and not peaks:
        reason = "only probable mains interference stands above the aperiodic background"
    threshold = np.where(in_range, null.compute_threshold(bin_p_value), np.nan)
    p_value = peaks[0].p_value if peaks else float(p_values.min())
    excess = powers.mean(0) - null.background
    return Rhythm(
        peaks, p_value, spectrum, null.background, threshold, p_values, excess, reason, tuple(lines)
    )


def choose_rate_bin(bands: Mapping[str, Band]) -> float:
    """Return the bin width of the population rate: 1 ms, or less for bands above 200 Hz."""
    return RATE_BIN / float(np.ceil(_get_search_range(bands)[1] / 250))


def _get_search_range(bands: Mapping[str, Band]) -> Band:
    """Return a range slightly wider than the bands, so that it contains a peak at their edge."""
    edges = [edge for band in bands.values() for edge in get_band_edges(band)]
    if not edges or max(edges) > MAX_BAND_RATIO * min(edges):
        raise InputError(
            f"bands must span at most a factor of {MAX_BAND_RATIO} in frequency; got {dict(bands)}."
        )
    return 0.75 * min(edges), 1.25 * max(edges)


def _create_segments(trace: Trace, spans: np.ndarray, low: float) -> Segments:
    """Use half-overlapping segments of 1 s (2 s in a long record) or three cycles, stretched to fit."""
    sample_count = compute_length_limit(spans)
    duration = sample_count * trace.step + 1e-6
    hop = sample_count // max(int(2 * duration / max(2 if duration > 16 else 1, 3 / low)), 2)
    return Segments(trace, spans, 2 * hop, hop)


def _compute_periodograms(segments: Segments, low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the frequencies to fit, and the power (segment, frequency) averaged over channels."""
    if not segments.hop:
        return np.empty(0), np.empty((1, 0))
    # The background is fitted on 2 to 128 Hz at least, so that narrow bands leave it enough bins.
    max_frequency = min(1.28 * max(high, 100), 128 * max(low, high / 100), 0.45 / segments.trace.step)
    powers = np.concatenate(
        [
            compute_power(block).reshape(-1, *block.shape[-2:]).mean(0)
            for block in segments.generate_transforms("hann", max_frequency)
        ]
    )
    # The taper smears each segment's mean over the first two bins, and the offset masks rounding error.
    fitted_bins = slice(2, count_passband_bins(powers.mean(0)))
    frequencies, powers = segments.get_frequencies(max_frequency)[fitted_bins], powers[:, fitted_bins]
    return frequencies, powers + 1e-10 * powers.max(initial=0)
