"""Spectral measures on signals with gaps, trials and binned times."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import signal

from spiking import analysis
from spiking.analysis.overview import overview
from spiking.errors import InputError
from spiking.plots.rhythm import plot_raster, plot_spectrogram
from spiking.signals import Spikes, Trace, Trial

STEP = 0.002
NOISE = np.random.default_rng(1).normal(size=(3, 10_000))
TIMES = STEP * np.arange(10_000)


def create_trials(edges):
    return tuple(Trial(start, stop, start) for start, stop in pairwise(edges))


def insert_gap(values, first=2000, end=2300):
    values = values.copy()
    values[..., first:end] = np.nan
    return values


def test_welch_weights_each_interval_by_its_segments():
    actual = analysis.welch(Trace(insert_gap(NOISE), 1.7e9, STEP))
    before, after = (signal.welch(part, 500, nperseg=500)[1] for part in (NOISE[:, :2000], NOISE[:, 2300:]))
    np.testing.assert_allclose(actual.power, (7 * before + 29 * after) / 36)


MEASURES = {
    "welch": lambda a, b: analysis.welch(a).power,
    "multitaper": lambda a, b: analysis.multitaper(a).power,
    "spectrogram": lambda a, b: analysis.spectrogram(a).power,
    "rhythm": lambda a, b: analysis.find_rhythm(a).spectrum.power,
    "bursts": lambda a, b: analysis.find_bursts(a, "beta").onsets,
    "coupling": lambda a, b: analysis.phase_amplitude_coupling(a, (6, 10), surrogates=0).amplitudes,
    "coherence": lambda a, b: analysis.coherence(a, b).magnitude,
    "granger": lambda a, b: analysis.spectral_granger(a, b, surrogates=0).a_to_b,
    "locking": lambda a, b: analysis.phase_locking(np.arange(0, 20, 0.0137), a, "beta").phases,
    "spike-field": lambda a, b: analysis.spike_field_coherence(TIMES[NOISE[2] > 1], a).magnitude,
}


@pytest.mark.parametrize("measure", MEASURES.values(), ids=MEASURES)
def test_offsets_between_unequal_trials_change_nothing(measure):
    """A segment or filter that crossed a trial boundary would see a step of 1,000 standard deviations."""
    edges = np.array([0, 2.5, 5.9, 8.2, 12.0, 15.1, 20])
    offsets = 1000.0 * (edges.searchsorted(TIMES + STEP / 2) % 2)
    expected, actual = (
        measure(*(Trace(insert_gap(row) + shift, 0, STEP, trials=create_trials(edges)) for row in NOISE[:2]))
        for shift in (0, offsets)
    )
    assert np.isfinite(expected).any()
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-7)


def test_carried_trials_equal_rows():
    rows = NOISE[:2].reshape(2, 20, 500)
    a, b = (Trace(row, 0, STEP, trials=create_trials(range(21))) for row in NOISE[:2])
    expected = analysis.coherence(*rows, sampling_rate=500)
    np.testing.assert_allclose(analysis.coherence(a, b).p_values, expected.p_values)
    expected = analysis.find_rhythm(rows[0], sampling_rate=500, trials=True)
    np.testing.assert_allclose(analysis.find_rhythm(a).threshold, expected.threshold)


def test_rows_padded_with_nan_are_unequal_trials():
    rows = np.sin(2 * np.pi * 20 * TIMES).reshape(10, 1000)
    rows[0, 100:] = np.nan
    locking = analysis.phase_locking([np.arange(0, 2, 0.05)] * 10, rows, "beta", sampling_rate=500)
    assert locking.spikes == 9 * 40 and locking.ppc > 0.95


def test_burst_rate_and_locking_use_observed_time():
    gate = (TIMES % 2 > 1) & (TIMES % 2 <= 1.3)
    field = Trace(insert_gap(gate * np.cos(2 * np.pi * 20 * TIMES) + 0.1 * NOISE[0], 2000, 7000), 0, STEP)
    bursts = analysis.find_bursts(field, "beta", threshold=4)
    np.testing.assert_allclose(bursts.onsets, [1, 3, 15, 17, 19], atol=0.02)
    assert bursts.rate.value == pytest.approx(0.5)
    assert analysis.phase_locking(np.arange(0.5, 20), field, "beta").spikes == 10


def test_signals_without_common_time_are_rejected():
    with pytest.raises(InputError, match="no observed time in common"):
        analysis.coherence(insert_gap(NOISE[0], 0, 5000), insert_gap(NOISE[1], 5000, None), sampling_rate=500)


def draw_spikes(hz=0, resolution=0.0, duration=40):
    rng = np.random.default_rng(1)
    times = np.sort(rng.uniform(0, duration, 400 * duration))
    times = times[rng.uniform(0, 2, len(times)) < 1 + 0.8 * np.sin(2 * np.pi * hz * times)]
    times = times // resolution * resolution if resolution else times
    return Spikes(rng.integers(20, size=len(times)), times, (0, duration), 20, resolution=resolution)


def test_nothing_is_tested_above_half_the_resolution():
    spikes, field = draw_spikes(resolution=0.025, duration=20), Trace(NOISE[0], 0, STEP)
    rhythm = analysis.find_rhythm(spikes)
    assert not rhythm.peaks and rhythm.spectrum.frequencies.max() < 20
    assert analysis.spike_field_coherence(spikes, field).frequencies.max() == 20
    assert "resolution of 0.025 s" in analysis.phase_locking(spikes, field, "gamma").reason
    assert "resolution of 0.025 s" in analysis.population_locking(spikes, "gamma").reason


def test_binned_spikes_keep_a_slow_rhythm_and_its_phase():
    spikes = draw_spikes(hz=10, resolution=0.025)
    locking = analysis.population_locking(spikes, (9, 11))
    assert analysis.find_rhythm(spikes).peak_hz == 10
    assert locking.phase == pytest.approx(0, abs=0.05) and locking.p_value < 1e-4


def test_regular_pauses_are_not_a_rhythm():
    spikes = draw_spikes()
    is_observed = spikes.times % 0.25 < 0.2
    gaps = tuple((start + 0.2, start + 0.25) for start in np.arange(0, 40, 0.25))
    spikes = replace(spikes, cells=spikes.cells[is_observed], times=spikes.times[is_observed])
    assert analysis.find_rhythm(spikes).peak_hz == 4
    metrics = overview(replace(spikes, gaps=gaps), None).metrics
    assert metrics["band"] is None and metrics["duration_s"] == pytest.approx(32)
    assert metrics["mean_rate_hz"] == pytest.approx(len(spikes) / 20 / 32)


def test_overview_takes_coherence_across_trials_of_two_channels():
    field = Trace(NOISE[:2] + 0.2 * np.sin(2 * np.pi * 27 * TIMES), 0, STEP)
    rows = field.values.reshape(2, 20, 500)
    expected = analysis.coherence(*rows, sampling_rate=500, taper="tukey").magnitude[27]
    for metrics in (
        overview(None, field, trials=20).metrics,
        overview(None, replace(field, trials=create_trials(range(21))), trials=7).metrics,
    ):
        assert (metrics["channels"], metrics["trials"], metrics["coherence_hz"]) == (2, 20, 27)
        assert metrics["coherence"] == pytest.approx(expected)


def test_overview_downsamples_around_a_gap():
    rng, times = np.random.default_rng(1), np.arange(40_000) / 5000
    values = insert_gap(np.sin(2 * np.pi * 21 * times) + rng.normal(size=len(times)), 10_003, 15_003)
    metrics = overview(None, Trace(values[None], 0, 1 / 5000)).metrics
    assert (metrics["peak_hz"], metrics["duration_s"]) == pytest.approx((21, 7), abs=0.003)
    assert metrics["beta_periodic_power"] == pytest.approx(0.5, rel=0.05)


def test_figures_show_gaps():
    spectrogram = analysis.spectrogram(Trace(insert_gap(NOISE[0]), 0, STEP))
    is_blank = np.isnan(spectrogram.power[0])
    assert is_blank[np.abs(spectrogram.times - 4.3) < 0.4].all()
    assert not is_blank[np.abs(spectrogram.times - 4.3) > 0.46].any()
    mesh = plot_spectrogram(Figure().subplots(), spectrogram).collections[0]
    np.testing.assert_array_equal(mesh.get_array().mask[0], is_blank)
    spikes = Spikes(np.zeros(2, int), np.array([0.5, 2.5]), (0, 3), 1, gaps=((1, 2),))
    (shade,) = plot_raster(Figure().subplots(), spikes).collections[0].get_paths()
    assert shade.get_extents().intervalx.tolist() == [1, 2]
