import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spiking.analysis.spatial.trajectory import STEP, repair
from spiking.errors import InputError


def compute_circle_positions(times):
    """A 40 cm circle at 20 cm/s."""
    return 40 * np.column_stack([np.cos(times / 2), np.sin(times / 2)])


TIMES = np.arange(3000) * STEP


def test_clean_path_is_unchanged():
    path = repair(TIMES, compute_circle_positions(TIMES))
    np.testing.assert_allclose(path.xy, compute_circle_positions(TIMES), atol=1e-9)
    assert not any(count for name, count in path.repairs.items() if name != "samples")
    np.testing.assert_allclose(path.compute_speed(), 20, rtol=0.005)


@given(st.sampled_from([2, 7.5, 30, 50, 120, 1000]), st.sampled_from([0, -40, 5842.7, 1.7e9]))
def test_path_is_resampled_from_any_rate_and_start_time(rate, start):
    times = np.arange(20 * rate + 1) / rate
    path = repair(start + times, compute_circle_positions(times))
    assert len(path) == 1001
    np.testing.assert_allclose(path.xy, compute_circle_positions(path.times - start), atol=0.35)


@given(st.integers(0, 1000))
def test_gaps_repeats_and_jumps_are_repaired_and_counted(seed):
    """Unrepaired, these errors give NaN rates and impossible speeds."""
    rng = np.random.default_rng(seed)
    times, xy = TIMES.copy(), compute_circle_positions(TIMES)
    lost, jumped, repeated = rng.permutation(np.arange(10, 2990, 10))[:90].reshape(3, 30)
    xy[lost] = np.nan
    xy[jumped] = xy[jumped + 1] = xy[jumped] + rng.choice([-1, 1], (30, 2)) * 60
    times[repeated] = times[repeated - 1]
    path = repair(times, xy)
    assert [path.repairs[error_kind] for error_kind in ("lost", "jumps", "repeated")] == [30, 60, 30]
    np.testing.assert_allclose(path.xy, compute_circle_positions(TIMES), atol=0.01)
    np.testing.assert_allclose(path.compute_speed(), 20, rtol=0.01)


@pytest.mark.parametrize("constant_samples", [slice(0, 400), slice(1000, 1400), slice(2600, 3000)])
def test_constant_tracker_position_is_excluded(constant_samples):
    xy = compute_circle_positions(TIMES)
    xy[constant_samples] = 0
    path = repair(TIMES, xy)
    assert path.repairs["jumps"] == 400
    assert path.duration == pytest.approx(52)
    assert path.find_samples([TIMES[constant_samples].mean()]) == -1


def test_relocation_is_retained():
    xy = compute_circle_positions(TIMES) + np.where(TIMES > 30, 200, 0)[:, None]
    path = repair(TIMES, xy)
    assert (path.repairs["jumps"], path.repairs["relocations"]) == (0, 1)
    np.testing.assert_allclose(path.xy, xy, atol=1e-6)


def test_unordered_rows_are_sorted():
    order = np.random.default_rng(0).permutation(len(TIMES))
    np.testing.assert_allclose(
        repair(TIMES[order], compute_circle_positions(TIMES)[order]).xy,
        compute_circle_positions(TIMES),
        atol=1e-9,
    )


@pytest.mark.parametrize("start", [0, 1000.003, 86400])
def test_uniform_spikes_fill_samples_equally(start):
    path = repair(start + TIMES + STEP / 2, compute_circle_positions(TIMES))
    samples = path.find_samples(start + np.arange(-5, 30005) * 0.002)
    assert set(np.bincount(samples[5:-5])) == {10}
    assert (samples[:5] == -1).all() and (samples[-4:] == -1).all()


@pytest.mark.parametrize(
    ("times", "xy", "message"),
    [
        (TIMES, 100 * compute_circle_positions(TIMES), "units of position"),
        (1000 * TIMES, compute_circle_positions(TIMES), "20 s apart"),
        (TIMES % 20, compute_circle_positions(TIMES), "runs backwards"),
        (TIMES, np.nan * compute_circle_positions(TIMES), "0 have a position"),
        (TIMES[1:], compute_circle_positions(TIMES), "must have shapes"),
        (np.arange(200_000.0), np.zeros((200_000, 2)), "limit is 48 h"),
    ],
)
def test_invalid_path_is_rejected(times, xy, message):
    with pytest.raises(InputError, match=message):
        repair(times, xy)
