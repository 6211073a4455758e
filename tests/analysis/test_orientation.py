import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spiking.analysis.spatial import orientation
from spiking.errors import InputError

ANGLES = np.arange(12) * np.pi / 12


def create_ring_spectrum_map(seed, cycles, side=192):
    """A random map with a thin ring for a spectrum. Its pinwheel density is pi (Berry & Dennis 2000)."""
    rng, k = np.random.default_rng(seed), np.fft.fftfreq(side, 1 / side)
    ring = np.abs(np.hypot(k[:, None], k) - cycles) < 1
    return np.fft.ifft2(ring * (rng.normal(size=ring.shape) + 1j * rng.normal(size=ring.shape)))


@given(st.floats(0.01, 3.13), st.floats(0.05, 1))
def test_cosine_tuning_gives_peak_and_half_depth(peak, depth):
    z = orientation.compute_orientation_map(1 + depth * np.cos(2 * (ANGLES - peak)), ANGLES)
    assert (orientation.compute_preference(z), abs(z)) == pytest.approx((peak, depth / 2))


def test_silence_has_zero_selectivity_and_negative_responses_are_rejected():
    assert orientation.compute_orientation_map(np.zeros(12), ANGLES) == 0
    with pytest.raises(InputError, match="at least 0"):
        orientation.compute_orientation_map(-np.ones(12), ANGLES)


def test_pinwheel_positions_and_signs_are_recovered():
    rows, columns = np.mgrid[:20, :30]
    positions = columns + 1j * rows
    pinwheels = orientation.find_pinwheels((positions - (4.5 + 6.5j)) * np.conj(positions - (20.5 + 12.5j)))
    assert pinwheels.tolist() == [[6.5, 4.5, 1], [12.5, 20.5, -1]]


@pytest.mark.parametrize("cycles", [6, 9.5, 14])
def test_ring_spectrum_gives_spacing_and_density_of_pi(cycles):
    maps = [create_ring_spectrum_map(seed, cycles) for seed in range(6)]
    assert np.mean([orientation.compute_column_spacing(z) for z in maps]) == pytest.approx(
        192 / cycles, rel=0.03
    )
    assert np.mean([orientation.compute_pinwheel_density(z) for z in maps]) == pytest.approx(np.pi, rel=0.07)


def test_random_maps_differ_by_45_degrees_and_uniform_map_has_no_spacing():
    first, second = np.exp(2j * np.pi * np.random.default_rng(0).random((2, 100, 100)))
    assert orientation.compute_mean_difference(first, second) == pytest.approx(45, abs=1)
    assert orientation.compute_roughness(first) == pytest.approx(45, abs=1)
    assert orientation.compute_mean_difference(first, first * np.exp(2j * np.radians(170))) == pytest.approx(
        10
    )
    assert np.isnan(orientation.compute_column_spacing(np.ones((20, 20), complex)))
