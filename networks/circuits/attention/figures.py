"""The attention circuit's report."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from networks.circuits.attention.equations import DIRECTION_COUNT
from networks.circuits.attention.measures import compute_contrast_response, compute_ring_rates
from networks.circuits.attention.parameters import Attention
from networks.circuits.attention.protocol import CONTRASTS, PREFERRED
from networks.circuits.shared.figures import (
    assemble_report,
    create_activity_panel,
    create_row,
    format_metrics,
)
from spiking.plots.report import Panel, Report
from spiking.result import Run

REGIMES = {"small": "Small stimulus, wide attention", "large": "Large stimulus, narrow attention"}
TUNING = {
    "tuning-ignored": "Ignored",
    "tuning-place": "Place attended",
    "tuning-direction": "Direction attended",
}
PAIRS = {"pair": "No cue", "pair-cue-preferred": "0° cued", "pair-cue-opposite": "180° cued"}


def create_report(run: Run, parameters: Attention) -> Report:
    metrics, findings, panels = format_metrics(run), [], []
    if parameters.task in ("all", "contrast"):
        findings.append(
            f"Attention multiplies the ceiling of the response by {metrics['small.response_gain']} for a "
            f"small stimulus, and by {metrics['large.response_gain']} for a large one. It divides the "
            f"half-saturating contrast by {metrics['small.contrast_gain']} and by "
            f"{metrics['large.contrast_gain']}."
        )
        caption = "One circuit gives both. Only the sizes of the stimulus and the attention field differ."
        panels.append(
            Panel("attention", "Contrast gain and response gain", caption, lambda: _plot_gains(run))
        )
    if parameters.task in ("all", "tuning"):
        findings.append(
            f"Attending a direction multiplies the tuning curve's width by {metrics['direction.width']}."
        )
        caption = "The sensory ring at the stimulus's position, and the same scaled to one height."
        panels.append(Panel("tuning", "Tuning", caption, lambda: _plot_tuning(run)))
    if parameters.task in ("all", "competition"):
        findings.append(f"After the delay, the cued memory node fires at {metrics['memory_hz']} Hz.")
        caption = "Stimuli at 0° and 180° share a position. The cue ended before they appeared."
        panels.append(Panel("competition", "Biased competition", caption, lambda: _plot_competition(run)))
        layers = ["memory", "memory_inhibitory", "inhibitory", "sensory"]
        panels.append(
            create_activity_panel(run, "pair-cue-preferred", layers, title="Cue, delay and stimulus")
        )
    return assemble_report(
        run,
        "Attention by normalisation",
        " ".join(findings),
        panels,
        {
            "*.response_gain": "The fitted ceiling of the response, attended over ignored.",
            "*.contrast_gain": "The fitted half-saturating contrast, ignored over attended.",
            "*.height": "The tuning curve's peak, attended over ignored.",
            "*.width": "Its area over its peak, attended over ignored.",
            "toward_*": "How far the cue moves the response to the pair toward that to the cued one alone.",
            "memory_hz": "The cued node of the memory ring, during the stimulus.",
        },
    )


def _plot_gains(run: Run) -> Figure:
    figure, all_axes = create_row(2, sharey=True)
    for axes, (regime, title) in zip(all_axes, REGIMES.items(), strict=True):
        for state in ("ignored", "attended"):
            axes.semilogx(
                CONTRASTS, compute_contrast_response(run, regime, state), "o-", label=state.capitalize()
            )
        axes.set(xlabel="Contrast", ylabel="Rate (Hz)", title=title)
    all_axes[0].set_ylim(bottom=0)
    all_axes[0].legend()
    return figure


def _plot_rings(axes: Axes, run: Run, labels: Mapping[str, str], normalise: bool = False) -> None:
    for condition, label in labels.items():
        rates_hz = compute_ring_rates(run[condition])
        degrees = (np.arange(DIRECTION_COUNT) - PREFERRED) * 360 / DIRECTION_COUNT
        axes.plot(
            degrees,
            rates_hz / (rates_hz.max() or 1) if normalise else rates_hz,
            "o-",
            markersize=4,
            label=label,
        )
    axes.set(xlabel="Preferred direction (°)", xticks=[-90, 0, 90, 180])
    axes.set_ylabel("Share of peak" if normalise else "Rate (Hz)")


def _plot_tuning(run: Run) -> Figure:
    figure, (rates, shapes) = create_row(2)
    _plot_rings(rates, run, TUNING)
    _plot_rings(shapes, run, TUNING, normalise=True)
    rates.legend()
    return figure


def _plot_competition(run: Run) -> Figure:
    figure, (rings, node) = create_row(2)
    _plot_rings(rings, run, PAIRS)
    rings.legend(fontsize=8, loc="upper center")
    labels = {
        "preferred-alone": "0° alone",
        **{name: f"Pair, {label.lower()}" for name, label in PAIRS.items()},
    }
    labels["opposite-alone"] = "180° alone"
    rates = {label: compute_ring_rates(run[condition])[PREFERRED] for condition, label in labels.items()}
    order = sorted(rates, key=rates.__getitem__)
    node.barh(order, [rates[label] for label in order], color="grey")
    node.set_xlabel("The node that prefers 0° (Hz)")
    return figure
