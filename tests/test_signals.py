import numpy as np
import pytest

from spiking.signals import Spikes, Trace, Trial, merge_spikes, subtract_intervals

SPIKES = Spikes(
    np.array([0, 1, 0]),
    np.array([0.5, 4.5, 9.0]),
    (0, 10),
    2,
    gaps=((1, 4), (5, 8)),
    trials=(Trial(0, 1, 0.2), Trial(4, 5, 4.2), Trial(8, 10, 8.2)),
    resolution=0.5,
)


@pytest.mark.parametrize(
    ("intervals", "expected"),
    [
        ([], [[0, 10]]),
        ([(6, 7), (1, 5), (2, 3)], [[0, 1], [5, 6], [7, 10]]),
        ([(-5, 1), (9, 20), (30, 40)], [[1, 9]]),
        ([(0, 4), (4, 10)], []),
    ],
)
def test_subtract_intervals(intervals, expected):
    assert subtract_intervals((0, 10), intervals).tolist() == expected


def test_rates_exclude_gaps():
    assert SPIKES.rates().values.tolist() == [0.5, 0.25]
    assert SPIKES.during((4.5, 10)).rates().values.tolist() == [0.4, 0.4]


def test_selection_and_merging_keep_gaps_trials_and_resolution():
    merged = merge_spikes([SPIKES.select_cells([1]), SPIKES])
    assert (merged.gaps, merged.trials, merged.resolution) == (SPIKES.gaps, SPIKES.trials, 0.5)
    assert SPIKES.during((2, 9)).trials == ((4, 5, 4.2), (8, 9, 8.2))


def test_trace_intervals_exclude_nan_in_any_row():
    values = np.array([[1, np.nan, 1, 1, 1], [1, 1, 1, 1, np.nan]])
    assert Trace(values, 10, 0.5).intervals.tolist() == [[10, 10.5], [11, 12]]
