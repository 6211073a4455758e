"""The style of every figure. Figures are created without pyplot, so no window opens."""

import re
from contextlib import AbstractContextManager
from io import BytesIO

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import LogFormatterSciNotation

# Okabe and Ito's colours, which colour-blind readers can distinguish.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, GREY = COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#E69F00",
    "#CC79A7",
    "#56B4E9",
    "#666666",
)


def use_project_style() -> AbstractContextManager[None]:
    """Return a context that applies the project's style, and then restores Matplotlib's settings."""
    return matplotlib.rc_context(
        {
            "axes.prop_cycle": cycler(color=COLOURS),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.titlesize": 11,
            "font.size": 10,
            "image.cmap": "viridis",
            "legend.frameon": False,
            "savefig.dpi": 110,
            # Text stays text, for editing and as journals ask.
            "pdf.fonttype": 42,
            "svg.fonttype": "none",
        }
    )


class _NotebookFigure(Figure):
    """A notebook shows a plain figure only after pyplot has started its backend."""

    def _repr_png_(self) -> bytes:
        self.savefig(content := BytesIO(), format="png")
        return content.getvalue()


class PowerOfTenFormatter(LogFormatterSciNotation):
    """Labels a logarithmic axis with Unicode superscripts, since Matplotlib's math parser is slow to load."""

    _SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")

    def __call__(self, x: float, pos: int | None = None) -> str:
        label = super().__call__(x, pos)
        if match := re.fullmatch(r"\$\\mathdefault\{(.*10)\^\{(-?\d+)\}\}\$", label):
            return match[1].replace(r"\times", "×") + match[2].translate(self._SUPERSCRIPTS)
        return label


def figure(height: float, width: float = 10.0) -> Figure:
    """Create an empty figure with constrained layout.

    Parameters
    ----------
    height, width
        The size in inches.

    Returns
    -------
    matplotlib.figure.Figure
        A figure that pyplot does not manage.
    """
    return _NotebookFigure(figsize=(width, height), layout="constrained")


def escape_label(text: str) -> str:
    """Escape a user's text, so that a label such as ``$a$`` is not parsed as mathematics."""
    return text.replace("$", r"\$")
