import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from spiking import analysis
from spiking.analysis.trials.summary import compute_trial_metrics, format_trial_conclusion
from spiking.errors import InputError
from spiking.signals import Epochs, Spikes, Trace, Trial

RAMP = Trace(np.arange(20_000.0), 0, 0.001)
GAMMA = {"gamma": (32, 48)}


def create_events(starts, duration=0.0, labels=None):
    starts = np.asarray(starts, float)
    return Epochs(tuple(labels or ["event"] * len(starts)), starts, starts + duration)


def draw_trials(rates, cell_count=1, seed=0, labels=None):
    """Poisson trials from rates with shape (trials, 1 ms bins), whose onset is at 0.3 s."""
    rng = np.random.default_rng(seed)
    bins = np.repeat(np.arange(rates.size), rng.poisson(rates.ravel() * cell_count / 1000))
    times = np.sort(bins + rng.random(len(bins))) / 1000
    spikes = Spikes(rng.integers(cell_count, size=len(bins)), times, (0, rates.size / 1000), cell_count)
    duration = rates.shape[1] / 1000
    events = create_events(0.3 + duration * np.arange(len(rates)), labels=labels)
    return analysis.cut_trials(spikes, events=events, window=(-0.3, duration - 0.3))


@pytest.mark.parametrize("origin", [0, 1.7e9])
def test_trials_hold_their_samples_and_spikes_and_exclude_unobserved_time(origin):
    field = replace(RAMP, values=np.where(RAMP.values // 100 == 90, np.nan, RAMP.values), start=origin)
    times = origin + np.array([2.5, 3.25, 4.0, 15.125])
    spikes = Spikes(np.zeros(4, int), times, (origin, origin + 20), 2, gaps=((origin + 12, origin + 13),))
    events = create_events(origin + np.array([15, 0.2, 3, 8.5, 11.5, 19.5, 30]), labels="abcdefg")
    trials = analysis.cut_trials(spikes, field, events=events, window=(-0.5, 1))
    assert (trials.labels, trials.excluded_count, trials.cell_count) == (("c", "a"), 5, 2)
    np.testing.assert_array_equal(trials.get_channel().values, np.add.outer([2500, 14_500], range(1500)))
    assert (trials.spikes.cells.tolist(), trials.spikes.times.tolist()) == ([0, 0, 1], [-0.5, 0.25, 0.125])
    assert trials.field.start == pytest.approx(-0.5, abs=1e-6)


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        (create_events([0.1, 3, 6, 9, 12, 15]), (-0.5, 1)),
        (create_events([1, 1.6, 2.2]), (-0.2, 0.4)),
        (create_events([0.05, 0.3, 0.55], 0.2), (-0.05, 0.2)),
        (create_events([1, 5, 9], 3), (-0.5, 3)),
        (create_events([0, 2, 4], 2), (0, 2)),
        (create_events([1, 4, 7], 0.01), (-0.5, 1)),
    ],
)
def test_default_window_fits_between_events(events, expected):
    assert analysis.cut_trials(field=RAMP, events=events).window == pytest.approx(expected)


def test_own_trials_are_cut_whole_and_never_across_their_boundary():
    field = replace(RAMP, trials=(Trial(0, 2, 1), Trial(2, 4.5, 3), Trial(4.5, 7.5, 5.5)))
    trials = analysis.cut_trials(field=field)
    assert (trials.window, trials.onsets.tolist()) == ((-1, 1), [1, 3, 5.5])
    assert analysis.cut_trials(field=field, window=(-1, 1.5)).onsets.tolist() == [3, 5.5]


def test_psth_interval_covers_the_rate_and_bins_follow_the_resolution():
    for rate in (2, 100):
        psth = analysis.compute_psth(draw_trials(np.full((30, 4000), rate), 2), bin_width=0.01)
        assert psth.mean.mean() == pytest.approx(rate, rel=0.15)
        assert np.mean((psth.low <= rate) & (rate <= psth.high)) > 0.92
    assert np.mean(psth.high - psth.low) == pytest.approx(2 * 2.045 * np.sqrt(100 / 0.6), rel=0.05)
    clocked = Spikes(np.zeros(400, int), 0.025 * np.arange(400), (0, 10), 1, resolution=0.025)
    trials = analysis.cut_trials(clocked, events=[1, 3.01, 5.5])
    assert analysis.compute_psth(trials, bin_width=0.03).mean == pytest.approx(40)
    assert analysis.analyze_trials(trials).maps["spikes"].power.frequencies.max() < 20


def test_power_and_inter_trial_coherence_equal_mne():
    from mne.time_frequency import tfr_array_morlet

    trials = Trace(np.random.default_rng(0).normal(size=(9, 500)) + np.sin(np.arange(500) / 2), -1, 0.004)
    frequencies, cycles = np.array([8.0, 20, 60]), np.array([3, 5, 7])
    transform = analysis.compute_time_frequency(
        trials, frequencies=frequencies, cycles=cycles, times=trials.times
    )
    power, itc = analysis.compute_trial_power(transform), analysis.compute_inter_trial_coherence(transform)

    def compute_reference(values, output):
        return tfr_array_morlet(values[:, None], 250, frequencies, cycles, output=output)[0]

    mean = trials.values.mean(0, keepdims=True)
    for actual, expected in [
        (power.total / 0.004, compute_reference(trials.values, "avg_power")),
        (power.evoked / 0.004, compute_reference(mean, "avg_power")),
        (power.induced / 0.004, compute_reference(trials.values - mean, "avg_power")),
        (itc.magnitude, compute_reference(trials.values, "itc")),
    ]:
        np.testing.assert_allclose(actual[:, 75:-75], expected[:, 75:-75], rtol=1e-4, atol=1e-5)
    edge_counts = np.ceil(2.5 * cycles / (2 * np.pi * frequencies) / 0.004)
    np.testing.assert_array_equal(np.isnan(power.total).sum(1), 2 * edge_counts)
    shifted = replace(trials, values=trials.values + 1e6)
    np.testing.assert_allclose(
        *(analysis.compute_time_frequency(each).coefficients for each in (trials, shifted)), atol=1e-6
    )


@pytest.mark.parametrize("shape", [(40,), (8, 12)])
def test_cluster_test_equals_mne(shape):
    from mne.stats import permutation_cluster_test, ttest_ind_no_p

    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(9, *shape)), rng.normal(size=(14, *shape))
    a[..., 2:5] += 1.2
    b[..., 5:8] += 1
    test = analysis.run_cluster_test(a, b, permutations=200, seed=3)
    options = {"n_permutations": 200, "stat_fun": ttest_ind_no_p, "verbose": "error"}
    t_values, clusters, p_values, _ = permutation_cluster_test(
        [a, b], stats.t.ppf(0.975, 21), rng=np.random.default_rng(3), **options
    )
    np.testing.assert_allclose(test.t_values, t_values)
    assert len(clusters) == len(test.masses) > 1 and test.p_value < 0.05
    for cluster, p_value in zip(clusters, p_values, strict=True):
        [index] = set(test.cluster_indices[cluster])
        assert (test.masses[index], test.p_values[index]) == pytest.approx((t_values[cluster].sum(), p_value))


def test_cluster_test_keeps_its_level_and_ignores_constant_and_missing_points():
    p_values = []
    for seed in range(200):
        values = np.random.default_rng(seed).exponential(size=(20, 30)).cumsum(1)
        values = values[:, 3:] - values[:, :-3]
        values[:, 0], values[0, 1] = 0.1, np.nan
        test = analysis.run_cluster_test(values[:7], values[7:], permutations=40, seed=seed)
        p_values.append(test.p_value)
    assert test.t_values[0] == 0 and np.isnan(test.t_values[1])
    assert 2 <= np.sum(np.array(p_values) <= 0.05) <= stats.binom.ppf(0.99, 200, 0.05)


def test_coherence_matches_shared_variance_and_ignores_a_shared_evoked_response():
    shared, first, second = np.random.default_rng(0).normal(size=(3, 200, 250))
    evoked = 5 * np.sin(np.arange(250))

    def compute_coherence(a, b):
        return analysis.compute_trial_coherence(
            *(analysis.compute_time_frequency(Trace(x, 0, 0.004), frequencies=[20, 40]) for x in (a, b))
        )

    coupled = compute_coherence(shared + first, np.roll(shared, 1, axis=1) + second)
    assert np.nanmean(coupled.magnitude[0]) == pytest.approx(0.5, abs=0.03)
    assert np.nanmean(coupled.phase[1]) == pytest.approx(2 * np.pi * 40 * 0.004, abs=0.06)
    assert np.nanmax(coupled.p_values) < 0.01
    assert np.nanmin(compute_coherence(evoked + first, evoked + second).p_values) > 0.01


def test_evoked_response_of_one_label_is_neither_induced_nor_coherent():
    labels, time = ["a", "b"] * 30, 0.004 * np.arange(-125, 125)
    evoked = np.outer(np.equal(labels, "a"), 3 * (time > 0) * np.sin(2 * np.pi * 20 * time))
    a, b = (
        analysis.compute_time_frequency(Trace(evoked + noise, -0.5, 0.004), frequencies=20)
        for noise in np.random.default_rng(0).normal(size=(2, *evoked.shape))
    )
    pooled, separate = (analysis.compute_trial_power(a, (-0.5, 0), labels=each) for each in ((), labels))
    assert np.nanmax(pooled.induced_db) > 10 and np.nanmin(separate.induced_p_values) > 0.01
    np.testing.assert_allclose(separate.total, pooled.total)
    assert np.nanmin(analysis.compute_trial_coherence(a, b, labels=labels).p_values) > 0.01


def test_rate_step_is_not_reported_as_induced_power():
    rates = np.full((60, 800), 10.0)
    rates[::2, 300:] *= 1 + 3 * np.minimum(np.arange(500) / 100, 1)
    result = analysis.analyze_trials(draw_trials(rates, 20, labels="ab" * 30), bands=GAMMA)
    metrics = compute_trial_metrics(result)
    assert (metrics["psth.baseline_rate_hz"], metrics["label.a.response_rate_hz"]) == pytest.approx(
        (10, 37), rel=0.05
    )
    assert (metrics["contrast.psth.direction"], metrics["contrast.spikes.clusters"]) == ("higher", 0)
    assert np.isnan(metrics["spikes.induced_increase_db"]) and np.isnan(metrics["spikes.itc"])
    assert np.nanmean(result.maps["spikes"].power.total) == pytest.approx(1, abs=0.07)


def test_sparse_spikes_are_not_phase_locked():
    transform = analysis.compute_time_frequency(draw_trials(np.full((1500, 700), 8)), frequencies=[8, 12, 40])
    assert np.nanmin(analysis.compute_inter_trial_coherence(transform).p_values) > 0.01


@pytest.mark.filterwarnings("error")
def test_silence_and_constant_field_have_no_response():
    spikes, field = (
        Spikes(np.zeros(0, int), np.zeros(0), (0, 20), 3),
        Trace(np.full((2, 4000), 0.1), 0, 0.005),
    )
    trials = analysis.cut_trials(spikes, field, events=create_events([1, 4, 7, 10], labels="abab"))
    conclusion = format_trial_conclusion(analysis.analyze_trials(trials, bands=GAMMA))
    assert "no response is significant" in conclusion and conclusion.count("(p = 1)") == 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: analysis.cut_trials(field=RAMP), "events must hold"),
        (lambda: analysis.cut_trials(RAMP, events=[1]), "spikes must be Spikes"),
        (lambda: analysis.cut_trials(field=RAMP, events=[1], window=(1, 0)), r"window=\(1, 0\)"),
        (
            lambda: analysis.compute_time_frequency(Trace(np.ones((2, 9)), 0, 0.01), frequencies=50),
            "half the",
        ),
        (lambda: analysis.run_cluster_test(np.ones((1, 3)), np.ones((4, 3))), "at least 2 trials"),
        (
            lambda: analysis.analyze_trials(analysis.cut_trials(field=RAMP, events=[1, 5]), baseline=(-2, 0)),
            "outside the trial window",
        ),
    ],
)
def test_invalid_arguments_are_rejected(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_manual_example_separates_evoked_from_induced_power():
    names = {}
    exec(
        re.search(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/trials.md").read_text(), re.S)[
            1
        ],
        names,
    )
    power, test = names["power"], names["test"]

    def find_peak(values):
        row, column = np.unravel_index(np.nanargmax(values), values.shape)
        return power.frequencies[row], power.times[column]

    assert find_peak(power.evoked_ratio) == pytest.approx((10, 0.15), rel=0.21)
    assert find_peak(names["itc"].magnitude) == pytest.approx((10, 0.15), rel=0.3)
    assert find_peak(power.induced_db) == pytest.approx((45, 0.5), rel=0.1)
    assert find_peak(test.t_values) == pytest.approx((45, 0.5), rel=0.15) and test.p_value == 0.001
