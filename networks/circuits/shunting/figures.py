"""The shunting network's report."""

import numpy as np
from matplotlib.figure import Figure

from networks.circuits.shared.figures import (
    assemble_report,
    create_activity_panel,
    create_row,
    format_metrics,
)
from networks.circuits.shunting.measures import compute_activity, compute_equilibrium, compute_response_curve
from networks.circuits.shunting.parameters import Shunting, ShuntingCells
from networks.circuits.shunting.protocol import CENTRES, INTENSITIES, STIMULI, SURROUNDS
from spiking.plots.report import Panel, Report
from spiking.plots.style import COLOURS
from spiking.result import Run


def create_report(run: Run, parameters: Shunting | ShuntingCells) -> Report:
    metrics = format_metrics(run)
    return assemble_report(
        run,
        "Shunting on-centre off-surround network",
        f"At intensities from {INTENSITIES[0]} to {INTENSITIES[-1]}, each node's share of the activity is "
        f"within {metrics['ratio_error']} of its share of the input, and the total reaches "
        f"{metrics['largest_total']} times the ceiling. A brighter surround shifts the response curve by "
        f"{metrics['shift']} log units.",
        [
            Panel(
                "shunting",
                "Ratios, normalisation and shift",
                "Dots are simulated. Lines are the equilibria of the shunting equation, with the surround.",
                lambda: _plot_equilibria(run, parameters),
            ),
            create_activity_panel(run, f"intensity-{INTENSITIES[2]}", list(run["uniform"].rates)),
        ],
        {
            "ratio_error": "Largest gap between a node's share of the activity and its share of the input.",
            "largest_total": "Summed activity over B, at the intensity that gives most.",
            "largest_total_all_stimuli": "The same over all 21 stimuli.",
            "shift": "How far the brighter surround moves half saturation, in natural log units of input.",
            "exact_shift": "ln((A + J1)/(A + J2)), which holds if C is 0.",
            "ceiling_hz": "The rate of a node that alone gets the strongest input. It stands for B.",
            "equation_error": "Largest difference from the equation's equilibria, over their peak.",
            "uniform_share": "Total response to uniform input, over that to a pattern of the same intensity.",
        },
    )


def _plot_equilibria(run: Run, parameters: Shunting | ShuntingCells) -> Figure:
    figure, (ratios, totals, shift) = create_row(3)
    for total, colour in zip(INTENSITIES, COLOURS, strict=False):
        name = f"intensity-{total}"
        activities = compute_activity(run, name, parameters)
        ratios.plot(compute_equilibrium(STIMULI[name], parameters), color=colour, linewidth=1)
        ratios.plot(activities, "o", color=colour, label=str(total))
        totals.plot(total, activities.sum(), "o", color=colour)
    ratios.set(xlabel="Node", ylabel="Activity x", title="Ratios are preserved", ylim=(0, None))
    ratios.legend(title="Intensity", fontsize=8, title_fontsize=8)
    scales = np.geomspace(0.1, 70)
    weakest_stimulus = STIMULI[f"intensity-{INTENSITIES[0]}"]
    totals.semilogx(
        scales * weakest_stimulus.sum(),
        [compute_equilibrium(scale * weakest_stimulus, parameters).sum() for scale in scales],
        "k",
        lw=1,
    )
    totals.axhline(parameters.B, color="grey", linestyle=":")
    totals.set(xlabel="Intensity", ylabel="Total activity", title="The total is bounded", ylim=(0, None))
    centres = np.geomspace(CENTRES[0] / 2, 2 * CENTRES[-1])
    for surround, colour in zip(SURROUNDS, COLOURS, strict=False):
        shift.semilogx(
            centres,
            [compute_equilibrium(np.array([centre, surround]), parameters)[0] for centre in centres],
            color=colour,
            lw=1,
        )
        shift.plot(
            CENTRES,
            compute_response_curve(run, surround, parameters),
            "o",
            color=colour,
            label=f"Surround {surround}",
        )
    shift.set(xlabel="Input to the centre", ylabel="Activity x", title="The curve shifts")
    shift.legend(fontsize=8)
    return figure
