"""The report of a reference network: its activity and its spectrum."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from networks.rhythms.shared.protocol import CONDITION, MEASURED, get_population_rates
from spiking.analysis.spectral.rhythm import find_rhythm
from spiking.analysis.spectral.spectra import BANDS, FAST_BANDS
from spiking.plots.report import Panel, Report
from spiking.plots.rhythm import mark_bands, plot_raster, plot_spectrum
from spiking.plots.style import COLOURS, figure
from spiking.result import Run
from spiking.signals import Window

_RASTER_CELL_COUNT, _EXCERPT_CYCLES, _MAX_EXCERPT_S = 100, 10, 0.3
_ALL_BANDS = {**BANDS, **FAST_BANDS}

_MEANINGS = {
    "analyze.peak_hz": "The main rhythm that spiking analyze finds in all the spikes, under its defaults.",
    "analyze.band": "Its band.",
    "analyze.peak_p_value": "The probability of such a peak at any frequency, if the signal is aperiodic.",
    "?.rate_hz": "Spikes per second and cell, averaged under a Hann taper.",
    "?.rate_sd_hz": "Standard deviation of the population rate in 1 ms bins, counting noise included.",
    "?.frequency_hz": "Of the population rate's main rhythm, if it is significant and its depth reaches 0.1.",
    "?.depth": "The fundamental's amplitude over the mean rate. Sharp volleys give 2.",
    "?.cycles_per_spike": "The rhythm's frequency over the cells' rate.",
    "?.lag_ms": "How long this population follows the other.",
}


def create_rhythm_report(
    run: Run, title: str, finding: str, meanings: Mapping[str, str], panels: Sequence[Panel] = ()
) -> Report:
    """Return a report whose lead describes each population, and ends with ``finding``."""
    recording = run[CONDITION]
    raster = f"Spikes of up to {_RASTER_CELL_COUNT} evenly spaced cells, above. " * bool(recording.spikes)
    return Report(
        title,
        " ".join([*(_format_population(run.metrics, name) for name in recording.rates), finding]).strip(),
        [
            Panel(
                "activity",
                "The end of the run",
                f"{raster}Population rates are in 1 ms bins.",
                partial(_plot_activity, run),
            ),
            *panels,
            Panel(
                "spectrum",
                "Spectrum of the population rate",
                "Peaks that are not harmonics are labelled. A rhythm also needs a modulation depth of 0.1.",
                partial(_plot_spectra, run),
            ),
        ],
        {**meanings, **_MEANINGS},
    )


def choose_excerpt(run: Run) -> Window:
    """Return the last few cycles of the measured epoch."""
    recording = run[CONDITION]
    start, stop = recording.epochs[MEASURED]
    hz: Any = run.metrics[f"{next(iter(recording.rates))}.frequency_hz"]
    return max(start, stop - min(_MAX_EXCERPT_S, _EXCERPT_CYCLES / hz if hz else np.inf)), stop


def _format_population(metrics: Mapping[str, Any], name: str) -> str:
    text = f"Population {name} fires at {metrics[f'{name}.rate_hz']:.1f} Hz"
    if (hz := metrics[f"{name}.frequency_hz"]) is None:
        return f"{text}, with no rhythm."
    lag_ms = metrics.get(f"{name}.lag_ms")
    lag = "" if lag_ms is None else f", {lag_ms:.1f} ms behind e"
    return f"{text}, in a rhythm of {hz:g} Hz and depth {metrics[f'{name}.depth']:.2f}{lag}."


def _plot_activity(run: Run) -> Figure:
    recording, window = run[CONDITION], choose_excerpt(run)
    sheet = figure(2.4 + 1.8 * len(recording.spikes))
    *raster_axes, rate_axes = sheet.subplots(len(recording.spikes) + 1, sharex=True, squeeze=False)[:, 0]
    for axes, (name, spikes), colour in zip(raster_axes, recording.spikes.items(), COLOURS, strict=False):
        cells = np.arange(0, spikes.size, -(-spikes.size // _RASTER_CELL_COUNT))
        plot_raster(axes, spikes.during(window).select_cells(cells), color=colour, markersize=2.5)
        axes.set(xlabel="", ylabel=f"Cell of {name}")
    for name, rate in get_population_rates(recording).items():
        excerpt = rate.during(window)
        rate_axes.plot(excerpt.times + excerpt.step / 2, excerpt.values.mean(0), label=name, linewidth=1)
    rate_axes.set(xlim=window, xlabel="Time (s)", ylabel="Rate (Hz)")
    rate_axes.set_ylim(0, 1.1 * rate_axes.get_ylim()[1])
    rate_axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return sheet


def _plot_spectra(run: Run) -> Figure:
    rates = get_population_rates(run[CONDITION])
    sheet = figure(0.8 + 2.4 * len(rates))
    for axes, (name, rate) in zip(
        sheet.subplots(len(rates), squeeze=False)[:, 0], rates.items(), strict=True
    ):
        plot_spectrum(axes, find_rhythm(rate, bands=_ALL_BANDS), max_frequency=250)
        mark_bands(axes, {band: _ALL_BANDS[band] for band in ("beta", "gamma", "high_gamma")})
        axes.set_title(f"Population {name}", loc="right")
    if (entries := sheet.axes[0].get_legend_handles_labels())[0]:
        sheet.legend(*entries, loc="outside lower center", ncols=3)
    return sheet
