"""The report of ``pglissom.segmentation``."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from networks.pglissom.experiments.segmentation.measures import MAX_ACROSS, compute_worst_cases
from networks.pglissom.experiments.segmentation.parameters import SegmentationParameters
from networks.pglissom.viewing.figures import (
    ERROR_BAR_CAPTION,
    create_viewing_report,
    plot_bars,
)
from networks.pglissom.viewing.measures import compute_trial_correlations
from spiking.plots import style
from spiking.plots.report import Panel, Report
from spiking.result import Run

_CONDITION_LEAD = (
    "With COUNT contours, elements correlate at {COUNT-contours.within} within a contour and at "
    "{COUNT-contours.across} across, and a share of {COUNT-contours.separated_share} of the trials separate "
    "them all."
)


def create_report(run: Run, parameters: SegmentationParameters) -> Report:
    caption = (
        f"Left, the mean over pairs of elements. {ERROR_BAR_CAPTION} Right, each trial's most correlated "
        f"pair of contours; they count as apart below the dashed line at {MAX_ACROSS}."
    )
    panel = Panel("segmentation", "Within and across contours", caption, partial(plot_separation, run))
    lead = " ".join(_CONDITION_LEAD.replace("COUNT", name.partition("-")[0]) for name in run.conditions)
    return create_viewing_report(run, parameters, lead, panel)


def plot_separation(run: Run) -> Figure:
    figure, names = style.figure(3.6), list(run.conditions)
    mean_axes, worst_pair_axes = figure.subplots(1, 2, sharey=True)
    series = {
        f"{kind.title()} contours": [compute_trial_correlations(run[name], kind) for name in names]
        for kind in ("within", "across")
    }
    plot_bars(mean_axes, names, series, "Correlation")
    for index, name in enumerate(names):
        values = compute_worst_cases(run[name])["worst_pair"]
        offsets = np.linspace(-0.25, 0.25, len(values) + 2)[1:-1]
        worst_pair_axes.plot(index + offsets, values, "o", color=style.VERMILION, markersize=4)
    worst_pair_axes.axhline(MAX_ACROSS, color=style.GREY, linestyle="--", linewidth=1)
    worst_pair_axes.set_xticks(range(len(names)), names)
    worst_pair_axes.set(xlim=(-0.5, len(names) - 0.5), title="Most correlated pair in each trial")
    return figure
