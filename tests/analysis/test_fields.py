import neo
import numpy as np
import pytest
import quantities as pq
from scipy import signal

from spiking import analysis
from spiking.errors import InputError
from spiking.signals import Trace

NOISE = np.random.default_rng(1).normal(size=(3, 100_000))
DEPTHS = np.arange(12) * 1e-4


def test_coherence_matches_scipy_and_analytic_value():
    a, b = NOISE[0] + NOISE[1], np.roll(NOISE[0], 2) + NOISE[2]
    actual = analysis.coherence(a, b, sampling_rate=1000, segment=0.2)
    np.testing.assert_allclose(actual.magnitude**2, signal.coherence(a, b, 1000, np.hanning(200))[1])
    assert actual.magnitude.mean() == pytest.approx(0.5, abs=0.01)
    assert actual.phase[5:16].mean() == pytest.approx(2 * np.pi * 50 * 0.002, abs=0.05)


def test_coherence_of_independent_signals_is_rarely_significant():
    actual = analysis.coherence(NOISE[0, :10_000], NOISE[1, :10_000], sampling_rate=1000)
    assert 0.01 < np.mean(actual.p_values < 0.05) < 0.06 and actual.find_peak("gamma")[1].p_value > 0.05


def test_undefined_coherence_is_nan():
    one_segment = analysis.coherence(NOISE[0, :1000], NOISE[1, :1000], sampling_rate=1000)
    silent = analysis.spike_field_coherence([], NOISE[0, :5000], sampling_rate=1000)
    for actual in (one_segment, silent):
        hz, peak = actual.find_peak("beta")
        assert np.isnan([hz, peak.value]).all() and peak.reason


def test_granger_causality_matches_analytic_value():
    driver = signal.lfilter([1], [1, -0.55, 0.8], NOISE[0])
    driven = signal.lfilter([1], [1, -0.5], NOISE[1] + 0.4 * np.roll(driver, 1))
    actual = analysis.spectral_granger(driver, 1e-5 * driven, sampling_rate=200, segment=1, surrogates=19)
    z = np.exp(-2j * np.pi * actual.frequencies / 200)
    expected = np.log(1 + 0.16 / np.abs(1 - 0.55 * z + 0.8 * z**2) ** 2)
    np.testing.assert_allclose(actual.a_to_b, expected, atol=0.05, rtol=0.15)
    assert actual.b_to_a.max() < 0.015 and actual.a_to_b_p_value == 0.05


def test_granger_causality_of_independent_and_proportional_signals():
    a, b = NOISE[:2, :5000]
    actual = analysis.spectral_granger(a, b, sampling_rate=200)
    assert min(actual.a_to_b_p_value, actual.b_to_a_p_value) > 0.05
    assert "singular" in analysis.spectral_granger(a, 2 * a, sampling_rate=200).reason


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_csd_recovers_sink_depth_and_current(order):
    # A sheet that draws 2 A/m² gives the potential 2 |z - z0| / (2 conductivity).
    volts = np.abs(DEPTHS - DEPTHS[3])[:, None] / 0.3 * np.ones(4)
    depths, csd = analysis.current_source_density(Trace(1000 * volts[order], 0, 1e-3, "mV"), DEPTHS[order])
    np.testing.assert_allclose(csd.values[:, 0], np.where(depths == DEPTHS[3], -2 / 1e-4, 0), atol=1e-6)
    assert csd.unit == "A/m³"


def test_csd_matches_elephant():
    from elephant.current_source_density_src.icsd import StandardCSD

    volts = NOISE[0, :60].reshape(12, 5)
    per_area = StandardCSD(volts * pq.V, DEPTHS * pq.m, sigma=0.3 * pq.S / pq.m).get_csd().magnitude
    field = neo.AnalogSignal(volts.T, units="V", sampling_rate=1 * pq.kHz)
    _, csd = analysis.current_source_density(field, 1000 * DEPTHS * pq.mm)
    np.testing.assert_allclose(csd.values * 1e-4, per_area[1:-1])


def test_csd_requires_depth_for_each_row():
    with pytest.raises(InputError, match="a row for each"):
        analysis.current_source_density(NOISE, DEPTHS, sampling_rate=1000)
