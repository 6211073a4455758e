"""The description of a recording that each format's reader produces. It holds no samples."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from spiking.signals import Epochs, Window

DIGITAL_UNIT = "bits"
"""The unit of a channel of digital lines. Such a channel is the field only if the user names it."""


@dataclass(frozen=True)
class SampleRun:
    """Consecutive samples of a stream, from ``start`` seconds on the clock of their segment."""

    segment_index: int
    start: float
    sample_count: int
    read: Callable[[int, int, list[int]], np.ndarray]
    """Takes a start index, a stop index and channel indices. Returns raw samples as (time, channels)."""


@dataclass(frozen=True, eq=False)
class Stream:
    """Channels with one sampling rate. A value is ``raw * gain + offset``."""

    name: str
    rate: float
    channel_names: Sequence[str]
    units: Sequence[str]
    find_runs: Callable[[], list[SampleRun]]
    gains: np.ndarray | float = 1.0
    offsets: np.ndarray | float = 0.0
    is_auxiliary: bool = False
    """Whether other streams and spikes take precedence when ``--variable`` is absent."""

    def get_window(self, run: SampleRun) -> Window:
        return run.start, run.start + run.sample_count / self.rate


@dataclass(frozen=True, eq=False)
class Cells:
    """Spike trains. Each cell has a label and a group, such as a quality or a population."""

    labels: Sequence[str]
    groups: Sequence[str]
    read: Callable[[int], tuple[np.ndarray, np.ndarray]]
    """Takes a segment index. Returns each spike's cell index and time in seconds."""
    windows: Sequence[Window] = ()
    """The window of each segment. It is empty if the format has one segment of unstated duration."""
    excluded_groups: Collection[str] = ()
    """The groups that are read only if ``--variable`` names them."""
    sampling_rate: float | None = None
    """In Hz, if the times are stored as sample indices."""
    name: str = "spikes"
    """The name that selects all cells outside ``excluded_groups``."""


@dataclass(frozen=True, eq=False)
class Content:
    """Segments are the parts of a recording: on one clock with pauses between, or each on its own clock."""

    streams: Sequence[Stream] = ()
    cells: Cells | None = None
    read_events: Callable[[int], Epochs] = lambda segment_index: Epochs()
    has_trials: bool = False
    """Whether each segment is a trial, even if the segments share a clock."""
    time_unit: str = "s"
    """The unit of the stored times, which ``--time-unit`` must not contradict."""
    is_simulated: bool = False
    notes: Sequence[str] = ()


def flatten_trains(trains: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Return each spike's train index and time."""
    return np.repeat(np.arange(len(trains)), [len(train) for train in trains]), np.concatenate([[], *trains])


def split_at_jumps(starts: np.ndarray, durations: np.ndarray | float, tolerance: float) -> list[range]:
    """Group consecutive records. A group ends where the next start is off by more than ``tolerance``."""
    jump_indices = np.flatnonzero(np.abs(starts[1:] - (starts + durations)[:-1]) > tolerance) + 1
    edges = [0, *jump_indices.tolist(), len(starts)]
    return [range(first, last) for first, last in pairwise(edges) if last > first]
