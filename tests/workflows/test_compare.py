import csv
import json
import re
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import spiking
from spiking.cli.app import main
from spiking.comparison import Comparison
from spiking.errors import InputError
from spiking.experiment import Counterpart, Experiment, Response
from spiking.network import Epoch
from spiking.parameters import Parameters, chosen
from spiking.plots.report import Panel
from spiking.plots.reports.comparison import format_verdict, plot_side_by_side
from spiking.plots.reports.dynamics import create_dynamics_panels
from spiking.signals import Trace
from spiking.workflows import prepare

STIMULI = np.linspace(0, 1, 6)


class Toy(Parameters):
    gain: float = chosen(1, "", "Of the rate form.", within=(0, 10))
    trials: int = chosen(3, "", "Of learning.", within=(1, 10))


def compute_response(job, trial):
    """Poisson cells whose true rates are stimulus x weight."""
    true_rates = np.outer(STIMULI, job.start["w"])
    spikes = job.form == "spiking"
    rates = (
        job.rng("noise", trial).poisson(true_rates).astype(float)
        if spikes
        else job.parameters.gain * true_rates
    )
    job.timing.loop_s += 1 if spikes else 0.1
    return Response(
        [f"={s:g}" for s in STIMULI],
        {"a": rates[:, :20], "b": rates[:, 20:], "silent": 0 * rates},
        {"a": Trace(rates.mean(1), 0, 0.1, "Hz")},
        {"peak_hz": 40 + trial if spikes else np.nan},
    )


def compute_shuffled_response(job):
    return compute_response(replace(job, start={"w": job.rng("shuffle").permutation(job.start["w"])}), 0)


def create_panels(comparison):
    pair = comparison.rate.rates["a"], comparison.spiking.rates["a"]
    return [Panel("maps", "Maps", "", lambda: plot_side_by_side({"a": pair}))]


TOY = Counterpart(
    compute_response,
    weights=lambda job: {"w": job.rng("weights", job.form).uniform(10, 100, 40)},
    alternatives={"shuffled": compute_shuffled_response},
    learn=lambda job: {"cells": job.seed + 2 * (job.form == "rate")},
    panels=create_panels,
    caveat="The cells are Poisson sources.",
)


@pytest.fixture
def register_toy(monkeypatch):
    def register(counterpart=TOY):
        experiment = Experiment(
            "toy.poisson", "", Toy, {"spiking": None}, None, None, counterpart=counterpart
        )
        monkeypatch.setattr(prepare, "find_experiment", lambda name: experiment)

    register()
    return register


def test_true_rates_reach_the_ceiling_and_shuffled_weights_do_not(register_toy):
    metrics = spiking.compare("toy.poisson", trials=5).metrics
    assert metrics["verdict"] == "agrees"
    assert metrics["r_squared"] == pytest.approx(metrics["ceiling"], abs=0.005)
    assert metrics["shuffled.r_squared"] < 0.5
    assert metrics["responses"] == 5 * 40
    assert "silent.r_squared" not in metrics
    assert (metrics["spiking.peak_hz"], metrics["rate.peak_hz"]) == (42, None)
    assert metrics["cost_ratio"] == pytest.approx(10)


def test_wrong_gain_is_rejected_despite_perfect_correlation(register_toy):
    metrics = spiking.compare("toy.poisson", gain=1.3).metrics
    assert metrics["verdict"] == "rejected"
    assert metrics["slope_low"] < 1 / 1.3 < metrics["slope_high"]


def create_comparison(predicted, counts):
    """Return a one-trial comparison of the given rates, each a stimuli x cells array by population."""
    stimuli = [str(index) for index in range(len(next(iter(counts.values()))))]
    rate, trial = (Response(stimuli, rates, {}, {}) for rates in (predicted, counts))
    return Comparison(None, rate, [trial], {}, {"rate": [], "spiking": []}, {"rate": 1, "spiking": 1})


def test_estimate_above_target_with_lower_bound_below_it_is_inconclusive():
    counts = np.array([[10.0, 12], [20, 22], [30, 32], [40, 42], [50, 52], [90, 92]])
    comparison = create_comparison({"a": counts + 5}, {"a": counts})
    metrics = comparison.metrics
    assert metrics["r_squared_low"] < 0.9 < metrics["r_squared"] == pytest.approx(1 - 25 / counts.var())
    assert (metrics["verdict"], metrics["populations_below_target"]) == ("inconclusive", "a")
    assert f"{metrics['r_squared_low']:.3f} to {metrics['r_squared_high']:.3f}" in format_verdict(comparison)


def test_each_population_below_target_is_named():
    rng = np.random.default_rng(0)
    counts = {"good": rng.uniform(10, 100, (20, 20)), "poor": rng.uniform(5, 7, (20, 3))}
    counts["constant"] = np.full((20, 1), 5.0)
    comparison = create_comparison(counts | {"poor": np.full((20, 3), counts["poor"].mean())}, counts)
    metrics = comparison.metrics
    assert metrics["r_squared_low"] > 0.99
    assert (metrics["verdict"], metrics["populations_below_target"]) == ("partial", "poor, constant")
    assert re.search(r"target: poor -?0\.000 .*; constant undefined", format_verdict(comparison))


def test_one_trial_can_agree_but_two_responses_cannot():
    counts = np.random.default_rng(0).uniform(10, 100, (20, 20))
    metrics = create_comparison({"a": counts + 1}, {"a": counts}).metrics
    assert (metrics["verdict"], metrics["populations_below_target"]) == ("agrees", "none")
    comparison = create_comparison({"a": np.array([[10.0, 50]])}, {"a": np.array([[11.0, 49]])})
    assert (comparison.verdict, comparison.metrics["r_squared_low"]) == ("inconclusive", None)
    assert "0.997 (too few responses for an interval)" in format_verdict(comparison)


def test_gap_is_undefined_when_all_seeds_learn_the_same_value(register_toy):
    register_toy(replace(TOY, learn=lambda job: {"cells": 0.1 if job.form == "rate" else 0.7}))
    metrics = spiking.compare("toy.poisson", learning_seeds=3).metrics
    assert (metrics["learned.cells.seed_spread"], metrics["learned.cells.gap"]) == (0, None)


def test_all_maps_share_one_colour_scale():
    weak, strong = np.array([[1.0, np.nan]]), np.array([[10.0, 40.0]])
    sheet = plot_side_by_side({"match": (weak, 2 * weak), "mismatch": (strong, strong / 2)})
    limits = [image.get_clim() for axes in sheet.axes for image in axes.images]
    assert limits == [(0, 40)] * 4 + [(-40, 40)] * 2


def test_learning_gap_is_scaled_by_seed_spread(register_toy):
    metrics = spiking.compare("toy.poisson", seed=4, learning_seeds=3).metrics
    values = [metrics[f"learned.cells.{name}"] for name in ("rate", "spiking", "seed_spread", "gap")]
    assert values == pytest.approx([7, 5, 1, 2])


def test_settings_reach_a_parameter_named_trials(register_toy):
    comparison = spiking.compare("toy.poisson", trials=2, settings={"trials": 7})
    assert (len(comparison.trials), comparison.job.parameters.trials) == (2, 7)


def test_command_table_reproduces_r_squared(register_toy, tmp_path, capsys):
    command = ["compare", "toy.poisson", "--learning-seeds", "2", "--jobs", "1", "--out", str(tmp_path)]
    assert main(command) == 0
    with (tmp_path / "comparison.csv").open() as file:
        header, *rows = csv.reader(file)
    assert header == ["stimulus", "population", "cell", "rate_model_hz", "spiking_hz"]
    assert len(rows) == 6 * 80
    assert rows[0][0] == "'=0"
    pairs = [np.array([row[3:] for row in rows if row[1] == name], float) for name in "ab"]
    pairs = [pair[pair.max(1) >= 1] for pair in pairs]
    residual_sum = sum((np.diff(pair) ** 2).sum() for pair in pairs)
    spread = sum(len(pair) * pair[:, 1].var() for pair in pairs)
    metrics = json.loads((tmp_path / "summary.json").read_text())["metrics"]
    assert metrics["r_squared"] == pytest.approx(1 - residual_sum / spread)
    figures = {path.stem for path in tmp_path.glob("*.png")}
    assert figures == {"scatter", "residuals", "trials", "courses", "learning", "maps"}
    page = (tmp_path / "report.html").read_text()
    assert "The rate form predicts" in page and TOY.caveat in page
    assert "The rate form predicts the spike counts" in capsys.readouterr().out
    assert main(command) == 1
    assert "already holds" in capsys.readouterr().err


def test_silence_in_both_forms_is_rejected(register_toy, tmp_path):
    register_toy(Counterpart(compute_response, weights=lambda job: {"w": np.zeros(40)}))
    metrics = spiking.compare("toy.poisson", trials=1, out=tmp_path).metrics
    assert (metrics["verdict"], metrics["r_squared"], metrics["responses"]) == ("rejected", None, 0)


@pytest.mark.parametrize(
    "options", [{"trials": 0}, {"trials": 2.5}, {"trials": 10**6}, {"learning_seeds": -1}, {"jobs": 0}]
)
def test_bad_counts_are_refused(register_toy, options):
    with pytest.raises(InputError, match="whole number"):
        spiking.compare("toy.poisson", **options)


def test_learning_seeds_are_refused_without_learning(register_toy):
    register_toy(Counterpart(compute_response))
    with pytest.raises(InputError, match="learns nothing"):
        spiking.compare("toy.poisson", learning_seeds=2)


def test_user_network_is_compared_on_its_protocol_with_its_edits(toy_lab):
    network = spiking.build_network("toy.integrators").scale({"kick.weight": 2})
    protocol = [
        Epoch("1 s", {"a.drive": np.array([20, 40, 60]) * gain}, f"gain-{gain}") for gain in (1, 2, 3)
    ]
    comparison = spiking.compare(network, protocol=protocol, trials=1, out="a")
    assert (list(comparison.rate.rates), comparison.rate.stimuli[-1]) == (["b"], "gain-3")
    assert comparison.rate.rates["b"][2].tolist() == [30, 60, 90]
    assert comparison.spiking.rates["b"] == pytest.approx(comparison.rate.rates["b"], abs=1)
    assert comparison.verdict == "agrees"
    with pytest.raises(InputError, match="needs a protocol"):
        spiking.compare(network)


def compute_rhythmic_response(job, trial, rate_depth=0.8):
    """Poisson cells whose population rate has a 40 Hz rhythm, at another phase in each trial."""
    response = compute_response(job, trial)
    depth = 0.8 if job.form == "spiking" else rate_depth
    rate = Trace(20 * (1 + depth * np.cos(0.08 * np.pi * np.arange(1000) + np.pi * trial)), 0, 0.001, "Hz")
    return replace(response, population_rates={"=1": {"a": rate}}, open_loop=response.rates)


def test_right_mean_rates_with_a_lost_rhythm_do_not_agree(register_toy):
    steady = partial(compute_rhythmic_response, rate_depth=0)
    register_toy(
        replace(TOY, respond=steady, alternatives={"exact": partial(compute_rhythmic_response, trial=0)})
    )
    comparison = spiking.compare("toy.poisson", trials=6)
    metrics, text = comparison.metrics, format_verdict(comparison)
    assert (metrics["verdict"], metrics["populations_below_target"]) == ("means_only", "none")
    assert (metrics["dynamics.verdict"], metrics["dynamics.frequency_error"]) == ("lost", None)
    assert (metrics["exact.dynamics.verdict"], metrics["exact.dynamics.frequency_error"]) == ("kept", 0)
    assert "but not their dynamics" in text and "no rhythm, and in spikes 40 Hz at depth 0.80" in text
    assert "In open loop, where each projection carries the counted rates, R² is 1.000" in text
    assert comparison.summary()["dynamics"][0]["observed"]["frequency_hz"] == 40
    scores, excerpts = (panel.draw() for panel in create_dynamics_panels(comparison))
    assert [line.get_xdata()[0] for line in scores.axes[1].lines[:3]] == pytest.approx(
        [0.8, 0, 0.8], abs=0.01
    )
    assert excerpts.axes[0].get_title() == "=1: a (lost)"
    register_toy(replace(TOY, respond=compute_rhythmic_response))
    assert spiking.compare("toy.poisson", trials=6).verdict == "agrees"
