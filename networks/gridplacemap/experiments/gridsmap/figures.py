"""The report of ``gridplacemap.gridsmap``."""

from functools import partial

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from networks.gridplacemap.experiments.plots import REPORT_DESCRIPTIONS, plot_cells, select_cells_by_quantile
from networks.gridplacemap.experiments.scores import get_last_recording, get_scores
from networks.gridplacemap.gridsmap.parameters import MAP_COUNT, MAP_SIZE, GridsMapParameters
from spiking.analysis.spatial.grids import GRID_THRESHOLD
from spiking.plots import style
from spiking.plots.report import Panel, Report
from spiking.plots.spatial import SHARED_SCALE_KEY
from spiking.result import Recording, Run

_DESCRIPTIONS = REPORT_DESCRIPTIONS | {
    "*grid_cells": "Cells with gridness above 0.3. A third to a half pass without learning."
}


def create_report(run: Run, parameters: GridsMapParameters) -> Report:
    metrics, recording = run.metrics, get_last_recording(run)
    lead = (
        f"With stripes {parameters.direction_step:g} degrees apart, {metrics['mec.grid_cells']} of "
        f"{MAP_COUNT * MAP_SIZE} cells have a hexagonal grid and {metrics['mec.square_cells']} a square one. "
        f"{metrics.get('note', '')}"
    )
    cells = [
        *select_cells_by_quantile(recording, "mec", "gridness", [1, 0.75, 0.5, 0.25]),
        *select_cells_by_quantile(recording, "mec", "squareness", [1]),
    ]
    panels = [
        Panel(
            "cells",
            "The most hexagonal cell, those at the quartiles of gridness, and the most square",
            SHARED_SCALE_KEY,
            partial(plot_cells, recording, cells),
        ),
        Panel(
            "development",
            "Hexagonal and square grids through learning",
            "A square cell has a squareness above 0.3, and a gridness that is not.",
            partial(_plot_counts, recording),
        ),
    ]
    return Report("GRIDSmap", lead, panels, _DESCRIPTIONS)


def _plot_counts(recording: Recording) -> Figure:
    figure = style.figure(3.6, 6)
    axes = figure.subplots()
    is_hexagonal, is_square = (
        get_scores(recording, "mec", score) > GRID_THRESHOLD for score in ("gridness", "squareness")
    )
    for label, is_counted in (("Hexagonal", is_hexagonal), ("Square", is_square & ~is_hexagonal)):
        axes.plot(recording.arrays["scored_trials"], is_counted.sum(axis=1), "o-", label=label, clip_on=False)
    axes.set(xlabel="Trial", ylabel="Cells", ylim=(0, MAP_COUNT * MAP_SIZE))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.legend()
    return figure
