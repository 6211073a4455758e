"""The report of ``gridplacemap.remapping``."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from networks.gridplacemap.experiments.plots import MAP_COLOURS, format_metric_list
from networks.gridplacemap.experiments.remapping.measures import align_population
from networks.gridplacemap.experiments.remapping.parameters import CONDITIONS, RemappingParameters
from networks.gridplacemap.experiments.scores import get_path_and_arena
from networks.gridplacemap.populations import GRID_MAPS, MAPS
from spiking.plots import style
from spiking.plots.report import Panel, Report, format_metric
from spiking.plots.spatial import draw_rate_map
from spiking.result import Run

_METRIC_DESCRIPTIONS = {
    "*.correlation": "Mean correlation of each cell's map with its baseline map, in the room's coordinates.",
    "*.aligned_correlation": "The same after the frame's rotation and rescaling, and the one shift that "
    "suits the whole population best.",
    "*.min_aligned_correlation": "That of the worst cell; 0 if a cell is silent.",
    "*.shift_error_cm": "The distance from that shift, in whole bins, to the shift of the module's frame.",
    "*.information_bits": "Mean spatial information, in bits a spike.",
    "*.mean_rate_hz": "Mean firing rate.",
}
_EXAMPLE_CELLS = [*((name, 0) for name in GRID_MAPS), *(("place", cell) for cell in range(3))]


def create_report(run: Run, parameters: RemappingParameters) -> Report:
    grids = format_metric_list(run, [f"shifted-apart.{name}" for name in GRID_MAPS], "aligned_correlation")
    apart, together, repeat = (
        format_metric(run.metrics[f"{condition}.place.aligned_correlation"])
        for condition in ("shifted-apart", "shifted", "repeat")
    )
    lead = (
        f"When the three modules shift {parameters.shift:g} cm in different directions, their grids match "
        f"the baseline with r = {grids}, after one shift for each module. Place cells reach r = {apart} "
        f"after their best shift, against {together} when the modules shift together and {repeat} on a new "
        "path alone."
    )
    panels = [
        Panel(
            "maps",
            "Rate maps",
            "The first cells of each map, in the room's coordinates. Each row has one colour scale, from 0 "
            "Hz to its highest peak. White bins were not visited.",
            partial(_plot_maps, run),
        ),
        Panel(
            "correlations",
            "Correlation with the baseline",
            "The median cell, and the range of the middle 90%. A population that realigns is low above and "
            "high below. One that remaps is low in both.",
            partial(_plot_correlations, run, parameters),
        ),
    ]
    return Report("Realignment and remapping", lead, panels, _METRIC_DESCRIPTIONS)


def _plot_maps(run: Run) -> Figure:
    figure = style.figure(9)
    grid = figure.subplots(len(_EXAMPLE_CELLS), len(CONDITIONS), sharex="col", sharey="col")
    arenas = [get_path_and_arena(run[condition])[1] for condition in CONDITIONS]
    for row, (name, cell) in zip(grid, _EXAMPLE_CELLS, strict=True):
        maps = [run[condition].arrays[f"{name}.maps"][cell] for condition in CONDITIONS]
        for axes, rate_map, arena in zip(row, maps, arenas, strict=True):
            draw_rate_map(axes, rate_map, arena, max(map(np.nanmax, maps)))
            axes.tick_params(labelsize=7)
        row[0].set_ylabel(f"{name}, cell {cell}\ny (cm)", fontsize=9)
    for top, bottom, condition in zip(grid[0], grid[-1], CONDITIONS, strict=True):
        top.set_title(f"{condition}\n{top.get_title()}", fontsize=9)
        bottom.set_xlabel("x (cm)", fontsize=9)
    return figure


def _plot_correlations(run: Run, parameters: RemappingParameters) -> Figure:
    figure, conditions = style.figure(5.5), CONDITIONS[1:]
    panels = figure.subplots(2, sharex=True, sharey=True)
    for index, name in enumerate(MAPS):
        correlations = [align_population(run, parameters, condition, name)[:2] for condition in conditions]
        quantiles = np.percentile(np.nan_to_num(correlations), [5, 50, 95], axis=-1)
        x = np.arange(len(conditions)) + 0.15 * (index - 1.5)
        for axes, (low, median, high) in zip(panels, np.moveaxis(quantiles, -1, 0), strict=True):
            errors = [median - low, high - median]
            axes.errorbar(x, median, errors, fmt="o", color=MAP_COLOURS[name], label=name)
    for axes, label in zip(panels, ("r in the room's coordinates", "r after alignment"), strict=True):
        axes.axhline(0, color=style.GREY, linewidth=0.7)
        axes.set_ylabel(label, fontsize=9)
    panels[1].set_xticks(range(len(conditions)), conditions)
    panels[1].set_ylim(top=1.02)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=len(MAPS))
    return figure
