from dataclasses import replace

import numpy as np
import pynapple as nap
import pytest
import xarray as xr

from spiking.analysis import Arena, Trajectory, compute_rate_maps, cross_validate_decoding, decode_position
from spiking.analysis.spatial.decoding import RATE_FLOOR_HZ
from spiking.analysis.spatial.trajectory import STEP
from spiking.errors import InputError
from spiking.signals import Spikes

TIMES = STEP * (0.5 + np.arange(10_000))
PATH = Trajectory(TIMES, np.abs(np.outer(TIMES, [15.0, 9.27]) % [120, 80] - [60, 40]))
ARENA = Arena((0, 0), (16, 24))
CENTRES = np.random.default_rng(0).uniform(0, [60, 40], (40, 2))


def compute_field_rates(xy):
    return 20 * np.exp(-((xy - CENTRES[:, None]) ** 2).sum(axis=-1) / (2 * 6**2))


def draw_spikes(rates):
    cells, samples = np.nonzero(np.random.default_rng(1).random(rates.shape) < rates * STEP)
    return Spikes(cells, TIMES[samples], (0, 200), len(rates))


@pytest.mark.parametrize(("spike_count", "expected_x"), [(0, 5), (3, 5), (4, 15), (14, 15), (15, 25)])
def test_decision_boundaries_match_poisson_likelihood(spike_count, expected_x):
    """Rates a and b are equally likely at T (b - a) / ln(b / a) spikes, which is 3.9 and 14.4 here."""
    maps = np.array([[[1, 10, 20, np.nan]]]) - RATE_FLOOR_HZ
    spikes = Spikes(np.zeros(spike_count, int), np.linspace(0.1, 0.9, spike_count), (0, 1), 1)
    path = Trajectory(TIMES[:50], np.tile([5.0, 8.0], (50, 1)))
    decoding = decode_position(spikes, path, maps, Arena((0, 0), (1, 4), 10), window_s=1)
    assert decoding.decoded_positions.tolist() == [[expected_x, 5]]
    assert decoding.errors_cm == pytest.approx([np.hypot(expected_x - 5, 3)])
    assert decoding.times == pytest.approx([0.5]) and decoding.spike_counts.tolist() == [spike_count]


def test_decoded_positions_match_pynapple():
    spikes = draw_spikes(compute_field_rates(PATH.xy)).during((0, 40))
    maps = compute_field_rates(ARENA.compute_bin_centres()).reshape(-1, *ARENA.shape)
    decoding = decode_position(spikes, PATH.select_samples(slice(2000)), maps, ARENA)
    coordinates = {"unit": range(40), "y": np.arange(1.25, 40, 2.5), "x": np.arange(1.25, 60, 2.5)}
    counts = np.histogram2d(spikes.times, spikes.cells, (100, 40), [(0, 40), (0, 40)])[0]
    frame = nap.TsdFrame(0.2 + 0.4 * np.arange(100), counts)
    tuning_curves = xr.DataArray(maps + RATE_FLOOR_HZ, coordinates)
    expected, _ = nap.decode_bayes(tuning_curves, frame, frame.time_support, 0.4)
    np.testing.assert_allclose(decoding.times, expected.t)
    np.testing.assert_array_equal(decoding.decoded_positions, expected.values[:, ::-1])


def test_cross_validation_recovers_position_of_tuned_cells():
    metrics = cross_validate_decoding(draw_spikes(compute_field_rates(PATH.xy)), PATH).compute_metrics()
    assert metrics["median_error_cm"] < 3 and metrics["chance_error_cm"] > 20
    assert metrics["p_value"] == 0.005 and metrics["windows"] == 500


def test_cross_validation_gives_chance_for_untuned_cells():
    """Maps of the decoded spikes themselves recover the position from noise."""
    spikes = draw_spikes(np.full((200, len(PATH)), 0.5))
    metrics = cross_validate_decoding(spikes, PATH, ARENA).compute_metrics()
    assert metrics["median_error_cm"] == pytest.approx(metrics["chance_error_cm"], rel=0.15)
    assert metrics["p_value"] > 0.05
    assert (
        np.median(decode_position(spikes, PATH, compute_rate_maps(spikes, PATH, ARENA), ARENA).errors_cm) < 5
    )


def test_windows_exclude_gaps_and_their_spikes():
    spikes = Spikes(np.zeros(4, int), np.array([0.1, 0.9, 1.2, 2.2]), (0, 3), 1, gaps=((1.5, 2.0),))
    path = PATH.select_samples(np.r_[:50, 55:150])
    decoding = decode_position(spikes, path, np.ones((1, *ARENA.shape)), ARENA)
    assert decoding.times == pytest.approx([0.2, 0.6, 1.3, 2.2, 2.6])
    assert decoding.spike_counts.tolist() == [1, 0, 1, 1, 0]


def test_invalid_input_is_refused():
    spikes = Spikes(np.zeros(1, int), np.ones(1), (0, 200), 1)
    for window_s in (0, 0.25, 11, np.nan):
        with pytest.raises(InputError, match=r"multiple of 0\.02"):
            cross_validate_decoding(spikes, PATH, window_s=window_s)
    with pytest.raises(InputError, match="holds 4 uninterrupted windows"):
        cross_validate_decoding(spikes, PATH.select_samples(slice(99)))
    with pytest.raises(InputError, match="Raise bin_cm"):
        cross_validate_decoding(replace(spikes, size=1000), PATH, Arena((0, 0), (300, 300)))
    with pytest.raises(InputError, match="must have shape"):
        decode_position(spikes, PATH, np.ones((2, *ARENA.shape)), ARENA)
    with pytest.raises(InputError, match="is NaN"):
        decode_position(spikes, PATH, np.full((1, *ARENA.shape), np.nan), ARENA)
