"""The report of ``spiking spatial``."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from spiking.analysis.spatial.decoding import Decoding
from spiking.analysis.spatial.grids import GRID_THRESHOLD
from spiking.analysis.spatial.rate_maps import Arena, compute_rate_maps
from spiking.analysis.spatial.scores import Scores
from spiking.analysis.spatial.tracks import Track, TrackArena
from spiking.analysis.spatial.trajectory import Trajectory
from spiking.plots.decoding import DECODING_MEANINGS, plot_decoding
from spiking.plots.report import Panel, Report
from spiking.plots.spatial import (
    GALLERY_KEY,
    PATH_MEANINGS,
    CellSummary,
    plot_cell_gallery,
    plot_coverage,
    plot_theta_gallery,
)
from spiking.plots.style import BLUE, GREY, VERMILION, figure
from spiking.plots.tracks import (
    TRACK_GALLERY_KEY,
    TRACK_MEANINGS,
    TRACK_PATH_KEY,
    TRACK_POPULATION_KEY,
    TrackCell,
    plot_track_coverage,
    plot_track_gallery,
    plot_track_populations,
)
from spiking.signals import Metrics, Spikes

_MAX_GALLERY_CELLS, _MAX_TRACK_GALLERY_CELLS = 6, 4

_METRIC_DESCRIPTIONS = {
    **PATH_MEANINGS,
    "grid_cells": "Cells with three or more fields, whose gridness exceeds 0.3 and whose gridness and "
    "information both exceed 95% of their shuffles.",
    "place_cells": "Other cells whose information exceeds 0.5 bits and 95% of shuffles, with "
    "stability above 0.3.",
    "theta_cells": "Cells whose spike autocorrelogram has a significant spectral peak inside 4-12 Hz.",
    "spikes_off_path": "Spikes excluded because the position was unknown, or the animal too slow.",
    "gridness": "Hexagonal symmetry of the autocorrelogram, from -2 to 2.",
    "squareness": "The autocorrelogram's correlation with itself rotated by 90 degrees, minus that at 45.",
    "spacing_cm": "The distance to the autocorrelogram's six inner peaks. It means little without a grid.",
    "orientation_deg": "The direction of those peaks, modulo 60 degrees, anticlockwise from the x axis.",
    "information_bits": "Spatial information, in bits per spike.",
    "*_threshold*": "The 95th percentile over time shifts of the cell's own spikes.",
    "stability": "Correlation between the maps of the first and the second half.",
    "fields": "Regions of 6 or more bins above twice the map's mean rate.",
    "field_area_cm2": "Their mean area.",
    "theta_index": "Power near the 4-12 Hz maximum of the spike autocorrelogram, over its mean power.",
    "theta_hz": "That maximum, if it is a significant peak inside the band.",
}
_TRACK_DESCRIPTIONS = {
    **TRACK_MEANINGS,
    "grid_cells": "A track has no lattice, so this is 0.",
    "place_cells": "Cells whose information in one direction exceeds 0.5 bits and 95% of shuffles, with "
    "stability above 0.3.",
    "fields": "Regions of 3 or more bins above twice the map's mean rate.",
    "field_area_cm2": "Their mean length times the bin size.",
    "*_peak_cm": "The position of the highest rate in that direction.",
}


def create_spatial_report(
    scores: Scores, labels: Sequence[str], spikes: Spikes, path: Trajectory, arena: Arena
) -> Report:
    """Create the report of cells in an open field, with a gallery for each kind."""
    kinds = scores["kind"]
    lead = (
        f"Of {spikes.size} cell{'s' * (spikes.size > 1)}, {np.sum(kinds == 'grid')} passed as grid cells and "
        f"{np.sum(kinds == 'place')} as place cells. {_describe_path(scores, spikes, path, arena)}"
    )

    def plot_cells(cells: np.ndarray) -> Figure:
        maps = compute_rate_maps(spikes.select_cells(cells), path, arena)
        summaries = [
            CellSummary(title, rate_map, scores["gridness"][cell], spikes.select_cells(cell).times)
            for cell, title, rate_map in zip(cells, _format_titles(labels, cells), maps, strict=True)
        ]
        return plot_cell_gallery(summaries, path, arena)

    panels = _create_galleries(scores, plot_cells, GALLERY_KEY, _MAX_GALLERY_CELLS)
    if spikes.size > 1:
        caption = "Each dot is a cell. Cells without a lattice have no gridness, and are not shown."
        panels.append(Panel("scores", "All cells", caption, partial(_plot_scores, scores)))
    caption = "After repair. White bins were never entered."
    panels += [
        _create_theta_panel(scores, labels, spikes),
        Panel("path", "The path", caption, partial(plot_coverage, path, arena)),
    ]
    return Report("Grid and place cells", lead, panels, _METRIC_DESCRIPTIONS)


def create_track_report(
    scores: Scores,
    labels: Sequence[str],
    spikes: Spikes,
    path: Trajectory,
    arena: TrackArena,
    track: Track,
    room_path: Trajectory,
) -> Report:
    """Create the report of cells on a linear track. ``path`` is the linearised ``room_path``."""
    lead = (
        f"On a linear track of {track.length_cm:.0f} cm, {np.sum(scores['kind'] == 'place')} of "
        f"{spikes.size} cell{'s' * (spikes.size > 1)} passed as place cells in at least one direction. "
        f"{_describe_path(scores, spikes, path, arena.merge_rows())}"
    )
    maps = compute_rate_maps(spikes, path, arena)

    def plot_cells(cells: np.ndarray) -> Figure:
        columns = [
            TrackCell(title, maps[cell], spikes.select_cells(cell).times)
            for cell, title in zip(cells, _format_titles(labels, cells), strict=True)
        ]
        return plot_track_gallery(columns, path, arena)

    panels = _create_galleries(scores, plot_cells, TRACK_GALLERY_KEY, _MAX_TRACK_GALLERY_CELLS)
    if spikes.size > 1:
        draw = partial(plot_track_populations, {"Cell, in sorted order": maps}, arena)
        panels.append(Panel("populations", "All cells", TRACK_POPULATION_KEY, draw))
    panels += [
        _create_theta_panel(scores, labels, spikes),
        Panel(
            "path", "The path", TRACK_PATH_KEY, partial(plot_track_coverage, room_path, track, path, arena)
        ),
    ]
    return Report("Place cells on a linear track", lead, panels, _METRIC_DESCRIPTIONS | _TRACK_DESCRIPTIONS)


def add_decoding(report: Report, decoding: Decoding, metrics: Metrics) -> Report:
    """Return the report with the cross-validated decoding of position."""
    lead = (
        f"{report.lead} Decoded from all cells, position has a median error of "
        f"{metrics['decoding.median_error_cm']:.1f} cm, against {metrics['decoding.chance_error_cm']:.1f} cm "
        "by chance."
    )
    caption = (
        "Left: the start of the path (line), and the positions decoded with maps from the rest of the "
        "recording (dots). Right: the errors over the whole path."
    )
    panel = Panel(
        "decoding", "Decoded position", caption, partial(plot_decoding, {"all cells": decoding}, "all cells")
    )
    return Report(report.title, lead, [*report.panels, panel], {**report.meanings, **DECODING_MEANINGS})


def _describe_path(scores: Scores, spikes: Spikes, path: Trajectory, arena: Arena) -> str:
    coverage = arena.compute_coverage(path.xy)
    text = f"The path entered {coverage:.0%} of the bins in {path.duration / 60:.1f} minutes."
    if (excluded_fraction := 1 - scores["spikes"].sum() / max(len(spikes), 1)) > 0.1 and len(spikes):
        text += f" {excluded_fraction:.0%} of the spikes fell outside the path's times, and were excluded."
    return text


def _format_titles(labels: Sequence[str], cells: np.ndarray) -> list[str]:
    return [f"cell {labels[cell]}"[:24] for cell in cells]


def _create_galleries(
    scores: Scores, plot_cells: Callable[[np.ndarray], Figure], key: str, max_cell_count: int
) -> list[Panel]:
    panels = []
    for kind, score in (("grid", "gridness"), ("place", "information_bits"), ("other", "spikes")):
        if len(cells := np.flatnonzero(scores["kind"] == kind)):
            top_cells = cells[np.argsort(-scores[score][cells], kind="stable")[:max_cell_count]]
            ranking = f"The first {len(top_cells)} of {len(cells)}, by {score.split('_')[0]}. "
            caption = ranking if len(cells) > 1 else ""
            draw = partial(plot_cells, top_cells)
            panels.append(Panel(f"{kind}_cells", f"{kind.capitalize()} cells", caption + key, draw))
    return panels


def _create_theta_panel(scores: Scores, labels: Sequence[str], spikes: Spikes) -> Panel:
    cells = np.lexsort((-scores["theta_index"], ~scores["theta_modulated"]))[:_MAX_GALLERY_CELLS]
    return Panel(
        "theta",
        "Spike timing",
        "Spike autocorrelograms, most rhythmic first. Theta makes ripples about 125 ms apart.",
        partial(plot_theta_gallery, spikes.select_cells(cells), _format_titles(labels, cells)),
    )


def _plot_scores(scores: Scores) -> Figure:
    page = figure(4, 6)
    axes = page.subplots()
    for kind, colour in (("other", GREY), ("place", VERMILION), ("grid", BLUE)):
        is_kind = scores["kind"] == kind
        axes.plot(
            scores["information_bits"][is_kind], scores["gridness"][is_kind], ".", color=colour, label=kind
        )
    axes.axhline(GRID_THRESHOLD, color=GREY, linestyle="--", linewidth=0.7)
    axes.set(xlabel="Spatial information (bits per spike)", ylabel="Gridness")
    axes.legend()
    return page
