"""Figures of spatial firing. Each ``draw_`` function takes axes and returns them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spiking.analysis.spatial.grids import compute_autocorrelograms
from spiking.analysis.spatial.rate_maps import Arena
from spiking.analysis.spatial.theta import compute_lag_counts, measure_theta_modulation
from spiking.analysis.spatial.trajectory import STEP, Trajectory
from spiking.plots.style import VERMILION, escape_label, figure
from spiking.signals import Spikes

GALLERY_KEY = (
    "Each rate map runs from 0 Hz (dark) to its own peak (yellow), and is white where the path never went. "
    "Below them, autocorrelograms run from r = -1 (blue) to 1 (red)."
)
SHARED_SCALE_KEY = (
    "The rate maps share one colour scale, and are white where the path never went. "
    "Below them are their autocorrelograms."
)
PATH_MEANINGS = {
    "path.source": "The columns that were read, and their units.",
    "path.duration_s": "Time for which the position is known.",
    "path.coverage": "The share of the bins in the arena's bounding rectangle that the path entered.",
    "path.samples": "Samples in the file.",
    "path.lost": "Samples without a position. Gaps of up to 1 s were bridged.",
    "path.repeated": "Samples dropped because an earlier one has the same time.",
    "path.reordered": "Steps back in time, which were sorted.",
    "path.jumps": "Samples dropped as tracking jumps faster than 3 m/s.",
    "path.relocations": "Such steps that were kept, because the animal stayed for over 5 s.",
    "path.untracked_s": "Time in longer gaps, which was excluded.",
}

_MAX_PATH_POINTS = 30_000
_MAX_SPIKES = 20_000
_ROW_GAP = 0.5


class CellSummary(NamedTuple):
    """One column of `plot_cell_gallery`. ``spike_times`` is None for a rate model's cell."""

    title: str
    rate_map: np.ndarray
    gridness: float
    spike_times: np.ndarray | None = None
    path: Trajectory | None = None
    """Replaces the gallery's path, for a cell that was recorded on another."""


def thin_path(path: Trajectory) -> tuple[np.ndarray, np.ndarray]:
    """Return enough times and positions to draw a path, with NaN where tracking was lost."""
    stride = min(1 + len(path) // _MAX_PATH_POINTS, 10)
    times, xy = path.times[::stride], path.xy[::stride]
    gaps = 1 + np.flatnonzero(np.diff(times) > 1.5 * stride * STEP)
    return np.insert(times, gaps, np.nan), np.insert(xy, gaps, np.nan, axis=0)


def thin_spikes(path: Trajectory, spike_times: np.ndarray) -> np.ndarray:
    """Return the path samples of at most 20,000 of the spikes."""
    samples = path.find_samples(spike_times[:: 1 + len(spike_times) // _MAX_SPIKES])
    return samples[samples >= 0]


def draw_path(
    axes: Axes, path: Trajectory, arena: Arena | None = None, spike_times: np.ndarray | None = None
) -> Axes:
    """Draw the path in grey, with breaks where tracking was lost and a dot for each spike."""
    axes.plot(*thin_path(path)[1].T, color="0.75", linewidth=0.4)
    if spike_times is not None:
        xy = path.xy[thin_spikes(path, spike_times)]
        axes.plot(*xy.T, ".", color=VERMILION, markersize=2.5, markeredgewidth=0)
    if arena:
        axes.set(xlim=arena.extent[:2], ylim=arena.extent[2:])
    axes.set_aspect("equal")
    return axes


def draw_rate_map(axes: Axes, rate_map: np.ndarray, arena: Arena, max_rate_hz: float | None = None) -> Axes:
    """Draw a map from 0 Hz (dark) to ``max_rate_hz`` (yellow; by default its peak), with NaN in white."""
    peak = np.nanmax(rate_map)
    vmax = max_rate_hz or peak or 1
    axes.imshow(rate_map, origin="lower", extent=arena.extent, vmin=0, vmax=vmax, interpolation="nearest")
    axes.set_title(f"peak {peak:.1f} Hz", fontsize=9)
    return axes


def draw_autocorrelogram(axes: Axes, rate_map: np.ndarray, arena: Arena, gridness: float) -> Axes:
    """Draw a rate map's autocorrelogram, from r = -1 (blue) to r = 1 (red)."""
    y, x = (np.array(arena.shape) - 0.5) * arena.bin_cm
    values = compute_autocorrelograms(rate_map.astype(float))
    axes.imshow(values, origin="lower", extent=(-x, x, -y, y), vmin=-1, vmax=1, cmap="RdBu_r")
    axes.set_title("no lattice" if np.isnan(gridness) else f"gridness {gridness:.2f}", fontsize=9)
    return axes


def find_peak_rate(cells: Sequence[CellSummary]) -> float:
    return max(float(np.nanmax(cell.rate_map)) for cell in cells)


def plot_cell_gallery(
    cells: Sequence[CellSummary], path: Trajectory, arena: Arena, max_rate_hz: float | None = None
) -> Figure:
    """Plot a column for each cell: its spikes on the path, its rate map and its autocorrelogram.

    Parameters
    ----------
    cells
        The cells to plot. If none has spikes, the first row is omitted.
    path
        The animal's trajectory.
    arena
        The spatial bins.
    max_rate_hz
        The top of a colour scale that all rate maps share. By default, each is scaled to its peak.

    Returns
    -------
    matplotlib.figure.Figure
        The gallery.
    """
    has_spikes = any(cell.spike_times is not None for cell in cells)
    column_width, aspect_ratio = min(10 / len(cells), 3), np.clip(arena.shape[0] / arena.shape[1], 0.25, 1.5)
    row_count, panel_width = 2 + has_spikes, 0.85 * column_width
    right_margin = 0.1 if max_rate_hz is None else 0.9
    height = row_count * (panel_width * aspect_ratio + _ROW_GAP) + 0.35
    width = column_width * len(cells) + 0.55 + right_margin
    page = figure(height, width)
    # Margins in inches. Fitting them to the labels of so many axes would take longer than drawing.
    page.set_layout_engine(None)
    margins = {
        "left": 0.7 / width,
        "right": 1 - right_margin / width,
        "bottom": 0.3 / height,
        "top": 1 - 0.5 / height,
    }
    gaps = {"wspace": 0.15, "hspace": _ROW_GAP / (panel_width * aspect_ratio)}
    grid = page.subplots(
        row_count, len(cells), squeeze=False, sharex="row", sharey="row", gridspec_kw=margins | gaps
    )
    for cell, column in zip(cells, grid.T, strict=True):
        if has_spikes:
            draw_path(column[0], cell.path or path, arena, cell.spike_times)
        draw_rate_map(column[-2], cell.rate_map, arena, max_rate_hz)
        draw_autocorrelogram(column[-1], cell.rate_map, arena, cell.gridness)
        column[0].set_title(f"{escape_label(cell.title)}\n{column[0].get_title()}".strip(), fontsize=9)
    for axes in grid.flat:
        if arena.shape[0] / arena.shape[1] < aspect_ratio:  # to scale, a track would be a few pixels high
            axes.set_aspect("auto")
            axes.locator_params(axis="x", nbins=4, prune="both")
        axes.tick_params(labelsize=7)
        axes.set_title(axes.get_title(), fontsize=9, y=1)  # a fixed y skips the automatic title placement
    for axes in grid[:-1, 0]:
        axes.set_ylabel("Position (cm)" if aspect_ratio > 0.5 else "y (cm)", fontsize=9)
    grid[-1, 0].set_ylabel("Shift (cm)", fontsize=9)
    if max_rate_hz is not None:
        rate_extend = "max" if find_peak_rate(cells) > max_rate_hz else "neither"
        for axes, label, extend in (
            (grid[-2, -1], "Rate (Hz)", rate_extend),
            (grid[-1, -1], "Correlation", "neither"),
        ):
            bounds = axes.get_position(original=True)
            bar_axes = page.add_axes((bounds.x1 + 0.12 / width, bounds.y0, 0.1 / width, bounds.height))
            page.colorbar(axes.images[0], bar_axes, extend=extend).set_label(label, fontsize=9)
            bar_axes.tick_params(labelsize=7)
    return page


def plot_coverage(path: Trajectory, arena: Arena) -> Figure:
    """Plot the path, and the time spent in each bin."""
    page = figure(4.2)
    left, right = page.subplots(1, 2, sharex=True, sharey=True)
    draw_path(left, path, arena).set(xlabel="x (cm)", ylabel="y (cm)")
    occupancy = arena.compute_occupancy(arena.get_bin_indices(path.xy))
    image = right.imshow(
        np.where(occupancy > 0, occupancy, np.nan), origin="lower", extent=arena.extent, norm="log"
    )
    right.set_xlabel("x (cm)")
    page.colorbar(image, label="Time in bin (s)")
    return page


def plot_theta_gallery(spikes: Spikes, titles: Sequence[str]) -> Figure:
    """Plot each cell's spike autocorrelogram in 10 ms bins, with its theta peak if it is modulated."""
    page = figure(2.4, min(10, 0.5 + 4 * spikes.size))
    theta = measure_theta_modulation(spikes)
    counts = compute_lag_counts(spikes).reshape(spikes.size, -1, 5).sum(axis=2)
    row = page.subplots(1, spikes.size, squeeze=False)[0]
    for cell, (axes, title) in enumerate(zip(row, titles, strict=True)):
        axes.stairs(counts[cell], 1 + 10 * np.arange(counts.shape[1] + 1), fill=True)
        peak_label = f"peak at {theta.peak_hz[cell]:.1f} Hz" if theta.modulated[cell] else "no theta peak"
        axes.set_title(f"{escape_label(title)}\n{peak_label}", fontsize=9)
        axes.set_xlabel("Lag (ms)", fontsize=9)
        axes.tick_params(labelsize=7)
    row[0].set_ylabel("Pairs of spikes", fontsize=9)
    return page
