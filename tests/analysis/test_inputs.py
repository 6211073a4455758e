from dataclasses import replace

import neo
import numpy as np
import pandas as pd
import pynapple as nap
import pytest
import quantities as pq
from hypothesis import given, settings
from hypothesis import strategies as st

from spiking import analysis
from spiking.analysis.inputs import compute_train_rates, get_continuous_intervals
from spiking.errors import InputError
from spiking.result import Recording, Run
from spiking.signals import Rates, Spikes, Trace, Trial

TRAINS = [np.array([0.1, 0.5]), np.array([0.3])]
SPIKES = Spikes(np.array([0, 1, 0]), np.array([0.1, 0.3, 0.5]), (0, 1), 2)


def create_run(form="spiking", **conditions):
    return Run("test", 1, form, {}, conditions)


@pytest.mark.parametrize(
    ("source", "window"),
    [
        (TRAINS, (0, 1)),
        (dict(enumerate(TRAINS)), (0, 1)),
        ({"a": SPIKES.select_cells([0]), "b": SPIKES.select_cells([1])}, None),
        (([0, 0, 1], [0.5, 0.1, 0.3]), (0 * pq.ms, 1000 * pq.ms)),
        ([neo.SpikeTrain(1000 * times, units="ms", t_stop=1000) for times in TRAINS], None),
        ([[100 * pq.ms, 0.5 * pq.s], [300 * pq.ms]], (0, 1)),
        (pd.DataFrame({"unit": ["a", "b", "a"], "time_ms": [100, 300, 500]}), (0, 1)),
        (pd.Series(SPIKES.times, pd.Index([4, 7, 4], name="cell")), (0, 1)),
        (pd.DataFrame({"spike_times": TRAINS}), (0, 1)),
        ([pd.Series(pd.to_timedelta(times, "s")) for times in TRAINS], (0, 1)),
        (create_run(only=Recording({"a": SPIKES.select_cells([0]), "b": SPIKES.select_cells([1])})), None),
    ],
)
def test_as_spikes_accepts_each_input_type(source, window):
    spikes = analysis.as_spikes(source, window)
    assert (spikes.cells.tolist(), spikes.window, spikes.size) == ([0, 1, 0], (0, 1), 2)
    np.testing.assert_allclose(spikes.times, SPIKES.times)


def test_brian2_monitors_are_converted():
    import brian2 as b2

    target, b2.prefs.codegen.target = b2.prefs.codegen.target, "numpy"
    try:
        cells = b2.NeuronGroup(
            3, "dv/dt = i * 100 * Hz : 1", threshold="v > 0.999", reset="v = 0", method="euler"
        )
        spikes, voltage = b2.SpikeMonitor(cells), b2.StateMonitor(cells, "v", record=True)
        b2.Network(cells, spikes, voltage).run(100 * b2.ms, namespace={"Hz": b2.Hz})
    finally:
        b2.prefs.codegen.target = target
    assert analysis.as_spikes(spikes, (0 * b2.ms, 100 * b2.ms)).rates().values.tolist() == [0, 100, 200]
    assert analysis.as_spikes([100 * b2.ms, 0.2 * b2.second], (0, 1)).times.tolist() == [0.1, 0.2]
    with pytest.raises(InputError, match="unit of time"):
        analysis.as_spikes([1, 2] * b2.mV, (0, 1))
    spectrum = analysis.welch(voltage)
    assert spectrum.frequencies[spectrum.power[1:].argmax(1)] == pytest.approx([100, 200])


def test_neo_signal_retains_times_and_unit():
    field = neo.AnalogSignal(np.arange(20).reshape(10, 2), "mV", sampling_rate=1 * pq.kHz, t_start=2 * pq.s)
    trace = analysis.as_trace(field, (2.002, 2.005))
    assert (trace.values.tolist(), trace.unit) == ([[4, 6, 8], [5, 7, 9]], "mV")


def test_list_of_quantities_retains_its_unit():
    assert analysis.as_spikes([100 * pq.ms, 200 * pq.ms], (0, 1)).times.tolist() == [0.1, 0.2]
    trace = analysis.as_trace([1 * pq.mV, 2 * pq.V], sampling_rate=1)
    assert (trace.values.tolist(), trace.unit) == ([1, 2000], "mV")


def test_pynapple_objects_retain_their_support_and_axes():
    support = nap.IntervalSet([0, 0.45], [0.35, 1])
    group = nap.TsGroup({3: nap.Ts(TRAINS[0]), 8: nap.Ts([0.3, 0.4])}, time_support=support)
    spikes = analysis.as_spikes(group)
    assert (spikes.cells.tolist(), spikes.labels, spikes.gaps) == ([0, 1, 0], ("3", "8"), ((0.35, 0.45),))
    assert analysis.as_spikes(nap.Ts(TRAINS[0])).times.tolist() == [0.1, 0.5]
    assert analysis.as_spikes(nap.Ts(TRAINS[0]), (0, 1)).window == (0, 1)
    assert analysis.as_spikes([0.1, 0.4, 0.5], support).times.tolist() == [0.1, 0.5]

    frame = nap.TsdFrame(np.arange(10) / 10, np.arange(20).reshape(10, 2))
    expected = np.where(np.arange(10) == 4, np.nan, frame.d.T)
    np.testing.assert_equal(analysis.as_trace(frame.restrict(support)).values, expected)
    np.testing.assert_equal(analysis.as_trace(frame[:, 0], support).values, expected[0])


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"a": [1, 2, 3], "b": [4, 5, 6]}, [2.0, 2.1, 2.3]),
        pd.DataFrame({"a": [1, 2, 3], "b": [4, 5, 6]}, pd.to_timedelta([2000, 2100, 2300], "ms")),
        pd.DataFrame({"time (ms)": [2000, 2100, 2300], "a": [1, 2, 3], "b": [4, 5, 6]}),
    ],
)
def test_table_of_samples_retains_its_times(table):
    trace = analysis.as_trace(table)
    np.testing.assert_equal(trace.values, [[1, 2, np.nan, 3], [4, 5, np.nan, 6]])
    assert (trace.start, trace.step) == pytest.approx((2, 0.1))
    with pytest.raises(InputError, match="own times give 10 Hz"):
        analysis.as_trace(table, sampling_rate=1000)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame({"a": [0.1], "b": [0.2]}), "role of the columns"),
        (pd.DataFrame({"trial": [0], "cell": [0], "time": [0.1]}), "has trials"),
        (pd.Series(1, np.cumsum([0.01, 0.02, 0.002, 0.05, 0.03, 0.013])), "even steps"),
    ],
)
def test_ambiguous_table_is_rejected(table, message):
    with pytest.raises(InputError, match=message):
        analysis.welch(table, (0, 0.1))


def test_coarse_grid_of_plain_times_is_their_resolution():
    trains = np.random.default_rng(0).integers(400, size=(5, 60)) * 0.025
    assert analysis.as_spikes(trains, (0, 10)).resolution == pytest.approx(0.025)
    assert analysis.as_spikes(trains / 25, (0, 10)).resolution == 0


RATES = Rates(np.ones(3), (0, 1))


@pytest.mark.parametrize(
    "measure", [analysis.find_rhythm, analysis.sttc, analysis.golomb_chi, analysis.welch]
)
@pytest.mark.parametrize(
    ("source", "window", "message"),
    [
        (RATES, None, "was given mean rates"),
        (create_run("spiking", a=Recording(rates={"e": RATES})), None, "no spikes were recorded"),
        (create_run("rate", a=Recording(rates={"e": RATES}), b=Recording()), None, "a rate form has none"),
        (create_run(a=Recording({"e": SPIKES}), b=Recording()), None, r"as run\['a'\]"),
        (TRAINS, None, "Give window"),
        ("spikes.csv", (0, 1), "A str is not spikes"),
        (neo.Block(), None, "block's segments"),
        (TRAINS, (1, 0), "not valid"),
        (SPIKES, (0, 2), "outside the recording"),
        ([[0.1, np.nan]], (0, 1), "NaN"),
    ],
)
def test_invalid_spike_input_is_rejected(measure, source, window, message):
    with pytest.raises(InputError, match=message):
        measure(source, window)


@pytest.mark.parametrize("start", [0, 0.3, 7200, 10_000])
def test_uniform_spikes_fill_bins_equally(start):
    rate = analysis.population_rate(start + np.arange(20_000) * 1e-4, (start, start + 2))
    assert rate.values.tolist() == [10_000] * 2000


def test_continuous_intervals_are_cut_at_gaps_and_trial_boundaries():
    trials = (Trial(0, 0.2, 0), Trial(0.2, 0.4, 0.2), Trial(0.65, 0.9, 0.7))
    spikes = replace(SPIKES, gaps=((0.6, 0.7),), trials=trials)
    expected = [(0, 0.2), (0.2, 0.4), (0.4, 0.6), (0.7, 0.9), (0.9, 1)]
    np.testing.assert_allclose(get_continuous_intervals(spikes), expected)
    np.testing.assert_allclose(get_continuous_intervals(analysis.population_rate(spikes)), expected)
    assert analysis.as_spikes(spikes, (0.3, 0.5)).trials == (Trial(0.3, 0.4, 0.2),)
    with pytest.raises(InputError, match="No time from"):
        analysis.as_spikes(spikes, (0.6, 0.7))


def test_rate_is_nan_in_bins_that_overlap_a_gap():
    spikes = replace(SPIKES, gaps=((0.2, 0.3), (0.65, 0.75), (3, 4)))
    expected = np.isin(np.arange(10), [2, 6, 7])
    assert (np.isnan(analysis.population_rate(spikes, bin_width=0.1).values) == expected).all()
    assert (np.isnan(compute_train_rates(spikes, bin_width=0.1).values) == expected).all()


@pytest.mark.parametrize(("resolution", "step"), [(0.025, 0.025), (0.0003, 0.0009), (1 / 30_000, 0.001)])
def test_rate_bins_are_a_multiple_of_the_resolution(resolution, step):
    times = np.arange(3000) * resolution
    spikes = Spikes(np.zeros(3000, int), times, (0, 3000 * resolution), 1, resolution=resolution)
    rate = analysis.population_rate(spikes)
    assert rate.step == pytest.approx(step)
    np.testing.assert_allclose(rate.values, 1 / resolution)


def test_nan_samples_are_unobserved():
    assert analysis.as_trace([1, np.nan, 2, 3], sampling_rate=1).intervals.tolist() == [[0, 1], [2, 4]]
    for values, message in [([1, np.inf], "infinite"), ([[1, 2], [np.nan, np.nan]], r"rows \[1\]")]:
        with pytest.raises(InputError, match=message):
            analysis.as_trace(values, sampling_rate=1)


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from([-50, 0.3, 1000, 7200.5]))
def test_measures_are_invariant_to_time_shift_and_spike_order(seed, shift):
    rng = np.random.default_rng(seed)
    cells, times = (
        rng.integers(4, size=400),
        np.round(rng.normal(rng.integers(1, 80, 400) / 40, 0.003), 4),
    )
    noise = rng.normal(size=2000)

    def compute_measures(order, start):
        spikes, field = (
            Spikes(cells[order], times[order] + start, (start, start + 2), 4),
            Trace(noise, start, 0.001),
        )
        halves = spikes.select_cells([0, 1]), spikes.select_cells([2, 3])
        estimates = [
            analysis.sttc(spikes, surrogates=0),
            analysis.golomb_chi(spikes, surrogates=0),
            analysis.mean_correlation(spikes, surrogates=0),
            analysis.multi_unit_correlation(*halves),
            analysis.phase_locking(spikes, field, "gamma"),
            analysis.population_locking(spikes, "gamma"),
            analysis.spike_field_coherence(spikes, field, segment=0.2).find_peak("gamma")[1],
            analysis.find_bursts(spikes, "gamma").rate,
        ]
        counts = analysis.cross_correlogram(*halves).counts
        return [*map(float, estimates), analysis.find_rhythm(spikes).peak_hz, *counts]

    np.testing.assert_allclose(
        compute_measures(rng.permutation(400), shift), compute_measures(np.argsort(times), 0), atol=1e-7
    )
