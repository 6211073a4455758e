"""The laminar circuit's report."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from networks.circuits.bipole import protocol
from networks.circuits.bipole.equations import HORIZONTAL
from networks.circuits.bipole.measures import compute_centre_rate, compute_sheet_rates, select_contour_spikes
from networks.circuits.bipole.parameters import Bipole, BipoleCells
from networks.circuits.shared.figures import (
    assemble_report,
    create_grid,
    create_row,
    format_metrics,
)
from spiking.analysis import cross_correlogram
from spiking.plots.report import Panel, Report
from spiking.result import Recording, Run

SHEET_CAPTION = "Above, the display. Below, each node of layer 2/3 as a bar of its orientation."
EDGE_LENGTH = protocol.LAST_EDGE - protocol.FIRST_EDGE + 1
GROUPING = {
    f"one-flank-{protocol.ONE_FLANK_CONTRASTS[-1]}": "One flank",
    "both-flanks": "Two flanks",
    **{
        f"kanizsa-{support}": f"Square, {2 * support / EDGE_LENGTH:.0%} given"
        for support in protocol.SUPPORTS
    },
}
TEXTURES = {f"texture-{contrast}": f"Contrast {contrast}" for contrast in protocol.TEXTURE_CONTRASTS}


def create_report(run: Run, parameters: Bipole | BipoleCells) -> Report:
    metrics, findings, panels = format_metrics(run), [], []
    if parameters.task in ("all", "grouping"):
        findings.append(
            f"Two flanks fire the gap between them at {metrics['both_flanks_hz']} Hz, and the fastest node "
            f"beyond one flank fires at {metrics['one_flank_hz']} Hz."
        )
        panels.append(
            Panel("bipole", "Completion is inward only", SHEET_CAPTION, lambda: _plot_sheets(run, GROUPING))
        )
    if parameters.task in ("all", "flankers"):
        findings.append(
            f"Flankers change a faint target's rate by {metrics['faint.change_hz']} Hz, and a strong one's "
            f"by {metrics['strong.change_hz']} Hz."
        )
        caption = "The response of the target's node in layer 2/3."
        panels.append(Panel("flankers", "Collinear flankers", caption, lambda: _plot_flankers(run)))
    if parameters.task in ("all", "pop-out"):
        findings.append(
            f"The odd bar leads a strong texture by {metrics[f'{list(TEXTURES)[-1]}.lead_hz']} Hz."
        )
        panels.append(Panel("pop-out", "Pop-out", SHEET_CAPTION, lambda: _plot_sheets(run, TEXTURES)))
    if "across.correlation" in metrics:
        findings.append(
            f"The two ends of a contour correlate by {metrics['contour-1.correlation']}, in a rhythm of "
            f"{metrics['contour-1.peak_hz']} Hz, and those of separate contours by "
            f"{metrics['across.correlation']}."
        )
        caption = "Layer 2/3 along two equal broken lines. The input is constant, and absent in each gap."
        panels.append(
            Panel("synchrony", "Synchrony along a contour", caption, lambda: _plot_synchrony(run["contours"]))
        )
    elif parameters.task == "synchrony":
        findings.append("The rate form has no spikes, so synchrony is not measured.")
    return assemble_report(
        run,
        "Bipole grouping in laminar cortex",
        " ".join(findings),
        panels,
        {
            "one_flank_hz": "The fastest node without input of its own, over three contrasts of one flank.",
            "both_flanks_hz": "Layer 2/3 midway between two flanks.",
            "both_flanks_min_hz": "The slowest of the three nodes between them.",
            "both_flanks_layer4_hz": "Layer 4 midway. Nothing but a stimulus can excite it.",
            "*.illusory_hz": "The middle of the square's edges. The number is each inducer's length.",
            "*.min_gap_hz": "The slowest node in the gaps of the four edges.",
            "kanizsa.min_growth_hz": "The least that any edge's middle gains from one length to the next.",
            "kanizsa.outside_hz": "The fastest node that is not on the square.",
            "*.alone_hz": "The target's node, with only this stimulus shown.",
            "*.change_hz": "What the flankers add to that.",
            "*.lead_hz": "The odd bar minus the fastest other node. The number is the contrast.",
            "contour-*.peak_hz": "The main rhythm of a broken line's two inducers, in layer 2/3.",
            "contour-*.rhythm_p": "Its p-value against the aperiodic background.",
            "contour-*.correlation": "Between the spike counts of those two inducers, in 5 ms bins.",
            "contour-*.correlation_p": "Its p-value against jittered surrogates.",
            "across.correlation": "The mean correlation between inducers of separate contours.",
            "interneuron_error": "As closed_form_error, for the interneurons.",
        },
    )


def _plot_sheets(run: Run, titles: Mapping[str, str]) -> Figure:
    figure, grid = create_grid(
        2, len(titles), 4.2, 1 + 1.8 * len(titles), subplot_kw={"xticks": [], "yticks": [], "aspect": "equal"}
    )
    displays, max_hz = (
        protocol.create_displays("all"),
        max(compute_sheet_rates(run[name]).max() for name in titles) or 1,
    )
    for column, (name, title) in zip(grid.T, titles.items(), strict=True):
        for axes, values in zip(
            column, (max_hz * (displays[name] > 0), compute_sheet_rates(run[name])), strict=True
        ):
            ascending_order = np.argsort(values[values > 0])
            orientation, y, x = np.argwhere(values > 0)[ascending_order].T
            is_horizontal = orientation == HORIZONTAL
            style = {"cmap": "Greys" if axes is column[0] else "YlOrRd", "clim": (0, max_hz), "width": 0.02}
            shape = {"pivot": "mid", "scale_units": "xy", "scale": 1.15, "headwidth": 1, "headlength": 0}
            bars = axes.quiver(
                x,
                y,
                1.0 * is_horizontal,
                1.0 * ~is_horizontal,
                values[orientation, y, x],
                headaxislength=0,
                **style,
                **shape,
            )
            axes.set(xlim=(-1, values.shape[2]), ylim=(-1, values.shape[1]))
            axes.spines[:].set(visible=True, color="lightgrey")
        column[0].set_title(title, fontsize=10)
    figure.colorbar(bars, ax=grid[1], label="Hz", shrink=0.85, pad=0.02)
    return figure


def _plot_flankers(run: Run) -> Figure:
    figure, (rates, change) = create_row(2)
    contrasts = protocol.TARGET_CONTRASTS
    alone, flanked = (
        np.array([compute_centre_rate(run[f"{kind}-{contrast}"]) for contrast in contrasts])
        for kind in ("target", "flanked")
    )
    rates.semilogx(contrasts, alone, "o-", label="Target alone")
    rates.semilogx(contrasts, flanked, "o-", label="With flankers")
    rates.set(xlabel="Target's contrast", ylabel="Rate (Hz)")
    rates.legend()
    change.axhline(0, color="grey", linewidth=1)
    change.semilogx(contrasts, flanked - alone, "ko-")
    change.set(xlabel="Target's contrast", ylabel="Change by flankers (Hz)")
    return figure


def _plot_synchrony(recording: Recording) -> Figure:
    figure, (raster, correlogram) = create_row(2, 3.6, width_ratios=[2, 1])
    left, right = protocol.INDUCERS
    columns, (first_row, second_row) = range(left[0], right[-1] + 1), protocol.CONTOUR_ROWS
    start = recording.epochs["steady"][0]
    for index, row in enumerate(protocol.CONTOUR_ROWS):
        spikes = select_contour_spikes(recording, row, columns).during((start, start + 0.3))
        raster.plot(
            spikes.times,
            1.1 * index + spikes.cells / spikes.size,
            ".",
            color="black",
            markersize=2,
            markeredgewidth=0,
        )
    raster.set_yticks([0.5, 1.6], ["Contour 1", "Contour 2"])
    raster.set(xlabel="Time (s)", ylabel="Cells, by position")
    reference = select_contour_spikes(recording, first_row, left)
    for label, row in {"Same contour": first_row, "Other contour": second_row}.items():
        pair = cross_correlogram(reference, select_contour_spikes(recording, row, right), surrogates=0)
        correlogram.plot(1000 * pair.lags, pair.counts / np.maximum(pair.expected, 1e-9), label=label)
    correlogram.set(xlabel="Lag of the right inducer (ms)", ylabel="Coincidences over chance")
    correlogram.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, fontsize=8)
    return figure
