import tomllib
from pathlib import Path

import numpy as np
import pytest

import spiking
from spiking.errors import InputError, SimulationError
from spiking.network import Epoch
from spiking.workflows.fit_problem import UNDEFINED_ERROR, parse_targets

pytestmark = pytest.mark.usefixtures("toy_lab")
RATES = ("fit", "toy.clocks", "--form", "rate", "--jobs", 1)


def fit_rates(*arguments, **options):
    """The toy's mean rate is exactly drive x gain, and its spread is random."""
    return spiking.fit(
        "toy.clocks", *arguments, form="rate", jobs=1, **{"seeds": [101], "test_seeds": [7]} | options
    )


def test_command_finds_the_exact_answer_and_its_config_reproduces_it(cli, toy_lab):
    options = (
        "--target rate_hz=45 --free drive --set gain=2 --tolerance 0.5% --seeds 101 --test-seeds 1-2 --out a"
    )
    assert "meets the target of 45 within 0.5%" in cli(*RATES, *options.split())
    config = tomllib.loads(Path("a/fit.toml").read_text())
    assert config["gain"] == 2 and float(config["drive"].removesuffix(" Hz")) == pytest.approx(
        22.5, rel=0.005
    )
    seeds = [step.split("-")[1] for step in toy_lab.read_steps()]
    assert seeds == ["101"] * (len(seeds) - 4) + ["1", "2"] * 2
    cli("run", "toy.clocks", "--form", "rate", "--config", "a/fit.toml", "--out", "b")
    assert spiking.load("b").metrics["rate_hz"] == pytest.approx(45, rel=0.005)


def test_interrupted_fit_resumes_to_the_same_result_without_repeating_runs(toy_lab, monkeypatch):
    monkeypatch.setattr("spiking.plots.report.write_report", lambda *arguments: None)
    options = {"targets": {"rate_hz": 33}, "free": ["drive", "gain"], "tolerance": 1e-6}
    expected = fit_rates(**options, generations=4)
    step_count = len(toy_lab.read_steps())
    fit_rates(**options, generations=2, out="a")
    resumed = fit_rates(**options, generations=4, out="a")
    assert resumed.rows == expected.rows and resumed.reused_count >= 13
    assert len(toy_lab.read_steps()) - 2 * step_count <= 1  # the shorter fit's own test run
    with pytest.raises(InputError, match="already holds"):
        fit_rates({"rate_hz": 34}, "drive", out="a")


def test_user_cost_is_minimised_around_failing_candidates():
    result = fit_rates(
        free={"gain": (-1, 3)}, cost=lambda run: abs(run.metrics["rate_hz"] - 2), generations=15
    )
    assert result.parameters["gain"] == pytest.approx(0.2, abs=0.02)
    assert (
        result.table["error"].notna().any()
        and result.metrics["test.cost"] < 0.2 < result.metrics["start.cost"]
    )


def test_overfitting_shows_on_the_test_seeds():
    def compute_cost(run):
        return abs(run.metrics["rate_hz"] - 10 - 5 * run.metrics["spread_hz"])

    metrics = fit_rates(free="drive", cost=compute_cost, test_seeds=range(5), generations=12).metrics
    assert metrics["search.cost"] < 0.1 and metrics["test.cost"] > 1


def test_unreachable_target_is_reported_as_missed():
    result = fit_rates({"rate_hz": "500:"}, {"drive": "5:20Hz"}, generations=6)
    assert result.metrics["targets_met"] == "no" and 19.5 < result.metrics["fitted.drive"] <= 20
    assert "MISSES the target of at least 500" in result.describe_result()
    assert "At a limit of the search range: drive" in result.describe_result()


def test_integers_stay_whole_and_scale_factors_fit_on_a_protocol():
    result = spiking.fit("toy.learn", {"total": "7:9"}, "trials", seeds=[1], test_seeds=[2], jobs=1)
    assert 6 <= result.parameters["trials"] <= 11 and isinstance(result.parameters["trials"], int)
    network, protocol = spiking.build_network("toy.integrators", form="rate"), [Epoch("1 s", {"a.drive": 40})]
    result = spiking.fit(
        network, {"b.rate_hz": 25}, "scale.kick.weight", protocol=protocol, seeds=[1], test_seeds=[2], jobs=1
    )
    assert result.parameters["scale.kick.weight"] == pytest.approx(2.5, rel=0.02)


def test_error_is_relative_to_the_nearest_end_and_undefined_is_worst():
    band, zero = parse_targets({"a": "30:70", "b": 0})
    assert [band.compute_error(value) for value in (15, 30, 50, 77)] == pytest.approx([0.5, 0, 0, 0.1])
    errors = [zero.compute_error(value) for value in (0.5, 1, 5, 1e6, None)]
    assert errors[:2] == [0.5, 1] and errors[-1] == UNDEFINED_ERROR and (np.diff(errors) > 0).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--free drive", "needs a target"),
        ("--target rate_hz=1", "at least one parameter"),
        ("--target rate_hz=1 --free drvie", "Did you mean 'drive'"),
        ("--target rate_hz=1 --free label", "Unknown numeric parameter 'label'"),
        ("--target rate_hz=fast --free drive", "rate_hz='fast'"),
        ("--target rate_hz=2:1 --free drive", "lower end must come first"),
        ("--target rate_hz=1 --free drive=1:2", "needs a unit"),
        ("--target rate_hz=1 --free drive=1Hz:2kHz", "past the limits of 0 to 1000 Hz"),
        ("--target rate_hz=1 --free gain=2", "needs a range"),
        ("--target rate_hz=1 --free scale.a.weight", "does not describe its network"),
        (
            "--target rate_hz=1 --free drive --seeds 1-3 --test-seeds 3-4",
            "seeds that the search does not use",
        ),
        ("--target rate_hz=1 --free drive --tolerance 5", "such as 10%"),
    ],
)
def test_bad_fit_is_refused_before_any_run(refusal, toy_lab, arguments, message):
    assert message in refusal(*RATES, *arguments.split())
    assert not toy_lab.read_steps()


def test_bad_metric_or_start_is_refused_after_one_run(toy_lab):
    with pytest.raises(InputError, match="Did you mean 'rate_hz'"):
        fit_rates({"rat_hz": 1}, "drive")
    with pytest.raises(InputError, match="'drive' is text"):
        fit_rates({"drive": 1}, "drive")
    with pytest.raises(SimulationError, match="cost must return a number"):
        fit_rates(free="drive", cost=lambda run: "low")
    assert len(toy_lab.read_steps()) == 3
