"""The gated dipole's report."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from networks.circuits.dipole.parameters import Dipole, DipoleCells
from networks.circuits.dipole.protocol import SURPRISES
from networks.circuits.shared.figures import (
    assemble_report,
    create_activity_panel,
    create_grid,
    downsample_trace,
    format_metrics,
)
from networks.circuits.shared.measures import get_binned_trace
from spiking.plots.report import Panel, Report
from spiking.result import Run

WEAK, STRONG = f"surprise-{SURPRISES[0]}", f"surprise-{SURPRISES[-1]}"
TITLES = {
    "offset": "The cue ends",
    WEAK: f"Arousal rises by {SURPRISES[0]} A",
    STRONG: f"Arousal rises by {SURPRISES[-1]} A",
}


def create_report(run: Run, parameters: Dipole | DipoleCells) -> Report:
    metrics = format_metrics(run)
    gates = (
        {"gates.y": "Transmitter y"}
        if isinstance(parameters, Dipole)
        else {"interneurons": "Interneurons (Hz)"}
    )
    rows = {"inputs": "Input (Hz)", **gates, "opponents": "Output (Hz)"}
    return assemble_report(
        run,
        "Gated dipole",
        f"The ON channel responds to the cue with {metrics['onset_hz']} Hz and settles at "
        f"{metrics['sustained_hz']} Hz. OFF minus ON is {metrics['offset.rebound_hz']} Hz when the cue "
        f"ends, {metrics[f'{WEAK}.rebound_hz']} Hz after a small surprise, and "
        f"{metrics[f'{STRONG}.rebound_hz']} Hz after a large one.",
        [
            Panel(
                "dipole",
                "Habituation, rebound and reset",
                "The cue depletes the ON transmitter, so equal inputs then favour the OFF channel.",
                lambda: _plot_time_courses(run, rows),
            ),
            create_activity_panel(run, "offset", list(run["offset"].rates)),
        ],
        {
            "onset_hz": "The ON output in the cue's first 100 ms.",
            "sustained_hz": "The ON output in the last 500 ms before the change.",
            "overshoot": "The first over the second.",
            "*.rebound_hz": "OFF minus ON in the 100 ms after the change. A surprise is in units of A.",
            "exact_sustained_hz": "Its closed form.",
            "closed_form_error": "Largest relative difference from the closed forms: a test of the "
            "integrator. They hold at the instant of the change, which spikes take time to pass on, so the "
            "spiking form has none.",
        },
    )


def _plot_time_courses(run: Run, rows: Mapping[str, str]) -> Figure:
    figure, grid = create_grid(3, len(TITLES), 5.5, sharex=True, sharey="row")
    for column, (condition, title) in zip(grid.T, TITLES.items(), strict=True):
        for axes, name in zip(column, rows, strict=True):
            axes.plot(
                *downsample_trace(get_binned_trace(run[condition], name), 2),
                linewidth=1.2,
                label=["ON", "OFF"],
            )
        column[0].set_title(title)
        column[-1].set_xlabel("Time (s)")
    for axes, label in zip(grid[:, 0], rows.values(), strict=True):
        axes.set(ylabel=label, ylim=(0, None))
    grid[-1, 0].legend()
    return figure
