"""The report of ``spiking fit``."""

from functools import partial
from math import ceil
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spiking.plots.report import Panel, Report
from spiking.plots.style import BLUE, GREEN, GREY, VERMILION, escape_label, figure

if TYPE_CHECKING:
    from spiking.workflows.fit_result import Fit

MEANINGS = {
    "fitted.*": "The best candidate's value, in the parameter's unit.",
    "targets_met": "Whether each target's mean over the test seeds is within the tolerance.",
    "search.*": "The fitted values on the search's seeds. Selection makes this optimistic.",
    "start.*": "The starting values on the test seeds.",
    "test.*.sd": "Its standard deviation between the test seeds.",
    "test.*": "The fitted values on the test seeds, which the search never saw.",
}


def create_fit_report(fit: Fit) -> Report:
    panels = [
        Panel(
            "test",
            "On unseen seeds",
            "Each dot is a test seed. Green is the target.",
            partial(_plot_test, fit),
        ),
        Panel(
            "search",
            "The search",
            "Each dot is a candidate, and the star is the best. A parameter along which the cost is flat "
            "is not determined by these targets.",
            partial(_plot_search, fit),
        ),
    ]
    return Report(f"Fit of {fit.plan.base.job.experiment.name}", fit.describe_result(), panels, MEANINGS)


def _create_axes(count: int) -> tuple[Figure, list[Axes]]:
    column_count = min(count, 3)
    row_count = ceil(count / column_count)
    sheet = figure(2.8 * row_count, 1 + 3 * column_count)
    return sheet, [sheet.add_subplot(row_count, column_count, number) for number in range(1, count + 1)]


def _plot_test(fit: Fit) -> Figure:
    sheet, all_axes = _create_axes(len(fit.plan.targets) + 1)
    for axes, target in zip(all_axes, [*fit.plan.targets, None], strict=True):
        for position, (evaluation, colour) in enumerate([(fit.start_test, GREY), (fit.fitted_test, BLUE)]):
            values = evaluation.get_values(target.metric) if target else evaluation.costs
            axes.plot(position + np.linspace(-0.12, 0.12, len(values)), values, "o", color=colour)
        for end in filter(np.isfinite, (target.low, target.high) if target else ()):
            axes.axhline(end, color=GREEN)
        axes.set(xlim=(-0.5, 1.5), ylabel=escape_label(target.metric) if target else "Cost")
        axes.set_xticks([0, 1], ["Start", "Fitted"])
    return sheet


def _plot_search(fit: Fit) -> Figure:
    sheet, all_axes = _create_axes(len(fit.plan.free) + 1)
    costs = np.array([evaluation.cost for evaluation in fit.history])
    for axes, parameter in zip(all_axes, [None, *fit.plan.free], strict=True):
        positions = [
            each.values[parameter.name] if parameter else each.generation for each in [*fit.history, fit.best]
        ]
        axes.plot(positions[:-1], costs, ".", color=BLUE, alpha=0.6)
        axes.plot(positions[-1], fit.best.cost, "*", color=VERMILION, markersize=12)
        axes.set(ylabel="Cost", yscale="log" if costs.min() > 0 else "linear")
        if parameter:
            axes.set_xlabel(escape_label(parameter.name + f" ({parameter.unit})" * bool(parameter.unit)))
        else:
            axes.set_xlabel("Generation")
            axes.locator_params(axis="x", integer=True)
    return sheet
