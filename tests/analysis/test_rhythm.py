import numpy as np
import pytest
from scipy import signal

from spiking.analysis import band_power, compute_periodic_power, find_rhythm, population_rate
from spiking.analysis.overview import overview
from spiking.analysis.spectral.aperiodic import fit_null
from spiking.signals import Trace

TIMES = np.arange(10_000) / 1000


def draw_poisson_spikes(seed, *, hz=0, depth=0, rate=5, duration=20):
    rng = np.random.default_rng(seed)
    times = rng.uniform(0, duration, rng.poisson(40 * rate * (1 + depth) * duration))
    times = times[rng.uniform(0, 1 + depth, len(times)) < 1 + depth * np.cos(2 * np.pi * hz * times)]
    return rng.integers(40, size=len(times)), times


def draw_coloured_noise(seed, exponent, samples=10_000):
    white = np.fft.rfft(np.random.default_rng(seed).normal(size=2 * samples))
    noise = np.fft.irfft(white * np.maximum(np.arange(len(white)), 1) ** (-exponent / 2))[:samples]
    return noise / noise.std()


def draw_volleys(seed, hz, size, duration, jitter=0.02):
    rng = np.random.default_rng(seed)
    centres = np.cumsum(rng.normal(1, jitter, int(hz * duration) + 2) / hz) - rng.uniform(0, 1 / hz)
    return np.concatenate([rng.normal(t, 0.001, rng.poisson(size)) for t in centres])


@pytest.mark.parametrize(
    "analyze_noise",
    [
        lambda seed: find_rhythm(draw_poisson_spikes(seed, duration=10), (0, 10)),
        lambda seed: find_rhythm(draw_coloured_noise(seed, 1), sampling_rate=1000),
        lambda seed: find_rhythm(draw_coloured_noise(seed, 2, 2000), sampling_rate=1000),
    ],
    ids=["poisson", "pink", "short brown"],
)
def test_false_alarm_rate_is_at_most_one_percent(analyze_noise):
    assert sum(bool(analyze_noise(seed).peaks) for seed in range(1, 201)) <= 2


@pytest.mark.parametrize("order", [4, 20])
def test_filter_shoulder_is_not_a_rhythm(order):
    lowpass = signal.butter(order, 70, fs=1000, output="sos")
    for seed in range(1, 6):
        field = signal.sosfiltfilt(lowpass, draw_coloured_noise(seed, 1))
        assert not find_rhythm(field, sampling_rate=1000).peaks


@pytest.mark.parametrize(("hz", "band"), [(6, "theta"), (10.3, "alpha"), (21.7, "beta"), (62.5, "gamma")])
def test_synthetic_rhythm_is_detected(hz, band):
    for seed in range(1, 11):
        rhythm = find_rhythm(draw_poisson_spikes(seed, hz=hz, depth=0.5), (0, 20))
        low, high = rhythm.peaks[0].interval_hz
        assert (rhythm.band, rhythm.peak_hz) == (band, pytest.approx(hz, abs=0.3))
        assert rhythm.p_value < 1e-4 and low <= rhythm.peak_hz <= high < low + 1


@pytest.mark.parametrize("duration", [1, 1.3, 2])
def test_fundamental_of_volleys_is_detected_in_short_record(duration):
    for seed in range(1, 11):
        fast = find_rhythm(draw_volleys(seed, 38, 30, duration), (0, duration))
        slow = find_rhythm(
            np.r_[draw_volleys(seed, 18, 160, duration), draw_volleys(seed, 50, 6, duration)], (0, duration)
        )
        assert (fast.band, fast.peak_hz) == ("gamma", pytest.approx(38, abs=1))
        assert (slow.band, slow.peak_hz) == ("beta", pytest.approx(18, abs=1))


@pytest.mark.parametrize("jitter", [0.03, 0.06])
def test_beta_harmonics_are_not_reported_as_gamma(jitter):
    for seed, hz in enumerate(np.linspace(14, 27, 20)):
        rhythm = find_rhythm(draw_volleys(seed, hz, 100, 3, jitter), (0, 3))
        assert rhythm.peak_hz == pytest.approx(hz, rel=0.06)


@pytest.mark.parametrize("hz", [15, 19, 26])
def test_periodic_power_has_true_gamma_and_no_harmonics(hz):
    volleys = population_rate(draw_volleys(1, hz, 30, 10), (0, 10)).values
    alone = find_rhythm(volleys, sampling_rate=1000)
    beta_power = compute_periodic_power(alone, "beta")
    assert beta_power == pytest.approx(2 * (30 * hz) ** 2, rel=0.1)  # a comb's first Fourier coefficient
    assert band_power(alone.spectrum, "gamma") > beta_power and compute_periodic_power(alone, "gamma") == 0
    carrier = np.exp(2j * np.pi * 2.5 * hz * TIMES)
    mixed = volleys + 600 * carrier.real
    expected = 2 * abs(np.mean(mixed / carrier)) ** 2  # the volleys' noise adds to the sine
    gamma_power = compute_periodic_power(find_rhythm(mixed, sampling_rate=1000), "gamma")
    assert gamma_power == pytest.approx(expected, rel=0.1)


def test_periodic_power_has_broad_gamma_under_a_harmonic():
    volleys = population_rate(draw_volleys(1, 16, 30, 10), (0, 10)).values
    gamma = signal.sosfilt(
        signal.butter(2, (44, 52), "bandpass", fs=1000, output="sos"), draw_coloured_noise(1, 0)
    )
    rhythm = find_rhythm(volleys + 700 * gamma / gamma.std(), sampling_rate=1000)
    assert compute_periodic_power(rhythm, "gamma") == pytest.approx(700**2, rel=0.35)
    assert compute_periodic_power(find_rhythm_of_tones(hz20=1, hz40=1.5), "gamma") == 0


def test_periodic_power_excludes_background_and_is_nan_where_untested():
    rhythm = find_rhythm_of_tones(hz43=0.4)
    assert compute_periodic_power(rhythm, "gamma") == pytest.approx(0.08, rel=0.1)
    assert band_power(rhythm.spectrum, "gamma") > 0.14 and compute_periodic_power(rhythm, "beta") == 0
    assert np.isnan(compute_periodic_power(rhythm, (200, 300)))


def test_five_bin_peak_is_excluded_from_background():
    """One periodogram of drifting volleys: no single bin is an outlier under a fit with a knee at 25 Hz."""
    frequencies = np.arange(2.0, 129)
    power = 0.35 * np.random.default_rng(1).exponential(size=len(frequencies))
    power[5:23] = [0.7, 1.2, 0.2, 0.01, 0.01, 0.2, 1.3, 5, 7.7, 7, 5.6, 1.6, 0.4, 0.5, 0.9, 1.4, 0.9, 0.2]
    background = fit_null(frequencies, power[None], 0).background
    assert 0.2 < background[frequencies == 15] < 0.7  # with the peak in the fit it is 1.5


def test_random_volleys_in_short_record_are_not_a_rhythm():
    def has_peak(seed):
        rng = np.random.default_rng(seed)
        times = rng.normal(np.repeat(rng.uniform(-0.1, 1.1, rng.poisson(18)), 150), 0.006)
        return bool(find_rhythm(times, (0, 1)).peaks)

    assert sum(map(has_peak, range(1, 101))) <= 2


def test_band_p_value_is_significant_only_in_the_band_of_the_peak():
    rhythm = find_rhythm(draw_poisson_spikes(1, hz=31.5, depth=0.8), (0, 20))
    assert rhythm.get_band_p_value("gamma") == rhythm.p_value < 1e-4
    assert rhythm.get_band_p_value("beta") > 0.01
    assert np.isnan(find_rhythm([[], []], (0, 5)).get_band_p_value("beta"))


def test_coherence_frequency_is_null_unless_significant():
    def measure_coherence(shared_amplitude):
        channels = np.array([draw_coloured_noise(seed, 1) for seed in (1, 2)])
        field = Trace(channels + shared_amplitude * np.sin(2 * np.pi * 40 * TIMES), 0, 0.001)
        return overview(None, field).metrics["coherence_hz"]

    assert measure_coherence(1) == pytest.approx(40, abs=1.1)
    assert np.isnan(measure_coherence(0))


def test_broad_peak_is_one_rhythm():
    bandpass = signal.butter(2, (45, 55), "bandpass", fs=1000, output="sos")
    for seed in range(1, 6):
        band_noise = signal.sosfilt(bandpass, draw_coloured_noise(seed + 10, 0, 40_000))
        field = draw_coloured_noise(seed, 1, 40_000) + 2.5 * band_noise
        assert [peak.hz for peak in find_rhythm(field, sampling_rate=1000).peaks] == [
            pytest.approx(50, abs=3)
        ]


def test_periodic_train_gives_its_frequency():
    assert find_rhythm(np.arange(0, 5, 0.05), (0, 5)).peak_hz == 20


def find_rhythm_of_tones(**amplitudes):
    waves = [size * np.sin(2 * np.pi * int(name[2:]) * TIMES) for name, size in amplitudes.items()]
    return find_rhythm(sum(waves) + draw_coloured_noise(1, 1), sampling_rate=1000)


def test_stronger_harmonic_is_assigned_to_its_fundamental():
    peaks = find_rhythm_of_tones(hz20=1, hz40=1.5).peaks
    assert [(peak.hz, peak.harmonic_of) for peak in peaks] == [(20, None), (40, 20)]


def test_independent_gamma_is_not_marked_as_harmonic():
    assert find_rhythm_of_tones(hz20=0.3, hz40=1.5).band == "gamma"
    peaks = find_rhythm_of_tones(hz8=1, hz40=1.5).peaks
    assert [(peak.hz, peak.harmonic_of) for peak in peaks] == [(40, None), (8, None)]
    peaks = find_rhythm_of_tones(hz14=1, hz42=1.5).peaks
    assert [(peak.hz, peak.harmonic_of) for peak in peaks] == [(42, None), (14, None)]


def test_mains_line_is_listed_apart_from_rhythm():
    rhythm = find_rhythm_of_tones(hz21=0.5, hz50=3)
    assert [peak.hz for peak in rhythm.peaks] == [21]
    assert [(line.hz, line.power) for line in rhythm.mains_lines] == [(50, pytest.approx(4.5, rel=0.02))]


def test_custom_bands_are_used():
    field = np.sin(2 * np.pi * 150 * TIMES) + draw_coloured_noise(1, 1)
    assert find_rhythm(field, sampling_rate=1000).band is None
    assert find_rhythm(field, sampling_rate=1000, bands={"ripple": (120, 200)}).band == "ripple"


@pytest.mark.parametrize(
    ("source", "options", "reason"),
    [
        ([[], []], {"window": (0, 5)}, "0 spikes are too few"),
        ([[1.0], []], {"window": (0, 5)}, "too few"),
        (np.full(5000, 0.1), {"sampling_rate": 1000}, "constant"),
        (np.arange(30.0), {"sampling_rate": 1000}, "too short"),
        (np.arange(300.0), {"sampling_rate": 1}, "coarsely"),
    ],
)
def test_undefined_rhythm_is_nan_with_reason(source, options, reason):
    rhythm = find_rhythm(source, **options)
    assert np.isnan(rhythm.peak_hz) and rhythm.band is None and reason in rhythm.reason


def test_motor_cortex_rhythm_is_beta(shared_data):
    rhythm = find_rhythm(np.load(shared_data / "sample_data_1.npy"), sampling_rate=1000)
    assert (rhythm.band, rhythm.peak_hz) == ("beta", pytest.approx(17, abs=0.5))
    assert all(peak.harmonic_of == rhythm.peak_hz for peak in rhythm.peaks[1:])


@pytest.mark.parametrize(
    "amplitudes", [{"hz10": 3, "hz15": 0.5}, {"hz10": 3, "hz6": 0.8}, {"hz5": 2, "hz8": 2}]
)
def test_adjacent_rhythms_are_both_detected(amplitudes):
    assert {f"hz{peak.hz:.0f}" for peak in find_rhythm_of_tones(**amplitudes).peaks} == set(amplitudes)


def test_trials_need_no_common_phase():
    rng = np.random.default_rng(1)
    trains = [
        (draw_poisson_spikes(seed, hz=40, depth=0.8, rate=2, duration=1)[1] + rng.random()) % 1
        for seed in range(50)
    ]
    assert find_rhythm(trains, (0, 1), trials=True).peak_hz == pytest.approx(40, abs=0.3)
    assert "too few" in find_rhythm([[0.1], [0.2]], (0, 1), trials=True).reason
