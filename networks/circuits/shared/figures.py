"""Figures and explanations that all circuits' reports share."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from networks.circuits.shared.counterpart import CELL_SUFFIX, POOL_CAVEAT
from spiking.plots import style
from spiking.plots.report import Panel, Report, format_metric
from spiking.result import Recording, Run
from spiking.signals import Trace, Window

MAX_PLOTTED_CELLS_PER_NODE = 10
METRIC_DESCRIPTIONS = {
    "closed_form_error": "Largest difference from the exact answer, as a share of that answer's largest "
    "value. It tests the integrator, not the theory. In the spiking form it includes the spikes' noise.",
    "time_step_ms": "The step that was used: dt, or less where the parameters make the dynamics faster.",
}


def assemble_report(
    run: Run, title: str, lead: str, panels: Sequence[Panel], descriptions: Mapping[str, str]
) -> Report:
    """Return a report with the shared metrics described, and with the caveat on simple pools."""
    if run.experiment.endswith(CELL_SUFFIX):
        title = f"{title}, on conductance-based cells"
    elif run.form == "spiking":
        lead = f"{lead} {POOL_CAVEAT}"
    return Report(title, lead, panels, {**METRIC_DESCRIPTIONS, **descriptions})


def format_metrics(run: Run) -> Mapping[str, str]:
    """Return each metric as text for a sentence."""
    return {
        name: f"{value:.3g}" if isinstance(value, float) else format_metric(value)
        for name, value in run.metrics.items()
    }


def create_grid(
    row_count: int, column_count: int, height: float, width: float = 10, **options: Any
) -> tuple[Figure, np.ndarray]:
    """Return a figure, whose size is in inches, and its axes as rows x columns."""
    figure = style.figure(height, width)
    return figure, figure.subplots(row_count, column_count, squeeze=False, **options)


def create_row(column_count: int, height: float = 3.2, **options: Any) -> tuple[Figure, Sequence[Axes]]:
    """Return a figure and its single row of axes."""
    figure, grid = create_grid(1, column_count, height, **options)
    return figure, list(grid[0])


def downsample_trace(trace: Trace, factor: int) -> tuple[np.ndarray, np.ndarray]:
    """Return times, and values as times x nodes, averaged over ``factor`` samples at a time."""
    count = max(trace.values.shape[-1] // factor, 1)
    values = trace.values[:, : count * factor].reshape(len(trace.values), count, -1).mean(2)
    return trace.start + (np.arange(count) + 0.5) * factor * trace.step, values.T


def create_activity_panel(
    run: Run, condition: str, layers: Sequence[str], window: Window | None = None, title: str = ""
) -> Panel:
    """Return a panel of spikes in the spiking form, and of rates in the rate form."""
    recording = run[condition]
    caption = (
        "Each row is a cell, and those of a node lie together."
        if recording.spikes
        else "Each row is a node. All layers share one square-root colour scale."
    )
    plotted_window = window or recording.traces[layers[0]].window
    return Panel(
        "activity",
        title or f"Activity: {condition}",
        caption,
        lambda: _plot_activity(recording, layers, plotted_window),
    )


def _plot_activity(recording: Recording, layers: Sequence[str], window: Window) -> Figure:
    heights = [min(1.8, 0.6 + 0.15 * len(recording.traces[layer].values)) for layer in layers]
    figure, grid = create_grid(len(layers), 1, 0.7 + sum(heights), sharex=True, height_ratios=heights)
    column = grid[:, 0]
    max_hz = max(recording.traces[layer].during(window).values.max() for layer in layers) or 1
    norm = PowerNorm(0.5, 0, max_hz)  # a linear scale would hide the slowest layer
    for axes, layer in zip(column, layers, strict=True):
        rates = recording.traces[layer].during(window)
        node_count = len(rates.values)
        if recording.spikes:
            spikes = recording.spikes[layer].during(window)
            stride = ceil(spikes.size / (node_count * MAX_PLOTTED_CELLS_PER_NODE))
            spikes = spikes.select_cells(np.arange(0, spikes.size, stride))
            positions = (spikes.cells + 0.5) * node_count / spikes.size - 0.5
            axes.plot(spikes.times, positions, ".", color="black", markersize=2, markeredgewidth=0)
        else:
            extent = (*rates.window, -0.5, node_count - 0.5)
            image = axes.imshow(
                rates.values, aspect="auto", origin="lower", extent=extent, interpolation="nearest", norm=norm
            )
        axes.set(ylabel=layer.replace("_", "\n"), xlim=window, ylim=(-0.5, node_count - 0.5))
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    if not recording.spikes:
        figure.colorbar(image, ax=column, label="Hz", pad=0.01, aspect=6 * sum(heights))
    column[-1].set_xlabel("Time (s)")
    figure.align_ylabels()
    return figure
