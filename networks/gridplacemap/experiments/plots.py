"""The parts of figures and reports that the experiments share."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from networks.gridplacemap.experiments.metric_descriptions import METRIC_DESCRIPTIONS
from networks.gridplacemap.experiments.scores import compute_mean, get_path_and_arena, get_scores
from networks.gridplacemap.populations import GRID_SPACING_RATIO, MAPS
from spiking.plots.report import format_metric
from spiking.plots.spatial import PATH_MEANINGS, CellSummary, find_peak_rate, plot_cell_gallery
from spiking.plots.style import BLUE, GREEN, GREY, PURPLE, VERMILION
from spiking.result import Recording, Run

REPORT_DESCRIPTIONS = {**PATH_MEANINGS, **METRIC_DESCRIPTIONS}
MAP_COLOURS = dict(zip(MAPS, (BLUE, VERMILION, GREEN, PURPLE), strict=True))


def format_metric_list(run: Run, prefixes: Sequence[str], metric: str) -> str:
    """Return text such as ``"23.1, 40.4 and 57.7"``."""
    values = [run.metrics[f"{prefix}.{metric}"] for prefix in prefixes]
    *leading, last = (
        f"{value:.3g}" if isinstance(value, float) else format_metric(value) for value in values
    )
    return f"{', '.join(leading)} and {last}" if leading else last


def select_cells_by_quantile(
    recording: Recording, population: str, score: str, quantiles: Sequence[float] | np.ndarray
) -> list[tuple[str, int]]:
    """Return the population and index of the cell at each quantile of ``score``."""
    order = np.argsort(np.nan_to_num(get_scores(recording, population, score)[-1], nan=-np.inf))
    return [(population, int(order[round(quantile * (len(order) - 1))])) for quantile in quantiles]


def summarize_cell(recording: Recording, population: str, cell: int) -> CellSummary:
    times = recording.spikes[population].select_cells(cell).times if recording.spikes else None
    gridness = get_scores(recording, population, "gridness")[-1, cell]
    return CellSummary(
        f"{population}, cell {cell}", recording.arrays[f"{population}.maps"][cell], gridness, times
    )


def plot_cells(
    recording: Recording, cells: list[tuple[str, int]], max_rate_hz: float | None = None
) -> Figure:
    summaries = [summarize_cell(recording, *cell) for cell in cells]
    return plot_cell_gallery(
        summaries, *get_path_and_arena(recording), max_rate_hz or find_peak_rate(summaries)
    )


def plot_cell_by_condition(run: Run, population: str, cell: int, conditions: Sequence[str]) -> Figure:
    """Plot one cell with a column for each condition, on that condition's own path."""
    summaries = [
        summarize_cell(run[name], population, cell)._replace(
            title=name, path=get_path_and_arena(run[name])[0]
        )
        for name in conditions
    ]
    return plot_cell_gallery(summaries, *get_path_and_arena(run[conditions[0]]), find_peak_rate(summaries))


def mark_grid_spacings(axes: Axes, stripe_spacings: Sequence[int]) -> None:
    for spacing in stripe_spacings:
        axes.axhline(GRID_SPACING_RATIO * spacing, color=GREY, linestyle="--", linewidth=0.7)


def draw_firing_history(panels: Sequence[Axes], recording: Recording) -> None:
    """Draw each map's mean information, stability and rate over the trials, on three axes."""
    labels = {
        "information_bits": "Information (bits a spike)",
        "stability": "Stability (r with trial before)",
        "mean_rate_hz": "Mean rate (Hz)",
    }
    for axes, (score, label) in zip(panels, labels.items(), strict=True):
        for name, colour in MAP_COLOURS.items():
            means = list(map(compute_mean, get_scores(recording, name, score)))
            axes.plot(recording.arrays["scored_trials"], means, ".-", color=colour, label=name)
        axes.set(xlabel="Trial", ylabel=label, ylim=(None, 1) if score == "stability" else (0, None))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    panels[-1].legend()
