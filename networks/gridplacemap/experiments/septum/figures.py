"""The report of ``gridplacemap.septum``."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from networks.gridplacemap.experiments.plots import (
    REPORT_DESCRIPTIONS,
    format_metric_list,
    plot_cell_by_condition,
)
from networks.gridplacemap.experiments.scores import compute_mean, get_scores
from networks.gridplacemap.experiments.septum.measures import find_trained_grid_cells
from networks.gridplacemap.experiments.septum.parameters import CONDITIONS, SeptumParameters
from spiking.analysis.spatial.grids import GRID_THRESHOLD
from spiking.plots import style
from spiking.plots.report import Panel, Report
from spiking.plots.spatial import SHARED_SCALE_KEY
from spiking.result import Run


def create_report(run: Run, parameters: SeptumParameters) -> Report:
    lead = (
        f"{run.metrics['grid_cells']} of 100 cells learned grids. Their mean gridness before, while and "
        f"after the response rate is lowered to {parameters.inactivated_response:g} is "
        f"{format_metric_list(run, CONDITIONS, 'gridness')}. {run.metrics.get('note', '')}"
    )
    before, after = (get_scores(run[name], "mec", "gridness")[-1] for name in ("baseline", "recovered"))
    cell = int(np.nan_to_num(np.minimum(before, after), nan=-np.inf).argmax())
    panels = [
        Panel(
            "gridness",
            "Gridness through inactivation",
            "Each grey line is a cell that had a grid on the trial before the baseline. Blue is their mean.",
            partial(_plot_gridness, run),
        ),
        Panel(
            "one_cell",
            "The cell with the best grid before and after",
            SHARED_SCALE_KEY,
            partial(plot_cell_by_condition, run, "mec", cell, CONDITIONS),
        ),
    ]
    return Report("Inactivating the medial septum", lead, panels, REPORT_DESCRIPTIONS)


def _plot_gridness(run: Run) -> Figure:
    figure = style.figure(3.6, 6)
    axes = figure.subplots()
    is_grid = find_trained_grid_cells(run)
    gridness = np.array([get_scores(run[name], "mec", "gridness")[-1, is_grid] for name in CONDITIONS])
    axes.plot(gridness, color="0.8", linewidth=0.7)
    axes.plot(CONDITIONS, list(map(compute_mean, gridness)), "o-", color=style.BLUE)
    axes.axhline(GRID_THRESHOLD, color=style.GREY, linestyle="--", linewidth=0.7)
    axes.set_ylabel("Gridness")
    return figure
