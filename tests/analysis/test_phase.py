import numpy as np
import pytest
from scipy.io import loadmat

from spiking import analysis
from spiking.signals import Trace

TIMES = np.arange(20_000) / 1000
NOISE = np.random.default_rng(1).normal(size=len(TIMES))
BETA = Trace(np.cos(2 * np.pi * 20 * TIMES), 0, 0.001)


def draw_locked_spikes(rng, count, concentration, phase=0.0):
    return (rng.integers(20, 380, count) + rng.vonmises(phase, concentration, count) / (2 * np.pi)) / 20


def test_case_study_recording_matches_known_values(shared_data):
    data = loadmat(shared_data / "spikes-LFP-1.mat")
    trials, samples = np.nonzero(data["n"])
    spikes = (trials, samples / 1000)
    actual = analysis.phase_locking(spikes, data["y"], (40, 50), sampling_rate=1000)
    assert (actual.spikes, round(actual.plv, 6), round(actual.ppc, 6)) == (8876, 0.119665, 0.014209)
    assert actual.p_value < 1e-6 and 0 < actual.interval[0] < actual.ppc < actual.interval[1]
    coherence = analysis.spike_field_coherence(spikes, data["y"], sampling_rate=1000)
    assert coherence.magnitude[[45, 10]] == pytest.approx([0.73978, 0.07786], abs=5e-6)
    assert coherence.find_peak((1, 100))[0] == 45
    assert analysis.find_rhythm(data["y"], sampling_rate=1000, trials=True).peak_hz == 10
    rng = np.random.default_rng(1)
    # These three expected means come from random subsets too, and carry their sampling error.
    for size, plv in ((10, 0.304), (50, 0.168), (1000, 0.122)):
        subsets = [rng.choice(actual.phases, size, replace=False) for _ in range(3000)]
        assert np.mean([analysis.compute_phase_locking_value(s) for s in subsets]) == pytest.approx(
            plv, abs=0.015
        )
        assert np.mean([analysis.compute_pairwise_phase_consistency(s) for s in subsets]) == pytest.approx(
            0.0143, abs=0.006
        )


def test_small_samples_bias_plv_but_not_ppc():
    small_samples = np.random.default_rng(1).vonmises(0, 1, (4000, 5))
    expected = 0.44639**2  # I1(1) / I0(1), squared
    consistencies = [analysis.compute_pairwise_phase_consistency(phases) for phases in small_samples]
    assert np.mean(consistencies) == pytest.approx(expected, abs=0.015)
    assert np.mean([analysis.compute_phase_locking_value(p) for p in small_samples]) > 0.55
    assert analysis.compute_pairwise_phase_consistency(small_samples) == pytest.approx(expected, abs=0.015)


def test_locking_recovers_phase_and_strength():
    actual = analysis.phase_locking(
        draw_locked_spikes(np.random.default_rng(1), 3000, 1, phase=2), BETA, "beta"
    )
    assert actual.phase == pytest.approx(2, abs=0.08) and actual.interval[0] < 0.44639**2 < actual.interval[1]


def test_phase_is_exact_across_filter_chunks():
    field = Trace(np.cos(2 * np.pi * 20.3 * np.arange(600_000) / 1000), 0, 0.001)
    times = np.arange(5, 595, 0.0107)
    phases = analysis.phase_locking(times, field, "beta").phases
    np.testing.assert_allclose(np.exp(1j * phases), np.exp(2j * np.pi * 20.3 * times), atol=2e-3)


def test_phase_interpolation_wraps_at_pi():
    field = Trace(np.cos(2 * np.pi * 20 * (TIMES - 0.0005)), 0, 0.001)
    phases = analysis.phase_locking([10.0255, 11.0255], field, "beta").phases
    assert np.abs(phases) == pytest.approx([np.pi, np.pi], abs=0.01)


@pytest.mark.parametrize("times", [[], [3.0]])
def test_fewer_than_two_spikes_give_nan(times):
    actual = analysis.phase_locking(times, BETA, "beta")
    assert np.isnan([actual.ppc, actual.plv]).all() and actual.reason and actual.spikes == len(times)


def test_spike_bursts_do_not_inflate_significance():
    rng = np.random.default_rng(1)
    bursty = (rng.uniform(0, 19, (60, 100, 1)) + np.arange(5) * 0.002).reshape(60, -1)
    assert sum(analysis.phase_locking(t, BETA, "beta").p_value < 0.05 for t in bursty) <= 6


def test_population_locking_excludes_own_spikes():
    rng = np.random.default_rng(1)
    unlocked = [analysis.population_locking(rng.uniform(0, 5, (4, 50)), "beta", (0, 5)) for _ in range(60)]
    assert abs(np.mean([locking.ppc for locking in unlocked])) < 0.015
    assert sum(locking.p_value < 0.05 for locking in unlocked) <= 6
    actual = analysis.population_locking(
        [draw_locked_spikes(rng, 400, 4) for _ in range(200)], "beta", (0, 20)
    )
    assert (actual.ppc, actual.phase) == pytest.approx((0.86352**2, 0), abs=0.03) and actual.p_value < 0.001


@pytest.mark.parametrize("depth", [0, 0.5])
def test_modulation_index_matches_analytic_value(depth):
    slow = 2 * np.pi * 6 * TIMES
    field = np.cos(slow) + 0.3 * (1 + depth * np.cos(slow)) * np.cos(2 * np.pi * 61.3 * TIMES) + 0.05 * NOISE
    actual = analysis.phase_amplitude_coupling(field, "theta", (35, 100), sampling_rate=1000)
    probabilities = (1 + depth * np.cos(np.linspace(-np.pi, np.pi, 37)[1::2])) / 18
    expected = 1 + (probabilities * np.log(probabilities)).sum() / np.log(18)
    assert actual.value == pytest.approx(expected, rel=0.05, abs=1e-4)
    assert (actual.p_value < 0.01) == bool(depth)


def test_synthetic_bursts_are_counted_and_timed():
    gate = (TIMES % 2 > 1) & (TIMES % 2 <= 1.3)
    actual = analysis.find_bursts(gate * BETA.values + 0.1 * NOISE, "beta", sampling_rate=1000, threshold=4)
    np.testing.assert_allclose(actual.onsets, np.arange(1, 20, 2), atol=0.02)
    assert (actual.rate.value, actual.duration.value) == pytest.approx((0.5, 0.3), abs=0.01)
    assert actual.rate.interval == pytest.approx((4.795 / 20, 18.39 / 20), abs=1e-3)
    steady = analysis.find_bursts(BETA, "beta")
    assert steady.rate.value == 0 and steady.duration.reason
