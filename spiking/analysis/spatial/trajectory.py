"""An animal's uniformly sampled path, and the repair of tracking errors."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from spiking.errors import InputError
from spiking.signals import TIME_RESOLUTION, subtract_intervals

STEP = 0.02
"""Seconds between the samples of a repaired path."""
MAX_SPEED = 300.0
"""In cm/s. No rat runs faster, so a faster step is a tracking error."""
JITTER = 5.0
"""The displacement, in cm, that is allowed for tracking noise in any interval."""
MAX_JUMP_DURATION = 5.0
"""In seconds. A displacement that persists for longer counts as a relocation of the animal."""
MAX_INTERPOLATED_GAP = 1.0
"""The longest gap that is interpolated, in seconds."""
MAX_SAMPLING_INTERVAL = 2.0
MAX_PATH_DURATION = 48 * 3600.0


@dataclass(frozen=True, eq=False)
class Trajectory:
    """Positions ``xy`` (samples by 2, in cm) at ``times`` (s), each covering ``STEP`` seconds.

    Samples with an unknown position are omitted. ``repairs`` counts the corrections of `repair`.
    """

    times: np.ndarray
    xy: np.ndarray
    repairs: dict[str, float] = field(default_factory=dict)
    source: str = ""
    """Which columns of a file were read, and in which units."""

    def __len__(self) -> int:
        return len(self.times)

    @property
    def duration(self) -> float:
        """Seconds for which the position is known."""
        return len(self) * STEP

    def find_samples(self, times: ArrayLike) -> np.ndarray:
        """Return the index of the sample that covers each time, or -1 where there is none."""
        shifted_times = np.asarray(times, dtype=float) + STEP / 2 + 1000 * TIME_RESOLUTION
        index = np.searchsorted(self.times, shifted_times, side="right") - 1
        return np.where(shifted_times - self.times[index] <= STEP * 1.001, index, -1)

    def compute_speed(self) -> np.ndarray:
        """Return the speed in cm/s, measured over 0.4 s to suppress tracking noise."""
        index = np.arange(len(self))
        before, after = np.maximum(index - 10, 0), np.minimum(index + 10, len(self) - 1)
        distance = np.linalg.norm(self.xy[after] - self.xy[before], axis=1)
        return distance / (self.times[after] - self.times[before])

    def differentiate(self, values: np.ndarray) -> np.ndarray:
        """Return the rate of change of one value a sample, over 0.4 s but never across a gap, in 1/s."""
        index, (first, last) = np.arange(len(self)), self.find_segment_bounds()
        before, after = np.maximum(index - 10, first), np.minimum(index + 10, last)
        return (values[after] - values[before]) / (STEP * np.maximum(after - before, 1))

    def find_segment_bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """Return, for each sample, the first and the last index of the segment without gaps that holds it."""
        starts = np.flatnonzero(np.diff(self.times, prepend=-np.inf) > 1.5 * STEP)
        lengths = np.diff(starts, append=len(self))
        return np.repeat(starts, lengths), np.repeat(starts + lengths - 1, lengths)

    def exclude_intervals(self, intervals: ArrayLike) -> Trajectory:
        """Return the samples outside ``intervals``, which are rows of (start, stop) in seconds."""
        edges = subtract_intervals((-np.inf, np.inf), intervals).ravel()
        return self.select_samples(np.searchsorted(edges, self.times + TIME_RESOLUTION, "right") % 2 == 1)

    def select_samples(self, selection: np.ndarray | slice) -> Trajectory:
        """Return the samples that a mask, an index array or a slice selects."""
        return replace(self, times=self.times[selection], xy=self.xy[selection])


def repair(times: ArrayLike, xy: ArrayLike) -> Trajectory:
    """Correct tracking errors, and resample a path every 20 ms.

    Samples are sorted by time, and the first of those with equal times is retained.

    A step longer than 5 cm plus 3 m/s is impossible. A segment that such steps delimit is a jump, and is
    dropped, if it lasts under 5 s or has a constant position. Shorter segments are dropped first.

    Gaps of up to 1 s (or three sampling intervals) are interpolated linearly. Longer ones are excluded, and
    so are the spikes in them.

    Parameters
    ----------
    times
        The sample times in seconds, in any order and at any spacing.
    xy
        Positions in cm, with shape (samples, 2) and NaN where tracking was lost.

    Returns
    -------
    Trajectory
        The path, with the count of each correction in ``repairs``.

    Raises
    ------
    InputError
        If the path lasts under 1 s or over 48 h, covers the same times twice, or is mostly jumps.
    """
    times, xy = np.asarray(times, dtype=float), np.asarray(xy, dtype=float)
    if times.ndim != 1 or xy.shape != (len(times), 2):
        raise InputError(f"times and xy must have shapes (n,) and (n, 2); got {times.shape} and {xy.shape}.")
    sample_count = len(times)
    is_tracked = np.isfinite(times) & np.isfinite(xy).all(axis=1)
    times, xy = times[is_tracked], xy[is_tracked]
    is_simultaneous = (np.diff(times) == 0) & _find_impossible_steps(times, xy)
    if is_simultaneous.sum() > 0.05 * len(times):
        raise InputError(
            f"The path has two distant positions at {times[1:][is_simultaneous][0]:g} s, and at "
            f"{is_simultaneous.sum() - 1} more times, as when animals are mixed. Give one animal's rows, or "
            "name the animal of each row in a column 'track'."
        )
    reordered_count = int((np.diff(times) < 0).sum())
    times, first_indices = np.unique(times, return_index=True)
    xy, repeated_count = xy[first_indices], int(is_tracked.sum()) - len(times)
    interval = _estimate_sampling_interval(times, sample_count)

    indices = _remove_jumps(times, xy, interval)
    jump_count = len(times) - len(indices)
    if reordered_count and repeated_count + _find_impossible_steps(times, xy).sum() > 0.05 * len(times):
        raise InputError(
            "The path's clock runs backwards and then covers the same times again, as when recordings "
            "are joined. Give one recording, or make the times monotonic."
        )
    if jump_count > len(times) / 2:
        raise InputError(
            f"{jump_count} of the path's {len(times)} samples are jumps faster than {MAX_SPEED / 100:g} m/s. "
            "Check the units of position and time."
        )
    times, xy = times[indices], xy[indices]
    uniform_times, untracked_duration = _create_uniform_times(times, max(MAX_INTERPOLATED_GAP, 3 * interval))
    repairs = {
        "samples": sample_count,
        "lost": int((~is_tracked).sum()),
        "repeated": repeated_count,
        "reordered": reordered_count,
        "jumps": jump_count,
        "relocations": int(_find_impossible_steps(times, xy).sum()),
        "untracked_s": untracked_duration,
    }
    uniform_xy = np.column_stack([np.interp(uniform_times, times, axis) for axis in xy.T])
    return Trajectory(uniform_times, uniform_xy, repairs)


def _estimate_sampling_interval(times: np.ndarray, sample_count: int) -> float:
    if len(times) < 2 or times[-1] - times[0] < 1:
        raise InputError(
            f"Of the path's {sample_count} samples, {len(times)} have a position and a distinct time, and "
            "they cover less than 1 s. Check the columns and the unit of time, or give a longer path."
        )
    interval = float(np.median(np.diff(times)))
    if interval > MAX_SAMPLING_INTERVAL:
        raise InputError(
            f"The path's samples are {interval:g} s apart, and the limit is {MAX_SAMPLING_INTERVAL:g} s. "
            "Check the unit of time."
        )
    return interval


def _find_impossible_steps(times: np.ndarray, xy: np.ndarray) -> np.ndarray:
    return np.hypot(*np.diff(xy, axis=0).T) > JITTER + MAX_SPEED * np.diff(times)


def _remove_jumps(times: np.ndarray, xy: np.ndarray, interval: float) -> np.ndarray:
    """Return the indices of the retained samples. Dropping short segments first reconnects the true path."""
    indices = np.arange(len(times))
    max_jump_samples = MAX_JUMP_DURATION / interval
    for limit in np.geomspace(1, max_jump_samples, 12):
        starts = np.flatnonzero(np.r_[True, _find_impossible_steps(times[indices], xy[indices])])
        if len(starts) == 1:
            break
        lengths = np.diff(starts, append=len(indices))
        # Some trackers write a fixed position, such as 0, 0, for as long as they have lost the animal.
        maxima, minima = (extremum.reduceat(xy[indices], starts) for extremum in (np.maximum, np.minimum))
        is_constant = (maxima == minima).all(axis=1)
        is_dropped = is_constant | (lengths <= limit)
        is_dropped[np.argmax(lengths * ~is_constant)] = False
        indices = indices[np.repeat(~is_dropped, lengths)]
    return indices


def _create_uniform_times(times: np.ndarray, max_gap: float) -> tuple[np.ndarray, float]:
    """Return times ``STEP`` apart in each tracked segment, and the total duration of the gaps."""
    gaps = np.flatnonzero(np.diff(times) > max_gap + 1e-6)
    starts, stops = times[np.r_[0, gaps + 1]], times[np.r_[gaps, -1]]
    if (tracked_duration := (stops - starts).sum()) > MAX_PATH_DURATION:
        raise InputError(
            f"The path lasts {tracked_duration / 3600:.0f} h, and the limit is "
            f"{MAX_PATH_DURATION / 3600:.0f} h. Check the unit of time, or split the recording."
        )
    counts = ((stops - starts) / STEP + 1e-3).astype(int) + 1
    uniform_times = np.concatenate(
        [start + STEP * np.arange(n) for start, n in zip(starts, counts, strict=True)]
    )
    return uniform_times, float((starts[1:] - stops[:-1]).sum())
