"""Spectral timing's report."""

import numpy as np
from matplotlib.figure import Figure

from networks.circuits.shared.figures import (
    assemble_report,
    create_activity_panel,
    create_row,
    downsample_trace,
    format_metrics,
)
from networks.circuits.shared.measures import get_binned_trace
from networks.circuits.timing.measures import PROMINENCE, compute_response_curve
from networks.circuits.timing.parameters import Timing
from networks.circuits.timing.protocol import SCHEDULES
from spiking.plots.report import Panel, Report
from spiking.plots.style import BLUE, COLOURS
from spiking.result import Run


def create_report(run: Run, parameters: Timing) -> Report:
    metrics = format_metrics(run)
    return assemble_report(
        run,
        "Spectral timing",
        f"Trained at {parameters.interval / 2:g}, {parameters.interval:g} and {2 * parameters.interval:g} "
        f"ms, the response peaks at {metrics['short.peak_ms']}, {metrics['middle.peak_ms']} and "
        f"{metrics['long.peak_ms']} ms. Four times the interval gives {metrics['width_ratio']} times the "
        "width.",
        [
            Panel(
                "timing",
                "The learned response",
                "The cue alone, after training. Dotted lines mark the trained times of the reward.",
                lambda: _plot_responses(run, parameters),
            ),
            Panel(
                "spectrum",
                "The spectrum",
                "Every eighth node. Its signal rises as its transmitter falls, so their product peaks once.",
                lambda: _plot_spectrum(run),
            ),
            create_activity_panel(
                run, "both", ["spectrum", "gated", "response"], title="After two intervals"
            ),
        ],
        {
            "*.peaks": f"Peaks that stand out by {PROMINENCE:.0%} of the largest response.",
            "*.timing_error": "How far a peak is from its trained interval, as a share of that interval.",
            "*.peak_ms": "The time of the highest peak.",
            "*.width_ms": "The time spent above half the largest response.",
            "width_ratio": "The long interval's width over the short one's. Weber's law gives 4.",
        },
    )


def _plot_responses(run: Run, parameters: Timing) -> Figure:
    figure, (single, scaled, double) = create_row(3)
    for (name, delays), colour in zip(SCHEDULES.items(), COLOURS, strict=False):
        times_ms, rates_hz = compute_response_curve(run[name])
        intervals = parameters.interval * np.array(delays)
        axes = single if len(delays) == 1 else double
        axes.plot(times_ms, rates_hz, color=colour)
        for interval in intervals:
            axes.axvline(interval, color=colour, linestyle=":", linewidth=1)
        if axes is single:
            scaled.plot(
                times_ms / intervals[0],
                rates_hz / (rates_hz.max() or 1),
                color=colour,
                label=f"{intervals[0]:g} ms",
            )
    single.set(xlabel="Time (ms)", ylabel="Response (Hz)", title="One interval")
    scaled.set(xlabel="Time over interval", ylabel="Share of peak", xlim=(0, 2), title="Weber's law")
    scaled.legend(fontsize=8, loc="lower center")
    double.set(xlabel="Time (ms)", ylabel="Response (Hz)", title="Two intervals")
    double.sharey(single)
    single.autoscale(axis="y")
    return figure


def _plot_spectrum(run: Run) -> Figure:
    figure, all_axes = create_row(3, 2.8)
    labels = {"spectrum": "Signal f(x) (Hz)", "gated.y": "Transmitter y", "gated": "Gated signal (Hz)"}
    for axes, (name, label) in zip(all_axes, labels.items(), strict=True):
        times, values = downsample_trace(get_binned_trace(run["middle"], name), 3)
        axes.plot(1000 * times, values[:, 7::8], color=BLUE, linewidth=1)
        axes.set(xlabel="Time (ms)", ylabel=label)
    return figure
