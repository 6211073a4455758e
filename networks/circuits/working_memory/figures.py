"""The working memory's report."""

import numpy as np
from matplotlib.figure import Figure

from networks.circuits.parts import mean_hz
from networks.circuits.shared.figures import (
    assemble_report,
    create_activity_panel,
    create_row,
    downsample_trace,
    format_metrics,
)
from networks.circuits.working_memory.equations import WORDS, compute_gradient
from networks.circuits.working_memory.measures import compute_stored_activity
from networks.circuits.working_memory.parameters import WorkingMemory
from networks.circuits.working_memory.protocol import LONG_LENGTH, SHORT_LENGTH
from spiking.plots.report import Panel, Report
from spiking.plots.style import COLOURS
from spiking.result import Run


def create_report(run: Run, parameters: WorkingMemory) -> Report:
    metrics, findings, panels = format_metrics(run), [], []
    if parameters.task != "words":
        findings.append(
            f"The items 1 to {SHORT_LENGTH} are recalled in the order {metrics['recall.order'] or 'none'}."
        )
        caption = "Dots are simulated, and lines exact. The most active item is recalled first."
        panels.append(
            Panel("gradient", "Order as a gradient", caption, lambda: _plot_gradients(run, parameters))
        )
        panels.append(
            create_activity_panel(run, "recall-1", ["items", "recall"], title="Storage, then rehearsal")
        )
    if parameters.task != "recall":
        findings.append(" ".join(f"{word} selects {metrics[f'{word}.winner']}." for word in WORDS))
        findings.append("Each chunk's filter is set to its word's stored gradient, and is not learned.")
        caption = "Each new letter restarts the competition. Larger chunks inhibit smaller ones more."
        panels.append(Panel("masking", "The Masking Field", caption, lambda: _plot_chunks(run, parameters)))
    return assemble_report(
        run,
        "Working memory and Masking Field",
        " ".join(findings),
        panels,
        {
            "short.falling_steps": f"Items of the {SHORT_LENGTH} that are weaker than the one before.",
            "recall.order": "The first trial's output.",
            "recall.correct": "The share of items that are recalled in their own position.",
            "recall.neighbour_share": "The share of misplaced items that are one position off.",
            "long.primacy": f"Items 1-3 over items 8-12, of {LONG_LENGTH}.",
            "long.recency": "Items 18-20 over items 8-12.",
            "long.total": "Summed activity. Its ceiling is 1.",
            "long.ratio_kept": "Item 2 over item 1 at the end, as a share of that ratio when item 2 was new.",
            "long.min_ratio_kept": "The smallest such value among all 19 pairs of neighbours.",
            "long.max_ratio_kept": "The largest.",
            "*.winner": "The most active chunk after the word.",
            "*.share": "The share of the chunks' activity that is in the word's own chunk.",
        },
    )


def _plot_gradients(run: Run, parameters: WorkingMemory) -> Figure:
    lists = (
        {"recall-1": SHORT_LENGTH, "long-list": LONG_LENGTH}
        if parameters.task == "all"
        else {"recall-1": SHORT_LENGTH}
    )
    figure, all_axes = create_row(len(lists), sharey=True)
    for axes, (condition, length) in zip(all_axes, lists.items(), strict=True):
        positions = 1 + np.arange(length)
        axes.plot(positions, compute_gradient(length, parameters), "k", linewidth=1)
        axes.plot(positions, compute_stored_activity(run[condition], parameters)[:length], "o")
        axes.set(
            xlabel="Position in the list", xticks=positions[:: 1 + length // 10], title=f"{length} items"
        )
    all_axes[0].set(ylabel="Activity x", ylim=(0, None))
    return figure


def _plot_chunks(run: Run, parameters: WorkingMemory) -> Figure:
    figure, (trace_axes, matrix_axes) = create_row(2, 3.4, width_ratios=(3, 2))
    times, rates = downsample_trace(run["MYSELF"].traces["chunks"], 2)
    for word, hz, colour in zip(WORDS, rates.T, COLOURS, strict=False):
        trace_axes.plot(times, hz, color=colour, label=word)
    trace_axes.secondary_xaxis("top").set_ticks(
        (2 * np.arange(6) + 0.5) * parameters.duration, list("MYSELF")
    )
    trace_axes.set(xlabel="Time (s)", ylabel="Chunk's rate (Hz)")
    figure.legend(loc="outside left center", fontsize=8)
    image = matrix_axes.imshow([mean_hz(run[word], "chunks", "stored") for word in WORDS], vmin=0)
    matrix_axes.set_xticks(range(len(WORDS)), WORDS, rotation=45, ha="right")
    matrix_axes.set_yticks(range(len(WORDS)), WORDS)
    matrix_axes.set(xlabel="Chunk", ylabel="Word heard")
    figure.colorbar(image, label="Hz")
    return figure
