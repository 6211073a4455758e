"""ART 1's report."""

import math

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from networks.circuits.art.equations import TOP_DOWN
from networks.circuits.art.measures import get_assignments, list_category_nodes
from networks.circuits.art.parameters import Art
from networks.circuits.shared.figures import (
    assemble_report,
    create_activity_panel,
    create_grid,
    create_row,
    format_metrics,
)
from spiking.plots.report import Panel, Report
from spiking.result import Run

MAX_MEMBERS, MAX_COLUMNS = 5, 16


def create_report(run: Run, parameters: Art) -> Report:
    metrics, first_pass = format_metrics(run), run["pass-1"]
    longest_index = int(first_pass.arrays["resets"].argmax())
    edges = np.append(first_pass.arrays["onsets"], first_pass.traces["features"].window[1])
    layers = ["gain_control", "features", "orienting", "categories"]
    return assemble_report(
        run,
        "ART 1",
        f"The {len(edges) - 1} patterns fall into {metrics['categories']} categories at a vigilance of "
        f"{parameters.vigilance:g}. The share of presentations that need a search goes from "
        f"{metrics['first_pass.searched']} in the first pass to {metrics['last_pass.searched']} in the "
        f"last. The share of choices that follow the algorithm's rule is {metrics['by_the_rule']}.",
        [
            Panel(
                "art",
                "Categories",
                f"Each learned template in blue, over up to {MAX_MEMBERS} of the patterns that it coded in "
                "the last pass. A template keeps only what all its patterns have shared.",
                lambda: _plot_categories(run, parameters),
            ),
            create_activity_panel(
                run, "pass-1", layers, (edges[longest_index], edges[longest_index + 1]), "The longest search"
            ),
            Panel(
                "search",
                "Search and stability",
                "Grey lines separate the passes. Search stops once the patterns are familiar.",
                lambda: _plot_history(run, parameters),
            ),
        ],
        {
            "categories": "Category nodes that have learned.",
            "first_pass.categories": "Category nodes that have learned after one pass.",
            "assignments": "Each pattern's category in the last pass, numbered from 0 by first use.",
            "same_as_algorithm": "The share of presentations that get the ART 1 algorithm's category. One "
            "tie that is broken the other way can change many later ones.",
            "by_the_rule": "The share of choices that the algorithm allows, given the choices before them.",
            "*.searched": "The share of presentations with at least one reset.",
            "last_pass.recoded": "Presentations whose category differs from that pattern's previous one.",
            "later_passes.min_recoded": "The smallest such count in any pass after the first.",
        },
    )


def _plot_categories(run: Run, parameters: Art) -> Figure:
    patterns, templates = (
        run["pass-1"].arrays["patterns"],
        run.weights[TOP_DOWN].T[list_category_nodes(run, parameters)],
    )
    last_assignments = get_assignments(run, parameters)[-len(patterns) :]
    members = [patterns[last_assignments == category][:MAX_MEMBERS] for category in range(len(templates))]
    side, depth = math.ceil(math.sqrt(patterns.shape[1])), 1 + max(map(len, members))
    column_count, band_count = min(MAX_COLUMNS, len(templates)), math.ceil(len(templates) / MAX_COLUMNS)
    canvas = np.full((band_count * (depth + 1) * (side + 1), column_count * (side + 1)), np.nan)
    figure, [[axes]] = create_grid(
        1, 1, 0.2 + 0.6 * band_count * (depth + 0.5), max(3, 0.2 + 0.6 * column_count)
    )
    for category, (template, member_patterns) in enumerate(zip(templates, members, strict=True)):
        band, column = divmod(category, MAX_COLUMNS)
        top, left = band * (depth + 1) * (side + 1), column * (side + 1)
        axes.text(left + side / 2 - 0.5, top - 1, str(category), ha="center", va="bottom")
        for row, tile in enumerate([0.6 + 0.4 * template.clip(0, 1), *(0.4 - 0.4 * member_patterns)]):
            square = np.pad(tile, (0, side**2 - len(tile)), constant_values=np.nan).reshape(side, side)
            canvas[top + row * (side + 1) :, left:][:side, :side] = square
    axes.imshow(canvas[: -side - 1], cmap="RdBu", vmin=0, vmax=1)
    axes.set_axis_off()
    return figure


def _plot_history(run: Run, parameters: Art) -> Figure:
    figure, (category_axes, reset_axes) = create_row(2, 3)
    counts = [recording.arrays["resets"] for recording in run.conditions.values()]
    category_axes.plot(get_assignments(run, parameters), ".")
    reset_axes.bar(np.arange(np.size(counts)), np.ravel(counts), width=1)
    for axes, label in ((category_axes, "Category"), (reset_axes, "Resets")):
        axes.set(xlabel="Presentation", ylabel=label)
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        for number in range(1, len(counts)):
            axes.axvline(number * len(counts[0]) - 0.5, color="lightgrey", linewidth=1, zorder=0)
    return figure
