"""The report of ``spiking compare``: the rate form and the spike counts side by side."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from spiking.analysis.agreement import ACTIVE_HZ, STATISTICS, Agreement, select_active_responses
from spiking.experiment import COMPARED_FORMS, MIN_R_SQUARED
from spiking.plots.report import Panel, Report
from spiking.plots.reports.dynamics import DYNAMICS_MEANINGS, create_dynamics_panels, format_dynamics
from spiking.plots.style import BLUE, GREY, VERMILION, escape_label, figure

if TYPE_CHECKING:
    from spiking.comparison import Comparison

RATE, SPIKES = VERMILION, BLUE
_VERDICTS = {
    "agrees": "The rate form predicts the spike counts",
    "means_only": "The rate form predicts the mean rates, but not their dynamics",
    "partial": "The rate form predicts the pooled spike counts, but not those of every population",
    "inconclusive": "The comparison is inconclusive",
    "rejected": "The rate form does not predict the spike counts",
}
_STATISTICS = {
    "responses": f"Pairs of a stimulus and a cell that reach {ACTIVE_HZ:g} Hz in either form.",
    "r_squared": "About the identity line, against the variance of the counts within populations.",
    "slope": "Of the counts on the rates, within populations; 1 is ideal.",
    "bias_hz": "Mean of the rate minus the count.",
    "error_hz": "Root mean square of the rate minus the count.",
    "ceiling": "The R² that the true rates would reach, from split halves of the trials.",
    "floor_hz": "The error that endless trials would leave.",
}
MEANINGS = {
    "verdict": (
        f"agrees: the lower end of the 95% interval of R² reaches {MIN_R_SQUARED:g}, overall and in each "
        "population. means_only: it does, but a rhythm is lost, spurious or distorted. partial: it does "
        "overall only. inconclusive: only the estimate or the upper end reaches it. rejected: neither does."
    ),
    **DYNAMICS_MEANINGS,
    **{
        f"open_loop.{name}": f"{_STATISTICS[name]} In open loop: each projection carries the counted rates, "
        "so this is the error of the transfer functions alone, before feedback amplifies or corrects it."
        for name in STATISTICS
    },
    "populations_below_target": f"Active populations with a lower end below {MIN_R_SQUARED:g} or undefined.",
    "trials": "Spiking trials averaged. They differ only in their noise.",
    "stimuli": "Stimuli compared. An experiment's own were not used for calibration.",
    "cost_ratio": "The CPU time in the simulation loop of one spiking trial over that of the rate form.",
    "*.loop_s": "CPU seconds in the simulation loop for one pass over the stimuli.",
    "learned.*.seed_spread": "Standard deviation between seeds, pooled over the forms.",
    "learned.*.gap": "Rate minus spiking, in units of that spread. Undefined if the spread is 0.",
    **{
        f"*{name}_{end}": f"The {word} end of its 95% interval."
        for name in _STATISTICS
        for end, word in (("low", "lower"), ("high", "upper"))
    },
    **{f"*{name}": meaning for name, meaning in _STATISTICS.items()},
}


def create_comparison_report(comparison: Comparison) -> Report:
    counterpart = comparison.counterpart
    panels: list[tuple[str, str, str, Callable[[Comparison], Figure], object]] = [
        (
            "scatter",
            "Cell by cell",
            "Each dot is one active cell's answer to one stimulus. The line is the identity, not a fit.",
            _plot_scatter,
            comparison.by_population,
        ),
        (
            "residuals",
            "Residuals",
            "What the rate form adds to, or misses of, each count.",
            partial(_plot_scatter, residuals=True),
            comparison.by_population,
        ),
        (
            "trials",
            "Noise or a real difference",
            "Averaging trials removes the counts' noise. The error that stays is the rate form's own.",
            _plot_errors,
            comparison.by_population,
        ),
        (
            "courses",
            "Time courses",
            "The rate form against the PSTH.",
            _plot_time_courses,
            comparison.rate.courses,
        ),
        (
            "learning",
            "Each form learning on its own",
            "Each dot is one seed.",
            _plot_learning,
            comparison.learned,
        ),
    ]
    model_meanings = {
        pattern.format(name): meaning
        for name, meaning in counterpart.meanings.items()
        for pattern in ("rate.{}", "spiking.{}", "learned.{}.rate", "learned.{}.spiking", "{}")
    }
    return Report(
        "Rates against spikes",
        f"{format_verdict(comparison)}{_format_error_and_cost(comparison)} {counterpart.caveat}".strip(),
        [
            *(
                Panel(name, title, caption, partial(draw, comparison))
                for name, title, caption, draw, content in panels
                if content
            ),
            *create_dynamics_panels(comparison),
            *(counterpart.panels(comparison) if counterpart.panels else ()),
        ],
        model_meanings | MEANINGS,
    )


def plot_side_by_side(maps: Mapping[str, tuple[np.ndarray, np.ndarray]], unit: str = "Hz") -> Figure:
    """Draw a column per title: rate form, spikes and their difference. All columns share one colour scale."""
    sheet = figure(min(6.0, 1.2 + 24 / len(maps)), min(10.0, 1.8 + 2.0 * len(maps)))
    grid = sheet.subplots(3, len(maps), squeeze=False, subplot_kw={"xticks": [], "yticks": []})
    maximum = max(np.nanmax(pair, initial=0) for pair in maps.values()) or 1
    for column, (title, (rate, spiking)) in zip(grid.T, maps.items(), strict=True):
        for axes, values in zip(column, (rate, spiking), strict=False):
            image = axes.imshow(values, vmin=0, vmax=maximum)
        difference = column[2].imshow(rate - spiking, vmin=-maximum, vmax=maximum, cmap="RdBu_r")
        column[0].set_title(escape_label(title), fontsize=9)
    sheet.colorbar(image, ax=grid[:2], label=unit, aspect=20, pad=0.02)
    sheet.colorbar(difference, ax=grid[2], label=unit, aspect=10, pad=0.02)
    for axes, label in zip(grid[:, 0], ("Rate form", "Spikes", "Rate minus spikes"), strict=True):
        axes.set_ylabel(label)
    return sheet


def format_verdict(comparison: Comparison) -> str:
    """Return the verdict as text: on the mean rates in closed and in open loop, and on the dynamics."""
    return _format_closed_loop(comparison) + _format_open_loop(comparison) + format_dynamics(comparison)


def _format_open_loop(comparison: Comparison) -> str:
    metrics = comparison.metrics
    if None in (metrics.get("open_loop.r_squared"), metrics["r_squared"]):
        return ""
    return (
        f" In open loop, where each projection carries the counted rates, R² is "
        f"{metrics['open_loop.r_squared']:.3f} and the RMS error {metrics['open_loop.error_hz']:.3g} Hz, "
        f"against {metrics['r_squared']:.3f} and {metrics['error_hz']:.3g} Hz in closed loop."
    )


def _format_closed_loop(comparison: Comparison) -> str:
    fit = comparison.overall
    if math.isnan(fit.r_squared):
        return f"R² is undefined: the {fit.responses} active responses do not vary within any population."
    text = (
        f"{_VERDICTS[comparison.verdict]}: R² about the identity line is {_format_r_squared(fit)}, over "
        f"{fit.responses} responses of active cells. The lower end must reach {MIN_R_SQUARED:g}."
    )
    populations = [
        f"{name} {_format_r_squared(comparison.by_population[name])}"
        for name in comparison.populations_below_target
    ]
    return f"{text} Populations below that target: {'; '.join(populations)}." if populations else text


def _format_r_squared(fit: Agreement) -> str:
    low, high = fit.intervals["r_squared"]
    if math.isnan(fit.r_squared):
        return "undefined (the counts do not vary)"
    interval = "too few responses for an interval" if math.isnan(low) else f"95%: {low:.3f} to {high:.3f}"
    return f"{fit.r_squared:.3f} ({interval})"


def _format_error_and_cost(comparison: Comparison) -> str:
    fit, metrics = comparison.overall, comparison.metrics
    text = f" The RMS error is {fit.error_hz:.3g} Hz." if fit.responses else ""
    if metrics["ceiling"] is not None:
        text += f" The noise of {len(comparison.trials)} trials allows an R² of {fit.ceiling:.3f}."
    if metrics["cost_ratio"]:
        text += f" One spiking trial takes {metrics['cost_ratio']:.3g} times as long."
    return text


def _create_axes_grid(
    titles: list[str], columns: int, height: float
) -> tuple[Figure, Iterator[tuple[str, Axes]]]:
    columns = min(columns, len(titles))
    rows = math.ceil(len(titles) / columns)
    sheet = figure(0.5 + rows * height, min(10.0, 1 + 4 * columns))
    titled_axes = [
        sheet.add_subplot(rows, columns, k + 1, title=escape_label(title)) for k, title in enumerate(titles)
    ]
    return sheet, zip(titles, titled_axes, strict=True)


def _plot_scatter(comparison: Comparison, residuals: bool = False) -> Figure:
    sheet, titled_axes = _create_axes_grid(list(comparison.by_population), 4, 2.4)
    for name, axes in titled_axes:
        rate, count = comparison.rate.rates[name], comparison.spiking.rates[name]
        is_active, fit = select_active_responses(rate, count), comparison.by_population[name]
        x, y = rate[is_active], count[is_active]
        maximum = max(x.max(), y.max())
        axes.axline((0, 0), slope=0 if residuals else 1, color=GREY, linewidth=0.8)
        opacity = float(np.clip(20 / np.sqrt(len(x)), 0.05, 0.6))
        ordinates = x - y if residuals else y
        axes.plot(x, ordinates, ".", color=SPIKES, alpha=opacity, markeredgewidth=0, rasterized=True)
        axes.set_xlim(limits := (-0.04 * maximum, 1.06 * maximum))
        if residuals:
            axes.set_title(f"{escape_label(name)}: bias {fit.bias_hz:+.2g} Hz", fontsize=9)
        else:
            axes.set_ylim(limits)
            r_squared = "undefined" if math.isnan(fit.r_squared) else f"{fit.r_squared:.2f}"
            axes.set_title(f"{escape_label(name)}: R² {r_squared}", fontsize=9)
    sheet.supxlabel("Rate form (Hz)", fontsize=10)
    sheet.supylabel("Rate minus spikes (Hz)" if residuals else "Spikes per second", fontsize=10)
    return sheet


def _plot_errors(comparison: Comparison) -> Figure:
    sheet = figure(max(3.2, 1 + 0.25 * len(comparison.by_population)))
    trial_axes, population_axes = sheet.subplots(1, 2)
    errors = comparison.overall.error_by_trials
    trial_axes.plot(
        np.arange(1, len(errors) + 1), errors, "o-", color=SPIKES, markersize=4, label="All populations"
    )
    trial_axes.axhline(comparison.overall.floor_hz, color=GREY, linestyle="--", label="Floor")
    trial_axes.set(xlabel="Trials averaged", ylabel="Error (Hz)", ylim=(0, 1.15 * np.nanmax(errors) or 1))
    trial_axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    trial_axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    fits = comparison.by_population
    positions = np.arange(len(fits))
    population_axes.barh(
        positions, [fit.error_hz for fit in fits.values()], color=SPIKES, alpha=0.4, label="Error"
    )
    population_axes.hlines(
        positions,
        *np.transpose([fit.intervals["error_hz"] for fit in fits.values()]),
        color=SPIKES,
        label="95% interval",
    )
    population_axes.plot(
        [fit.floor_hz for fit in fits.values()], positions, "|", color="black", markersize=10, label="Floor"
    )
    population_axes.set_yticks(positions, [escape_label(name) for name in fits])
    population_axes.set(xlabel="Error (Hz)", ylim=(len(fits) - 0.5, -0.5))
    population_axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    return sheet


def _plot_time_courses(comparison: Comparison) -> Figure:
    sheet, titled_axes = _create_axes_grid(list(comparison.rate.courses), 2, 1.8)
    for title, axes in titled_axes:
        for response, colour, label in [
            (comparison.spiking, SPIKES, "PSTH"),
            (comparison.rate, RATE, "Rate form"),
        ]:
            course = response.courses[title]
            edges = np.append(course.times, course.window[1])
            axes.stairs(course.values, edges, baseline=None, color=colour, label=label, linewidth=1.2)
        axes.set_ylim(bottom=0)
    sheet.legend(*sheet.axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    sheet.supxlabel("Time (s)", fontsize=10)
    sheet.supylabel("Rate (Hz)", fontsize=10)
    return sheet


def _plot_learning(comparison: Comparison) -> Figure:
    sheet, titled_axes = _create_axes_grid(list(comparison.learned), 4, 2.2)
    for name, axes in titled_axes:
        for position, (values, colour) in enumerate(
            zip(comparison.learned[name], (RATE, SPIKES), strict=True)
        ):
            axes.plot(position + np.linspace(-0.1, 0.1, len(values)), values, "o", color=colour, alpha=0.7)
        axes.set_xticks([0, 1], COMPARED_FORMS)
        axes.set_xlim(-0.5, 1.5)
        axes.title.set_fontsize(9)
    return sheet
