import numpy as np
import pytest
from scipy import signal

from spiking.analysis import band_power, multitaper, spectrogram, welch
from spiking.errors import InputError

NOISE = np.random.default_rng(1).normal(size=(2, 5003))
TIMES = np.arange(8000) / 1000


@pytest.mark.parametrize(
    ("taper", "length", "overlap"), [("hann", 1000, 0.5), ("hamming", 201, 0), ("tukey", 500, 0.5)]
)
def test_welch_matches_scipy(taper, length, overlap):
    actual = welch(NOISE, sampling_rate=1000, segment=length / 1000, overlap=overlap, taper=taper)
    window = (taper, 0.25) if taper == "tukey" else taper
    frequencies, power = signal.welch(NOISE, 1000, window, length, int(length * overlap))
    np.testing.assert_allclose(actual.frequencies, frequencies)
    np.testing.assert_allclose(actual.power, power)


def test_spectrogram_matches_scipy():
    actual = spectrogram(NOISE, sampling_rate=1000, max_frequency=500)
    _, times, power = signal.spectrogram(NOISE, 1000, "hann", 250, 225)
    np.testing.assert_allclose(actual.times, times)
    np.testing.assert_allclose(actual.power, power)


def test_multitaper_matches_elephant():
    from elephant.spectral import multitaper_psd

    samples = NOISE[0, :2000] - NOISE[0, :2000].mean()
    _, power = multitaper_psd(samples, fs=1000, nw=4)
    np.testing.assert_allclose(multitaper(samples, sampling_rate=1000).power[1:-1], power[0, 1:-1], rtol=1e-3)


@pytest.mark.parametrize("estimate", [welch, multitaper])
def test_sine_power_is_half_squared_amplitude(estimate):
    spectrum = estimate(3 * np.sin(2 * np.pi * 40 * TIMES), sampling_rate=1000)
    assert band_power(spectrum, "gamma") == pytest.approx(4.5, rel=0.005)
    assert band_power(spectrum, "beta") < 0.01


def test_motor_cortex_spectrum_matches_known_values(shared_data):
    spectrum = welch(np.load(shared_data / "sample_data_1.npy"), sampling_rate=1000)
    assert spectrum.frequencies[spectrum.power.argmax()] == 17
    assert band_power(spectrum, "beta", relative_to=(1, 100)) == pytest.approx(0.72405, abs=5e-6)
    assert band_power(spectrum, "gamma", relative_to=(1, 100)) == pytest.approx(0.13244, abs=5e-6)


def test_band_above_nyquist_is_nan_and_unknown_band_is_rejected():
    spectrum = welch(NOISE[0], sampling_rate=50)
    assert np.isnan(band_power(spectrum, "gamma"))
    with pytest.raises(InputError, match="Did you mean 'gamma'"):
        band_power(spectrum, "gama")
