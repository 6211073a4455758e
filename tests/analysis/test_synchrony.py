from dataclasses import replace

import neo
import numpy as np
import pytest
import quantities as pq
from elephant import spike_train_correlation as reference
from elephant.conversion import BinnedSpikeTrain
from hypothesis import example, given
from hypothesis import strategies as st

from spiking import analysis
from spiking.errors import InputError
from spiking.signals import Spikes, Trace, Trial


def draw_trains(seed, cells=6, rate=30, shared=0.0, duration=4):
    rng = np.random.default_rng(seed)
    common = rng.uniform(0, duration, int(rate * duration))
    independent = rng.uniform(0, duration, (cells, len(common)))
    return list(np.sort(np.where(rng.random(independent.shape) < shared, common, independent)))


def convert_to_neo(arrays):
    return [neo.SpikeTrain(times, units="s", t_stop=4) for times in arrays]


def test_sttc_matches_published_values():
    a = np.array([1.3, 7.56, 15.87, 28.23, 30.9, 34.2, 38.2, 43.2]) / 1000
    b = np.array([1.02, 2.71, 18.82, 28.46, 28.79, 43.6]) / 1000
    assert analysis.sttc([a, b], (0, 0.05)).value == pytest.approx(0.495860165593, abs=1e-12)
    for shift in (0, 1000):
        distant_pair = analysis.sttc([[5 + shift], [5.012 + shift]], (shift, 20 + shift))
        assert distant_pair.value == pytest.approx(-0.0005)


@pytest.mark.filterwarnings("ignore")  # of Elephant's own deprecated calls
@pytest.mark.parametrize("rate", [3, 30, 400])
def test_pairwise_measures_match_elephant(rate):
    arrays = draw_trains(1, rate=rate, shared=0.5)
    objects = convert_to_neo(arrays)
    binned = BinnedSpikeTrain(objects, bin_size=5 * pq.ms)
    np.testing.assert_allclose(
        analysis.correlation_matrix(objects), reference.correlation_coefficient(binned)
    )
    # Elephant widens its window by 1e-5 of the absolute time, so a spike near an edge may differ.
    tiling = [reference.spike_time_tiling_coefficient(objects[0], other, 2 * pq.ms) for other in objects]
    np.testing.assert_allclose(analysis.sttc_matrix(objects, dt=0.002)[0], tiling, atol=0.02)
    pair = (BinnedSpikeTrain(train, bin_size=1 * pq.ms) for train in objects[:2])
    counts = reference.cross_correlation_histogram(*pair, window=[-50, 50])[0].magnitude.ravel()
    np.testing.assert_allclose(analysis.cross_correlogram(*objects[:2]).counts, counts, atol=1e-6)
    np.testing.assert_allclose(analysis.correlogram_matrix(objects)[1][0, 1], counts, atol=1e-6)


@given(st.lists(st.lists(st.integers(0, 199), min_size=1, max_size=60), min_size=2, max_size=5))
@example([[k, 3 * k + 5, 199 - k] for k in range(11)])
@example([[k, 3 * k + 5, 199 - k] for k in range(12)])
def test_sttc_matches_definition_for_discrete_times(steps):
    def compute_directed_sttc(a, b):
        spike_fraction = np.mean([min(abs(t - u) for u in b) <= 5 for t in a])
        tiled_fraction = np.mean([min(abs(t + 0.5 - u) for u in b) < 5 for t in range(200)])
        return (
            1
            if spike_fraction * tiled_fraction == 1
            else (spike_fraction - tiled_fraction) / (1 - spike_fraction * tiled_fraction)
        )

    actual = analysis.sttc_matrix([7200 + np.array(train) / 1000 for train in steps], (7200, 7200.2))
    assert actual[0, -1] == pytest.approx(
        (compute_directed_sttc(steps[0], steps[-1]) + compute_directed_sttc(steps[-1], steps[0])) / 2,
        abs=1e-6,
    )


def test_large_matrix_matches_single_pair():
    arrays = draw_trains(2, cells=300, rate=200, shared=0.3, duration=8)
    for measure in (analysis.sttc_matrix, analysis.correlation_matrix):
        assert measure(arrays, (0, 8))[7, 250] == pytest.approx(
            measure([arrays[7], arrays[250]], (0, 8))[0, 1]
        )


@pytest.mark.parametrize("rates", [[1, 2, 0], [20, 30, 25], [5, 900, 5, 40], [400_000, 300_000]])
def test_pairwise_counts_are_exact_from_sparse_to_overflowing(rates):
    rng = np.random.default_rng(1)
    counts = rng.poisson(np.array(rates)[:, None] / 1000, (len(rates), 3000 if max(rates) > 1e3 else 30_000))
    length = counts.shape[1]
    spikes = [np.repeat(np.arange(length) / 1000, row) for row in counts], (0, length / 1000)
    expected = [counts[:, : length - lag] @ counts[:, lag:].T for lag in range(4)]
    actual = np.moveaxis(analysis.correlogram_matrix(*spikes, max_lag=0.003)[1], -1, 0)
    np.testing.assert_equal(actual, [products.T for products in expected[:0:-1]] + expected)
    with np.errstate(invalid="ignore"):
        np.testing.assert_allclose(analysis.correlation_matrix(*spikes, bin_width=0.001), np.corrcoef(counts))


def test_mean_measures_match_definitions():
    arrays = [*draw_trains(3, shared=0.4), np.empty(0)]
    counts = np.array([np.histogram(times, 800, (0, 4))[0] for times in arrays])
    pairs = np.corrcoef(counts[:6])[np.triu_indices(6, 1)]
    chi = np.sqrt(counts.mean(0).var() / counts.var(1).mean())
    assert analysis.mean_correlation(arrays, (0, 4)).value == pytest.approx(pairs.mean())
    assert analysis.golomb_chi(arrays, (0, 4)).value == pytest.approx(chi)
    assert analysis.golomb_chi(counts, sampling_rate=200).value == pytest.approx(chi)
    activity = analysis.multi_unit_activity(arrays, [[0, 1], [1, 2], []], (0, 4)).values
    np.testing.assert_equal(activity, [counts[:2].sum(0), counts[1:3].sum(0), 0 * counts[0]])
    pooled = analysis.multi_unit_correlation(arrays[:2], arrays[1:3], (0, 4))
    assert pooled.value == pytest.approx(np.corrcoef(activity[:2])[0, 1])


MEASURES = {
    "correlation": lambda arrays: analysis.mean_correlation(arrays, (0, 4)),
    "chi": lambda arrays: analysis.golomb_chi(arrays, (0, 4)),
    "sttc": lambda arrays: analysis.sttc(arrays[:2], (0, 4)),
    "multi-unit": lambda arrays: analysis.multi_unit_correlation(arrays[:3], arrays[3:], (0, 4)),
}


@pytest.mark.parametrize("measure", MEASURES.values(), ids=MEASURES)
def test_measure_of_identical_independent_and_silent_cells(measure):
    assert measure(draw_trains(1, shared=1)).value == pytest.approx(1)
    assert measure(draw_trains(1, shared=0.6)).p_value <= 0.05
    false_alarm_count = sum(measure(draw_trains(seed)).p_value <= 0.05 for seed in range(1, 301))
    assert false_alarm_count <= 27  # 15 ± 3.8 by chance
    silent = measure([[1.0], [], [], [], [], []])
    assert np.isnan(silent.value) and silent.reason


def test_sttc_interval_detects_shared_input():
    low, high = analysis.sttc(draw_trains(1, cells=20), (0, 4)).interval
    assert low < 0 < high < analysis.sttc(draw_trains(1, cells=20, shared=0.4), (0, 4)).interval[0]


def test_correlogram_peaks_at_delay():
    leader, *others = draw_trains(1, cells=41)
    actual = analysis.cross_correlogram(leader, leader + 0.007, (0, 4))
    assert actual.lags[actual.counts.argmax()] == pytest.approx(0.007) and actual.p_value < 0.03
    independent = [analysis.cross_correlogram(leader, other, (0, 4)) for other in others]
    assert sum(result.p_value <= 0.05 for result in independent) <= 6  # 2 ± 1.4 by chance
    counts, expected = np.sum([(result.counts, result.expected) for result in independent], axis=(0, 2))
    assert counts == pytest.approx(expected, rel=0.03)


def draw_modulated_cells(seed, gain, cell_count=10, **fields):
    """Draw independent cells at 10 Hz times ``gain``, which has a value for each millisecond."""
    rng = np.random.default_rng(seed)
    steps = np.repeat(np.arange(len(gain)), rng.poisson(cell_count * gain / 100))
    times = np.sort(steps + rng.random(len(steps))) / 1000
    return Spikes(
        rng.integers(cell_count, size=len(times)), times, (0, len(gain) / 1000), cell_count, **fields
    )


def split_groups(spikes):
    return [spikes.select_cells(range(first, spikes.size, 2)) for first in (0, 1)]


TIMES = np.arange(6000) / 1000
EDGES = np.array([0, 0.5, 1.2, 1.6, 2.4, 3, 3.4, 4.1, 4.6, 5.5, 6])
TRIALS = tuple(Trial(EDGES[k], EDGES[k + 1], EDGES[k] + 0.1) for k in range(10))
TRIAL_INDICES = EDGES.searchsorted(TIMES + 1e-4) - 1
RESPONSE = (1 + 20 * (np.abs(TIMES - EDGES[TRIAL_INDICES] - 0.15) < 0.0035)) * (0.5 + TRIAL_INDICES % 3 / 2)


@pytest.mark.parametrize(
    ("gain", "fields"),
    [
        (1 + 0.9 * np.sin(TIMES), {}),
        (1.0 * (TIMES % 3 < 2), {"gaps": ((2, 3), (5, 6))}),
        (1.0 * (TIMES % 3 < 2), {}),
        (RESPONSE, {"trials": TRIALS}),
    ],
    ids=["drift", "gaps", "undeclared pauses", "locking with gain changes"],
)
def test_null_keeps_shared_rate_changes_and_not_rhythms(gain, fields):
    p_values = [
        analysis.mean_correlation(draw_modulated_cells(seed, gain, **fields)).p_value for seed in range(30)
    ]
    assert np.sum(np.less_equal(p_values, 0.05)) <= 5  # 1.5 ± 1.2 by chance
    for hz in (7.3, 41.3):
        rhythmic = draw_modulated_cells(0, gain * (1 + np.cos(2 * np.pi * hz * TIMES)), 50, **fields)
        assert analysis.mean_correlation(rhythmic).p_value <= 0.01


def test_locked_response_is_expected_only_with_trials():
    spikes = draw_modulated_cells(0, RESPONSE, 40, trials=TRIALS)
    locked = analysis.cross_correlogram(*split_groups(spikes))
    assert locked.expected[45:56].sum() == pytest.approx(locked.counts[45:56].sum(), rel=0.1)
    unaligned = analysis.cross_correlogram(*split_groups(replace(spikes, trials=())))
    assert unaligned.p_value <= 0.01 and unaligned.expected[50] < 0.6 * locked.expected[50]


def test_values_exclude_gaps():
    spikes = draw_modulated_cells(0, 1.0 * (TIMES < 2))
    paused, cropped = replace(spikes, gaps=((2, 6),)), spikes.during((0, 2))
    for measure in (analysis.mean_correlation, analysis.golomb_chi, analysis.sttc):
        assert measure(paused).value == pytest.approx(measure(cropped).value)
    np.testing.assert_allclose(analysis.correlation_matrix(paused), analysis.correlation_matrix(cropped))
    voltages = np.random.default_rng(0).normal(size=(3, 2000))
    padded = Trace(np.pad(voltages, [(0, 0), (0, 500)], constant_values=np.nan), 0, 0.001)
    assert analysis.golomb_chi(padded) == analysis.golomb_chi(voltages, sampling_rate=1000)


def test_no_coincidence_spans_a_trial_boundary():
    spikes = Spikes(
        np.arange(2), np.array([0.999, 1.001]), (0, 2), 2, trials=(Trial(0, 1, 0), Trial(1, 2, 1))
    )
    assert analysis.sttc(spikes).value == pytest.approx(-0.003)
    assert not analysis.correlogram_matrix(spikes)[1][0, 1].any()
    assert not analysis.cross_correlogram(*split_groups(spikes)).counts.any()


def test_scale_below_resolution_is_not_tested():
    spikes = draw_modulated_cells(0, np.ones(20_000))
    binned = replace(spikes, times=spikes.times // 0.025 * 0.025, resolution=0.025)
    for measure in (analysis.mean_correlation, analysis.golomb_chi, analysis.sttc):
        assert np.isnan(measure(binned).value) and "resolution of 0.025 s" in measure(binned).reason
    assert analysis.sttc(binned, dt=0.025).value == pytest.approx(0, abs=0.03)
    assert analysis.cross_correlogram(*split_groups(binned)).lags == pytest.approx(np.arange(-2, 3) * 0.025)
    with pytest.raises(InputError, match="below the spikes' time resolution"):
        analysis.correlation_matrix(binned)


def test_chunks_of_a_long_recording_add_up():
    a, b = draw_trains(1, cells=2, rate=100, shared=0.5, duration=400)
    a_counts, b_counts = (
        np.bincount((times * 1000 + 1e-6).astype(int), minlength=400_000) for times in (a, b)
    )
    counts = analysis.cross_correlogram(a, b, (0, 400), surrogates=0).counts
    assert counts[[0, 50, 100]].tolist() == [
        a_counts[50:] @ b_counts[:-50],
        a_counts @ b_counts,
        a_counts[:-50] @ b_counts[50:],
    ]
    correlation = analysis.mean_correlation([a, b], (0, 400), bin_width=0.001, surrogates=0)
    assert correlation.value == pytest.approx(np.corrcoef(a_counts, b_counts)[0, 1])

    def compute_directed_sttc(a, b):
        spike_fraction = np.mean(b.searchsorted(a + 0.005) > b.searchsorted(a - 0.005))
        tiled_fraction = (np.minimum(np.diff(b), 0.01).sum() + 0.01) / 400
        return (spike_fraction - tiled_fraction) / (1 - spike_fraction * tiled_fraction)

    expected = (compute_directed_sttc(a, b) + compute_directed_sttc(b, a)) / 2
    assert analysis.sttc_matrix([a, b], (0, 400))[0, 1] == pytest.approx(expected, abs=5e-5)


def test_cell_count_above_limit_is_rejected():
    with pytest.raises(InputError, match="limit of 5,000"):
        analysis.sttc_matrix(Spikes(np.zeros(1, int), np.zeros(1), (0, 1), 10**5))


@pytest.mark.parametrize("measure", [analysis.mean_correlation, analysis.sttc])
def test_window_above_bin_limit_is_rejected(measure):
    with pytest.raises(InputError, match="limit of 200,000,000 bins"):
        measure([[1.0], [7e8]], (0, 1e9))
