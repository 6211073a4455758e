"""Rasters, spectra, spectrograms and phase histograms. Each draws on the axes given and returns them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from spiking.analysis.inputs import SpikeSource, as_spikes
from spiking.analysis.spectral.rhythm import Rhythm
from spiking.analysis.spectral.spectra import BANDS, Band, Spectrogram, Spectrum
from spiking.plots.style import BLUE, GREY, VERMILION, PowerOfTenFormatter, escape_label
from spiking.signals import Window, subtract_intervals


def plot_raster(axes: Axes, spikes: SpikeSource, window: Window | None = None, **style: object) -> Axes:
    """Plot a tick for each spike, and shade the time that was not observed.

    Parameters
    ----------
    axes
        The axes to draw on.
    spikes
        Spike trains, in any form that `as_spikes` accepts.
    window
        Start and stop in seconds. Required for spikes that do not carry their window.
    **style
        Options for ``Axes.plot``.

    Returns
    -------
    matplotlib.axes.Axes
        ``axes``.
    """
    spikes = as_spikes(spikes, window)
    marker_size = np.clip(0.6 * 72 * axes.bbox.height / axes.figure.dpi / max(spikes.size, 1), 1, 10)
    properties: dict[str, Any] = {"color": "black", "marker": "|", "linestyle": ""}
    properties |= {"markersize": marker_size, "markeredgewidth": 0.8} | style
    axes.plot(spikes.times, spikes.cells, rasterized=True, **properties)
    if len(gaps := subtract_intervals(spikes.window, spikes.intervals)):
        extents = [(start, stop - start) for start, stop in gaps]
        axes.broken_barh(extents, (-0.5, max(spikes.size, 1)), color=GREY, alpha=0.2, linewidth=0)
    axes.set(xlim=spikes.window, ylim=(-0.5, max(spikes.size, 1) - 0.5), xlabel="Time (s)", ylabel="Cell")
    axes.ticklabel_format(axis="x", useOffset=False)
    if spikes.size <= 20:
        names = [escape_label(label[:24]) for label in spikes.labels] or list(map(str, range(spikes.size)))
        axes.set_yticks(range(spikes.size), names)
    else:
        axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    return axes


def plot_spectrum(
    axes: Axes, spectrum: Spectrum | Rhythm, *, max_frequency: float = 100.0, **style: object
) -> Axes:
    """Plot power on a logarithmic scale, averaged over channels.

    Parameters
    ----------
    axes
        The axes to draw on.
    spectrum
        A spectrum, or a ``Rhythm``, which adds its background, threshold, peaks and mains lines.
    max_frequency
        The highest frequency to include, in Hz.
    **style
        Options for ``Axes.plot``.

    Returns
    -------
    matplotlib.axes.Axes
        ``axes``.
    """
    rhythm = spectrum if isinstance(spectrum, Rhythm) else None
    spectrum = spectrum.spectrum if isinstance(spectrum, Rhythm) else spectrum
    is_visible = (spectrum.frequencies > 0) & (spectrum.frequencies <= max_frequency)
    frequencies, power = spectrum.frequencies[is_visible], _average_channels(spectrum.power, 1)[is_visible]
    properties: dict[str, Any] = {"label": "Spectrum" if rhythm else None, **style}
    (line,) = axes.plot(frequencies, power, **properties)
    axes.set(xlim=(0, max_frequency), xlabel="Frequency (Hz)", ylabel=_format_power_label(spectrum.unit))
    if power.any():
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter(PowerOfTenFormatter())
        axes.yaxis.set_minor_formatter(PowerOfTenFormatter())
    if rhythm is None or np.isnan(rhythm.p_value):
        return axes
    axes.plot(
        frequencies, rhythm.background[is_visible], color=GREY, linewidth=1, label="Aperiodic background"
    )
    axes.plot(
        frequencies,
        rhythm.threshold[is_visible],
        "--",
        color=VERMILION,
        linewidth=1,
        label="Significance threshold",
    )
    labels = [(peak.hz, f"{peak.hz:g} Hz", line.get_color()) for peak in rhythm.peaks if not peak.harmonic_of]
    for hz, label, color in labels + [(mains.hz, "mains", GREY) for mains in rhythm.mains_lines]:
        if peak_power := power[np.abs(frequencies - hz) <= 1].max(initial=0):
            text_options: dict[str, Any] = {"xytext": (0, 4), "textcoords": "offset points", "ha": "center"}
            axes.annotate(label, (hz, peak_power), color=color, **text_options)
    axes.margins(y=0.15)
    return axes


def mark_bands(axes: Axes, bands: Mapping[str, Band] = BANDS) -> Axes:
    """Shade and label the bands along a frequency axis.

    Parameters
    ----------
    axes
        The axes to draw on.
    bands
        The frequency bands in Hz, by name.

    Returns
    -------
    matplotlib.axes.Axes
        ``axes``.
    """
    for index, (name, (low, high)) in enumerate(bands.items()):
        axes.axvspan(low, high, color=GREY, alpha=0.1 if index % 2 else 0.04, linewidth=0)
        text_options: dict[str, Any] = {
            "xycoords": axes.get_xaxis_transform(),
            "ha": "center",
            "va": "bottom",
        }
        axes.annotate(escape_label(name), ((low + high) / 2, 1), fontsize=8, color=GREY, **text_options)
    return axes


def plot_spectrogram(axes: Axes, spectrogram: Spectrogram, *, colorbar: bool = True, **style: object) -> Axes:
    """Plot power in decibels, averaged over channels. Gaps and trial boundaries stay blank.

    Parameters
    ----------
    axes
        The axes to draw on.
    spectrogram
        The result of ``spiking.analysis.spectrogram``.
    colorbar
        Whether to add a colour bar.
    **style
        Options for ``Axes.pcolormesh``, such as ``vmax``.

    Returns
    -------
    matplotlib.axes.Axes
        ``axes``.
    """
    # Neighbouring segments are averaged where there are more of them than pixels.
    starts = np.arange(0, len(spectrogram.times), len(spectrogram.times) // 1000 + 1)
    sizes = np.diff(starts, append=len(spectrogram.times))
    times = np.add.reduceat(spectrogram.times, starts) / sizes
    power = _average_channels(spectrogram.power, 2)
    observed_counts = np.add.reduceat(~np.isnan(power[0]), starts, dtype=int)
    power = np.add.reduceat(np.nan_to_num(power), starts, axis=1) / np.maximum(observed_counts, 1)
    decibels = 10 * np.log10(power + (1e-10 * power.max() or 1e-30))
    decibels[:, observed_counts == 0] = np.nan
    max_decibels = np.nanpercentile(decibels, 99.9)
    min_decibels = max(np.nanpercentile(decibels, 30), max_decibels - 40)
    properties: dict[str, Any] = {"vmin": min_decibels, "vmax": max_decibels} if power.any() else {}
    properties |= style
    mesh = axes.pcolormesh(times, spectrogram.frequencies, decibels, rasterized=True, **properties)
    axes.set(xlabel="Time (s)", ylabel="Frequency (Hz)", ylim=(0, spectrogram.frequencies[-1] or None))
    axes.ticklabel_format(axis="x", useOffset=False)
    if colorbar:
        axes.figure.colorbar(mesh, ax=axes, label="Power (dB)", pad=0.01)
    return axes


def plot_phase_histogram(
    axes: Axes, phases: np.ndarray, *, bins: int = 18, weights: np.ndarray | None = None
) -> Axes:
    """Plot the percentage of spikes at each phase, with a dashed line for a uniform distribution.

    Parameters
    ----------
    axes
        The axes to draw on.
    phases
        Phases in radians, from -π to π.
    bins
        The number of bins.
    weights
        A weight for each phase.

    Returns
    -------
    matplotlib.axes.Axes
        ``axes``.
    """
    counts, edges = np.histogram(np.degrees(phases), bins, (-180, 180), weights=weights)
    axes.stairs(100 * counts / (counts.sum() or 1), edges, fill=True, color=BLUE)
    axes.axhline(100 / bins, color=VERMILION, linestyle="--", linewidth=1)
    axes.set(xlim=(-180, 180), xticks=range(-180, 181, 90), xlabel="Phase (degrees; 0 is the peak)")
    axes.set_ylabel("Spikes (%)")
    return axes


def _average_channels(power: np.ndarray, trailing_axis_count: int) -> np.ndarray:
    return power.mean(axis=tuple(range(power.ndim - trailing_axis_count)))


def _format_power_label(unit: str) -> str:
    return f"Power ({escape_label(unit)}²/Hz)" if unit else "Power per Hz"
