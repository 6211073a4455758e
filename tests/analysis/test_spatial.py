from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import loadmat
from scipy.ndimage import gaussian_filter

from spiking.analysis.spatial.grids import (
    compute_autocorrelograms,
    correlate_aligned_pairs,
    fit_lattice,
    fit_lattices,
)
from spiking.analysis.spatial.rate_maps import (
    Arena,
    compute_rate_maps,
    compute_spatial_information,
    compute_stability,
    find_firing_fields,
)
from spiking.analysis.spatial.scores import score_cells
from spiking.analysis.spatial.theta import compute_lag_counts, measure_theta_modulation, shuffle_intervals
from spiking.analysis.spatial.trajectory import STEP, Trajectory, repair
from spiking.errors import InputError
from spiking.signals import Spikes


def create_bin_centres(width=100, height=100):
    return np.stack(np.meshgrid(np.arange(1.25, width, 2.5), np.arange(1.25, height, 2.5)), axis=-1)


def sum_plane_waves(xy, wavelength, degrees):
    angles = np.radians(degrees)
    return np.cos(2 * np.pi / wavelength * xy @ np.array([np.cos(angles), np.sin(angles)])).mean(axis=-1)


def compute_grid_rates(xy, spacing, orientation=0.0):
    """Fields ``spacing`` apart, with a row of them along ``orientation``."""
    return np.maximum(sum_plane_waves(xy, spacing * np.sqrt(3) / 2, orientation + np.array([30, 90, 150])), 0)


def compute_gaussian_field(xy, centre, sigma=8):
    return np.exp(-((xy - centre) ** 2).sum(axis=-1) / (2 * sigma**2))


@pytest.fixture(scope="module")
def path():
    """Ten minutes of bouncing between the walls of a 1 m box."""
    times = np.arange(30_000) * STEP
    return Trajectory(times, np.abs(np.outer(times, [15.0, 9.27]) % 200 - 100))


def draw_poisson_spikes(path, rates, seed=0):
    rng = np.random.default_rng(seed)
    cells, samples = np.nonzero(rng.random(np.shape(rates)) < np.multiply(rates, STEP))
    times = path.times[samples] + rng.uniform(-STEP / 2, STEP / 2, len(samples))
    return Spikes(cells, times, (path.times[0], path.times[-1]), len(rates))


def load_recorded_cell(file):
    data = loadmat(file, squeeze_me=True)
    spikes = Spikes(np.zeros(len(data["ts"]), int), data["ts"], (0, data["t"][-1]), 1)
    return spikes, repair(data["t"], np.column_stack([data["x1"], data["y1"]]))


def test_unvisited_bins_are_nan_and_do_not_bias_neighbours(path):
    """Treating unvisited bins as 0 Hz would displace the fields."""
    left_path = path.select_samples(path.xy[:, 0] < 50)
    arena = Arena.from_positions(path.xy)
    every_sample = Spikes(np.zeros(len(left_path), int), left_path.times, (0, 600), 1)
    rate_map = compute_rate_maps(every_sample, left_path, arena)[0]
    assert np.isnan(rate_map[:, 20:]).all()
    np.testing.assert_allclose(rate_map[~np.isnan(rate_map)], 1 / STEP)
    assert (
        arena.compute_coverage(left_path.xy) == np.mean(~np.isnan(rate_map)) == pytest.approx(0.5, abs=0.02)
    )


def test_autocorrelogram_matches_pearson_correlation():
    rng = np.random.default_rng(1)
    rate_map = np.where(rng.random((9, 14)) < 0.2, np.nan, rng.random((9, 14)))
    actual = compute_autocorrelograms(rate_map)
    padded = np.pad(rate_map, ((8, 8), (13, 13)), constant_values=np.nan)
    for row, column in np.ndindex(actual.shape):
        shifted = padded[row : row + 9, column : column + 14]
        overlap = ~np.isnan(shifted + rate_map)
        expected = np.corrcoef(shifted[overlap], rate_map[overlap])[0, 1] if overlap.sum() >= 20 else np.nan
        assert actual[row, column] == pytest.approx(expected, abs=1e-9, nan_ok=True)


@given(
    st.floats(20, 60), st.floats(0, 60), st.floats(0, 60), st.sampled_from([(100, 100), (220, 90), (90, 150)])
)
def test_lattice_is_recovered_for_any_rotation_and_arena(spacing, orientation, shift, box):
    """The spacing is the distance between fields, not the wavelength, and x and y must not be swapped."""
    actual = fit_lattice(compute_grid_rates(create_bin_centres(*box) - shift, spacing, orientation), 2.5)
    assert actual.gridness > 1
    assert actual.spacing_cm == pytest.approx(spacing, abs=1.25)
    assert abs((actual.orientation_deg - orientation + 30) % 60 - 30) < 1.5


def test_grid_is_detected_under_rate_gradient():
    xy = create_bin_centres()
    actual = fit_lattice(compute_grid_rates(xy, 30, 10) + xy[..., 0] / 60, 2.5)
    assert actual.gridness > 0.5 and actual.spacing_cm == pytest.approx(30, abs=1.25)


@given(st.floats(20, 45), st.floats(0, 90))
def test_square_grids_have_negative_gridness(spacing, orientation):
    """This and the next two tests cover the robustness of the peak detection."""
    actual = fit_lattice(
        1 + sum_plane_waves(create_bin_centres(), spacing, orientation + np.array([0, 90])), 2.5
    )
    assert actual.gridness < -0.3 and actual.squareness > 0.5


@pytest.mark.parametrize("centre", [(50, 50), (10, 80), (0, 0)])
def test_flat_empty_and_single_field_maps_have_no_lattice(centre):
    field = compute_gaussian_field(create_bin_centres(), centre)
    for rate_map in (
        0 * field,
        0 * field + 3.7,
        field,
        field + 0.2,
        27 + compute_grid_rates(create_bin_centres(), 23),
    ):
        assert np.isnan(fit_lattice(rate_map, 2.5)).all()


def test_noisy_cells_are_classified(path):
    rng = np.random.default_rng(2)
    flat = [np.full(len(path), rate) for rate in (0, 0.01, 0.3, 2, 10)]
    place = [rate + 12 * compute_gaussian_field(path.xy, rng.uniform(10, 90, 2)) for rate in (0, 0, 0.1, 0.3)]
    grid = [0.2 + 8 * compute_grid_rates(path.xy, spacing, 20) for spacing in (25, 55)]
    scores = score_cells(draw_poisson_spikes(path, flat + place + grid), path, shuffles=50)
    assert list(scores["kind"]) == ["other"] * 5 + ["place"] * 4 + ["grid"] * 2
    np.testing.assert_allclose(scores["spacing_cm"][-2:], [25, 55], atol=2.5)
    assert list(scores["fields"][5:7]) == [1, 1]
    assert not scores["theta_modulated"].any()
    assert np.isnan([scores[name][0] for name in ("gridness", "information_bits", "stability")]).all()


def test_scores_are_invariant_to_origin_start_time_and_spike_order(path):
    spikes = draw_poisson_spikes(path, [8 * compute_grid_rates(path.xy, 40)])
    shifted_path = Trajectory(path.times + 5000, path.xy + np.array([-317.0, 1000]))
    shifted_spikes = Spikes(spikes.cells, spikes.times[::-1] + 5000, (5000, 5600), 1)
    first, second = (
        score_cells(spikes, path, shuffles=20),
        score_cells(shifted_spikes, shifted_path, shuffles=20),
    )
    for name in first.keys() - {"kind"}:
        np.testing.assert_allclose(first[name], second[name], rtol=1e-6, err_msg=name)


def test_batched_maps_match_single_maps():
    xy, noise = create_bin_centres(70, 50), np.random.default_rng(3).random((4, 20, 28))
    shapes = [
        compute_grid_rates(xy, 20),
        0 * noise[0],
        compute_gaussian_field(xy, (0, 50)),
        compute_gaussian_field(xy, (0, 0)),
        compute_grid_rates(xy, 35, 20),
        *noise,
    ]
    maps = np.where(noise[0] < 0.1, np.nan, shapes)
    np.testing.assert_allclose(fit_lattices(maps, 2.5), [fit_lattice(rate_map, 2.5) for rate_map in maps])
    np.testing.assert_equal(find_firing_fields(maps), [find_firing_fields(rate_map) for rate_map in maps])


def test_scores_are_independent_of_worker_count(path):
    short_path = path.select_samples(slice(1500))
    spikes, arena = (
        draw_poisson_spikes(short_path, [8 * compute_grid_rates(short_path.xy, 30 + k) for k in range(32)]),
        Arena.from_positions(path.xy, 8),
    )
    np.testing.assert_equal(
        *(score_cells(spikes, short_path, arena, shuffles=20, jobs=jobs) for jobs in (1, 2))
    )


def test_spikes_outside_path_times_are_rejected(path):
    with pytest.raises(InputError, match="one clock"):
        score_cells(Spikes(np.zeros(2, int), np.array([7000.0, 7001]), (7000, 7002), 1), path)


@pytest.mark.parametrize(("active_fraction", "bits"), [(1, 0), (1 / 2, 1), (1 / 8, 3)])
def test_spatial_information_matches_analytic_value(active_fraction, bits):
    occupancy, rate_map = (
        np.array([[active_fraction, (1 - active_fraction) / 2], [(1 - active_fraction) / 2, 0]]),
        np.array([[5, 0], [0, np.nan]]),
    )
    assert compute_spatial_information(rate_map, occupancy) == pytest.approx(bits)


def test_stability_ignores_shared_silence():
    first, second = np.zeros((2, 10, 10))
    first[0, :3], second[0, :3] = [1, 2, 3], [3, 2, 1]
    assert compute_stability(first, second) == pytest.approx(-1)


def test_fields_are_ordered_by_rate_and_span_unvisited_bins():
    xy = create_bin_centres()
    rate_map = compute_gaussian_field(xy, (20, 20), 5) + 4 * compute_gaussian_field(xy, (70, 70), 5)
    rate_map[:, 28] = np.nan
    labels = find_firing_fields(rate_map)
    assert (labels.max(), labels[28, 26], labels[28, 30], labels[8, 8]) == (2, 1, 1, 2)


def test_aligned_correlation_distinguishes_shared_from_random_phases():
    shifts = np.random.default_rng(0).uniform(0, 300, (40, 2))
    spread = np.array([compute_grid_rates(create_bin_centres() - shift, 30) for shift in shifts])
    assert abs(correlate_aligned_pairs(spread, np.zeros(40)).mean()) < 0.1
    assert correlate_aligned_pairs(spread[[0, 0, 1]], np.array([59.0, 1, 30])) == pytest.approx([1])


def test_theta_modulation_requires_peak_inside_band(path):
    rhythmic = [6 * (1 + np.cos(2 * np.pi * hz * path.times)) for hz in (6, 9.5, 2.5)]
    crossing_fields = 40 * compute_grid_rates(path.xy, 8)
    theta = measure_theta_modulation(draw_poisson_spikes(path, [*rhythmic, crossing_fields]))
    assert list(theta.modulated) == [True, True, False, False]
    np.testing.assert_allclose(theta.peak_hz[:2], [6, 9.5], atol=0.3)
    assert theta.power_ratio[2] > 5  # the index alone would have passed this one


def test_theta_frequency_is_nan_without_a_significant_peak(path):
    """The band's maximum lies inside it for most Poisson cells."""
    scores = score_cells(
        draw_poisson_spikes(path, np.full((12, len(path)), 3.0)),
        path,
        Arena.from_positions(path.xy, 20),
        shuffles=20,
    )
    assert np.isnan(scores["theta_hz"]).all() and np.isfinite(scores["theta_index"]).all()


def test_interval_shuffle_preserves_histogram_and_removes_order():
    """Alternating intervals of 20 and 105 ms repeat every 125 ms only while they are in order."""
    times = 1 + np.cumsum(np.tile([0.020, 0.105], 500))
    spikes = Spikes(np.ones(1000, int), times, (0, 70), 3)
    shuffled = shuffle_intervals(spikes, np.random.default_rng(0))
    assert shuffled.size == 3 and set(shuffled.cells) == {1} and shuffled.times[0] == times[0]
    np.testing.assert_allclose(np.sort(np.diff(shuffled.times)), np.sort(np.diff(times)))
    original_count, shuffled_count = (compute_lag_counts(train)[1, 124] for train in (spikes, shuffled))
    assert original_count == 996 and shuffled_count == pytest.approx(6 / 16 * 996, rel=0.15)


def test_recorded_cells_match_known_scores(shared_data):
    grid = score_cells(*load_recorded_cell(shared_data / "11207-21060501+02_t6c1.mat"))
    assert grid["kind"] == "grid" and grid["gridness"] > 0.8 and grid["theta_modulated"]
    assert grid["gridness_threshold"] == pytest.approx(0.25, abs=0.005)
    assert grid["spacing_cm"] == pytest.approx(52, abs=1.5)
    assert grid["information_bits"] == pytest.approx(1.52, abs=0.02)
    assert grid["theta_hz"] == pytest.approx(7.8, abs=0.2)
    other = score_cells(*load_recorded_cell(shared_data / "11084-03020501_t2c1.mat"))
    assert other["kind"] == "other" and other["gridness"] < 0.3


def create_reference_map(name):
    """The 2.5 cm rate maps behind ``OPEXEBO_SCORES``."""
    xy = create_bin_centres()
    noise = gaussian_filter(np.random.RandomState(0).random_sample((40, 40)), 1)  # a frozen random stream
    return {
        "fine": compute_grid_rates(xy, 25, 7),
        "coarse": compute_grid_rates(xy - 11, 50, 40),
        "noisy": compute_grid_rates(xy, 35, 20) + 2 * noise,
        "stretched": compute_grid_rates(xy * [1, 0.9], 35, 10),
    }[name]


# Gridness, spacing (cm) and orientation (degrees) from opexebo 0.7.2 with NumPy 2.3.5, as it fails with 2.4:
#     gridness, statistics = opexebo.analysis.grid_score(opexebo.analysis.autocorrelation(rate_map))
#     gridness, 2.5 * statistics["grid_spacing"], statistics["grid_orientation"]
OPEXEBO_SCORES = {
    "fine": (1.3116, 24.916, 6.21),
    "coarse": (1.4436, 50.268, -20.26),
    "noisy": (1.3019, 34.297, 18.27),
    "stretched": (1.2432, 37.608, 10.18),
}
OPEXEBO_SCORES_OF_SARGOLINIS_CELL = 0.9373, 50.811


@pytest.mark.parametrize("name", OPEXEBO_SCORES)
def test_lattice_matches_opexebo(name):
    """opexebo chooses another ring, so its gridness is 0.1 to 0.2 lower."""
    gridness, spacing, orientation = OPEXEBO_SCORES[name]
    actual = fit_lattice(create_reference_map(name), 2.5)
    assert actual.gridness == pytest.approx(gridness, abs=0.25)
    assert actual.spacing_cm == pytest.approx(spacing, abs=1)
    assert actual.orientation_deg == pytest.approx(orientation % 60, abs=1)


def test_lattice_of_recorded_cell_matches_opexebo(shared_data):
    spikes, path = load_recorded_cell(shared_data / "11207-21060501+02_t6c1.mat")
    gridness, spacing = OPEXEBO_SCORES_OF_SARGOLINIS_CELL
    actual = fit_lattice(compute_rate_maps(spikes, path, Arena.from_positions(path.xy))[0], 2.5)
    assert actual.gridness == pytest.approx(gridness, abs=0.15)
    assert actual.spacing_cm == pytest.approx(spacing, abs=1)


@pytest.mark.parametrize(("length", "width"), [(200, 0), (200, 10), (400, 20)])
@pytest.mark.parametrize("axes", [[0, 1], [1, 0]])
def test_place_field_on_linear_track_is_detected(path, length, width, axes):
    xy = path.xy[:10_000] * [length / 100, width / 100]
    track = Trajectory(path.times[:10_000], xy[:, axes])
    scores = score_cells(
        draw_poisson_spikes(track, [15 * compute_gaussian_field(xy[:, :1], length / 3)]), track, shuffles=20
    )
    assert scores["fields"] == 1 and scores["information_bits"] > 2 and np.isnan(scores["gridness"])


def test_gaps_are_excluded_from_maps_and_shuffles(path):
    path = path.select_samples(slice(6000))
    observed_path = path.select_samples(np.r_[:1000, 4000:6000])
    spikes = draw_poisson_spikes(observed_path, [8 * compute_grid_rates(observed_path.xy, 40)])
    with_gap, arena = replace(spikes, gaps=((20, 80),)), Arena.from_positions(path.xy, 8)
    np.testing.assert_equal(
        score_cells(with_gap, path, arena, shuffles=20),
        score_cells(spikes, observed_path, arena, shuffles=20),
    )
    np.testing.assert_equal(
        compute_rate_maps(with_gap, path, arena), compute_rate_maps(spikes, observed_path, arena)
    )


def test_theta_is_not_measured_above_half_the_time_resolution():
    times = 0.125 * np.flatnonzero(np.random.default_rng(0).random(2000) < 0.5)
    spikes = Spikes(np.zeros(len(times), int), times, (0, 250), 1)
    assert measure_theta_modulation(replace(spikes, resolution=0.025)).power_ratio[0] > 0
    assert np.isnan(measure_theta_modulation(replace(spikes, resolution=0.125)).power_ratio[0])
