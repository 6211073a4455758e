from dataclasses import replace

import numpy as np
import pytest

from spiking.analysis.dynamics import Dynamics, DynamicsAgreement, average_dynamics, measure_dynamics
from spiking.analysis.overview import compute_main_metrics, overview
from spiking.errors import InputError
from spiking.signals import Spikes, Trace

TIMES = np.arange(1000) / 1000


def create_rate(hz, depth, lag_deg=0.0):
    values = 30 * (1 + depth * np.cos(2 * np.pi * hz * TIMES - np.radians(lag_deg)))
    return Trace(values, 0, 0.001, "Hz", is_simulated=True)


def add_counting_noise(rate, rng, cell_count=500):
    return replace(rate, values=rng.poisson(rate.values * cell_count * rate.step) / (cell_count * rate.step))


@pytest.mark.parametrize("seed", range(5))
def test_sinusoid_is_recovered_with_and_without_counting_noise(seed):
    rng = np.random.default_rng(seed)
    hz, depth, lag_deg = rng.uniform(10, 200), rng.uniform(0.3, 1), rng.uniform(-170, 170)
    rates = {"a": create_rate(hz, 0.5), "b": create_rate(hz, depth, lag_deg)}
    noisy = {name: add_counting_noise(rate, rng) for name, rate in rates.items()}
    for traces, tolerance in ((rates, 0.005), (noisy, 0.1)):
        first, second = measure_dynamics(traces).values()
        assert (second.frequency_hz, second.depth) == pytest.approx((hz, depth), rel=tolerance)
        assert second.lag_deg == pytest.approx(lag_deg, abs=100 * tolerance)
        assert np.isnan(first.lag_deg)


def test_swapped_populations_reverse_the_lag():
    rates = {"a": create_rate(40, 0.5), "b": create_rate(40, 0.5, 72)}
    assert measure_dynamics(rates)["b"].lag_s == pytest.approx(0.005)
    assert measure_dynamics(dict(reversed(rates.items())))["a"].lag_s == pytest.approx(-0.005)


def test_sharp_volleys_have_their_fundamental_and_depth_two():
    volleys = replace(create_rate(0, 0), values=1000.0 * (np.arange(1000) % 25 == 0))
    dynamics = measure_dynamics({"a": volleys})["a"]
    assert (dynamics.frequency_hz, dynamics.depth) == pytest.approx((40, 2), rel=0.01)


def test_silence_noise_and_weak_lines_are_no_rhythm():
    constant = create_rate(40, 0)
    rates = {
        "weak": create_rate(40, 0.05),
        "constant": constant,
        "silent": replace(constant, values=0 * TIMES),
        "noise": add_counting_noise(constant, np.random.default_rng(0), cell_count=20),
    }
    assert not any(each.has_rhythm for each in measure_dynamics(rates).values())


def test_different_grids_are_refused():
    with pytest.raises(InputError, match="share one"):
        measure_dynamics({"a": create_rate(40, 1), "b": create_rate(40, 1).during((0, 0.5))})


@pytest.mark.parametrize(
    ("predicted", "verdict"),
    [
        (Dynamics(41, 1.1, -175), "kept"),
        (Dynamics(45, 1, 175), "distorted"),
        (Dynamics(40, 0.7, 175), "distorted"),
        (Dynamics(40, 1, 150), "distorted"),
        (Dynamics(), "lost"),
    ],
)
def test_each_score_decides_the_verdict(predicted, verdict):
    assert DynamicsAgreement(predicted, Dynamics(40, 1, 175)).verdict == verdict
    assert DynamicsAgreement(predicted, Dynamics()).verdict == ("steady" if verdict == "lost" else "spurious")


def test_average_needs_most_trials_and_wraps_the_lag():
    trials = [Dynamics(40, 1, 170), Dynamics(42, 0.8, -160), Dynamics()]
    assert vars(average_dynamics(trials)) == pytest.approx(vars(Dynamics(41, 0.9, -175)))
    assert not average_dynamics(trials[1:]).has_rhythm


@pytest.mark.parametrize(("hz", "band"), [(40, "gamma"), (95, "high_gamma"), (184, "high_gamma")])
def test_overview_adds_the_fast_band_only_for_a_fast_rhythm(hz, band):
    rng = np.random.default_rng(0)
    bins, cells = np.nonzero(rng.random((1000, 50)) < create_rate(hz, 0.8).values[:, None] / 1000)
    result = overview(Spikes(cells, TIMES[bins] + 0.0005, (0, 1), 50), None)
    assert (result.metrics["peak_hz"], result.metrics["band"]) == (pytest.approx(hz, abs=0.5), band)
    assert list(result.bands)[-1] == band


def draw_regular_spikes(seed):
    """Return 100 independent, periodic cells near 60 Hz, with harmonics as strong as the fundamental."""
    rng = np.random.default_rng(seed)
    times = (rng.random((100, 1)) + np.arange(100)) / rng.normal(60, 1.3, (100, 1))
    spikes = Spikes(np.arange(100).repeat(100), times.ravel(), (0, 2), 100, is_simulated=True)
    return spikes.during((0, 1.5))


def test_harmonics_of_regular_cells_seldom_pass_for_a_fast_rhythm():
    bands = [compute_main_metrics(draw_regular_spikes(seed), None)[0]["band"] for seed in range(8)]
    assert bands.count("gamma") >= 7
