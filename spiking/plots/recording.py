"""One condition of any run: a raster for each population, and the recorded variables below."""

from collections.abc import Sequence
from itertools import cycle
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from spiking.errors import InputError
from spiking.io.writers.tables import get_recorded_cells
from spiking.network.recorders import FIELD_VARIABLE
from spiking.plots.rhythm import plot_raster
from spiking.plots.style import COLOURS, escape_label, figure, use_project_style
from spiking.result import Recording, Run
from spiking.signals import Epochs, Trace

MAX_LINE_COUNT = 6
"""A trace with more rows is drawn as an image."""
MAX_IMAGE_COLUMNS = 4000
_PREFIXES = {0: "", 1: "m", 2: "µ", 3: "n", 4: "p"}
_SCALED_UNITS = ("V", "A", "S")


def plot_run(
    run: Run,
    condition: str | None = None,
    populations: Sequence[str] | None = None,
    traces: Sequence[str] | None = None,
) -> Figure:
    """Draw one condition. ``Run.plot`` describes the arguments."""
    if not run.conditions:
        raise InputError(f"This run of {run.experiment} has no recording to plot. Its result is run.weights.")
    condition = next(iter(run.conditions)) if condition is None else condition
    recording = run[condition]
    population_names = list(recording.rates) if populations is None else _as_list(populations)
    cells = get_recorded_cells(run)
    trace_names = [name for name in cells if name in recording.traces] if traces is None else _as_list(traces)
    if not population_names and not trace_names and populations is None and traces is None:
        trace_names = [name for name, trace in recording.traces.items() if trace.values.ndim <= 2]
    heights = [0.9 if len(population_names) > 4 else 1.5] * len(population_names) + [1.7] * len(trace_names)
    if not heights:
        raise InputError(f"The condition {condition!r} has no spikes, rates or traces to plot.")
    with use_project_style():
        sheet = figure(sum(heights) + 1)
        rows = list(sheet.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0])
        time_axes = []
        for name, axes in zip(population_names, rows, strict=False):
            time_axes += [axes] if _plot_population(axes, recording, name) else []
        for name, axes in zip(trace_names, rows[len(population_names) :], strict=True):
            _plot_trace(axes, recording.traces[name], name, cells.get(name))
            time_axes.append(axes)
        for axes in time_axes[:-1]:
            axes.sharex(time_axes[-1])
            axes.set_xlabel("")
            axes.tick_params(labelbottom=False)
        _shade_epochs(sheet, time_axes, recording.epochs)
        for axes in rows:
            axes.yaxis.label.set(rotation=0, ha="right", va="center")
        sheet.align_ylabels()
        sheet.suptitle(escape_label(f"{run.experiment}: {condition}"))
    return sheet


def _as_list(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _plot_population(axes: Axes, recording: Recording, name: str) -> bool:
    """Return whether the horizontal axis is time. It is not where only mean rates were kept."""
    if name in recording.spikes:
        plot_raster(
            axes, recording.spikes[name], markersize=max(2.5, 10 / recording.spikes[name].size ** 0.5)
        ).set_ylabel(escape_label(name))
        axes.set_yticks(np.unique([0, recording.spikes[name].size - 1]), minor=False)
        axes.yaxis.set_major_formatter("{x:.0f}")
    elif name in recording.traces:
        _plot_trace(axes, recording.traces[name], name, None)
    else:
        rates = recording.rates[name]
        axes.plot(rates.values, ".", markersize=3)
        axes.set(xlabel="Cell", ylabel=escape_label(f"{name}\n({rates.unit})"))
        return False
    return True


def _plot_trace(axes: Axes, trace: Trace, name: str, cells: Sequence[int] | None) -> None:
    values, unit = _apply_prefix(trace.values.reshape(-1, trace.values.shape[-1]), trace.unit)
    if len(values) <= MAX_LINE_COUNT:
        labels = [f"cell {cell}" for cell in cells or range(len(values))]
        for row, label in zip(values, labels, strict=True):
            axes.plot(trace.times, row, linewidth=0.8, label=label)
        axes.set_ylabel(escape_label(name + f"\n({unit})" * bool(unit)))
        if cells or len(values) > 1:
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=7)
    else:
        starts = np.arange(0, values.shape[1], ceil(values.shape[1] / MAX_IMAGE_COLUMNS))
        means = np.add.reduceat(values, starts, axis=1) / np.diff(starts, append=values.shape[1])
        peak = np.abs(means).max()
        colours: dict[str, Any] = (
            {"cmap": "RdBu_r", "vmin": -peak, "vmax": peak} if name.endswith(FIELD_VARIABLE) else {}
        )
        image = axes.imshow(
            means, **colours, aspect="auto", origin="lower", extent=(*trace.window, -0.5, len(values) - 0.5)
        )
        axes.figure.colorbar(image, cax=axes.inset_axes((1.01, 0, 0.012, 1)), label=escape_label(unit))
        axes.set_ylabel(escape_label(name))
        axes.set_yticks(
            [0, len(values) - 1], map(str, (cells[0], cells[-1]) if cells else (0, len(values) - 1))
        )
    axes.set(xlim=trace.window, xlabel="Time (s)")


def _apply_prefix(values: np.ndarray, unit: str) -> tuple[np.ndarray, str]:
    peak = np.abs(values).max(initial=0)
    if unit not in _SCALED_UNITS or not 0 < peak < 1:
        return values, unit
    power = min(ceil(-np.log10(peak) / 3), max(_PREFIXES))
    return values * 1000.0**power, _PREFIXES[power] + unit


def _shade_epochs(sheet: Figure, rows: Sequence[Axes], epochs: Epochs) -> None:
    """Give each label a colour. With more labels than colours, they only alternate and get no legend."""
    labels = list(dict.fromkeys(filter(None, epochs.labels)))
    colours = dict(zip(labels, cycle(COLOURS)))
    events = [event for event in epochs.iterate_events() if event[0]]
    for axes in rows if events else ():
        axes.broken_barh(
            [(start, stop - start) for _, start, stop in events],
            (0, 1),
            transform=axes.get_xaxis_transform(),
            facecolors=[colours[label] for label, *_ in events],
            alpha=0.15,
            zorder=-1,
        )
    if rows and 0 < len(labels) <= len(COLOURS):
        handles = [Patch(color=colour, alpha=0.3) for colour in colours.values()]
        names = [escape_label(label[:24]) for label in labels]
        sheet.legend(handles, names, loc="outside lower center", ncols=len(labels))
