"""The competitive field's report."""

import numpy as np
from matplotlib.figure import Figure

from networks.circuits.competition.cells import CEILING_HZ, RAMP
from networks.circuits.competition.equations import NODE_COUNT, SHAPES
from networks.circuits.competition.measures import (
    STORAGE_THRESHOLD,
    compute_equilibrium,
    compute_stored_pattern,
    get_activity,
)
from networks.circuits.competition.parameters import AHP_FACTORS, Competition, CompetitionCells
from networks.circuits.competition.protocol import PATTERN
from networks.circuits.shared.figures import (
    assemble_report,
    create_activity_panel,
    create_grid,
    create_row,
    downsample_trace,
    format_metrics,
)
from spiking.plots.report import Panel, Report
from spiking.plots.style import BLUE, COLOURS
from spiking.result import Run

TITLES = ("Linear", "Slower than linear", "Faster than linear", "Sigmoid")


def create_report(run: Run, parameters: Competition | CompetitionCells) -> Report:
    metrics, panels = format_metrics(run), []
    if isinstance(parameters, CompetitionCells):
        caption = "What the sigmoid stores of a graded pattern. Nodes under the dotted line count as erased."
        title = "After-hyperpolarisation sets the quenching threshold"
        panels.append(Panel("quenching", title, caption, lambda: _plot_quenching(run, parameters)))
    return assemble_report(
        run,
        "Recurrent competitive field",
        f"A linear signal changes no node's share by more than {metrics['linear.pattern_change']}. A slower "
        f"one leaves a contrast of {metrics['slower.contrast']}. Of {NODE_COUNT} nodes, a faster one keeps "
        f"{metrics['faster.survivors']}, and a sigmoid {metrics['sigmoid.survivors']}.",
        [
            Panel(
                "competition",
                "Four signal functions",
                "Above, each node's activity. Below, what is stored.",
                lambda: _plot_storage(run, parameters),
            ),
            *panels,
            create_activity_panel(run, "sigmoid", list(run["sigmoid"].rates)),
        ],
        {
            "*.survivors": "Nodes that end above 1% of the ceiling.",
            "*.pattern_change": "Largest change in a node's share of the total.",
            "*.contrast": "(largest - smallest)/(largest + smallest), of the stored pattern.",
            "*.leader_share": "The share of the stored activity in the node that began largest.",
            "*.threshold_errors": "Nodes that end otherwise than the quenching threshold predicts.",
            "ramp-*.threshold": "The least share of a graded pattern that is stored. The number is a "
            "factor on the slow after-hyperpolarisation.",
            "ramp-*.order_errors": "Nodes above that threshold that are erased.",
            "quenching_threshold": "knee/(B - A), as a share of the pattern.",
        },
    )


def _plot_storage(run: Run, parameters: Competition | CompetitionCells) -> Figure:
    figure, grid = create_grid(2, len(SHAPES), 5, sharey=True)
    for (trace_axes, pattern_axes), shape, title in zip(grid.T, SHAPES, TITLES, strict=True):
        trace_axes.plot(*downsample_trace(get_activity(run, shape), 2), color=BLUE, linewidth=1)
        trace_axes.set(title=title, xlabel="Time (s)")
        pattern_axes.bar(
            np.arange(NODE_COUNT), compute_stored_pattern(run, shape), color=BLUE, label="Stored"
        )
        pattern_axes.plot(parameters.B * PATTERN, "o", color="grey", markersize=4, label="At the start")
        if isinstance(parameters, Competition):
            exact = compute_equilibrium(shape, parameters)
            pattern_axes.plot(exact, "_", color="black", markersize=12, label="Exact")
        pattern_axes.set_xlabel("Node")
    for axes in grid[:, 0]:
        axes.set_ylabel("Activity x")
    grid[1, 0].legend()
    return figure


def _plot_quenching(run: Run, parameters: CompetitionCells) -> Figure:
    figure, (axes,) = create_row(1, width=6)
    for factor, colour in zip(AHP_FACTORS, COLOURS, strict=False):
        label = f"{1e9 * factor * parameters.compute_slow_ahp():.2g} nS"
        axes.plot(
            RAMP, CEILING_HZ * compute_stored_pattern(run, f"ramp-{factor}"), "o-", color=colour, label=label
        )
    axes.axhline(CEILING_HZ * STORAGE_THRESHOLD, color="grey", linestyle=":")
    axes.set(xlabel="Share of the input", ylabel="Stored rate (Hz)")
    axes.legend(title="Slow AHP")
    return figure
