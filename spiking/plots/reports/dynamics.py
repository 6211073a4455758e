"""The part of the report of ``spiking compare`` on rhythms: frequency, modulation depth and phase lag."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from spiking.analysis.dynamics import (
    MAX_DEPTH_ERROR,
    MAX_FREQUENCY_ERROR,
    MAX_LAG_ERROR_DEG,
    MIN_DEPTH,
    VERDICTS,
    Dynamics,
    DynamicsAgreement,
)
from spiking.analysis.inputs import get_rows
from spiking.plots.report import Panel
from spiking.plots.style import BLUE, GREEN, GREY, ORANGE, PURPLE, VERMILION, escape_label, figure

if TYPE_CHECKING:
    from spiking.comparison import Comparison

_MAX_ROWS, _MAX_EXCERPTS, _EXCERPT_CYCLES, _STEADY_EXCERPT_S = 40, 4, 8, 0.2
_ALTERNATIVE_COLOURS = GREEN, ORANGE, PURPLE

DYNAMICS_MEANINGS = {
    "*dynamics.verdict": (
        "The worst over stimuli and populations. lost: only the spikes have a rhythm. spurious: only the "
        f"model has. distorted: its frequency is off by over {MAX_FREQUENCY_ERROR:.0%}, its depth by over "
        f"{MAX_DEPTH_ERROR:.0%} or its lag by over {MAX_LAG_ERROR_DEG:g}°. kept: none of these. steady: "
        "neither has a rhythm."
    ),
    "*dynamics.*_count": "Pairs of a stimulus and a population with that verdict.",
    "*dynamics.frequency_error": "The largest error of a rhythm's frequency, as a share of that in spikes.",
    "*dynamics.depth_error": "The largest error of the modulation depth, as a share of that in spikes.",
    "*dynamics.lag_error_deg": "The largest error of a phase lag behind the first population.",
}


def format_dynamics(comparison: Comparison) -> str:
    """Return, for each rate model, what became of the rhythms. It is empty if none were scored."""
    return "".join(
        f" {_format_model(f'The alternative {model}' if model else 'The rate form', scores)}"
        for model, scores in comparison.dynamics.items()
    )


def create_dynamics_panels(comparison: Comparison) -> list[Panel]:
    if not comparison.dynamics:
        return []
    return [
        Panel(
            "dynamics",
            "Frequency, depth and lag",
            "The main rhythm of each population's rate. Depth is the fundamental's amplitude over the mean "
            f"rate. Below {MIN_DEPTH:g} (dashed) there is no rhythm, and so no frequency or lag.",
            partial(_plot_scores, comparison),
        ),
        Panel(
            "rhythms",
            "Population rates",
            "The end of the first spiking trial against each rate model, where they differ most. Phases "
            "drift apart, so only the shapes can be compared.",
            partial(_plot_excerpts, comparison),
        ),
    ]


def _format_model(subject: str, scores: dict[tuple[str, str], DynamicsAgreement]) -> str:
    verdicts = [score.verdict for score in scores.values()]
    if set(verdicts) == {"steady"}:
        return f"{subject} has no rhythm, and neither have the spikes."
    (stimulus, population), worst = min(scores.items(), key=lambda item: _rank_score(item[1]))
    counts = ", ".join(f"{verdicts.count(each)} {each}" for each in VERDICTS if each in verdicts)
    return (
        f"{subject} {'does not reproduce' if worst.is_disagreement else 'reproduces'} the dynamics "
        f"({counts}, of {len(verdicts)} population rates). At worst, {population} under {stimulus!r} has "
        f"{_format_rhythm(worst.predicted)}, and in spikes {_format_rhythm(worst.observed)}."
    )


def _format_rhythm(dynamics: Dynamics) -> str:
    if not dynamics.has_rhythm:
        return "no rhythm"
    lag = "" if np.isnan(dynamics.lag_deg) else f" and lag {dynamics.lag_deg:.0f}°"
    return f"{dynamics.frequency_hz:g} Hz at depth {dynamics.depth:.2f}{lag}"


def _rank_score(score: DynamicsAgreement) -> tuple[int, float]:
    """Return a key that sorts the worst agreement first."""
    return VERDICTS.index(score.verdict), -abs(score.predicted.depth - score.observed.depth)


def _select_worst_cases(comparison: Comparison, count: int) -> list[tuple[str, str]]:
    """Return at most ``count`` pairs of a stimulus and a population, in their original order."""
    scores = next(iter(comparison.dynamics.values()))
    worst = sorted(scores, key=lambda case: _rank_score(scores[case]))[:count]
    return [case for case in scores if case in worst]


def _list_model_styles(comparison: Comparison) -> list[tuple[str, str, str]]:
    """Return the name, label and colour of each rate model."""
    return [
        (model, escape_label(model), _ALTERNATIVE_COLOURS[(index - 1) % len(_ALTERNATIVE_COLOURS)])
        if model
        else (model, "Rate form", VERMILION)
        for index, model in enumerate(comparison.dynamics)
    ]


def _plot_scores(comparison: Comparison) -> Figure:
    cases, scores = _select_worst_cases(comparison, _MAX_ROWS), next(iter(comparison.dynamics.values()))
    series = [("Spikes", BLUE, "o", [scores[case].observed for case in cases])]
    series += [
        (label, colour, "x" if model else "+", [comparison.dynamics[model][case].predicted for case in cases])
        for model, label, colour in _list_model_styles(comparison)
    ]
    labels = {"frequency_hz": "Frequency (Hz)", "depth": "Modulation depth"}
    if any(np.isfinite(each.lag_deg) for *_, rows in series for each in rows):
        labels["lag_deg"] = "Lag (degrees)"
    sheet = figure(1.4 + 0.22 * len(cases))
    for axes, (field, axis_label) in zip(
        sheet.subplots(1, len(labels), sharey=True), labels.items(), strict=True
    ):
        for label, colour, marker, rows in series:
            values = [getattr(each, field) for each in rows]
            axes.plot(values, range(len(cases)), marker, color=colour, fillstyle="none", label=label)
        axes.set_xlabel(axis_label)
        axes.grid(axis="y", alpha=0.2)
        axes.axvline(MIN_DEPTH if field == "depth" else 0, color=GREY, linestyle="--", linewidth=0.6)
    sheet.axes[0].set_yticks(range(len(cases)), [escape_label(": ".join(case)) for case in cases], fontsize=8)
    sheet.axes[0].set_ylim(len(cases) - 0.5, -0.5)
    sheet.legend(*sheet.axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=4)
    return sheet


def _plot_excerpts(comparison: Comparison) -> Figure:
    cases, scores = _select_worst_cases(comparison, _MAX_EXCERPTS), next(iter(comparison.dynamics.values()))
    series = [("Spikes", BLUE, comparison.trials[0])]
    series += [
        (label, colour, comparison.alternatives[model] if model else comparison.rate)
        for model, label, colour in _list_model_styles(comparison)
    ]
    sheet = figure(0.8 + 1.5 * len(cases))
    for axes, case in zip(sheet.subplots(len(cases), squeeze=False)[:, 0], cases, strict=True):
        score = scores[case]
        hz = np.fmin(score.observed.frequency_hz, score.predicted.frequency_hz)
        duration = _STEADY_EXCERPT_S if np.isnan(hz) else _EXCERPT_CYCLES / hz
        for label, colour, response in series:
            trace = response.population_rates[case[0]][case[1]]
            excerpt = trace.during((trace.window[1] - duration, trace.window[1]))
            axes.plot(excerpt.times, get_rows(excerpt).mean(0), color=colour, label=label, linewidth=1)
        axes.set_title(escape_label(f"{': '.join(case)} ({score.verdict})"), fontsize=9)
        axes.set_ylim(bottom=0)
    sheet.legend(*sheet.axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=4)
    sheet.supxlabel("Time (s)", fontsize=10)
    sheet.supylabel("Rate (Hz)", fontsize=10)
    return sheet
