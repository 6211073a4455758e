"""All measures that apply to a recording, as ``spiking analyze`` reports them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from spiking.analysis.inputs import get_rows, population_rate
from spiking.analysis.spectral import phase
from spiking.analysis.spectral.fields import Coherence, coherence, spike_field_coherence
from spiking.analysis.spectral.periodic import compute_periodic_power
from spiking.analysis.spectral.rhythm import MAX_BAND_RATIO, Rhythm, choose_rate_bin, find_rhythm
from spiking.analysis.spectral.segments import compute_length_limit, find_spans
from spiking.analysis.spectral.spectra import BANDS, FAST_BANDS, Band, band_power, welch
from spiking.analysis.statistics import Estimate, create_undefined_estimate
from spiking.analysis.synchrony import measures as synchrony
from spiking.analysis.synchrony.pairs import MAX_CELLS
from spiking.errors import InputError
from spiking.signals import Metrics, Spikes, Trace, Trial

_TOTAL_POWER_BAND = (1.0, 100.0)
_SIGNIFICANCE_LEVEL = 0.01
_MIN_DURATION = 0.01
_MAX_SUBHARMONIC_SHARE = 0.25
_MAX_LEAKAGE = 0.1
"""Scales the background against which a mains line is delimited: coherence is more sensitive than power."""


@dataclass(frozen=True, eq=False)
class Overview:
    """The result of `overview`: the metrics, and the intermediate results that the report plots."""

    metrics: Metrics
    rhythm: Rhythm
    signal: Trace
    """The field's strongest channel, or the population rate, as one row that carries the trials."""
    is_field_rhythm: bool
    """Whether ``rhythm`` is the field's. It is unless only the spikes have a rhythm."""
    bands: Mapping[str, Band]
    """Those that were given, and ``high_gamma`` if the main rhythm lies above them."""
    locking: phase.Locking | None = None
    coupling: phase.Coupling | None = None
    coherence: Coherence | None = None

    def format_conclusion(self) -> str:
        """Return the main rhythm, or the reason that there is none, and any mains interference."""
        warning = f" There is {self.metrics['peak_warning']}." if "peak_warning" in self.metrics else ""
        if not self.rhythm.peaks:
            return f"No rhythm: {self.rhythm.reason}.{warning}"
        peak = self.rhythm.peaks[0]
        subject = "field has" if self.is_field_rhythm else "spikes have"
        band = f"in the {peak.band} band" if peak.band else "outside the named bands"
        p_value = f"p = {peak.p_value:.1g}" if peak.p_value >= 1e-4 else "p < 0.0001"
        return (
            f"The {subject} a rhythm at {peak.hz:g} Hz, {band}, with {peak.height:,.1f} times the power of "
            f"the background ({p_value}).{warning}"
        )


def overview(
    spikes: Spikes | None, field: Trace | None, *, bands: Mapping[str, Band] = BANDS, trials: int = 1
) -> Overview:
    """Compute every measure of rhythm and synchrony that applies to a recording.

    Parameters
    ----------
    spikes
        The spikes, or None if there is only a field.
    field
        A trace with a row for each channel, or None if there are only spikes.
    bands
        The frequency bands in Hz, by name. If they reach 80 Hz and the main rhythm lies above them,
        ``high_gamma`` is added, up to 200 Hz.
    trials
        The number of equally long trials that are concatenated in time. It is ignored if a signal
        carries its own ``trials``.

    Returns
    -------
    Overview
        Its ``metrics`` are those of docs/synchrony.md. An undefined value is NaN, with a ``NAME_reason``.
    """
    spikes, field = _attach_trials(spikes, field, trials)
    field = field and _downsample_field(field, bands)
    bands = _extend_bands(spikes, field, bands)
    metrics, rhythms, main_source = _find_rhythms(spikes, field, bands)
    rhythm, is_field_rhythm = rhythms[main_source], main_source == "field"
    channel = field and _select_strongest_channel(field, rhythm)
    if field and channel and is_field_rhythm:
        signal = channel
        metrics |= _measure_band_powers(field, rhythm, bands)
    else:
        assert spikes is not None
        signal = population_rate(spikes, bin_width=choose_rate_bin(bands))
        signal = replace(signal, values=get_rows(signal))
        metrics |= _measure_band_powers(signal, rhythm, bands)
    if band := _get_band_around(rhythm.peak_hz, signal):
        named_band = bands.get(rhythm.band or "", band)
        bursts = phase.find_bursts(signal, named_band if _is_below_nyquist(named_band, signal) else band)
        metrics |= _flatten_estimate("burst_rate_hz", bursts.rate)
        metrics |= _flatten_estimate("burst_duration_s", bursts.duration)

    locking = coupling = coherence_spectrum = None
    if spikes is not None:
        metrics |= _measure_synchrony(spikes)
        if channel:
            locking, coherence_spectrum, locking_metrics = _measure_spike_field_locking(
                spikes, channel, band, bands, rhythms.values()
            )
        else:
            locking = phase.population_locking(spikes, band) if band else None
            locking_metrics = _flatten_locking(locking, band)
        metrics |= locking_metrics
    elif field and len(field.values) > 1:
        a, b = (replace(field, values=row) for row in field.values[:2])
        segment = _choose_segment_duration(a)
        coherence_spectrum = coherence(a, b, segment=segment, taper=_choose_taper(a, segment, rhythm))
        metrics |= _flatten_coherence(*_find_coherence_peak(coherence_spectrum, bands, rhythms.values()))
    if channel:
        amplitude_band = bands.get("gamma", BANDS["gamma"])
        phase_band = band if band and band[1] < amplitude_band[0] else bands.get("theta", BANDS["theta"])
        if _is_below_nyquist(amplitude_band, channel) and _is_below_nyquist(phase_band, channel):
            coupling = phase.phase_amplitude_coupling(channel, phase_band, amplitude_band)
            metrics |= _flatten_estimate("coupling", coupling)
            metrics["coupling_band_hz"] = _format_band(phase_band)
    return Overview(metrics, rhythm, signal, is_field_rhythm, bands, locking, coupling, coherence_spectrum)


def compute_main_metrics(
    spikes: Spikes | None, field: Trace | None, *, bands: Mapping[str, Band] = BANDS, trials: int = 1
) -> tuple[Metrics, Rhythm, bool]:
    """Return the counts and peak metrics, the main rhythm, and whether that rhythm is the field's."""
    spikes, field = _attach_trials(spikes, field, trials)
    metrics, rhythms, main_source = _find_rhythms(spikes, field, _extend_bands(spikes, field, bands))
    return metrics, rhythms[main_source], main_source == "field"


def _extend_bands(
    spikes: Spikes | None, field: Trace | None, bands: Mapping[str, Band]
) -> Mapping[str, Band]:
    """Add the fast band only for a main rhythm there: a wider search is less sensitive to slow ones."""
    ((name, (fast_low, fast_high)),) = FAST_BANDS.items()
    low, high = _get_band_span(bands) if bands else (0, 0)
    if name in bands or not fast_low <= high < fast_high <= MAX_BAND_RATIO * low:
        return bands
    extended = {**bands, name: (high, fast_high)}
    for signal in (field, spikes):
        if signal is not None and (rhythm := find_rhythm(signal, bands=extended)).peaks:
            return extended if _has_fast_fundamental(rhythm, high) else bands
    return bands


def _has_fast_fundamental(rhythm: Rhythm, min_hz: float) -> bool:
    """Test the main peak. Regular cells and mains leave harmonics above ``min_hz`` that can pass for one."""
    if rhythm.peak_hz <= min_hz:
        return False
    frequencies, power = rhythm.spectrum.frequencies, rhythm.spectrum.power

    def sum_prominence(hz: float) -> float:
        """Subtract the local median, since harmonics can lift the fitted background to the fundamental."""
        distances = np.abs(frequencies - hz)
        return (power[distances <= max(0.03 * hz, 2)] - np.median(power[distances <= hz / 2])).sum()

    own, *subharmonics = map(sum_prominence, rhythm.peak_hz / np.arange(1, 5))
    mains_power = max((line.power for line in rhythm.mains_lines), default=0)
    is_above_mains = compute_periodic_power(rhythm, (min_hz, 2 * rhythm.peak_hz)) > mains_power
    return is_above_mains and max(subharmonics) < _MAX_SUBHARMONIC_SHARE * own


def _find_rhythms(
    spikes: Spikes | None, field: Trace | None, bands: Mapping[str, Band]
) -> tuple[Metrics, dict[str, Rhythm], str]:
    """Return the counts and peak metrics, the rhythm of each source, and the source of the main rhythm."""
    signals: dict[str, Spikes | Trace] = {
        name: signal for name, signal in (("field", field), ("spikes", spikes)) if signal is not None
    }
    rhythms = {name: find_rhythm(signal, bands=bands) for name, signal in signals.items()}
    main_source = max(rhythms, key=lambda name: bool(rhythms[name].peaks))
    rhythm = rhythms[main_source]
    metrics: Metrics = {"peak_hz": rhythm.peak_hz, "band": rhythm.band, "peak_p_value": rhythm.p_value}
    if rhythm.peaks:
        main_peak, *other_peaks = rhythm.peaks
        metrics |= {"peak_hz_low": main_peak.interval_hz[0], "peak_hz_high": main_peak.interval_hz[1]}
        metrics["peak_height"] = main_peak.height
        for name, is_harmonic in (("harmonics_hz", True), ("other_peaks_hz", False)):
            frequencies = sorted(peak.hz for peak in other_peaks if bool(peak.harmonic_of) == is_harmonic)
            metrics[name] = ", ".join(f"{hz:g}" for hz in frequencies) or None
    else:
        metrics["peak_reason"] = rhythm.reason
    if lines := [line for source_rhythm in rhythms.values() for line in source_rhythm.mains_lines]:
        listing = ", ".join(f"{hz:g}" for hz in sorted({line.hz for line in lines}))
        metrics |= {"mains_hz": lines[0].mains_hz, "mains_lines_hz": listing}
        metrics["peak_warning"] = (
            f"probable mains interference at {listing} Hz, from a {lines[0].mains_hz:g} Hz supply"
        )
    if len(rhythms) > 1:
        for name, source_rhythm in rhythms.items():
            metrics |= {f"{name}_peak_hz": source_rhythm.peak_hz, f"{name}_band": source_rhythm.band}
    metrics |= dict.fromkeys(("cells", "spikes", "mean_rate_hz"))
    if field:
        metrics |= {"channels": len(field.values), "duration_s": _get_observed_duration(field)}
    if spikes is not None:
        duration = spikes.observed_duration
        rate = len(spikes) / (spikes.size * duration) if spikes.size else np.nan
        metrics |= {"cells": spikes.size, "spikes": len(spikes), "mean_rate_hz": rate, "duration_s": duration}
    if (trial_count := len(signals[main_source].trials)) > 1:
        metrics["trials"] = trial_count
    return metrics, rhythms, main_source


def _measure_synchrony(spikes: Spikes) -> Metrics:
    if spikes.observed_duration < _MIN_DURATION:
        return _flatten_estimate("correlation", create_undefined_estimate("the window is too short"))
    if np.count_nonzero(spikes.rates().values) > MAX_CELLS:
        sttc = create_undefined_estimate(f"more than {MAX_CELLS:,} cells")
    else:
        sttc = synchrony.sttc(spikes)
    return (
        _flatten_estimate("correlation", synchrony.mean_correlation(spikes))
        | _flatten_estimate("chi", synchrony.golomb_chi(spikes))
        | _flatten_estimate("sttc", sttc)
    )


def _measure_spike_field_locking(
    spikes: Spikes, field: Trace, band: Band | None, bands: Mapping[str, Band], rhythms: Iterable[Rhythm]
) -> tuple[phase.Locking | None, Coherence | None, Metrics]:
    """Measure locking at the frequency of highest coherence, which can differ from the power peak."""
    if compute_length_limit(find_spans(field, spikes)) < 4:
        ppc = create_undefined_estimate("the spikes and the field share no time")
        return None, None, _flatten_estimate("ppc", ppc)
    coherence_spectrum = spike_field_coherence(spikes, field, segment=_choose_segment_duration(field))
    hz, peak = _find_coherence_peak(coherence_spectrum, bands, rhythms)
    if peak.p_value < _SIGNIFICANCE_LEVEL:
        band = _get_band_around(hz, field)
    locking = phase.phase_locking(spikes, field, band) if band and _is_below_nyquist(band, field) else None
    metrics = _flatten_coherence(hz, peak) | _flatten_locking(locking, band)
    return locking, coherence_spectrum, metrics


def _measure_band_powers(signal: Trace, rhythm: Rhythm, bands: Mapping[str, Band]) -> Metrics:
    if signal.values.shape[-1] < 2:
        return {}
    low, high = _get_band_span(bands)
    spectrum = welch(signal, segment=max(1, 2 / low))
    spectrum = replace(spectrum, power=spectrum.power.reshape(-1, len(spectrum.frequencies)).mean(0))
    total_band = min(_TOTAL_POWER_BAND[0], low), max(_TOTAL_POWER_BAND[1], high)
    metrics: Metrics = {}
    for suffix, reference in (("power", None), ("share", total_band)):
        for name, band in bands.items():
            metrics[f"{name}_{suffix}"] = float(band_power(spectrum, band, relative_to=reference))
    return metrics | {
        f"{name}_periodic_power": compute_periodic_power(rhythm, band) for name, band in bands.items()
    }


def _flatten_estimate(name: str, estimate: Estimate) -> Metrics:
    evidence = dict(zip(("p_value", "low", "high"), (estimate.p_value, *estimate.interval), strict=True))
    metrics: Metrics = {name: estimate.value}
    metrics |= {f"{name}_{suffix}": value for suffix, value in evidence.items() if not np.isnan(value)}
    return metrics | ({f"{name}_reason": estimate.reason} if estimate.reason else {})


def _flatten_locking(locking: phase.Locking | None, band: Band | None) -> Metrics:
    if locking is None or band is None:
        return _flatten_estimate("ppc", create_undefined_estimate("there is no rhythm to lock to"))
    return _flatten_estimate("ppc", locking) | {
        "plv": locking.plv,
        "locking_spikes": locking.spikes,
        "locking_phase_deg": float(np.degrees(locking.phase)),
        "locking_band_hz": _format_band(band),
    }


def _format_band(band: Band) -> str:
    return f"{band[0]:g}-{band[1]:g}"


def _find_coherence_peak(
    coherence_spectrum: Coherence, bands: Mapping[str, Band], rhythms: Iterable[Rhythm]
) -> tuple[float, Estimate]:
    """Search the bands, except where mains interference, which all electrodes share, makes them coherent."""
    step = float(coherence_spectrum.frequencies[:2].max())
    mains_bands = [
        line.get_extent(
            step, _MAX_LEAKAGE * np.interp(line.hz, rhythm.spectrum.frequencies, rhythm.background)
        )
        for rhythm in rhythms
        for line in rhythm.mains_lines
    ]
    return coherence_spectrum.find_peak(_get_band_span(bands), mains_bands)


def _flatten_coherence(hz: float, peak: Estimate) -> Metrics:
    significant_hz = hz if peak.p_value < _SIGNIFICANCE_LEVEL else np.nan
    return _flatten_estimate("coherence", peak) | {"coherence_hz": significant_hz}


def _get_band_span(bands: Mapping[str, Band]) -> Band:
    return min(low for low, _ in bands.values()), max(high for _, high in bands.values())


def _get_band_around(hz: float, trace: Trace) -> Band | None:
    if np.isnan(hz):
        return None
    half_width = max(round(hz / 9), min(2, hz / 3))
    band = round(hz - half_width, 2), round(hz + half_width, 2)
    return band if _is_below_nyquist(band, trace) else None


def _is_below_nyquist(band: Band, trace: Trace) -> bool:
    return band[1] < 0.5 / trace.step


def _choose_segment_duration(field: Trace) -> float:
    """Return 1 s, or less if the record would have too few segments for a coherence estimate."""
    return float(np.clip(_get_observed_duration(field) / 8, 0.2, 1))


def _choose_taper(field: Trace, segment: float, rhythm: Rhythm) -> str:
    """Return Tukey's taper for trials of one segment, where no overlap recovers what Hann's discards.

    Its sidelobes are higher, so mains interference rules it out.
    """
    has_overlap = np.diff(find_spans(field)).max() * field.step >= 1.5 * segment
    return "hann" if has_overlap or rhythm.mains_lines else "tukey"


def _get_observed_duration(field: Trace) -> float:
    return float(np.diff(field.intervals).sum())


def _attach_trials(
    spikes: Spikes | None, field: Trace | None, trial_count: int
) -> tuple[Spikes | None, Trace | None]:
    """Give a signal without trials those of the other signal, or else ``trial_count`` equal ones."""
    signals: list[Spikes | Trace] = [signal for signal in (field, spikes) if signal is not None]
    if not signals:
        raise InputError("spikes and field are both None. Give at least one.")
    trials = next((signal.trials for signal in signals if signal.trials), ())
    if not trials and trial_count > 1:
        edges = np.linspace(*signals[0].window, trial_count + 1).tolist()
        trials = tuple(Trial(start, stop, start) for start, stop in pairwise(edges))
    if spikes is not None:
        spikes = replace(spikes, trials=spikes.trials or trials)
    return spikes, field and replace(field, values=get_rows(field), trials=field.trials or trials)


def _select_strongest_channel(field: Trace, rhythm: Rhythm) -> Trace:
    band = _get_band_around(rhythm.peak_hz, field) if len(field.values) > 1 else None
    channel_index = int(np.argmax(band_power(welch(field), band))) if band else 0
    return replace(field, values=field.values[channel_index : channel_index + 1])


def _downsample_field(field: Trace, bands: Mapping[str, Band]) -> Trace:
    """Resample a wide-band field to about 1 kHz, which preserves the bands and saves most of the time."""
    from scipy.signal import resample_poly

    factor = int(1 / (field.step * max(1000, 10 * _get_band_span(bands)[1])) + 1e-6)
    if factor < 3 or compute_length_limit(spans := find_spans(field)) < 100 * factor:
        return field
    values = np.full((len(field.values), -(-field.values.shape[-1] // factor)), np.nan)
    for first, end in spans:
        start = -(-first // factor)  # the span's first sample on the new grid
        if end - start * factor < 2:
            continue
        for source, target in zip(field.values[:, start * factor : end], values, strict=True):
            resampled = resample_poly(source - float(source[0]), 1, factor, padtype="line") + source[0]
            target[start : start + len(resampled)] = resampled
    return replace(field, values=values, step=field.step * factor)
