"""The report of ``pglissom.detection``."""

from functools import partial

from matplotlib.figure import Figure

from networks.pglissom.experiments.detection.measures import score_trials
from networks.pglissom.experiments.detection.parameters import DetectionParameters
from networks.pglissom.experiments.integration.protocol import JITTERS_DEG
from networks.pglissom.viewing.figures import (
    ERROR_BAR_CAPTION,
    compute_means_and_errors,
    create_viewing_report,
)
from spiking.plots import style
from spiking.plots.report import Panel, Report
from spiking.result import Run

_LEAD = (
    "From synchrony alone, the interval with the contour is chosen with an accuracy of {jitter-0.accuracy} "
    "at 0° of jitter, {jitter-30.accuracy} at 30°, {jitter-50.accuracy} at 50° and {jitter-70.accuracy} at "
    "70°."
)


def create_report(run: Run, parameters: DetectionParameters) -> Report:
    caption = (
        "The observer chooses the interval whose most synchronous three elements are the more synchronous. "
        f"{ERROR_BAR_CAPTION}"
    )
    panel = Panel("detection", "Accuracy against jitter", caption, partial(plot_accuracy, run))
    return create_viewing_report(run, parameters, _LEAD, panel)


def plot_accuracy(run: Run) -> Figure:
    figure = style.figure(3.6, 6.0)
    axes = figure.subplots()
    means, errors = compute_means_and_errors(score_trials(run))
    axes.errorbar(JITTERS_DEG, means, errors, marker="o", color=style.BLUE, capsize=3, clip_on=False)
    axes.axhline(0.5, color=style.GREY, linestyle="--", linewidth=1, label="Chance")
    axes.set(
        xlabel="Orientation jitter (°)", ylabel="Share of correct choices", xticks=JITTERS_DEG, ylim=(0, 1)
    )
    axes.legend()
    return figure
