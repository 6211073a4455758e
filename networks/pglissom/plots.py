"""Images of a layer, for the experiments' figures."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from networks.pglissom.wiring import MAPPED_RANGE
from spiking.analysis.spatial.orientation import compute_preference

PREFERENCE_STYLE: dict[str, Any] = {"cmap": "twilight", "vmin": 0, "vmax": 180}
MARKER_COLOUR = "#F0E442"
UNGROUPED_COLOUR, SILENT_COLOUR = "#888888", "#D8D8D8"


def plot_layer(axes: Axes, values: np.ndarray, **style: Any) -> AxesImage:
    """Draw each cell's value at its retinal position."""
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set_visible(True)
    return axes.imshow(values, origin="lower", extent=MAPPED_RANGE * 2, interpolation="nearest", **style)


def plot_preference(axes: Axes, z: np.ndarray, **style: Any) -> AxesImage:
    """Draw the preferred orientations of the complex map ``z``."""
    return plot_layer(axes, np.degrees(compute_preference(z)), **PREFERENCE_STYLE, **style)


def add_preference_colorbar(figure: Figure, image: ScalarMappable, axes: np.ndarray) -> None:
    figure.colorbar(image, ax=axes, label="Preferred orientation (°)", ticks=range(0, 181, 45), shrink=0.8)
