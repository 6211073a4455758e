import numpy as np
import pytest
from scipy import signal

import spiking
from spiking.analysis import find_rhythm
from spiking.analysis.overview import overview
from spiking.result import Recording, Run
from spiking.signals import Spikes, Trace


def draw_field(amplitudes, sampling_rate=500, seed=1):
    """Return 30 s of white noise, with a sine of each amplitude by frequency."""
    times = np.arange(30 * sampling_rate) / sampling_rate
    waves = sum(amplitude * np.sin(2 * np.pi * hz * times + 1) for hz, amplitude in amplitudes.items())
    return Trace(np.random.default_rng(seed).normal(size=(1, len(times))) + waves, 0, 1 / sampling_rate)


def draw_locked_spikes(hz, jitter):
    rng = np.random.default_rng(1)
    times = np.sort((rng.integers(1, 20 * hz - 1, 4000) + 0.2) / hz + rng.normal(0, jitter, 4000))
    return Spikes(rng.integers(6, size=len(times)), times, (0, 20), 6)


@pytest.mark.parametrize(
    ("amplitudes", "sampling_rate", "expected_lines", "expected_peaks"),
    [
        ({60: 1, 120: 0.6, 180: 0.4}, 200, [20, 60, 80], []),
        ({50.08: 300, 150.24: 30}, 256, [50], []),
        ({60: 1}, 100, [40], []),
        ({100: 1}, 500, [100], []),
        ({60: 3, 40: 0.3}, 1000, [60], [40]),  # the 16th harmonic would have this alias
        ({50.6: 1}, 500, [], [50.6]),
        ({20: 1, 40: 0.8, 60: 0.6}, 500, [], [20, 40, 60]),
    ],
)
def test_mains_lines_are_told_from_rhythms(amplitudes, sampling_rate, expected_lines, expected_peaks):
    rhythm = find_rhythm(draw_field(amplitudes, sampling_rate))
    assert [line.hz for line in rhythm.mains_lines] == expected_lines
    assert [peak.hz for peak in rhythm.peaks] == expected_peaks


@pytest.mark.parametrize("hum_amplitude", [0, 3])
@pytest.mark.parametrize("hz", [50, 60])
def test_broad_gamma_at_mains_frequency_is_a_rhythm(hz, hum_amplitude):
    bandpass = signal.butter(2, (hz - 4, hz + 4), "bandpass", fs=500, output="sos")
    gamma = 4 * signal.sosfilt(bandpass, draw_field({}, seed=2).values)
    rhythm = find_rhythm(draw_field({hz: hum_amplitude}).values + gamma, sampling_rate=500)
    assert rhythm.peak_hz == pytest.approx(hz, abs=3)
    assert [line.hz for line in rhythm.mains_lines] == [hz] * bool(hum_amplitude)


@pytest.mark.parametrize(("hz", "jitter"), [(50, 4e-4), (60, 2e-5)])
def test_spikes_locked_to_mains_have_no_rhythm(hz, jitter):
    result = overview(draw_locked_spikes(hz, jitter), None)
    assert (result.metrics["band"], result.metrics["mains_hz"]) == (None, hz)
    assert result.metrics["gamma_periodic_power"] == 0
    assert f"from a {hz} Hz supply" in result.format_conclusion()


def test_shared_hum_is_not_the_coherence_peak():
    channels = [draw_field({50: 5, 22: 0.2}, seed=seed).values[0] for seed in (1, 2)]
    metrics = overview(None, Trace(np.array(channels), 0, 0.002)).metrics
    assert (metrics["peak_hz"], metrics["coherence_hz"], metrics["mains_lines_hz"]) == (22, 22, "50")


def test_simulated_line_at_mains_frequency_is_a_rhythm(tmp_path):
    recording = Recording({"e": draw_locked_spikes(50, 0.002)}, traces={"lfp": draw_field({60: 1})})
    Run("lab.model", 1, "spiking", {}, {"driven": recording}).save(tmp_path / "run")
    loaded = spiking.load(tmp_path / "run")["driven"]
    assert find_rhythm(loaded.spikes["e"].select_cells([0, 1]), (5, 15)).peak_hz == 50
    assert find_rhythm(loaded.traces["lfp"]).peak_hz == 60
    metrics = spiking.analyze_recording(tmp_path / "run").metrics
    assert metrics["peak_hz"] == 50 and "mains_hz" not in metrics
