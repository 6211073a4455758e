"""The panels and metric descriptions that trials add to the report of ``spiking analyze``."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, QuadMesh
from matplotlib.figure import Figure

from spiking.analysis.trials.clusters import CLUSTER_ALPHA
from spiking.analysis.trials.psth import TrialAverage, average_trials, compute_psth
from spiking.analysis.trials.responses import SignalMaps, TrialAnalysis
from spiking.analysis.trials.summary import PEAK_ALPHA, SIGNAL_NAMES
from spiking.analysis.trials.time_frequency import CoherenceMap, TrialPower, convert_to_decibels
from spiking.plots.report import Panel
from spiking.plots.style import COLOURS, GREY, escape_label, figure

TRIAL_METRIC_DESCRIPTIONS = {
    "trials.count": "The number of trials in the event-related measures.",
    "trials.excluded": "Events whose window touches unobserved time or an edge of the recording.",
    "trials.st*_s": "An end of the trial window, in seconds from the onset.",
    "trials.channel": "The field's channel whose power changes most over the trial, counted from 0.",
    "psth.bin_s": "The bin width of the PSTH.",
    "psth.baseline_rate_hz": "Spikes per second and cell in the baseline.",
    "*.response_rate_hz": "Spikes per second and cell after the onset.",
    "psth.peak_rate_hz": "The highest bin that is significantly above the baseline.",
    "psth.peak_s": "Its time from the onset.",
    "psth.peak_p_value": "Of any bin exceeding the baseline, corrected for the number of bins.",
    "psth.response_p_value": "Of the rate after the onset against the baseline's, by a paired t-test.",
    "*.power_reference": "What power is relative to: the whole trial, if wavelets do not fit the baseline.",
    "*.itc": "The highest significant inter-trial coherence: 1 if every trial has the same phase.",
    "*.evoked_ratio": "The highest phase-locked power, as a multiple of the baseline's total power.",
    "*.induced_increase_db": "The largest significant increase of power that is not phase-locked.",
    "*.induced_decrease_db": "The largest significant decrease of power that is not phase-locked.",
    "*_field.coherence": "The highest significant coherence across trials, without the evoked responses.",
    **{
        f"*.{measure}{suffix}": meaning
        for measure in ("itc", "evoked", "induced_*", "coherence")
        for suffix, meaning in {
            "_hz": "Its frequency.",
            "_s": "Its time from the onset.",
            "_p_value": "The lowest p-value of the map, corrected for all its points.",
        }.items()
    },
    "label.*.trials": "The number of trials with this label.",
    "contrast.first": "The contrast is this label minus the second.",
    "contrast.second": "The label that is subtracted.",
    "contrast.*.p_value": "Of any difference between the labels, by the cluster-based permutation test.",
    "contrast.*.clusters": f"The number of clusters with p ≤ {CLUSTER_ALPHA:g}.",
    "contrast.*.direction": "The first label against the second, in the largest significant cluster.",
    "contrast.*.peak_*": "Where that cluster has its largest t.",
    "contrast.*.*": "That cluster's extent. It describes the effect, and is not itself tested.",
}

_MAX_RASTER_SPIKES = 20_000
_TIME_LABEL = "Time from onset (s)"
_EDGE_NOTE = "Grey marks edge effects, and points without a baseline or a signal."


def create_trial_panels(analysis: TrialAnalysis) -> list[Panel]:
    """Create a panel for each measure of ``analysis``."""
    panels = []
    if analysis.psth:
        caption = (
            "A row of spikes for each trial, above the rate per cell in "
            f"{1000 * analysis.psth.trials.step:g} ms bins with its 95% interval."
        )
        if analysis.psth_contrast:
            caption += (
                f" Black bars mark clusters in which the smoothed rates differ (p ≤ {CLUSTER_ALPHA:g})."
            )
        panels.append(Panel("psth", "Raster and PSTH", caption, partial(_plot_psth_panel, analysis)))
    if analysis.evoked_field:
        caption = "The mean of the trials, each minus its baseline's mean, with its 95% interval."
        panels.append(Panel("evoked-field", "Evoked field", caption, partial(_plot_evoked_field, analysis)))
    for name, maps in analysis.maps.items():
        signal = SIGNAL_NAMES[name]
        reference = "the whole trial's mean"
        if maps.baseline:
            reference = f"the baseline, {maps.baseline[0]:g} to {maps.baseline[1]:g} s"
        caption = (
            f"Morlet power of all {len(analysis.trials):,} trials, relative to {reference}. Evoked power is "
            "phase-locked to the onset, and induced power is the rest. Outlines mark a change of induced "
            f"power, or phase locking, with p < {PEAK_ALPHA:g}, corrected for the whole map. {_EDGE_NOTE}"
        )
        if name == "spikes":
            caption += " Power is divided by that of Poisson spikes, so a change of rate alone has no effect."
        title = f"Power and inter-trial coherence of {signal}"
        panels.append(Panel(f"{name}-power", title, caption, partial(_plot_power_maps, maps)))
        if maps.contrast:
            caption = (
                f"Each label's total power relative to {reference}, of both labels together, and the t of "
                f"their difference. Outlines mark clusters with p ≤ {CLUSTER_ALPHA:g} by "
                "permutation. The test shows that the labels differ, but not a cluster's exact extent."
            )
            draw = partial(_plot_contrast, analysis, maps)
            panels.append(Panel(f"{name}-contrast", f"Contrast in the power of {signal}", caption, draw))
    if analysis.coherences:
        caption = (
            "Each signal's evoked response is subtracted first. Outlines mark "
            f"p < {PEAK_ALPHA:g}, corrected for the whole map."
        )
        draw = partial(_plot_coherences, analysis)
        panels.append(Panel("trial-coherence", "Coherence across trials", caption, draw))
    return panels


def _get_plotted_labels(analysis: TrialAnalysis) -> Sequence[str]:
    """Return the labels that get their own curve, or none if all trials are pooled."""
    labels = analysis.contrast_labels or sorted(set(analysis.trials.labels))
    return labels if 1 < len(labels) <= len(COLOURS) else ()


def _format_label(analysis: TrialAnalysis, label: str) -> str:
    text = label if len(label) <= 24 else label[:23] + "…"
    return f"{escape_label(text)} (n = {Counter(analysis.trials.labels)[label]})"


def _plot_averages(
    axes: Axes, analysis: TrialAnalysis, averages: Sequence[TrialAverage], is_binned: bool
) -> None:
    lines = []
    for average, colour in zip(averages, COLOURS, strict=False):
        times, mean, low, high = average.times, average.mean, average.low, average.high
        if is_binned:
            times = np.add.outer(times, np.array([-0.5, 0.5]) * average.trials.step).ravel()
            mean, low, high = np.repeat([mean, low, high], 2, axis=1)
        lines += axes.plot(times, mean, color=colour, linewidth=1)
        axes.fill_between(times, low, high, color=colour, alpha=0.25, linewidth=0)
    if labels := _get_plotted_labels(analysis):
        names = [_format_label(analysis, label) for label in labels]
        axes.figure.legend(lines, names, loc="outside lower center", ncols=min(len(names), 4))
    axes.axvline(0, color=GREY, linestyle="--", linewidth=0.8)
    axes.set(xlim=analysis.trials.window, xlabel=_TIME_LABEL)


def _plot_psth_panel(analysis: TrialAnalysis) -> Figure:
    trials, psth, labels = analysis.trials, analysis.psth, _get_plotted_labels(analysis)
    assert psth is not None and trials.spikes is not None
    page = figure(5.6)
    raster_axes, rate_axes = page.subplots(2, sharex=True)
    groups = [trials.select_label(label) for label in labels] or [trials]
    # Ticks that overlap would hide the response, so dense rasters show a random sample.
    fraction = min(min(_MAX_RASTER_SPIKES, 300 * len(trials)) / max(len(trials.spikes), 1), 1)
    rng, first_row = np.random.default_rng(0), 1
    marker_style: dict[str, Any] = {"markersize": np.clip(130 / len(trials), 1, 10), "markeredgewidth": 0.6}
    for group, colour in zip(groups, COLOURS, strict=False):
        assert group.spikes is not None
        is_shown = rng.random(len(group.spikes)) < fraction
        rows = first_row + group.spikes.cells[is_shown]
        raster_axes.plot(
            group.spikes.times[is_shown], rows, "|", color=colour, rasterized=True, **marker_style
        )
        first_row += len(group)
    raster_axes.axvline(0, color=GREY, linestyle="--", linewidth=0.8)
    raster_axes.set(ylim=(first_row - 0.5, 0.5), ylabel="Trial, by label" if labels else "Trial")
    raster_axes.locator_params(axis="y", integer=True)
    sample = f", a random {100 * fraction:.2g}% of their spikes" * (fraction < 0.995)
    raster_axes.set_title(f"{trials.cell_count:,} cell{'s' * (trials.cell_count != 1)}{sample}", loc="left")
    averages = [compute_psth(group, bin_width=psth.trials.step) for group in groups]
    _plot_averages(rate_axes, analysis, averages, is_binned=True)
    rate_axes.margins(y=0.1)
    rate_axes.set(ylabel="Rate per cell (Hz)", ylim=(0, None))
    if analysis.psth_contrast:
        starts = psth.times[analysis.psth_contrast.test.get_significant_mask()] - psth.trials.step / 2
        heights, transform = np.full(len(starts), 0.98), rate_axes.get_xaxis_transform()
        rate_axes.hlines(heights, starts, starts + psth.trials.step, "black", lw=3, transform=transform)
    return page


def _plot_evoked_field(analysis: TrialAnalysis) -> Figure:
    assert analysis.evoked_field is not None
    signal = analysis.evoked_field.trials
    averages = [
        average_trials(replace(signal, values=signal.values[analysis.trials.find_indices(label)]))
        for label in _get_plotted_labels(analysis)
    ]
    page = figure(3)
    axes = page.subplots()
    _plot_averages(axes, analysis, averages or [analysis.evoked_field], is_binned=False)
    axes.set_ylabel("Field" + f" ({escape_label(signal.unit)})" * bool(signal.unit))
    return page


def _plot_map(
    axes: Axes,
    grid: TrialPower | CoherenceMap,
    values: np.ndarray,
    title: str,
    outline: np.ndarray | None = None,
    **style: Any,
) -> QuadMesh:
    mesh = axes.pcolormesh(grid.times, grid.frequencies, values, rasterized=True, **style)
    if outline is not None:
        colour = "black" if "cmap" in style else "white"
        segments = _find_outline_segments(np.asarray(mesh.get_coordinates()), outline)
        axes.add_collection(LineCollection(segments, colors=colour, linewidths=0.9), autolim=False)
    if grid.times[0] < 0 < grid.times[-1]:
        axes.axvline(0, color="black" if "cmap" in style else "white", linestyle="--", linewidth=0.8)
    axes.set(title=title, xlabel=_TIME_LABEL, ylabel="Frequency (Hz)", facecolor="0.75")
    axes.label_outer()
    return mesh


def _find_outline_segments(corners: np.ndarray, mask: np.ndarray) -> list[np.ndarray]:
    """Return the cell edges of a mesh that separate ``mask`` from the rest."""
    rows, columns = np.nonzero(np.diff(mask, axis=0, prepend=False, append=False))
    horizontal = np.stack([corners[rows, columns], corners[rows, columns + 1]], axis=1)
    rows, columns = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
    return [*horizontal, *np.stack([corners[rows, columns], corners[rows + 1, columns]], axis=1)]


def _get_diverging_style(values: Sequence[np.ndarray], min_limit: float) -> dict[str, Any]:
    """Return a colour scale about zero. ``min_limit`` keeps noise from filling it."""
    stacked = np.array(values)
    limit = max(
        np.fmax.reduce(stacked, None, initial=min_limit), min(-np.fmin.reduce(stacked, None, initial=0), 15)
    )
    return {"cmap": "RdBu_r", "vmin": -limit, "vmax": limit}


def _plot_power_maps(maps: SignalMaps) -> Figure:
    power, page = maps.power, figure(6.4)
    (total_axes, induced_axes), (evoked_axes, itc_axes) = page.subplots(2, 2, sharex=True, sharey=True)
    style = _get_diverging_style([power.total_db, power.induced_db], 3)
    is_changed, is_locked = power.induced_p_values < PEAK_ALPHA, maps.itc.p_values < PEAK_ALPHA
    max_ratio = np.fmax.reduce(power.evoked_ratio, None, initial=1)
    meshes = [
        (_plot_map(total_axes, power, power.total_db, "Total power", **style), "Change (dB)"),
        (
            _plot_map(induced_axes, power, power.induced_db, "Induced power", is_changed, **style),
            "Change (dB)",
        ),
        (
            _plot_map(evoked_axes, power, power.evoked_ratio, "Evoked power", vmin=0, vmax=max_ratio),
            "× baseline total power" if maps.baseline else "× mean total power",
        ),
        (
            _plot_map(
                itc_axes, power, maps.itc.magnitude, "Inter-trial coherence", is_locked, vmin=0, vmax=1
            ),
            "ITC",
        ),
    ]
    for mesh, label in meshes:
        page.colorbar(mesh, label=label, pad=0.02)
    return page


def _plot_contrast(analysis: TrialAnalysis, maps: SignalMaps) -> Figure:
    assert maps.contrast is not None and analysis.contrast_labels is not None
    contrast, page = maps.contrast, figure(3.4)
    *label_axes, test_axes = page.subplots(1, 3, sharex=True, sharey=True)
    changes = [convert_to_decibels(p / maps.power.baseline_total) for p in (contrast.first, contrast.second)]
    style = _get_diverging_style(changes, 3)
    for axes, label, change in zip(label_axes, analysis.contrast_labels, changes, strict=True):
        mesh = _plot_map(axes, maps.power, change, _format_label(analysis, label), **style)
    page.colorbar(mesh, ax=label_axes, label="Change (dB)", pad=0.01)
    test, style = contrast.test, _get_diverging_style([contrast.test.t_values.clip(-10, 10)], 5)
    title = f"First minus second: p = {test.p_value:.2g}"
    mesh = _plot_map(test_axes, maps.power, test.t_values, title, test.get_significant_mask(), **style)
    page.colorbar(mesh, label="t", pad=0.02, extend="both")
    return page


def _plot_coherences(analysis: TrialAnalysis) -> Figure:
    titles = {"spike_field": "Spikes with the field", "field_field": "The first two channels"}
    page = figure(3.4)
    all_axes = page.subplots(1, len(analysis.coherences), sharey=True, squeeze=False)[0]
    for axes, (name, coherence) in zip(all_axes, analysis.coherences.items(), strict=True):
        outline = coherence.p_values < PEAK_ALPHA
        mesh = _plot_map(axes, coherence, coherence.magnitude, titles[name], outline, vmin=0, vmax=1)
    page.colorbar(mesh, ax=list(all_axes), label="Coherence magnitude", pad=0.01)
    return page
