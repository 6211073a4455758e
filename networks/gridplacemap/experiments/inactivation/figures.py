"""The report of ``gridplacemap.inactivation``."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from networks.gridplacemap.experiments.inactivation.parameters import CONDITIONS, InactivationParameters
from networks.gridplacemap.experiments.plots import (
    REPORT_DESCRIPTIONS,
    format_metric_list,
    plot_cell_by_condition,
    select_cells_by_quantile,
)
from networks.gridplacemap.populations import GRID_MAPS
from spiking.analysis.spatial.grids import GRID_THRESHOLD
from spiking.plots import style
from spiking.plots.report import Panel, Report
from spiking.plots.spatial import SHARED_SCALE_KEY
from spiking.result import Run

_DESCRIPTIONS = {
    "thinned.*": "Mean baseline gridness, with each cell's spikes thinned to its count during inactivation.",
    "*.peak_rate_hz": "The mean of the rate maps' maxima.",
    **REPORT_DESCRIPTIONS,
}


def create_report(run: Run, parameters: InactivationParameters) -> Report:
    before, during, thinned = (
        format_metric_list(run, [f"{condition}.{name}" for name in GRID_MAPS], "gridness")
        for condition in ("baseline", "inactivated", "thinned")
    )
    lead = (
        f"The three maps' mean gridness is {before} at baseline, and {during} with drift and tonic "
        f"inhibition. Thinning the baseline to as few spikes gives {thinned}. {run.metrics.get('note', '')}"
    )
    (cell,) = select_cells_by_quantile(run["baseline"], "mec35", "gridness", [0.5])
    panels = [
        Panel(
            "conditions",
            "Gridness and firing rate in each condition",
            "Means over all cells of a map. The inactivated condition has both the drift and the inhibition.",
            partial(_plot_conditions, run),
        ),
        Panel(
            "one_cell",
            "The cell of mec35 with the median baseline gridness",
            SHARED_SCALE_KEY,
            partial(
                plot_cell_by_condition,
                run,
                *cell,
                ["baseline", "inactivated", "recovered", "inhibition", "drift"],
            ),
        ),
    ]
    return Report("Inactivating the hippocampus", lead, panels, _DESCRIPTIONS)


def _plot_conditions(run: Run) -> Figure:
    figure = style.figure(4.8)
    gridness_axes, rate_axes = figure.subplots(2, sharex=True)
    positions = np.arange(len(CONDITIONS))
    for axes, score in ((gridness_axes, "gridness"), (rate_axes, "mean_rate_hz")):
        for offset, name in enumerate(GRID_MAPS, -1):
            values = np.array([run.metrics[f"{each}.{name}.{score}"] for each in CONDITIONS], float)
            axes.bar(positions + offset / 4, values, 1 / 4, label=name)
    gridness_axes.axhline(GRID_THRESHOLD, color=style.GREY, linestyle="--", linewidth=0.7)
    gridness_axes.set_ylabel("Gridness")
    gridness_axes.legend()
    rate_axes.set_ylabel("Firing rate (Hz)")
    rate_axes.set_xticks(positions, list(CONDITIONS))
    return figure
