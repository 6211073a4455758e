"""Detection of the grid that binned, sampled or rounded spike times lie on."""

import numpy as np

_SAMPLE_SPIKE_COUNT = 20_000
_MIN_INTERVAL_COUNT = 20
_MIN_STEP = 1e-6


def estimate_resolution(cells: np.ndarray, times: np.ndarray) -> float:
    """Return the step in seconds of the grid that ``times`` lie on, or 0 if there is none.

    Cells that fire exactly periodically lie on a grid too, but that is a rhythm and not a resolution.
    """
    cells, times = cells[:_SAMPLE_SPIKE_COUNT], times[:_SAMPLE_SPIKE_COUNT]
    intervals = np.diff(np.sort(times))
    intervals = intervals[intervals > _MIN_STEP / 2]
    if len(intervals) < _MIN_INTERVAL_COUNT:
        return 0.0
    # Frame times may be rounded, as in 33, 67, 100 ms. Many equal times distinguish that from phase locking.
    tolerance = 0.1 if len(intervals) < 0.8 * len(times) else 0.01
    for divisor in range(1, 6):
        step = _fit_step(intervals, intervals.min() / divisor, tolerance)
        if step >= _MIN_STEP:
            order = np.lexsort((times, cells))
            step_counts = np.rint(np.diff(times[order]) / step)[np.diff(cells[order]) == 0]
            is_periodic = len(step_counts) > 1 and np.mean(np.diff(step_counts) == 0) > 0.9
            return 0.0 if is_periodic else float(f"{step:.10g}")
    return 0.0


def _fit_step(intervals: np.ndarray, step: float, tolerance: float) -> float:
    """Refine ``step`` on ever longer intervals. Return 0 unless they are all multiples of it."""
    for max_step_count in (8, 64, 512):
        short_intervals = intervals[intervals < max_step_count * step]
        step_counts = np.rint(short_intervals / step)
        step = short_intervals.sum() / step_counts.sum()
    is_on_grid = np.abs(short_intervals / step - step_counts).max() <= tolerance
    return step if is_on_grid and len(short_intervals) >= _MIN_INTERVAL_COUNT else 0.0
