import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from spiking.analysis import Arena
from spiking.analysis.spatial.realignment import Frame, correlate_cells, find_common_shift, transform_maps

ARENA = Arena((-50, -40), (32, 40))
MAPS = gaussian_filter(np.random.default_rng(0).random((8, *ARENA.shape)), (0, 1, 1))


@given(st.integers(-12, 12), st.integers(-12, 12))
def test_common_shift_is_recovered(column_shift, row_shift):
    shift_cm = 2.5 * complex(column_shift, row_shift)
    shifted = transform_maps(MAPS, ARENA, ARENA, Frame(shift_cm))
    assert find_common_shift(MAPS, shifted, 2.5) == pytest.approx(shift_cm)
    assert correlate_cells(np.roll(MAPS, (row_shift, column_shift), (1, 2)), shifted) == pytest.approx(1)


def test_linear_map_is_transformed_exactly():
    """The map x, rotated by 90 degrees, doubled and shifted by (3, 4), is (y - 4) / 2."""
    target = Arena((-20, -20), (10, 10), 4)
    ramp = ARENA.compute_bin_centres()[:, 0].reshape(1, *ARENA.shape)
    moved = transform_maps(ramp, ARENA, target, Frame(3 + 4j, 90, 2))
    np.testing.assert_allclose(moved.ravel(), (target.compute_bin_centres()[:, 1] - 4) / 2, atol=1e-12)


def test_unvisited_bins_stay_nan_and_silent_cells_have_no_shift():
    maps = np.where(np.arange(40) == 7, np.nan, MAPS)
    np.testing.assert_allclose(transform_maps(maps, ARENA, ARENA, Frame()), maps)
    assert np.isnan(find_common_shift(maps, 0 * maps, 2.5))
