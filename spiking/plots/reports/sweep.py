"""A sweep's report: line plots over one parameter, and heat maps over two."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from math import ceil
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spiking.errors import InputError
from spiking.plots.report import Panel, Report, format_metric
from spiking.plots.style import BLUE, GREY, escape_label, figure

if TYPE_CHECKING:
    from spiking.workflows.sweep import Sweep

DEFAULT_PLOTS, MAX_PLOTS = 6, 48
_MAX_TICKS = 12
_MAPPED_AXES = 3


def create_sweep_report(sweep: Sweep, requested: Sequence[str]) -> Report:
    """Plot the ``requested`` columns, or else those that change most."""
    grid = sweep.plan.grid
    values = {
        name: numbers for name in sweep.metrics if np.isfinite(numbers := _reshape_column(sweep, name)).any()
    }
    plotted = [name for name in requested if name in values]
    if requested and not 0 < len(plotted) <= MAX_PLOTS:
        raise InputError(
            f"--plot names {len(plotted)} metrics that have numbers. Name from 1 to {MAX_PLOTS} of them."
        )
    note = ""
    if not requested:
        leading = sorted(values, key=lambda name: -_compute_relative_spread(values[name]))[:DEFAULT_PLOTS]
        plotted = [name for name in values if name in leading]
        note = " These metrics change most; --plot chooses others." * (len(values) > DEFAULT_PLOTS)

    axes = [*grid.axes.items(), ("seed", grid.seeds)]
    labels = [name + (f" ({grid.units[name]})" if name in grid.units else "") for name, _ in axes]
    varied = [k for k, (_, levels) in enumerate(axes[:-1]) if len(levels) > 1]

    def create_panel(name: str, along: Sequence[int], caption: str, plot: Callable[..., None]) -> Panel:
        moved = {metric: np.moveaxis(values[metric], along, range(len(along))) for metric in plotted}
        draw = partial(plot, axes=[axes[k] for k in along])
        title = f"Over {' and '.join(axes[k][0] for k in along)}"
        return Panel(
            name, title, caption + note, partial(_create_figure, moved, [labels[k] for k in along], draw)
        )

    if not plotted:
        panels = []
    elif len(varied) < 2:
        caption = "Each dot is a run, and blue marks the mean over seeds."
        caption += " The bars are its 95% interval (Student's t)." * (len(grid.seeds) > 1 and bool(varied))
        panels = [create_panel("lines", varied or [len(axes) - 1], caption, _plot_line)]
    else:
        others = " and the other varied parameters" * (len(varied) > 2)
        caption = f"The mean over seeds{others}. Where no run has a value, the cell is crossed."
        panels = [
            create_panel(f"map-{axes[a][0]}-{axes[b][0]}", (a, b), caption, _plot_heat_map)
            for a, b in combinations(varied[:_MAPPED_AXES], 2)
        ]
    lead = f"{_format_count(len(grid.points), 'point')} at {_format_count(len(grid.seeds), 'seed')}. "
    if sweep.errors:
        lead += f"{len(sweep.errors)} failed, and are left out of the figures. The first: {sweep.errors[0]} "
    return Report(
        f"Sweep of {sweep.plan.job.experiment.name}",
        lead + "sweep.csv has every metric of every run.",
        panels,
        {"runs": "Rows of sweep.csv.", "failed_runs": "Those with a cause in the column 'error'."},
    )


def _format_count(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _reshape_column(sweep: Sweep, column: str) -> np.ndarray:
    """Return a column with an axis for each varied parameter, and a last one for the seeds."""
    grid = sweep.plan.grid
    numbers = [row[column] if isinstance(row[column], Real) else np.nan for row in sweep.rows]
    return np.array(numbers, float).reshape(*map(len, grid.axes.values()), len(grid.seeds))


def _compute_mean(values: np.ndarray, kept_axes: int) -> np.ndarray:
    """Return the mean of the runs that have a value."""
    return np.ma.masked_invalid(values.reshape(*values.shape[:kept_axes], -1)).mean(-1).filled(np.nan)


def _compute_relative_spread(values: np.ndarray) -> float:
    """Return the spread of the points' means, relative to the metric's magnitude."""
    means = _compute_mean(values, values.ndim - 1) if values.size > values.shape[-1] else values
    return float(np.nanstd(means) / (np.nanmax(np.abs(values)) or 1))


def _create_figure(
    values: dict[str, np.ndarray], labels: Sequence[str], plot: Callable[[Axes, np.ndarray], None]
) -> Figure:
    columns = 2 if len(values) == 4 else min(len(values), 3)
    rows = ceil(len(values) / columns)
    sheet = figure((3.0 if columns == 3 else 3.7) * rows, 5.0 * min(columns, 2))
    for number, (name, numbers) in enumerate(values.items(), 1):
        plot(sheet.add_subplot(rows, columns, number, title=escape_label(name)), numbers)
    for name_axis, label in zip((sheet.supxlabel, sheet.supylabel), labels, strict=False):
        name_axis(label, fontsize=11)
    return sheet


def _plot_line(plot: Axes, values: np.ndarray, axes: Sequence[tuple[str, list[Any]]]) -> None:
    [(name, levels)] = axes
    order = _get_sort_order(levels)
    if _are_numbers(levels):
        x = np.array(levels, float)[order]
        if len(x) > 2 and x[0] > 0 and x[-1] > max(30 * x[0], 5 * np.median(x)):
            plot.set_xscale("log")
        elif all(isinstance(level, int) for level in levels):
            plot.locator_params(axis="x", integer=True)
    else:
        x = np.arange(len(levels))
        _set_tick_labels(plot.xaxis, levels)
    runs = values.reshape(len(levels), -1)[order]
    plot.plot(np.repeat(x, runs.shape[1]), runs.ravel(), ".", color=GREY, alpha=0.7)
    is_continuous = _are_numbers(levels) and name != "seed"
    plot.plot(x, _compute_mean(runs, 1), "-" if is_continuous else "_", color=BLUE, markersize=14)
    if runs.shape[1] > 1:
        plot.vlines(x, *_compute_interval(runs), color=BLUE, linewidth=2.5, alpha=0.5)


def _compute_interval(runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the ends of the 95% interval of each row's mean. They are NaN with fewer than two values."""
    from scipy.special import stdtrit

    values = np.ma.masked_invalid(runs)
    counts = values.count(1)
    half_widths = (stdtrit(counts - 1, 0.975) * values.std(1, ddof=1) / np.ma.sqrt(counts)).filled(np.nan)
    return _compute_mean(runs, 1) - half_widths, _compute_mean(runs, 1) + half_widths


def _plot_heat_map(plot: Axes, values: np.ndarray, axes: Sequence[tuple[str, list[Any]]]) -> None:
    (_, x_levels), (_, y_levels) = axes
    across, up = _get_sort_order(x_levels), _get_sort_order(y_levels)
    means = _compute_mean(values, 2)[np.ix_(across, up)].T
    colours = colormaps["viridis"].with_extremes(bad="white")
    plot.figure.colorbar(plot.imshow(means, colours, origin="lower", aspect="auto"), ax=plot, pad=0.02)
    plot.plot(*np.nonzero(np.isnan(means.T)), "x", color=GREY)
    _set_tick_labels(plot.xaxis, [x_levels[k] for k in across])
    _set_tick_labels(plot.yaxis, [y_levels[k] for k in up])


def _are_numbers(levels: list[Any]) -> bool:
    return all(isinstance(level, Real) and not isinstance(level, bool) for level in levels)


def _get_sort_order(levels: list[Any]) -> np.ndarray:
    return np.argsort(levels) if _are_numbers(levels) else np.arange(len(levels))


def _set_tick_labels(axis: Any, levels: list[Any]) -> None:
    ticks = range(0, len(levels), ceil(len(levels) / _MAX_TICKS))
    names = [escape_label(format_metric(levels[k])[:32]) or "none" for k in ticks]
    is_crowded = axis.axis_name == "x" and len(names) * max(map(len, names)) > 28
    axis.set_ticks(ticks, names, **({"rotation": 35, "ha": "right"} if is_crowded else {}))
