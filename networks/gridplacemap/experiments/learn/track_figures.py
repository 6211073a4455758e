"""The report of ``gridplacemap.learn`` on a linear track."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from networks.gridplacemap.experiments.plots import (
    REPORT_DESCRIPTIONS,
    draw_firing_history,
    format_metric_list,
    select_cells_by_quantile,
)
from networks.gridplacemap.experiments.scores import (
    get_last_recording,
    get_path_and_arena,
    get_track,
    linearize_path,
)
from networks.gridplacemap.populations import GRID_MAPS, MAPS
from spiking.plots import style
from spiking.plots.report import Panel, Report, format_metric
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
from spiking.result import Recording, Run


def create_track_report(run: Run) -> Report:
    metrics, recording = run.metrics, get_last_recording(run)
    track, (path, arena) = get_track(recording), linearize_path(recording)
    lead = (
        f"On trial {metrics['trials_in_all']} along a track of {track.length_cm:.0f} cm, the cells of the "
        f"three entorhinal maps average {format_metric_list(run, GRID_MAPS, 'track_fields')} fields in each "
        f"direction, and place cells {format_metric_list(run, ['place'], 'track_fields')}. A place cell's "
        f"two directions correlate by {format_metric(metrics['place.direction_correlation'])}. A track is "
        f"too narrow for gridness and spacing to mean anything. {metrics.get('note', '')}"
    )

    def plot_cells(cells: list[tuple[str, int]]) -> Figure:
        columns = [
            TrackCell(
                f"{name}, cell {cell}",
                recording.arrays[f"{name}.track_maps"][cell],
                recording.spikes[name].select_cells(cell).times if recording.spikes else None,
            )
            for name, cell in cells
        ]
        return plot_track_gallery(columns, path, arena)

    select_cells = partial(select_cells_by_quantile, recording, score="information_bits")
    grid_cells = [cell for name in GRID_MAPS for cell in select_cells(name, quantiles=[0.5])]
    place_cells = select_cells("place", quantiles=np.linspace(1, 0, 4))
    maps = {name: recording.arrays[f"{name}.track_maps"] for name in MAPS}
    panels = [
        Panel("populations", "All cells", TRACK_POPULATION_KEY, partial(plot_track_populations, maps, arena)),
        Panel(
            "grid_cells",
            "Entorhinal cells",
            f"The median cell of each map by spatial information, on the last trial. {TRACK_GALLERY_KEY}",
            partial(plot_cells, grid_cells),
        ),
        Panel(
            "place_cells",
            "Place cells",
            "Four cells at even steps from the most spatial information to the least.",
            partial(plot_cells, place_cells),
        ),
        Panel(
            "development",
            "Development over trials",
            "Means over each map, for both directions together.",
            partial(_plot_development, recording),
        ),
        Panel(
            "path",
            "The path",
            TRACK_PATH_KEY,
            partial(plot_track_coverage, get_path_and_arena(recording)[0], track, path, arena),
        ),
    ]
    return Report("Cells learned on a linear track", lead, panels, TRACK_MEANINGS | REPORT_DESCRIPTIONS)


def _plot_development(recording: Recording) -> Figure:
    figure = style.figure(3)
    draw_firing_history(figure.subplots(1, 3), recording)
    return figure
