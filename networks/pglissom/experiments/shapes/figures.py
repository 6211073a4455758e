"""The report of ``pglissom.shapes``."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from networks.pglissom.experiments.shapes.measures import MIN_COVERAGE, MIN_PURITY, find_groups
from networks.pglissom.experiments.shapes.parameters import ShapesParameters
from networks.pglissom.metric_descriptions import METRIC_DESCRIPTIONS
from networks.pglissom.viewing.figures import create_viewing_report
from networks.pglissom.viewing.picture_figures import GROUPS_CAPTION, draw_groups
from spiking.plots import style
from spiking.plots.report import Panel, Report
from spiking.result import Run

_DESCRIPTIONS = {
    "*.recovered_share": f"Share of drawings with coverage ≥ {MIN_COVERAGE} and purity ≥ {MIN_PURITY}.",
    "*.exact_share": "Share of drawings in which each shape's group is all its elements and no other.",
    "*.coverage": "Share of a shape's elements that are in its main group. Of two shapes, the lower.",
    "*.purity": "Share of that group's elements that belong to the shape. Of two shapes, the lower.",
}


def create_report(run: Run, parameters: ShapesParameters) -> Report:
    caption = f"The first drawings of each condition. {GROUPS_CAPTION}"
    panel = Panel("shapes", "Groups over the drawings", caption, partial(plot_drawings, run, parameters))
    if run.input:
        return create_viewing_report(run, parameters, "", panel)
    lead = (
        f"A circle in clutter is one group in {run.metrics['circle.recovered_share']:.0%} of "
        f"{parameters.trials} drawings, and two shapes are two groups in "
        f"{run.metrics['two-shapes.recovered_share']:.0%}."
    )
    return Report("Grouping by synchrony: shapes", lead, [panel], _DESCRIPTIONS | METRIC_DESCRIPTIONS)


def plot_drawings(run: Run, parameters: ShapesParameters) -> Figure:
    column_count = len(run["circle"].arrays["pictures"])
    figure = style.figure(5.2, 0.3 + 2.5 * column_count)
    rows = figure.subplots(len(run.conditions), column_count, squeeze=False)
    for (name, recording), row in zip(run.conditions.items(), rows, strict=True):
        arrays, groups = recording.arrays, find_groups(recording, parameters)
        for index, axes in enumerate(row):
            mask, size = arrays["element_drawings"] == index, np.full(2, arrays["picture_scales"][index])
            draw_groups(axes, arrays["pictures"][index], size, arrays["picture_elements"][mask], groups[mask])
        row[0].set_ylabel(name)
    return figure
