"""Figures of firing on a linear track, by running direction."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from spiking.analysis.spatial.track_scores import find_peak_positions
from spiking.analysis.spatial.tracks import DIRECTIONS, Track, TrackArena
from spiking.analysis.spatial.trajectory import Trajectory
from spiking.plots.spatial import draw_path, thin_path, thin_spikes
from spiking.plots.style import BLUE, GREY, VERMILION, escape_label, figure

TRACK_GALLERY_KEY = "Forward runs are blue and backward runs red. A stationary animal's spikes are grey."
TRACK_POPULATION_KEY = (
    "A row for each cell, sorted by the peak of its forward map and scaled to the higher of its two peaks. "
    "White bins were not visited in that direction."
)
TRACK_PATH_KEY = "Left: the path in the room, with an arrow that points forward. Right: the time in each bin."
TRACK_MEANINGS = {
    "track.length_cm": "The extent of the path along its principal axis. Position is measured from one end.",
    "track.width_cm": "Its extent across that axis.",
    "track.angle_deg": "The forward direction, anticlockwise from the x axis.",
    "*directionality": "Forward minus backward mean rate, over their sum: from -1 to 1.",
    "*direction_correlation": "The correlation of the forward map with the backward map.",
}

_ROW_COLOURS = BLUE, VERMILION, GREY
_POSITION_LABEL = "Position (cm)"


class TrackCell(NamedTuple):
    """One column of `plot_track_gallery`. ``spike_times`` is None for a rate model's cell."""

    title: str
    rate_map: np.ndarray
    spike_times: np.ndarray | None = None


def plot_track_gallery(cells: Sequence[TrackCell], path: Trajectory, arena: TrackArena) -> Figure:
    """Plot a column for each cell: its spikes on the path over time, and its rate in each direction.

    Parameters
    ----------
    cells
        The cells to plot. If none has spikes, the first row is omitted.
    path, arena
        The result of `Track.linearize`.

    Returns
    -------
    matplotlib.figure.Figure
        The gallery.
    """
    has_spikes = any(cell.spike_times is not None for cell in cells)
    page = figure(2.4 + 2.4 * has_spikes, min(10, 1 + 4 * len(cells)))
    grid = page.subplots(1 + has_spikes, len(cells), squeeze=False, sharex=True)
    (times, xy), rows = thin_path(path), arena.get_rows(path)
    for cell, column in zip(cells, grid.T, strict=True):
        if cell.spike_times is not None:
            samples = thin_spikes(path, cell.spike_times)
            column[0].plot(xy[:, 0], times, color="0.8", linewidth=0.4)
            for row, colour in reversed(list(enumerate(_ROW_COLOURS))):
                selected = path.select_samples(samples[rows[samples] == row])
                column[0].plot(selected.xy[:, 0], selected.times, ".", color=colour, markersize=3, mew=0)
        for direction, rates, colour in zip(DIRECTIONS, cell.rate_map, _ROW_COLOURS, strict=False):
            column[-1].plot(arena.positions_cm, rates, color=colour, linewidth=1.2, label=direction)
        column[0].set_title(escape_label(cell.title), fontsize=9)
        column[-1].set(xlim=arena.extent[:2], ylim=(0, None))
        column[-1].set_xlabel(_POSITION_LABEL, fontsize=9)
    for axes in grid.flat:
        axes.tick_params(labelsize=7)
    grid[0, 0].set_ylabel("Time (s)", fontsize=9)
    grid[-1, 0].set_ylabel("Rate (Hz)", fontsize=9)
    page.legend(*grid[-1, 0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return page


def plot_track_populations(populations: Mapping[str, np.ndarray], arena: TrackArena) -> Figure:
    """Plot each population's maps in a row, with a column for each direction."""
    page = figure(1.2 + 2 * len(populations))
    grid = page.subplots(len(populations), len(DIRECTIONS), squeeze=False, sharex=True, sharey="row")
    for row, (name, all_maps) in zip(grid, populations.items(), strict=True):
        maps = all_maps[np.argsort(find_peak_positions(all_maps[:, 0], arena)), : len(DIRECTIONS)]
        peaks = np.nan_to_num(maps).max(axis=(1, 2), keepdims=True)
        extent = *arena.extent[:2], len(maps) + 0.5, 0.5
        for axes, rates in zip(row, np.swapaxes(maps / np.where(peaks, peaks, 1), 0, 1), strict=True):
            image = axes.imshow(rates, extent=extent, vmin=0, vmax=1, aspect="auto", interpolation="nearest")
        row[0].set_ylabel(escape_label(name))
        row[0].locator_params(axis="y", integer=True)
    for top, bottom, title in zip(grid[0], grid[-1], ("Forward →", "← Backward"), strict=True):
        top.set_title(title)
        bottom.set_xlabel(_POSITION_LABEL)
    page.colorbar(image, ax=grid, label="Rate over the cell's peak", aspect=15 * len(populations))
    return page


def plot_track_coverage(room_path: Trajectory, track: Track, path: Trajectory, arena: TrackArena) -> Figure:
    """Plot the path in the room, and the time that its linearised form ``path`` spent in each bin."""
    page = figure(3.6)
    left, right = page.subplots(1, 2)
    draw_path(left, room_path).set(xlabel="x (cm)", ylabel="y (cm)", adjustable="datalim")
    start = complex(track.start_x_cm, track.start_y_cm)
    end = start + track.length_cm * np.exp(1j * np.radians(track.angle_deg))
    left.annotate("", (end.real, end.imag), (start.real, start.imag), arrowprops={"arrowstyle": "->"})
    occupancy = arena.compute_occupancy(arena.get_bin_indices(path.xy))
    for label, seconds, colour in zip((*DIRECTIONS, "stationary"), occupancy, _ROW_COLOURS, strict=True):
        right.plot(arena.positions_cm, seconds, color=colour, label=label)
    right.set(xlabel=_POSITION_LABEL, ylabel="Time in bin (s)", ylim=(0, None))
    right.legend()
    return page
