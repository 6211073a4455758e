"""``report.html``: one self-contained page with the figures, the numbers and what they mean."""

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import cast

from jinja2 import Environment, PackageLoader
from matplotlib.animation import Animation
from matplotlib.figure import Figure

from spiking.io.storage.files import ANIMATION_FORMAT, REPORT, validate_figure_format
from spiking.io.storage.writing import report_write_errors, write_text
from spiking.plots.rendering import write_png
from spiking.plots.style import use_project_style


@dataclass(frozen=True)
class Panel:
    """One figure of a report.

    Attributes
    ----------
    name
        The stem of the figure's file name.
    title
        The heading above the figure.
    caption
        What the figure shows, in one or two sentences.
    draw
        A function that creates the figure or animation.
    """

    name: str
    title: str
    caption: str
    draw: Callable[[], Figure | Animation]


@dataclass(frozen=True)
class Report:
    """The content of ``report.html``.

    Attributes
    ----------
    title
        The page's heading.
    lead
        A summary of the findings, derived from this run's metrics.
    panels
        The figures, in order.
    meanings
        The description of each metric, by name or by a pattern such as ``*.peak_hz``.
    provenance
        Whether the model is calibrated, and its citation. The workflows set it.
    """

    title: str
    lead: str
    panels: Sequence[Panel]
    meanings: Mapping[str, str] = field(default_factory=dict)
    provenance: str = ""


def write_report(
    report: Report, summary: Mapping[str, object], directory: Path, figures: str = "png"
) -> None:
    """Write ``report.html``, and a file for each figure.

    Parameters
    ----------
    report
        The text and the panels.
    summary
        The content of ``summary.json``.
    directory
        An existing output directory.
    figures
        ``"svg"`` or ``"pdf"`` saves each static figure in that format as well as PNG.
    """
    with use_project_style():
        images = [_save_panel(panel, directory, validate_figure_format(figures)) for panel in report.panels]
    metric_rows = [
        (
            name,
            format_metric(value),
            next((meaning for pattern, meaning in report.meanings.items() if fnmatchcase(name, pattern)), ""),
        )
        for name, value in cast("Mapping[str, object]", summary["metrics"]).items()
    ]
    environment = Environment(loader=PackageLoader("spiking.plots", "."), autoescape=True)
    template = environment.get_template("report.html")
    text = template.render(
        report=report,
        figures=zip(report.panels, images, strict=True),
        metric_rows=metric_rows,
        summary=summary,
    )
    write_text(directory / REPORT, text)


def format_metric(value: object) -> str:
    """Format a metric for display: a float with four significant digits, or as an integer from 10,000."""
    if value is None:
        return "none"
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1e4 else f"{value:.0f}"
    return str(value)


def _save_panel(panel: Panel, directory: Path, figures: str) -> str:
    """Draw and save a panel, and return its image as a data URL."""
    figure = panel.draw()
    if isinstance(figure, Animation):
        with report_write_errors(directory / f"{panel.name}.{ANIMATION_FORMAT}") as path:
            figure.save(path, writer="pillow", dpi=70)
    else:
        with report_write_errors(directory / f"{panel.name}.png") as path:
            write_png(figure, path)
        if figures != "png":
            with report_write_errors(directory / f"{panel.name}.{figures}") as vector_path:
                figure.savefig(vector_path, dpi=300)  # for rasterised artists
    return f"data:image/{path.suffix[1:]};base64,{b64encode(path.read_bytes()).decode()}"
