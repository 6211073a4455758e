"""Groups and synchrony, drawn over the picture that they come from."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke
from scipy.spatial.distance import cdist

from networks.pglissom.plots import SILENT_COLOUR, UNGROUPED_COLOUR
from networks.pglissom.viewing import measures
from networks.pglissom.viewing.parameters import ViewingParameters
from networks.pglissom.viewing.tiles import TILE_SIDE, average_over_tiles
from spiking.plots import style
from spiking.plots.report import Panel
from spiking.result import Run

GROUPS_CAPTION = (
    "Each bar is an edge element. Those that synchrony joins share a colour and a number; grey ones joined "
    "no group, and pale ones were silent. Distant groups may have the same colour."
)
_HALF_LENGTH = 3
"""Of an element's bar, in retinal pixels."""


def create_panels(run: Run, parameters: ViewingParameters) -> list[Panel]:
    """Return the panels of a user's picture."""
    caption = (
        "Each line joins two elements, and shows their correlation averaged over the tiles that they share. "
        f"Thick lines are above group_correlation={parameters.group_correlation:g}, and make the groups. The "
        "square is the first tile, which the figures below show."
    )
    return [
        Panel("input", "Groups found by synchrony", GROUPS_CAPTION, partial(plot_groups, run, parameters)),
        Panel("synchrony", "Synchrony between elements", caption, partial(plot_synchrony, run, parameters)),
    ]


def assign_colours(elements: np.ndarray, groups: np.ndarray) -> list[str]:
    """Return each element's colour. A group takes the one whose earlier groups are farthest from it."""
    palette = style.COLOURS[:-1]  # the last is grey
    colours = np.where(groups == measures.SILENT, SILENT_COLOUR, UNGROUPED_COLOUR)
    for is_member in _create_group_masks(groups):
        distances = cdist(elements[is_member, :2], elements[:, :2]).min(axis=0)
        clearances = [distances[colours == colour].min(initial=np.inf) for colour in palette]
        colours[is_member] = palette[np.argmax(clearances)]
    return colours.tolist()


def draw_groups(
    axes: Axes, picture: np.ndarray, size: np.ndarray, elements: np.ndarray, groups: np.ndarray
) -> None:
    """Draw ``elements`` over ``picture``, whose width and height in retinal pixels are ``size``."""
    _draw_picture(axes, picture, size)
    colours, outline = assign_colours(elements, groups), withStroke(linewidth=3.6, foreground="white")
    offsets = _HALF_LENGTH * np.c_[np.cos(elements[:, 2]), np.sin(elements[:, 2])]
    bars = np.stack([elements[:, :2] - offsets, elements[:, :2] + offsets], axis=1)
    axes.add_collection(LineCollection(list(bars), colors=colours, linewidths=2.6, path_effects=[outline]))
    for number, is_member in enumerate(_create_group_masks(groups), 1):
        top = np.flatnonzero(is_member)[elements[is_member, 1].argmax()]
        label = axes.annotate(str(number), tuple(elements[top, :2]), (0, -12), textcoords="offset points")
        label.set(color=colours[top], fontsize=8, fontweight="bold", ha="center", path_effects=[outline])


def plot_groups(run: Run, parameters: ViewingParameters) -> Figure:
    figure, groups = _create_figure(run), measures.find_input_groups(run, parameters)
    picture, size, elements = (run.input[name] for name in ("picture", "picture_size", "picture_elements"))
    draw_groups(figure.subplots(), picture, size, elements, groups)
    return figure


def plot_synchrony(run: Run, parameters: ViewingParameters) -> Figure:
    figure, recording = _create_figure(run), run["input"]
    axes, positions = figure.subplots(), run.input["picture_elements"][:, :2]
    _draw_picture(axes, run.input["picture"], run.input["picture_size"])
    pairs, correlations = average_over_tiles(
        measures.compute_correlations(recording), recording.arrays["element_indices"]
    )
    order = np.argsort(correlations)
    widths = np.where(correlations[order] > parameters.group_correlation, 2.6, 0.7)
    lines = LineCollection(list(positions[pairs[order]]), linewidths=widths, cmap="RdBu_r")
    lines.set(array=correlations[order], clim=(-1, 1))
    axes.add_collection(lines)
    axes.plot(*positions.T, ".", color="black", markersize=2)
    corner = run.input["tile_centres"][0] - TILE_SIDE / 2
    axes.add_patch(Rectangle(corner, TILE_SIDE, TILE_SIDE, fill=False, linestyle="--"))
    figure.colorbar(lines, ax=axes, label="Correlation", shrink=0.6)
    return figure


def _create_figure(run: Run) -> Figure:
    width, height = run.input["picture_size"]
    return style.figure(float(np.clip(9.5 * height / width, 2, 8)))


def _draw_picture(axes: Axes, picture: np.ndarray, size: np.ndarray) -> None:
    axes.imshow(picture, cmap="gray", vmin=0, vmax=255, alpha=0.6, extent=(0, size[0], 0, size[1]))
    axes.set(xticks=[], yticks=[], xlim=(0, size[0]), ylim=(0, size[1]))
    axes.spines[:].set_visible(True)


def _create_group_masks(groups: np.ndarray) -> list[np.ndarray]:
    """Return a mask of elements for each group of two or more, with the largest first."""
    sizes = np.bincount(groups[groups != measures.SILENT])
    return [groups == group for group in np.flatnonzero(sizes > 1)]
