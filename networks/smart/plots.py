"""Plots that SMART's reports share: the circuit, rasters by layer, and maps of a sheet."""

from collections.abc import Mapping
from math import isqrt
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import ConnectionStyle, FancyArrowPatch
from matplotlib.path import Path
from matplotlib.ticker import FixedFormatter, FixedLocator

from networks.smart.assemblies import get_categories
from networks.smart.tables import ADDED_KINDS, ARCHIVED_SIDE
from spiking.plots import style
from spiking.plots.style import BLUE, GREEN, GREY, VERMILION
from spiking.result import Run
from spiking.signals import Spikes

LABELS = {
    "l23e": "Layer 2/3",
    "l23i": "2/3 inhibitory",
    "l4e": "Layer 4",
    "l4i": "4 inhibitory",
    "l4f": "4 feedforward",
    "l5": "Layer 5",
    "l5i": "5 inhibitory",
    "l6i": "Layer 6I",
    "l6ii": "Layer 6II",
    "trn": "Reticular",
    "relay": "Relay",
    "interneuron": "Interneurons",
    "veto": "Veto",
    "error": "Error",
    "nonspecific": "Nonspecific",
    "matrix": "Matrix",
}
MAIN_LAYERS = ["l23e", "l4e", "l5", "l6i", "l6ii", "trn", "relay", "error", "nonspecific"]
RATE_LAYERS = ("relay", "trn", "l4e", "l23e", "l5")
_INHIBITORY = ("l23i", "l4i", "l4f", "l5i", "trn", "interneuron", "veto")
_POSITIONS = {
    "l23e": (2.4, 6), "l4e": (2.4, 5), "l4i": (0.6, 5), "l4f": (0.6, 3.3), "l5": (5.2, 4.8),
    "l5i": (6.8, 5.5), "l6i": (2.7, 3.9), "l6ii": (4, 3.1), "trn": (4, 1.6), "relay": (1.4, 1.2),
    "nonspecific": (6.6, 1), "veto": (2.7, 0.1), "error": (4.4, 0.1), "image": (4, -1.2),
}  # fmt: skip
# The pathways that carry the effect, each with the curvature of its arrow.
_ARROWS = {
    ("image", "relay"): -0.35, ("image", "nonspecific"): 0.3, ("image", "error"): 0,
    ("relay", "trn"): 0.1, ("trn", "relay"): 0.1, ("trn", "nonspecific"): 0,
    ("relay", "veto"): 0, ("veto", "error"): 0, ("error", "nonspecific"): 0,
    ("l6ii", "trn"): 0, ("l6ii", "relay"): 0.1, ("relay", "l4e"): -0.08, ("relay", "l4f"): 0,
    ("l4f", "l4e"): 0, ("l4e", "l4i"): 0.3, ("l6i", "l4e"): 0, ("l6i", "l4i"): -0.1, ("l4i", "l4e"): 0,
    ("l4e", "l23e"): 0, ("l23e", "l5"): -0.15, ("l23e", "l6ii"): -0.25, ("nonspecific", "l5"): 0.1,
    ("l5", "l5i"): 0.2, ("l5i", "l5"): 0.2, ("l5", "l6i"): 0, ("l6ii", "l6i"): 0,
}  # fmt: skip


class _ClippedArc(ConnectionStyle.Arc3):
    """An arc between two boxes. ``Arc3`` finds their borders by bisection, which is far slower."""

    def __call__(self, posA: Any, posB: Any, **ends: Any) -> Path:  # type: ignore[override]
        start, control, end = np.asarray(self.connect(posA, posB).vertices)

        def compute_blossom(s: Any, t: Any) -> np.ndarray:
            """The curve's point at ``s == t``; otherwise the control point of its part from s to t."""
            return (1 - s) * (1 - t) * start + (s + t - 2 * s * t) * control + s * t * end

        positions = np.linspace(0, 1, 1000)[:, None]
        points = compute_blossom(positions, positions)
        is_outside = ~(ends["patchA"].contains_points(points) | ends["patchB"].contains_points(points))
        positions, points = positions[is_outside], points[is_outside]
        is_visible = np.linalg.norm(points - points[0], axis=1) >= ends["shrinkA"]
        is_visible &= np.linalg.norm(points - points[-1], axis=1) >= ends["shrinkB"]
        first, last = positions[is_visible][[0, -1]]
        vertices = [compute_blossom(*pair) for pair in ((first, first), (first, last), (last, last))]
        return Path(vertices, [Path.MOVETO, Path.CURVE3, Path.CURVE3])


def get_colour(kind: str) -> str:
    return VERMILION if kind in _INHIBITORY else GREEN if kind in ("nonspecific", "matrix", "error") else BLUE


def plot_circuit(axes: Axes, lesioned_pathways: list[str]) -> Axes:
    """Draw area 1's main pathways. Those in ``lesioned_pathways`` are dotted."""
    for label, bottom, top in (("Cortex", 2.6, 6.5), ("Thalamus", -0.5, 2.1)):
        axes.axhspan(bottom, top, color=GREY, alpha=0.08, linewidth=0)
        axes.text(7.45, top - 0.1, label, ha="right", va="top", color=GREY)
    boxes = {}
    for kind, position in _POSITIONS.items():
        box = {"boxstyle": "round,pad=0.35", "facecolor": "white", "edgecolor": get_colour(kind)}
        box["linestyle"] = "--" if kind in ADDED_KINDS else "-"
        label = {"image": "Image", "l6ii": "Layer 6II\n(expectation)"}.get(kind) or LABELS[kind]
        boxes[kind] = axes.text(*position, label, ha="center", va="center", bbox=box).get_bbox_patch()
    for (source, target), curvature in _ARROWS.items():
        arrow = FancyArrowPatch(
            _POSITIONS[source],
            _POSITIONS[target],
            patchA=boxes[source],
            patchB=boxes[target],
            arrowstyle="|-|,widthA=0,widthB=0.35" if source in _INHIBITORY else "-|>",
            connectionstyle=_ClippedArc(curvature),
            linestyle=":" if f"v1.{source}:v1.{target}" in lesioned_pathways else "-",
            color=get_colour(source),
            mutation_scale=13,
            linewidth=1.4,
            shrinkB=3,
            zorder=4,
        )
        axes.add_artist(arrow)
    axes.set(xlim=(-0.2, 7.5), ylim=(-1.6, 6.5))
    axes.set_axis_off()
    return axes


def plot_layers(
    axes: Axes, spikes: Mapping[str, Spikes], kinds: list[str], area: str = "v1", colour: str | None = None
) -> Axes:
    """Draw a raster with one strip for each of ``kinds``, from the top down. Cortex is sorted by assembly."""
    for strip, kind in enumerate(kinds):
        train = spikes[f"{area}.{kind}"]
        ranks = np.arange(train.size)
        if kind.startswith("l") and train.size >= ARCHIVED_SIDE**2:
            ranks = get_categories(isqrt(train.size)).argsort(kind="stable").argsort()
        rows = strip + 0.06 + 0.88 * (ranks[train.cells] + 0.5) / train.size
        size = 2.5 if train.size > 1 else 11
        options = {
            "markersize": size,
            "markeredgewidth": 0.9,
            "color": colour or get_colour(kind),
            "rasterized": True,
        }
        axes.plot(train.times, rows, "|", **options)  # type: ignore[arg-type]
    shaded_strips = [[(0, y), (1, y), (1, y + 1), (0, y + 1)] for y in range(1, len(kinds), 2)]
    shading = PolyCollection(
        shaded_strips, transform=axes.get_yaxis_transform(), color=GREY, alpha=0.07, linewidth=0
    )
    axes.add_collection(shading, autolim=False)
    # Unlike set_yticks, this creates no ticks on axes that hide their labels.
    axes.yaxis.set_major_locator(FixedLocator([strip + 0.5 for strip in range(len(kinds))]))
    axes.yaxis.set_major_formatter(FixedFormatter([LABELS[kind] for kind in kinds]))
    axes.tick_params(axis="y", length=0, left=False)
    axes.set(ylim=(len(kinds), 0), xlim=train.window)
    return axes


def plot_map(axes: Axes, values: np.ndarray, maximum: float, cmap: str | None = None) -> AxesImage:
    """Draw one value for each cell of a sheet, from 0 to ``maximum``."""
    axes.set(xticks=[], yticks=[])
    return axes.imshow(values.reshape(isqrt(values.size), -1), vmin=0, vmax=maximum, cmap=cmap)


def draw_rate_traces(run: Run) -> Figure:
    """Draw the mean rate of the main populations in each condition of a rate run."""
    figure = style.figure(4.8)
    for axes, kind in zip(
        figure.subplots(2, 3, sharex=True).flat, ("nonspecific", *RATE_LAYERS), strict=True
    ):
        for name, recording in run.conditions.items():
            trace = recording.traces[f"v1.{kind}"]
            axes.plot(trace.times, trace.values.mean(0), label=name)
        axes.set_title(LABELS[kind])
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=len(run.conditions))
    figure.supxlabel("Time from image onset (s)", fontsize=10)
    figure.supylabel("Rate (Hz)", fontsize=10)
    return figure
