from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import linregress

from spiking.analysis.agreement import rate_agreement
from spiking.errors import InputError


def simulate_poisson_counts(seed, trial_count=6, stimulus_count=8, cell_count=30):
    rng = np.random.default_rng(seed)
    true_rates = rng.uniform(5, 60, (stimulus_count, cell_count))
    return true_rates, rng.poisson(true_rates, (trial_count, stimulus_count, cell_count)).astype(float)


def test_statistics_match_hand_calculation():
    fit = rate_agreement([[12, 20, 31]], [[[9, 19, 29]], [[11, 21, 31]]])
    assert fit.responses == 3
    assert fit.r_squared == pytest.approx(1 - 5 / 200)
    assert (fit.bias_hz, fit.error_hz) == pytest.approx((1, np.sqrt(5 / 3)))
    assert fit.ceiling == pytest.approx(1 - 3 / 200)
    assert fit.floor_hz == pytest.approx(np.sqrt(5 / 3 - 1))


def test_slope_matches_least_squares():
    true_rates, trials = simulate_poisson_counts(0)
    expected = linregress(1.2 * true_rates.ravel(), trials.mean(0).ravel()).slope
    assert rate_agreement(1.2 * true_rates, trials).slope == pytest.approx(expected)


def test_ceiling_and_error_by_trials_average_all_splits():
    true_rates, trials = simulate_poisson_counts(1)
    fit = rate_agreement(true_rates, trials)
    halves = [2 * (trials[list(half)].mean(0) - trials.mean(0)) for half in combinations(range(6), 3)]
    assert fit.ceiling == pytest.approx(1 - np.mean(np.square(halves)) / 4 / trials.mean(0).var())
    for count, error in enumerate(fit.error_by_trials, 1):
        errors = [trials[list(subset)].mean(0) - true_rates for subset in combinations(range(6), count)]
        assert error == pytest.approx(np.sqrt(np.mean(np.square(errors))))


def test_floor_equals_systematic_error():
    true_rates, trials = simulate_poisson_counts(2, cell_count=400)
    assert rate_agreement(true_rates + 3, trials).floor_hz == pytest.approx(3, abs=0.15)


@given(st.integers(0, 1000), st.integers(1, 200))
def test_silent_and_unobserved_cells_are_ignored(seed, extra_cell_count):
    true_rates, trials = simulate_poisson_counts(seed)
    silent = np.random.default_rng(seed).choice([0, 0.5, np.nan], (8, extra_cell_count))
    padded = np.concatenate([trials, np.zeros((6, 8, extra_cell_count))], axis=2)
    fit, expected = (
        rate_agreement(np.hstack([true_rates, silent]), padded),
        rate_agreement(true_rates, trials),
    )
    assert (fit.responses, fit.r_squared) == (expected.responses, pytest.approx(expected.r_squared))


def test_cell_active_in_one_form_lowers_r_squared():
    assert rate_agreement([[10, 20, 30, 0]], [[[10, 20, 0, 30]]]).r_squared == pytest.approx(1 - 1800 / 500)


def test_population_means_give_zero_r_squared():
    _, trials = simulate_poisson_counts(3)
    counts = {"slow": trials, "fast": trials + 200}
    means = {name: np.full(trials.shape[1:], values.mean()) for name, values in counts.items()}
    assert rate_agreement(means, counts).r_squared == pytest.approx(0, abs=1e-9)


def test_intervals_cover_true_bias_with_correlated_errors():
    covered_count = 0
    for seed in range(60):
        true_rates, trials = simulate_poisson_counts(seed, stimulus_count=20)
        shared_errors = np.random.default_rng([seed, 1]).normal(2, 1, (20, 1))
        low, high = rate_agreement(true_rates + shared_errors, trials).intervals["bias_hz"]
        covered_count += low < 2 < high
    assert covered_count >= 54


def test_undefined_statistics_are_nan():
    one_trial = rate_agreement([[10, 20]], [[[11, 19]]])
    assert np.isnan([one_trial.ceiling, one_trial.floor_hz]).all()
    assert list(one_trial.error_by_trials) == [1]
    assert np.isnan(rate_agreement([[10.1, 10.1]], [[[10.1, 10.1]]]).r_squared)


@pytest.mark.parametrize(
    ("rates", "trials"),
    [
        ([[1, 2]], [[1, 2]]),
        ([1, 2], [[1, 2]]),
        ({"a": [[1]]}, {"b": [[[1]]]}),
        ([[np.inf]], [[[1]]]),
        ({}, {}),
    ],
)
def test_mismatched_arrays_are_rejected(rates, trials):
    with pytest.raises(InputError):
        rate_agreement(rates, trials)
