"""The report of ``spiking analyze``."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from spiking.analysis.overview import Overview
from spiking.analysis.spectral.segments import find_spans
from spiking.analysis.spectral.spectra import Band, spectrogram
from spiking.analysis.trials.responses import TrialAnalysis
from spiking.io.readers.dataset import Dataset
from spiking.plots.report import Panel, Report
from spiking.plots.reports.trials import TRIAL_METRIC_DESCRIPTIONS, create_trial_panels
from spiking.plots.rhythm import (
    mark_bands,
    plot_phase_histogram,
    plot_raster,
    plot_spectrogram,
    plot_spectrum,
)
from spiking.plots.style import BLUE, GREY, escape_label, figure
from spiking.signals import subtract_intervals

_MAX_SHADED_GAPS = 100

_METRIC_DESCRIPTIONS = {
    "*_reason": "Why it could not be measured.",
    "*peak_p_value": "The probability of such a peak at any frequency, if the signal is aperiodic.",
    **dict.fromkeys(
        ("correlation_p_value", "chi_p_value"),
        "The probability of at least this value from slow rate changes and stimulus locking alone.",
    ),
    "*_p_value": "The probability of at least this value without any coupling.",
    "*_low": "Lower end of the 95% interval.",
    "*_high": "Upper end of the 95% interval.",
    "*peak_hz": "The fundamental frequency of the strongest rhythm, if one exceeds the background.",
    "*band": "The band that holds that frequency.",
    "*peak_height": "Power at the peak, as a multiple of the background.",
    "*harmonics_hz": "Peaks at multiples of a lower one. They reflect its shape, and are not rhythms.",
    "*other_peaks_hz": "Further rhythms.",
    "*mean_rate_hz": "Spikes per second and cell.",
    "burst_duration_s": "The mean duration of a burst, in seconds.",
    "trials": "The number of trials that the measures of rhythm and synchrony respect.",
    "duration_s": "The observed time, in seconds.",
    "*_periodic_power": "Power of the band's rhythms above the background, without harmonics or mains lines.",
    "*_power": "Power in the band, harmonics and background included, in the signal's unit squared.",
    "*_share": "The band's share of the power from 1 to 100 Hz, or over all the bands if they reach further.",
    "burst_rate_hz": "Episodes per second in which the band's amplitude exceeds twice its median.",
    "correlation": "Mean correlation between pairs of cells, in 5 ms bins.",
    "chi": "Golomb's χ in 5 ms bins: 1 in perfect synchrony, near 1/√cells for independent cells.",
    "sttc": "Mean spike time tiling coefficient within ±5 ms: 0 by chance, whatever the rates.",
    "ppc": "Pairwise phase consistency: 0 without locking, whatever the number of spikes.",
    "plv": "Phase locking value, which few spikes inflate.",
    "locking_spikes": "The number of spikes used for ppc and plv.",
    "locking_phase_deg": "The phase that spikes prefer; 0 is the peak.",
    "locking_band_hz": "The band whose phase was used.",
    "coherence": "The highest coherence magnitude: of spikes with the field, or of the first two channels.",
    "coherence_hz": "Its frequency; none unless the coherence is significant.",
    "coupling": "Modulation index of gamma amplitude by a slower phase. A sharp waveform raises it too.",
    "coupling_band_hz": "The band whose phase was used.",
    "peak_warning": "Sharp lines that are not counted as rhythms.",
    "mains_hz": "The frequency of the mains supply that explains the lines.",
    "mains_lines_hz": "The lines: that frequency, its harmonics and their aliases.",
}


def create_analysis_report(
    name: str,
    conclusion: str,
    dataset: Dataset,
    overview: Overview,
    trials: TrialAnalysis | None,
) -> Report:
    """Create the report of the recording ``name`` from its first dataset, its overview and the trials."""
    source = "field" if overview.is_field_rhythm else "population rate"
    bands = overview.bands
    max_frequency = 1.25 * max(high for _, high in bands.values())
    max_frequency = min(max_frequency, overview.rhythm.spectrum.frequencies.max(initial=0) or max_frequency)
    bands = {
        band: (low, min(high, max_frequency)) for band, (low, high) in bands.items() if low < max_frequency
    }
    panels = [
        Panel(
            "raster" if dataset.spikes is not None else "signal",
            "The recording",
            f"Its beginning: {'a tick for each spike, above ' * (dataset.spikes is not None)}the {source}."
            + " Grey marks unobserved time." * (len(overview.signal.intervals) > 1),
            partial(_plot_recording, dataset, overview),
        ),
        Panel(
            "spectrum",
            "Spectrum against its null",
            f"The power of the {source}. An aperiodic signal would follow the grey line, and cross the "
            "dashed one in fewer than 1 record in 100. A broad hump can be significant without crossing it.",
            partial(_plot_spectrum_panel, overview, bands, max_frequency),
        ),
    ]
    if overview.signal.values.shape[-1] > 1:
        caption = f"How the power of the {source} changes over time. Unobserved time is blank."
        draw = partial(_plot_spectrogram_panel, overview, max_frequency)
        panels.append(Panel("spectrogram", "Spectrogram", caption, draw))
    caption = _format_phase_caption(dataset, overview)
    panels.append(Panel("phase", "Phase", caption, partial(_plot_phase_panel, overview)))
    if overview.coherence and not overview.coherence.reason:
        pair = "the spikes with the field" if dataset.spikes is not None else "the first two channels"
        caption = f"Of {pair}. Dots mark p < 0.01, corrected for the search over frequencies."
        panels.append(
            Panel("coherence", "Coherence", caption, partial(_plot_coherence, overview, bands, max_frequency))
        )
    return Report(
        f"Rhythm and synchrony in {name}",
        " ".join([conclusion, *dataset.notes]),
        [*(create_trial_panels(trials) if trials else ()), *panels],
        TRIAL_METRIC_DESCRIPTIONS | _METRIC_DESCRIPTIONS,
    )


def _plot_recording(dataset: Dataset, overview: Overview) -> Figure:
    spikes, signal = dataset.spikes, replace(overview.signal, values=overview.signal.values.ravel())
    start, stop = signal.intervals[0, 0], signal.window[1]
    min_duration = spikes.times[min(100, len(spikes) - 1)] - start if spikes else 0
    excerpt = signal.during((start, min(stop, start + max(2, min_duration))))
    raster_height = 0 if spikes is None else float(np.clip(0.25 * spikes.size, 0.5, 3))
    page = figure(2.2 + raster_height)
    if spikes is None:
        signal_axes = page.subplots()
    else:
        raster_axes, signal_axes = page.subplots(2, sharex=True, height_ratios=[raster_height, 1.4])
        plot_raster(raster_axes, replace(spikes, window=(-np.inf, np.inf)), excerpt.window).set_xlabel("")
    # Bins of 1 ms are mostly noise, and a long stretch has more samples than the figure has pixels.
    sample_count = len(excerpt.values)
    bin_size = min(max(sample_count // 5000, 1 if overview.is_field_rhythm else 4), sample_count)
    times, values = (
        samples[: sample_count // bin_size * bin_size].reshape(-1, bin_size).mean(1)
        for samples in (excerpt.times, excerpt.values)
    )
    signal_axes.plot(times, values, color=BLUE, linewidth=0.8)
    for gap in subtract_intervals(excerpt.window, excerpt.intervals)[:_MAX_SHADED_GAPS]:
        signal_axes.axvspan(*gap, color=GREY, alpha=0.2, linewidth=0)
    unit = f" ({escape_label(signal.unit)})" * bool(signal.unit)
    signal_axes.set(
        xlim=excerpt.window,
        xlabel="Time (s)",
        ylabel=("Field" if overview.is_field_rhythm else "Rate") + unit,
    )
    signal_axes.ticklabel_format(axis="x", useOffset=False)
    return page


def _plot_spectrum_panel(overview: Overview, bands: Mapping[str, Band], max_frequency: float) -> Figure:
    page = figure(3.8)
    axes = mark_bands(plot_spectrum(page.subplots(), overview.rhythm, max_frequency=max_frequency), bands)
    page.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return page


def _plot_spectrogram_panel(overview: Overview, max_frequency: float) -> Figure:
    duration = np.ptp(overview.signal.window)
    segment, overlap = float(np.clip(duration / 20, 0.2, 1)), 0.9 if duration < 100 else 0.5
    longest_span = overview.signal.step * np.diff(find_spans(overview.signal)).max()
    segment = min(segment, max(longest_span / 4, 0.2))
    if overview.signal.trials:  # overlapping segments would leave a blank at every trial boundary
        overlap = 0
    page = figure(3.4)
    plot_spectrogram(
        page.subplots(),
        spectrogram(overview.signal, segment=segment, overlap=overlap, max_frequency=max_frequency),
    )
    return page


def _format_phase_caption(dataset: Dataset, overview: Overview) -> str:
    if overview.locking and overview.locking.spikes:
        reference = "the field" if dataset.field else "the other half of the cells"
        return (
            f"When spikes come in the {overview.metrics['locking_band_hz']} Hz cycle of {reference}. Without "
            "locking, the bars would scatter about the dashed line."
        )
    if overview.coupling and not overview.coupling.reason:
        return (
            f"The field's gamma amplitude at each phase of its {overview.metrics['coupling_band_hz']} Hz "
            "band. Without coupling it is flat."
        )
    return "A phase histogram needs a rhythm, and a field or other cells to time the spikes against."


def _plot_phase_panel(overview: Overview) -> Figure:
    if overview.locking and overview.locking.spikes:
        page = figure(2.8)
        plot_phase_histogram(page.subplots(), overview.locking.phases)
    elif overview.coupling and not overview.coupling.reason:
        page = figure(2.8)
        amplitudes = overview.coupling.amplitudes
        bin_centres = np.linspace(-np.pi, np.pi, 2 * len(amplitudes) + 1)[1::2]
        axes = plot_phase_histogram(page.subplots(), bin_centres, weights=amplitudes)
        axes.set_ylabel("Gamma amplitude (%)")
    else:
        page = figure(0.6)
        reason = overview.metrics.get("ppc_reason", "the record is too short or too coarsely sampled")
        page.text(0.5, 0.5, f"Not measured: {reason}.", color=GREY, ha="center", va="center")
    return page


def _plot_coherence(overview: Overview, bands: Mapping[str, Band], max_frequency: float) -> Figure:
    assert overview.coherence is not None
    page = figure(2.8)
    axes = page.subplots()
    is_visible = (overview.coherence.frequencies > 0) & (overview.coherence.frequencies <= max_frequency)
    is_significant = overview.coherence.p_values[is_visible] * is_visible.sum() < 0.01
    axes.plot(
        overview.coherence.frequencies[is_visible],
        overview.coherence.magnitude[is_visible],
        "o-",
        markevery=is_significant,
    )
    axes.set(xlim=(0, max_frequency), ylim=(0, 1), xlabel="Frequency (Hz)", ylabel="Coherence magnitude")
    mark_bands(axes, bands)
    return page
