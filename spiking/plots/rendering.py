"""Renders a figure without the work that Matplotlib repeats: a dry run, and most tick computations."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from PIL import Image

_TICK_METHODS = ("_update_ticks", "_get_ticklabel_bboxes")


def write_png(figure: Figure, path: Path) -> None:
    """Write the pixels that ``savefig`` would, in one draw instead of two."""
    original_dpi = figure.dpi
    figure.set_dpi(dpi := matplotlib.rcParams["savefig.dpi"])
    canvas = FigureCanvasAgg(figure)
    with cache_ticks(figure):
        canvas.draw()
    image = Image.frombuffer("RGBA", canvas.get_width_height(physical=True), canvas.buffer_rgba())
    figure.set_dpi(original_dpi)
    is_opaque = figure.get_frameon() and to_rgba(figure.get_facecolor())[3] == 1
    image.convert("RGB" if is_opaque else "RGBA").save(path, "png", dpi=(dpi, dpi), compress_level=3)


@contextmanager
def cache_ticks(figure: Figure) -> Iterator[None]:
    """Locate and measure each axis's ticks once for each position of its axes, within one draw.

    Matplotlib does so up to 20 times, for the layout, the spines, the axis labels and the title.
    """
    with ExitStack() as stack:
        for axes in figure.axes:
            for axis in (axes.xaxis, axes.yaxis) if axes.name == "rectilinear" else ():
                for name in _TICK_METHODS:
                    setattr(axis, name, _cache_by_geometry(axis, getattr(axis, name)))
                    stack.callback(delattr, axis, name)
        yield


def _cache_by_geometry(axis: Axis, method: Callable[..., Any]) -> Callable[..., Any]:
    # A shared locator takes the number of ticks from the length of one of the axes that share it.
    owner = getattr(axis.get_major_locator().axis, "axes", axis.axes)
    cached_key, cached_result = None, None

    def call_cached(*arguments: Any) -> Any:
        nonlocal cached_key, cached_result
        key = [box.get_points().tobytes() for box in (axis.axes.bbox, axis.axes.viewLim, owner.bbox)]
        if key != cached_key:
            cached_key, cached_result = key, method(*arguments)
        return cached_result

    return call_cached
