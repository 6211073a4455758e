"""The report of ``gridplacemap.decoding``."""

from functools import partial

from matplotlib.figure import Figure

from networks.gridplacemap.experiments.decoding.measures import (
    SOURCES,
    compute_ranges,
    compute_single_spike_errors,
    decode_test_path,
)
from networks.gridplacemap.experiments.decoding.parameters import DecodingParameters
from networks.gridplacemap.experiments.plots import MAP_COLOURS, format_metric_list
from networks.gridplacemap.populations import GRID_MAPS, MAPS
from spiking.plots import style
from spiking.plots.decoding import DECODING_MEANINGS, plot_decoding
from spiking.plots.report import Panel, Report
from spiking.result import Run

_METRIC_DESCRIPTIONS = {
    **DECODING_MEANINGS,
    "*.peak_spike_fraction": "The fraction of spikes within 15 cm of the peak of their cell's template map.",
    "*.range_cm": "The mean distance from a cell's highest field to the nearest that reaches half of its "
    "rate. Without one, the distance to the farthest bin.",
}


def create_report(run: Run, parameters: DecodingParameters) -> Report:
    metrics = run.metrics
    lead = (
        f"From {parameters.window:g} ms of spikes on a new path, the median error is "
        f"{metrics['place.median_error_cm']:.1f} cm with the place cells and "
        f"{metrics['grid.median_error_cm']:.1f} cm with the grid cells, against "
        f"{metrics['place.chance_error_cm']:.0f} cm by chance. On average, a place cell is unambiguous over "
        f"{metrics['place.range_cm']:.0f} cm, and a cell of each entorhinal map over "
        f"{format_metric_list(run, GRID_MAPS, 'range_cm')} cm."
    )
    decodings = {source: decode_test_path(run, parameters, source) for source in SOURCES}
    panels = [
        Panel(
            "decoding",
            "Decoded position",
            "Left: the start of the test path (line), decoded from the place cells (dots). Right: the errors "
            "over the whole path, for each map alone and for all 300 grid cells.",
            partial(plot_decoding, decodings, "place", MAP_COLOURS | {"grid": "black"}),
        ),
        Panel(
            "single_cells",
            "The space that one cell represents",
            "Left: the distance from each cell's highest field to its next, or to the farthest bin if it has "
            "no other. Right: the error when position is read from one spike of one cell.",
            partial(_plot_single_cells, run),
        ),
    ]
    return Report("Decoding position", lead, panels, _METRIC_DESCRIPTIONS)


def _plot_single_cells(run: Run) -> Figure:
    figure = style.figure(3.6)
    left, right = figure.subplots(1, 2, sharey=True)
    for name in MAPS:
        left.ecdf(compute_ranges(run, name), color=MAP_COLOURS[name], label=name)
        if len(errors := compute_single_spike_errors(run, name)):
            right.ecdf(errors, color=MAP_COLOURS[name])
    left.set(xlabel="Unambiguous range (cm)", ylabel="Cumulative fraction")
    right.set_xlabel("Error of one spike (cm)")
    left.legend(loc="lower right")
    return figure
