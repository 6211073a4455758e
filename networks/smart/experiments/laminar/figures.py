"""The report of ``smart.laminar``."""

from dataclasses import replace
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from networks.smart import field
from networks.smart.constants import UM
from networks.smart.experiments.laminar.measures import (
    METRIC_DESCRIPTIONS,
    compute_csd,
    compute_depth_spectrum,
    compute_evoked_csd,
)
from networks.smart.experiments.laminar.parameters import Laminar
from networks.smart.experiments.laminar.protocol import DRIVEN_LAYERS
from networks.smart.plots import (
    LABELS,
)
from networks.smart.tables import HEIGHTS
from spiking.analysis.spectral.spectra import band_power
from spiking.plots import style
from spiking.plots.report import Panel, Report, format_metric
from spiking.plots.style import GREY
from spiking.result import Run
from spiking.signals import Trace, Window

_CONDITIONS = ("match", "mismatch")
_HEIGHT_LABEL = "Height above the white matter (µm)"


def create_report(run: Run, parameters: Laminar) -> Report:
    """Return the report of a run."""
    lead = f"{_describe_profile(run, 'match', 'gamma')} {_describe_profile(run, 'mismatch', 'beta')}"
    panels = [
        Panel(
            "power",
            "Power by depth and frequency",
            "Of the current source density, relative to the greatest in either condition. Right, the power "
            "in 30-80 Hz in match and in 13-30 Hz in mismatch, each relative to its own greatest.",
            partial(_draw_power, run, parameters),
        ),
        Panel(
            "fields",
            "Field potential and current source density",
            "Lines are the potential at every sixth contact. Red marks sinks, where current enters cells. "
            "Both conditions share the colour scale and the lines' scale.",
            partial(_draw_fields, run, parameters),
        ),
        Panel(
            "sinks",
            "Driving one layer",
            "The current in one layer's somata, at the dashed height, with all pathways cut. Each "
            "panel has its own horizontal scale: only the sink's height is compared.",
            partial(_draw_sinks, run),
        ),
    ]
    return Report("SMART: laminar fields", lead, panels, METRIC_DESCRIPTIONS)


def _describe_profile(run: Run, name: str, band: str) -> str:
    peaks = (run.metrics[f"{name}.{depth}_peak_hz"] for depth in ("superficial", "deep"))
    upper, deep = ("no significant peak" if hz is None else f"a peak at {hz:.0f} Hz" for hz in peaks)
    return (
        f"In {name} the CSD has {upper} in the upper layers and {deep} in the deep ones. Its {band}-band "
        f"power in the upper layers is {format_metric(run.metrics[f'{name}.{band}_superficial'])} "
        "times that in the deep ones."
    )


def _label_layers(axes: Axes) -> None:
    names = {"2/3": 1000, "4": 600, "5": 300, "6": 60}
    axes.secondary_yaxis("right", ylabel="Layer").set_yticks(list(names.values()), list(names))


def _draw_power(run: Run, parameters: Laminar) -> Figure:
    figure = style.figure(4.2)
    *maps, profile = figure.subplots(1, 3, sharey=True, width_ratios=[3, 3, 2])
    spectra = {name: compute_depth_spectrum(run[name], parameters) for name in _CONDITIONS}
    frequencies = spectra["match"][1].frequencies
    in_range = (frequencies > 0) & (frequencies <= 100)
    maximum = max(spectrum.power[:, in_range].max() for _, spectrum in spectra.values())
    for name, axes, band in zip(_CONDITIONS, maps, ("gamma", "beta"), strict=True):
        heights, spectrum = spectra[name]
        decibels = 10 * np.log10(spectrum.power[:, in_range] / maximum + 1e-9)
        mesh = axes.pcolormesh(
            frequencies[in_range], heights / UM, decibels, vmin=-45, vmax=0, rasterized=True
        )
        axes.set(title=name.capitalize(), xlabel="Frequency (Hz)")
        in_band = band_power(spectrum, band)
        profile.plot(in_band / in_band.max(), heights / UM, label=f"{band.capitalize()} band, {name}")
    figure.colorbar(mesh, ax=maps, label="Power (dB)")
    maps[0].set_ylabel(_HEIGHT_LABEL)
    profile.set_xlabel("Relative power")
    profile.legend(fontsize=8, loc="lower center", bbox_to_anchor=(0.5, 1), borderaxespad=0)
    _label_layers(profile)
    return figure


def _subtract_median(trace: Trace, window: Window) -> Trace:
    inside = trace.during(window)
    return replace(inside, values=inside.values - np.median(inside.values, 1, keepdims=True))


def _draw_fields(run: Run, parameters: Laminar) -> Figure:
    figure, window = style.figure(4.6), (max(parameters.duration - 0.2, 0), parameters.duration)
    grid, heights = figure.subplots(1, 2, sharey=True), field.CONTACTS[1:-1] / UM
    densities = [_subtract_median(compute_csd(run[name])[1], window) for name in _CONDITIONS]
    potentials = [_subtract_median(run[name].traces["lfp"], window) for name in _CONDITIONS]
    maximum = np.percentile(np.abs([density.values for density in densities]), 99.8) / 1000
    amplitudes = [np.abs(potential.values).max() for potential in potentials]
    for name, axes, density, lfp, amplitude in zip(
        _CONDITIONS, grid, densities, potentials, amplitudes, strict=True
    ):
        options = {"cmap": "RdBu", "vmin": -maximum, "vmax": maximum, "rasterized": True}
        mesh = axes.pcolormesh(density.times, heights, density.values / 1000, **options)
        lines = field.CONTACTS[:, None] / UM + 120 * lfp.values / (max(amplitudes) or 1)
        axes.plot(lfp.times, lines[3::6].T, "k", linewidth=0.6)
        axes.set(
            title=f"{name.capitalize()} (greatest swing {amplitude:.1f} µV)",
            xlabel="Time (s)",
            ylim=(0, 1200),
        )
        axes.locator_params(axis="x", nbins=4)
    figure.colorbar(mesh, ax=grid, label="CSD minus its median (µA/mm³)", extend="both")
    grid[0].set_ylabel(_HEIGHT_LABEL)
    return figure


def _draw_sinks(run: Run) -> Figure:
    figure = style.figure(3.6)
    grid = figure.subplots(1, len(DRIVEN_LAYERS), sharey=True)
    for kind, axes in zip(DRIVEN_LAYERS, grid, strict=True):
        heights, density = compute_evoked_csd(run[f"drive-{kind}"])
        axes.axvline(0, color=GREY, linewidth=0.6)
        axes.axhline(HEIGHTS[kind][0], color=GREY, linestyle="--", linewidth=1)
        axes.plot(density / 1000, heights / UM)
        axes.set_title(LABELS[kind])
    grid[0].set_ylabel(_HEIGHT_LABEL)
    figure.supxlabel("Current source density (µA/mm³); sinks are negative", fontsize=10)
    return figure
