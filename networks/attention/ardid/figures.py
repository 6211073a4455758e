"""The report of ``attention.ardid``."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from networks.attention.ardid.equations import DIRECTIONS_DEG, wrap_degrees
from networks.attention.ardid.measures import (
    METRIC_DESCRIPTIONS,
    SCALING_OFFSETS_DEG,
    compute_coherences,
    compute_tuning_curves,
    get_test_window,
)
from networks.attention.ardid.parameters import Ardid
from spiking.cells import compute_column_rates
from spiking.plots import style
from spiking.plots.report import Panel, Report, format_metric
from spiking.result import Run

ANGLES_DEG = (DIRECTIONS_DEG + 90) % 360 - 90
"""From -90 to 270, so that neither 0 nor 180 lies at an edge."""
ORDER = np.argsort(ANGLES_DEG)
TICKS_DEG = (-90, 0, 90, 180)
COHERENCE_LABELS = {
    "aligned": "Cue, stimulus and MT cells at 0°",
    "opposite_cells": "MT cells at 180°",
    "opposite_stimulus": "Stimulus at 180°",
    "unattended": "No cue",
}


def create_report(run: Run, parameters: Ardid) -> Report:
    panels = [
        Panel(
            "activity",
            "One trial without the cue, and one with it",
            "The rate of each column of excitatory cells. The lines mark the cue's start and end, and the "
            "start of the test. PFC keeps the cued direction through the delay.",
            partial(_draw_activity, run),
        ),
        Panel(
            "gain",
            "MT's response to the test",
            "The cue at 0° raises the cells that prefer it and lowers the opposite ones. Nothing in the "
            "circuit multiplies by design.",
            partial(_draw_responses, run, parameters),
        ),
    ]
    if parameters.conditions == "all":
        caption = "The cued cells' response to a stimulus at each distance."
        panels.append(Panel("tuning", "Tuning curve", caption, partial(_draw_tuning, run)))
    if run.form == "spiking":
        caption = "PFC's cells around 0° against 11 columns of MT, during the test."
        panels.append(Panel("coherence", "Coherence", caption, partial(_draw_coherence, run, parameters)))
    memory, cued, opposite = (
        format_metric(run.metrics[name]) for name in ("attended.memory_hz", "gain.0", "gain.180")
    )
    lead = (
        f"At the end of the delay PFC's peak is {memory} Hz. The cue multiplies MT's rate by {cued} in the "
        f"cells that prefer its direction, and by {opposite} in the opposite ones."
    )
    return Report("Attention from a loop of PFC and MT", lead, panels, METRIC_DESCRIPTIONS)


def _draw_activity(run: Run) -> Figure:
    figure = style.figure(5)
    grid = figure.subplots(2, 2, sharex=True, sharey=True)
    for row, (title, population) in zip(grid, (("PFC", "pfc.e"), ("MT", "mt.e")), strict=True):
        maximum = np.percentile(run["attended"].traces[population].values, 99.5) or 1
        for axes, name in zip(row, ("unattended", "attended"), strict=True):
            trace, half_column = run[name].traces[population], DIRECTIONS_DEG[1] / 2
            extent = (*trace.window, -90 - half_column, 270 - half_column)
            image = axes.imshow(
                trace.values[ORDER], origin="lower", aspect="auto", extent=extent, vmin=0, vmax=maximum
            )
            for onset in run[name].epochs.starts[1:]:
                axes.axvline(onset, color="white", linewidth=0.8)
            axes.set(title=f"{title}, {name}", yticks=TICKS_DEG)
        figure.colorbar(image, ax=row, label="Rate (Hz)", pad=0.02)
        row[0].set_ylabel("Preferred direction (°)")
    for axes in grid[1]:
        axes.set_xlabel("Time from the test's start (s)")
    return figure


def _draw_responses(run: Run, parameters: Ardid) -> Figure:
    window = get_test_window(parameters)
    rates = {name: compute_column_rates(each, window)["mt.e"] for name, each in run.conditions.items()}
    pairs = {
        "One stimulus, at 0°": ("unattended", "attended"),
        "Stimuli at 0° and 180°": ("pair", "pair-attended"),
    }
    pairs = {title: names for title, names in pairs.items() if names[0] in rates}
    figure = style.figure(3.2)
    *profiles, gains = figure.subplots(1, len(pairs) + 1)
    for axes, (title, names), marker in zip(profiles, pairs.items(), "o^", strict=False):
        uncued, cued = (rates[name] for name in names)
        axes.plot(ANGLES_DEG[ORDER], uncued[ORDER], color=style.GREY, label="No cue")
        axes.plot(ANGLES_DEG[ORDER], cued[ORDER], color=style.VERMILION, label="Cue at 0°")
        axes.set(
            title=title,
            xticks=TICKS_DEG,
            ylim=(0, None),
            xlabel="Preferred direction (°)",
            ylabel="Rate (Hz)",
        )
        ratios = np.divide(cued, uncued, out=np.full(len(cued), np.nan), where=uncued > 0)
        gains.plot(np.abs(wrap_degrees(DIRECTIONS_DEG)), ratios, marker, markersize=3, label=title)
    profiles[0].legend()
    gains.axhline(1, color=style.GREY, linewidth=0.8)
    gains.set(
        title="Gain", xticks=(0, 90, 180), xlabel="Preference, from the cue (°)", ylabel="Cued over uncued"
    )
    gains.legend(fontsize=8)
    return figure


def _draw_tuning(run: Run) -> Figure:
    attended, unattended = compute_tuning_curves(run)
    figure = style.figure(3, 5)
    axes = figure.subplots()
    axes.plot(SCALING_OFFSETS_DEG, unattended, "o-", color=style.GREY, label="No cue")
    axes.plot(SCALING_OFFSETS_DEG, attended, "o-", color=style.VERMILION, label="Cue at 0°")
    for offset, rate in zip(SCALING_OFFSETS_DEG, attended, strict=True):
        label = f"× {format_metric(run.metrics[f'scaling.{offset}'])}"
        axes.annotate(label, (offset, rate), xytext=(4, 5), textcoords="offset points")
    axes.set(xticks=SCALING_OFFSETS_DEG, xlim=(-15, 215), xlabel="Stimulus (°)", ylabel="Rate (Hz)")
    axes.set_ylim(0, 1.15 * max(*attended, *unattended, 1))
    axes.legend()
    return figure


def _draw_coherence(run: Run, parameters: Ardid) -> Figure:
    figure = style.figure(3.2)
    axes = figure.subplots()
    for name, each in compute_coherences(run, get_test_window(parameters)).items():
        axes.plot(each.frequencies, each.magnitude, label=COHERENCE_LABELS[name])
    axes.set(xlim=(4, 200), ylim=(0, 1), xlabel="Frequency (Hz)", ylabel="Coherence magnitude")
    figure.legend(loc="outside right upper")
    return figure
