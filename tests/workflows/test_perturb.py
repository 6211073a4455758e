import csv
from pathlib import Path

import numpy as np
import pytest

import spiking
from spiking.analysis.sensitivity import compute_sensitivity
from spiking.plots.reports.robustness import create_robustness_report

RATES = ("sweep", "toy.clocks", "--form", "rate", "--jobs", 1)


def read_rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def test_draws_fill_the_range_and_checks_match_a_count_by_hand(cli, toy_lab):
    """The toy's rate is exactly drive x gain."""
    stdout = cli(*RATES, "--perturb", "10%", "--samples", 20, "--out", "a")
    table = read_rows("a/sweep.csv")
    drives, gains, rates = (
        np.array([float(row[name]) for row in table]) for name in ("drive", "gain", "rate_hz")
    )
    assert sorted(np.floor((drives - 9) * 10)) == sorted(np.floor((gains - 0.9) * 100)) == list(range(20))
    assert "duration" not in table[0] and rates == pytest.approx(drives * gains)
    held = {row["claim"]: (int(row["held"]), int(row["undefined"])) for row in read_rows("a/checks.csv")}
    learned = spiking.run("toy.learn").metrics["total"]
    assert 0 < (rates > 11).sum() < 20
    assert held == {
        "toy.true-drive": ((abs(rates - 10) <= 0.01).sum(), 0),
        "toy.true-learning": ((rates + learned > 10.5).sum(), 0),
        "toy.false": ((rates > 11).sum(), 0),
        "toy.unstable": (0, 20),
    }
    assert f"{(rates > 11).sum()} of 20  toy.false" in stdout and Path("a/sensitivity.png").exists()
    # The sweep's own runs serve two claims. The others need weights, or a negative gain.
    assert sum(not step.startswith("block") for step in toy_lab.read_steps()) == 3 * 20


def test_only_the_parameter_that_acts_matters(toy_lab):
    sweep = spiking.sweep(
        "toy.clocks", perturb=0.2, samples=16, free=["calibrated", "dur*"], claims="", form="rate", jobs=1
    )
    assert list(sweep.robustness.names) == ["gain", "duration"] and not sweep.robustness.checks
    assert sweep.robustness.influential_parameters == {"gain": 1}
    assert sweep.robustness.sensitivities["rate_hz"].correlation[0] == pytest.approx(1)
    [panel] = create_robustness_report(sweep, ["rate_hz"]).panels
    [[gain_index, duration_index]] = panel.draw().axes[0].images[0].get_array().tolist()
    assert (
        gain_index > 0.9 and duration_index == 0 != sweep.robustness.sensitivities["rate_hz"].first_order[1]
    )


def test_indices_match_the_closed_form_of_a_nonmonotonic_function():
    samples = np.random.default_rng(1).uniform(-1, 1, (4000, 3))
    result = compute_sensitivity(samples, np.abs(samples[:, 0]) - samples[:, 1] / 2)  # equal variances
    assert result.first_order == pytest.approx([0.48, 0.48, 0], abs=0.04)
    assert result.is_significant.tolist() == [True, True, False] and result.correlation[1] < -0.6


@pytest.mark.parametrize("count", [12, 64])
def test_false_positive_rate_is_at_most_the_level(count):
    rng = np.random.default_rng(count)
    outcomes = [*rng.standard_cauchy((150, count)), *(rng.random((150, count)) < 0.3)]
    alarms = [compute_sensitivity(rng.random((count, 4)), values).is_significant.any() for values in outcomes]
    assert 0.005 < np.mean(alarms) < 0.08


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--perturb 10", "such as 10%"),
        ("--perturb 10% --vary gain=1,2", "cannot be combined"),
        ("--samples 4", "apply to --perturb"),
        ("--perturb 10% --samples 1000000", "from 1 to 100000"),
        ("--perturb 10% --free gian", "Did you mean 'gain'"),
        ("--perturb 10% --free label", "is 0, or is not continuous"),
        ("--perturb 10% --claims toy.flase", "Did you mean 'toy.false'"),
    ],
)
def test_bad_perturbation_is_refused_before_any_run(refusal, toy_lab, arguments, message):
    assert message in refusal(*RATES, *arguments.split())
    assert not toy_lab.read_steps()
