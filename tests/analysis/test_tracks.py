import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spiking.analysis import Track, Trajectory, compute_rate_maps, cross_validate_decoding, score_track_cells
from spiking.analysis.spatial.trajectory import STEP
from spiking.signals import Spikes

TIMES = STEP * (0.5 + np.arange(10_000))
DISTANCES = 200 - np.abs(20 * TIMES % 400 - 200)
IS_FORWARD = 20 * TIMES % 400 < 200


def create_laps(angle_deg):
    """Ten laps of a 200 cm track from (30, -10), with 3 cm of sway to each side."""
    positions = 30 - 10j + (DISTANCES + 3j * np.sin(7 * TIMES)) * np.exp(1j * np.radians(angle_deg))
    return Trajectory(TIMES, np.column_stack([positions.real, positions.imag]))


def linearize(path):
    return Track.from_positions(path.xy).linearize(path)


def create_spikes(*sample_masks):
    cells, samples = np.nonzero(sample_masks)
    return Spikes(cells, TIMES[samples], (0, 200), len(sample_masks))


@given(st.floats(-44, 134))
def test_track_is_recovered_at_any_angle(angle_deg):
    path = create_laps(angle_deg)
    track = Track.from_positions(path.xy)
    assert track.is_narrow and track.angle_deg == pytest.approx(angle_deg, abs=0.1)
    assert (track.length_cm, track.width_cm) == pytest.approx((200, 6), abs=0.5)
    linear_path, arena = track.linearize(path)
    np.testing.assert_allclose(linear_path.xy[:, 0], DISTANCES, atol=0.3)
    rows = arena.get_rows(linear_path)
    assert np.mean(rows == 2) < 0.01 and np.array_equal(rows[rows < 2] == 0, IS_FORWARD[rows < 2])


@pytest.mark.parametrize("size", [(100, 100), (60, 20), (400, 40)])
def test_open_field_is_not_a_track(size):
    assert not Track.from_positions(np.random.default_rng(0).uniform(0, size, (1000, 2))).is_narrow


def test_smoothing_does_not_mix_directions():
    maps = compute_rate_maps(create_spikes(IS_FORWARD), *linearize(create_laps(90)))
    np.testing.assert_allclose(maps[0, 0], 1 / STEP)
    np.testing.assert_array_equal(maps[0, 1], 0)


def test_velocity_is_not_measured_across_a_gap():
    path = Trajectory(TIMES[np.r_[:5, 100:105, 200]], np.zeros((11, 2)))
    values = np.r_[np.arange(5), 50 - 2 * np.arange(5), 7] * STEP
    np.testing.assert_allclose(path.differentiate(values), [1] * 5 + [-2] * 5 + [0])


def test_directional_fields_are_scored_separately():
    def select_field(centre):
        probabilities = 0.5 * np.exp(-((DISTANCES - centre) ** 2) / 50)
        return np.random.default_rng(centre).random(len(TIMES)) < probabilities

    spikes = create_spikes(
        select_field(50) & IS_FORWARD,
        np.where(IS_FORWARD, select_field(40), select_field(150)),
        select_field(120),
        np.random.default_rng(0).random(len(TIMES)) < 0.1,
        np.zeros(len(TIMES)),
    )
    # Shifts of strictly periodic laps would keep the fields.
    path = create_laps(-35).select_samples(np.random.default_rng(0).random(100).repeat(100) < 0.8)
    scores = score_track_cells(spikes, *linearize(path), shuffles=20)
    assert scores["kind"].tolist() == ["place"] * 3 + ["other"] * 2 and np.isnan(scores["gridness"]).all()
    np.testing.assert_allclose(scores["forward_peak_cm"][[0, 1, 2, 4]], [50, 40, 120, np.nan], atol=4)
    np.testing.assert_allclose(scores["backward_peak_cm"][:3], [np.nan, 150, 120], atol=4)
    np.testing.assert_allclose(scores["directionality"], [1, 0, 0, 0, np.nan], atol=0.15)
    assert scores["direction_correlation"][1] < 0 and scores["direction_correlation"][2] > 0.9
    assert scores["backward_fields"][:3].tolist() == [0, 1, 1] and scores["fields"][1] == 2


def test_direction_without_runs_is_not_scored():
    path = create_laps(0).select_samples(slice(500))
    scores = score_track_cells(create_spikes(TIMES < 1), *linearize(path), shuffles=20)
    assert scores["forward_peak_rate_hz"] == pytest.approx(50) and np.isnan(scores["backward_peak_rate_hz"])


def test_decoding_on_a_track_is_one_dimensional_and_uses_direction():
    """Twenty cells fire at x going forward and at 200 - x going back. The others signal the direction."""
    bins = (np.where(IS_FORWARD, DISTANCES, 200 - DISTANCES) // 10).astype(int)
    spikes = create_spikes(*(bins == np.arange(20)[:, None]), *[IS_FORWARD] * 10)
    decoding = cross_validate_decoding(spikes, *linearize(create_laps(60)))
    assert list(decoding.create_columns())[1:3] == ["position_cm", "decoded_position_cm"]
    assert np.percentile(decoding.errors_cm, 90) < 4
