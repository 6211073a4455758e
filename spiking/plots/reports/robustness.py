"""The report of ``spiking sweep --perturb``."""

from collections.abc import Sequence
from functools import partial
from textwrap import shorten
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from spiking.plots.report import Panel, Report
from spiking.plots.style import BLUE, escape_label, figure

if TYPE_CHECKING:
    from spiking.workflows.robustness import Robustness
    from spiking.workflows.sweep import Sweep

MAX_OUTCOMES, MAX_PARAMETERS = 24, 20


def create_robustness_report(sweep: Sweep, requested: Sequence[str]) -> Report:
    """The sensitivity map shows the ``requested`` metrics, or else the outcomes that are best explained."""
    robustness = sweep.robustness
    assert robustness
    sensitivities, draw_count = robustness.sensitivities, len(robustness.factors)
    ranked = sorted(sensitivities, key=lambda name: sensitivities[name].p_values.min())
    outcomes = [name for name in requested or ranked if name in sensitivities][:MAX_OUTCOMES]
    panels = []
    if robustness.checks:
        caption = "The share of draws on which each check holds, with its 95% interval. Controls are not run."
        panels.append(
            Panel("checks", "How often the claims hold", caption, partial(_plot_checks, robustness))
        )
    if outcomes:
        caption = (
            "The share of each outcome's rank variance that a parameter explains alone, where that is "
            "significant: + (rising), − (falling) or ~ (neither). A blank cell is undecided. By chance, one "
            "outcome in 20 has a mark. CLAIM#N is the value of a claim's Nth check."
        )
        draw = partial(_plot_sensitivity, robustness, outcomes)
        panels.append(Panel("sensitivity", "Which parameters matter", caption, draw))
    lead = f"{draw_count} draws of {len(robustness.names)} parameters within {100 * robustness.share:g}%. "
    if robustness.claims:
        always_count = sum(count == draw_count for count in robustness.claims.values())
        lead += (
            f"The evaluated checks of {always_count} of {len(robustness.claims)} claims hold on every draw. "
        )
    if robustness.skipped_checks:
        lead += f"{sum(robustness.skipped_checks.values())} checks need other runs, and were not evaluated. "
    if sweep.errors:
        lead += f"{len(sweep.errors)} runs failed. The first: {sweep.errors[0]} "
    meanings = {
        "runs": "Rows of sweep.csv.",
        "failed_runs": "Those with a cause in the column 'error'.",
        "*.holds": "The share of draws on which all of the claim's evaluated checks hold.",
    }
    return Report(
        f"Perturbation of {sweep.plan.job.experiment.name}",
        lead + robustness.describe_parameters(),
        panels,
        meanings,
    )


def _plot_checks(robustness: Robustness) -> Figure:
    checks = robustness.checks
    sheet = figure(0.8 + 0.26 * len(checks))
    axes, rows = sheet.subplots(), np.arange(len(checks))
    axes.hlines(
        rows, [check.low for check in checks], [check.high for check in checks], color=BLUE, alpha=0.5
    )
    axes.plot([check.held / check.draws for check in checks], rows, "o", color=BLUE, clip_on=False)
    labels = [
        escape_label(shorten(f"{check.claim}: {check.measure}", 100, placeholder="...")) for check in checks
    ]
    axes.set_yticks(rows, labels, fontsize=8)
    axes.set(xlim=(0, 1), ylim=(len(checks) - 0.5, -0.5), xlabel="Share of draws")
    return sheet


def _plot_sensitivity(robustness: Robustness, outcomes: Sequence[str]) -> Figure:
    results = [robustness.sensitivities[name] for name in outcomes]
    # With few draws, chance alone gives large indices, so only significant ones are drawn.
    indices = np.array([np.where(result.is_significant, result.first_order, 0) for result in results])
    columns = np.argsort(-indices.max(0), kind="stable")[:MAX_PARAMETERS]
    sheet = figure(2.2 + 0.26 * len(outcomes), min(10, 5 + 0.3 * len(columns)))
    axes = sheet.subplots()
    image = axes.imshow(indices[:, columns], cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for row, result in enumerate(results):
        for position in np.flatnonzero(result.is_significant[columns]).tolist():
            index, correlation = result.first_order[columns[position]], result.correlation[columns[position]]
            mark = "~" if correlation**2 < index / 2 else "+" if correlation > 0 else "−"
            axes.text(
                position, row, mark, ha="center", va="center", color="white" if index > 0.6 else "black"
            )
    axes.set_xticks(
        range(len(columns)), [escape_label(robustness.names[k]) for k in columns], rotation=45, ha="right"
    )
    axes.set_yticks(range(len(outcomes)), [escape_label(name) for name in outcomes], fontsize=8)
    sheet.colorbar(image, label="First-order index")
    return sheet
