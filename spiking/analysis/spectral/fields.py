"""Relations between signals: coherence, Granger causality and current source density."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import tee

import numpy as np
from numpy.typing import ArrayLike

from spiking.analysis.inputs import (
    SignalSource,
    SpikeSource,
    TraceSource,
    align_spikes_with_field,
    as_signal,
    as_trace,
    validate_positive,
)
from spiking.analysis.spectral.segments import (
    BLOCK_VALUES,
    Segments,
    compute_length_limit,
    compute_power,
    create_taper,
    find_row_spans,
    flatten_rows,
)
from spiking.analysis.spectral.spectra import Band, select_band
from spiking.analysis.statistics import (
    SURROGATE_COUNT,
    Estimate,
    create_undefined_estimate,
    run_surrogate_test,
)
from spiking.errors import InputError
from spiking.signals import Trace, Window

_VOLTS_PER_UNIT = {"V": 1.0, "mV": 1e-3, "uV": 1e-6}
_MIN_GRANGER_SEGMENTS = 8


@dataclass(frozen=True, eq=False)
class Coherence:
    """The coherency of two signals by frequency. If it is undefined, ``reason`` says why."""

    frequencies: np.ndarray
    magnitude: np.ndarray
    """From 0 to 1. SciPy and Elephant give its square."""
    phase: np.ndarray
    """In radians; positive where the first signal leads."""
    p_values: np.ndarray
    """At each frequency, the probability of at least this magnitude between independent signals."""
    reason: str = ""

    def find_peak(self, band: str | Band, excluded_bands: Sequence[Band] = ()) -> tuple[float, Estimate]:
        """Return the most coherent frequency in ``band`` and its magnitude, with a corrected p-value."""
        is_searched = select_band(self.frequencies, band) & ~np.isnan(self.magnitude)
        for low, high in excluded_bands:
            is_searched &= (self.frequencies < low) | (self.frequencies > high)
        band_indices = np.flatnonzero(is_searched)
        if not len(band_indices):
            return np.nan, create_undefined_estimate(self.reason or "the band holds none of the frequencies")
        peak_index = band_indices[np.argmax(self.magnitude[band_indices])]
        p_value = min(float(self.p_values[peak_index]) * len(band_indices), 1.0)
        return float(self.frequencies[peak_index]), Estimate(float(self.magnitude[peak_index]), p_value)


@dataclass(frozen=True, eq=False)
class Granger:
    """Geweke's causality at each frequency, in nats. Each p-value is for the highest value at any of them."""

    frequencies: np.ndarray
    a_to_b: np.ndarray
    b_to_a: np.ndarray
    a_to_b_p_value: float = np.nan
    b_to_a_p_value: float = np.nan
    reason: str = ""


def coherence(
    a: SignalSource,
    b: SignalSource,
    window: Window | None = None,
    *,
    sampling_rate: float | None = None,
    segment: float = 1.0,
    taper: str = "hann",
) -> Coherence:
    """Compute the coherency Sab / sqrt(Saa Sbb) of two fields, or of two populations' rates.

    The spectra S are averaged over trials and half-overlapping segments. The magnitude of independent
    signals is about 1/sqrt(segments), so a short record needs short segments.

    Parameters
    ----------
    a, b
        Signals or spikes with equal shapes and windows. Rows are trials, and a signal may carry trials too.
    window
        Start and stop in seconds. Required for spikes that do not carry their window.
    sampling_rate
        In Hz. Required for a signal given as an array.
    segment
        The segment duration in seconds.
    taper
        A name that `welch` accepts.

    Returns
    -------
    Coherence
        The magnitude, phase and p-values. They are NaN, with a ``reason``, for a silent or constant signal
        and for a single segment.
    """
    first, second = (as_signal(source, window, sampling_rate) for source in (a, b))
    return _compute_coherence(first, second, _find_pair_spans(first, second), segment, taper)


def spike_field_coherence(
    spikes: SpikeSource,
    field: TraceSource,
    window: Window | None = None,
    *,
    sampling_rate: float | None = None,
    segment: float = 1.0,
) -> Coherence:
    """Compute the `coherence` of spikes, counted at the field's nearest sample, with the field.

    Unlike pairwise phase consistency, it increases with the firing rate.

    Parameters
    ----------
    spikes
        Spike trains, in any form that `as_spikes` accepts.
    field
        A sampled signal: one channel, or a row for each train if those are trials.
    window
        Start and stop in seconds. By default, the time that the spikes and the field share.
    sampling_rate
        In Hz. Required for a signal given as an array.
    segment
        The segment duration in seconds.

    Returns
    -------
    Coherence
        NaN, with a ``reason``, if there are no spikes. The frequencies end at half the spikes' resolution.
    """
    spikes, trace, rows = align_spikes_with_field(spikes, field, window, sampling_rate)
    sample_count = trace.values.shape[-1]
    spans = find_row_spans(trace, spikes)
    offsets = (spikes.times - trace.start) / trace.step + 1e-5
    sample_indices = rows * sample_count + np.clip(offsets, 0, sample_count - 1).astype(int)
    # A spike in the last half step of a span stays in that span.
    has_successor = np.ones(trace.values.size, bool)
    has_successor[spans.ravel() - 1] = False
    sample_indices += (offsets % 1 >= 0.5) & (offsets > 0) & has_successor[sample_indices]
    counts = np.zeros(trace.values.size, np.int32)
    np.add.at(counts, sample_indices, np.int32(1))
    max_frequency = 0.5 / spikes.resolution if spikes.resolution else np.inf
    return _compute_coherence(replace(trace, values=counts), trace, spans, segment, "hann", max_frequency)


def spectral_granger(
    a: SignalSource,
    b: SignalSource,
    window: Window | None = None,
    *,
    sampling_rate: float | None = None,
    segment: float = 0.25,
    surrogates: int = SURROGATE_COUNT,
) -> Granger:
    """Compute Geweke's causality from the factorised cross-spectrum (Dhamala et al. 2008).

    From a to b it is -ln(1 - (Naa - Nab² / Nbb) |Hba|² / Sbb), with transfer function H, noise covariance N
    and spectrum S.

    Surrogates invert one signal in random segments, which keeps each segment's power. They test against
    independence, so where one direction is strong, a small value in the other is weak evidence. Noise that
    differs between the signals can also produce a spurious direction.

    Parameters
    ----------
    a, b
        Signals or spikes with equal shapes and windows. Rows are trials, and a signal may carry trials too.
    window
        Start and stop in seconds. Required for spikes that do not carry their window.
    sampling_rate
        In Hz. Required for a signal given as an array.
    segment
        The segment duration in seconds.
    surrogates
        The maximum number of surrogates. With 0, the p-value is NaN.

    Returns
    -------
    Granger
        NaN, with a ``reason``, for a silent or constant signal, fewer than 8 segments, or a singular
        cross-spectrum.
    """
    first, second = (as_signal(source, window, sampling_rate) for source in (a, b))
    spans = _find_pair_spans(first, second)
    max_length = min(validate_positive("segment", segment) / first.step + 1e-6, compute_length_limit(spans))
    even_segment = 2 * first.step * max(int(max_length / 2), 2)
    segments = Segments.from_trace(flatten_rows(first), even_segment, spans=spans)
    frequencies = segments.get_frequencies()
    undefined_values = np.full(len(frequencies), np.nan)
    if len(segments.starts) < _MIN_GRANGER_SEGMENTS or len(frequencies) < 4:
        return Granger(
            frequencies, undefined_values, undefined_values, reason="too few segments; choose shorter ones"
        )
    powers, cross_spectra = _sum_signed_spectra(segments, second, surrogates)
    if not powers.any(1).all():
        return Granger(
            frequencies, undefined_values, undefined_values, reason="a signal is silent or constant"
        )
    causality = _compute_geweke_causality(powers, cross_spectra[0])
    if np.isnan(causality).any():
        return Granger(
            frequencies,
            undefined_values,
            undefined_values,
            reason="the cross-spectrum is singular, as for proportional signals",
        )

    # Both directions are tested on the same surrogates, each of which is factorised once.
    surrogate_streams = tee(_compute_geweke_causality(powers, cross) for cross in cross_spectra[1:])

    def compute_p_value(direction: int) -> float:
        return run_surrogate_test(
            causality[direction].max(),
            lambda _: next(surrogate_streams[direction])[direction].max(),
            surrogates,
        )

    return Granger(frequencies, causality[0], causality[1], compute_p_value(0), compute_p_value(1))


def current_source_density(
    field: TraceSource,
    depths: ArrayLike,
    window: Window | None = None,
    *,
    sampling_rate: float | None = None,
    conductivity: float = 0.3,
) -> tuple[np.ndarray, Trace]:
    """Compute ``-conductivity * d²V/dz²`` by finite differences, so that sinks are negative.

    Parameters
    ----------
    field
        A sampled signal with a row for each of at least three contacts.
    depths
        The depth of each row in metres, increasing or decreasing.
    window
        Start and stop in seconds. By default, the whole signal.
    sampling_rate
        In Hz. Required for a signal given as an array.
    conductivity
        In S/m.

    Returns
    -------
    numpy.ndarray
        The depths of the inner contacts.
    Trace
        Their density. A field in V, mV or uV gives A/m³; any other gives its own unit times S/m³. An
        unobserved sample makes its own contact and both neighbours NaN.
    """
    trace = as_trace(field, window, sampling_rate)
    rescale = getattr(depths, "rescale", None)
    z = np.asarray(rescale("m") if rescale else depths, dtype=float)
    if z.ndim != 1 or len(z) < 3 or trace.values.shape[:-1] != z.shape:
        raise InputError(
            f"The field has shape {trace.values.shape} and there are {z.size} depths. Give a row for each "
            "depth, and at least three."
        )
    spacings = np.diff(z)[:, None]
    if not ((spacings > 0).all() or (spacings < 0).all()):
        raise InputError("depths must be strictly increasing or decreasing. Sort the contacts by depth.")
    scale = -validate_positive("conductivity", conductivity) * _VOLTS_PER_UNIT.get(trace.unit, 1)
    values = np.empty_like(trace.values[1:-1])
    block_size = max(BLOCK_VALUES // len(z), 1)
    for start in range(0, values.shape[1], block_size):
        slopes = np.diff(trace.values[:, start : start + block_size], axis=0) / spacings
        curvature = 2 * np.diff(slopes, axis=0) / (spacings[1:] + spacings[:-1])
        values[:, start : start + block_size] = scale * curvature
    unit = "A/m³" if trace.unit in _VOLTS_PER_UNIT else f"{trace.unit} S/m³".strip()
    return z[1:-1], replace(trace, values=values, unit=unit)


def _find_pair_spans(a: Trace, b: Trace) -> np.ndarray:
    if a.values.shape != b.values.shape or not np.allclose(a.window, b.window, rtol=0, atol=a.step / 2):
        raise InputError(
            f"The signals differ in shape or time: {a.values.shape} over {a.window} s and {b.values.shape} "
            f"over {b.window} s. Give equal samples; for spikes and a field, use spike_field_coherence."
        )
    return find_row_spans(a, b)


def _create_pair_taper(name: str, length: int) -> np.ndarray:
    return create_taper(name if length > 2 else "boxcar", length, is_symmetric=True)  # its two ends are zero


def _transform_pair(
    segments: Segments, other: Trace, weights: np.ndarray, max_frequency: float = np.inf
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield blocks of coefficients (segment, frequency) of the same segments in two signals."""
    x, y = (
        each.generate_transforms(weights, max_frequency)
        for each in (segments, replace(segments, trace=flatten_rows(other)))
    )
    return zip(x, y, strict=True)


def _compute_coherence(
    a: Trace, b: Trace, spans: np.ndarray, segment: float, taper: str, max_frequency: float = np.inf
) -> Coherence:
    segments = Segments.from_trace(flatten_rows(a), segment, spans=spans)
    frequencies, segment_count = segments.get_frequencies(max_frequency), len(segments.starts)
    cross_spectrum, powers = np.zeros(len(frequencies), complex), np.zeros((3, len(frequencies)))
    weights = _create_pair_taper(taper, segments.length)
    for x, y in _transform_pair(segments, b, weights, max_frequency):
        x_power, y_power = compute_power(x), compute_power(y)
        cross_spectrum += (x * y.conj()).sum(0)
        powers += [x_power.sum(0), y_power.sum(0), (x_power * y_power).sum(0)]
    scale = np.sqrt(powers[0] * powers[1])
    reason = "a signal is silent or constant" * (not scale.any())
    if segment_count < 2:
        reason = "the window holds one segment, whose coherence is always 1; choose shorter segments"
    coherency = cross_spectrum * (1 / np.where((scale > 0) & (not reason), scale, np.nan))
    magnitude = np.minimum(np.abs(coherency), 1)
    # Overlap costs 5% of Hann segments, and those with high power in both signals have more weight.
    joint_weight = powers[2] / np.where(scale > 0, scale**2, np.inf)
    overlap_fraction = 1 - np.count_nonzero(segments.counts) / segment_count
    correlation = weights[segments.hop :] @ weights[: -segments.hop] / (weights @ weights)
    overlap_cost = 2 * overlap_fraction * max(correlation, 1 / 6) ** 2
    effective_count = 1 / np.maximum(joint_weight, 1 / segment_count) / (1 + overlap_cost)
    p_values = (1 - magnitude**2) ** np.maximum(effective_count - 1, 1e-9)
    return Coherence(frequencies, magnitude, np.angle(coherency), p_values, reason)


def _sum_signed_spectra(segments: Segments, other: Trace, surrogates: int) -> tuple[np.ndarray, np.ndarray]:
    """Return both powers, and the cross-spectrum followed by its surrogates, from one pass over the data."""
    rng, frequency_count = np.random.default_rng(0), len(segments.get_frequencies())
    powers = np.zeros((2, frequency_count))
    cross_spectra = np.zeros((1 + max(surrogates, 0), frequency_count), complex)
    # Overlapping segments are correlated, so runs of them share a sign if there are enough.
    run_length = int(np.clip(len(segments.starts) // 32, 1, 8))
    for x, y in _transform_pair(segments, other, _create_pair_taper("hann", segments.length)):
        powers += [compute_power(x).sum(0), compute_power(y).sum(0)]
        products = np.add.reduceat(x * y.conj(), np.arange(0, len(x), run_length))
        signs = rng.choice([-1.0, 1.0], (len(cross_spectra), len(products)))
        signs[0] = 1
        cross_spectra += signs @ products
    return powers, cross_spectra


def _compute_geweke_causality(powers: np.ndarray, cross: np.ndarray) -> np.ndarray:
    """Return the causality from the first signal to the second and back, given one-sided spectra."""
    spectrum = np.array([[powers[0], cross], [cross.conj(), powers[1]]])
    spectrum = np.moveaxis(spectrum, -1, 0)
    spectrum[-1] *= 2  # the last bin has no mirror image folded into it
    spectrum[:2] = spectrum[2].real, spectrum[2]  # removing each segment's mean zeroes the first two
    scales = np.sqrt(spectrum.mean(0).diagonal().real)
    spectrum /= np.outer(scales, scales)
    factor = _factorize_wilson(spectrum)
    zero_lag = np.fft.irfft(factor, axis=0)[0]
    noise = zero_lag @ zero_lag.T
    transfer = factor @ np.linalg.inv(zero_lag)
    with np.errstate(invalid="ignore"):
        return np.array(
            [
                -np.log1p(
                    -(noise[i, i] - noise[i, j] ** 2 / noise[j, j])
                    * np.abs(transfer[:, j, i]) ** 2
                    / spectrum[:, j, j].real
                )
                for i, j in ((0, 1), (1, 0))
            ]
        )


def _factorize_wilson(spectrum: np.ndarray) -> np.ndarray:
    """Return the causal factor ψ with ψψ* = spectrum, by Wilson's (1972) iteration; NaN if there is none."""
    half = len(spectrum) - 1
    causal = np.r_[0.5, np.ones(half - 1), 0.5, np.zeros(half - 1)][:, None, None]
    factor = np.broadcast_to(np.eye(2, dtype=complex), spectrum.shape)
    diagonal = spectrum[:, 0, 0].real * spectrum[:, 1, 1].real
    for _ in range(100 if (np.linalg.det(spectrum).real > 1e-12 * diagonal).all() else 0):
        inverse = np.linalg.inv(factor)
        whitened = inverse @ spectrum @ inverse.conj().swapaxes(1, 2)
        if np.abs(whitened - np.eye(2)).max() < 1e-8:
            return factor
        factor = factor @ np.fft.rfft(causal * np.fft.irfft(whitened + np.eye(2), axis=0), axis=0)
    return np.full(spectrum.shape, np.nan)
