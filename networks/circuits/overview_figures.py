"""The manual's overview: the first figure of every circuit's report, from its spiking form.

Usage: python -m networks.circuits.overview_figures results/circuits.png
"""

import sys
from io import BytesIO
from typing import Any

from PIL import Image

import spiking
from networks.circuits import POOL_MODEL
from spiking.experiment import Experiment
from spiking.plots.style import use_project_style

DPI, COLUMN_WIDTH, GAP = 80, 800, 24


def render_first_figure(experiment: Experiment) -> Image.Image:
    report = experiment.report(spiking.run(experiment.name), experiment.parameters.resolve())
    with use_project_style():
        figure: Any = report.panels[0].draw()
        figure.suptitle(report.title, fontweight="bold", fontsize=13)
        figure.savefig(file := BytesIO(), format="png", dpi=DPI)
    return Image.open(file)


def render_overview() -> Image.Image:
    """Arrange the figures in two columns, each in the column that is shorter so far."""
    heights, placements = [0, 0], []
    for image in map(render_first_figure, POOL_MODEL.experiments):
        column = heights.index(min(heights))
        left = column * (COLUMN_WIDTH + GAP) + (COLUMN_WIDTH - image.width) // 2
        placements.append((image, (left, heights[column])))
        heights[column] += image.height + GAP
    canvas = Image.new("RGB", (2 * COLUMN_WIDTH + GAP, max(heights) - GAP), "white")
    for image, corner in placements:
        canvas.paste(image, corner)
    return canvas.quantize(128, Image.Quantize.MAXCOVERAGE)


if __name__ == "__main__":
    render_overview().save(sys.argv[1], optimize=True)
