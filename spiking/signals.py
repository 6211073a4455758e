"""Spikes, rates, sampled traces and epochs, each with the time window in which it was observed."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from spiking.errors import UnknownNameError, create_unknown_name_error

type Window = tuple[float, float]
"""Start and stop in seconds. The start belongs to the window and the stop does not."""

type Metrics = dict[str, float | int | str | None]

TIME_RESOLUTION = 1e-9
"""Times closer than this, in seconds, are equal, so rounding cannot move a spike across an edge."""


class Trial(NamedTuple):
    """One repetition, in seconds on its signal's clock. Trials are aligned at ``onset``."""

    start: float
    stop: float
    onset: float


def subtract_intervals(window: Window, intervals: ArrayLike) -> np.ndarray:
    """Return the parts of ``window`` outside all ``intervals``, as sorted rows of (start, stop)."""
    edges = np.reshape(np.asarray(intervals, dtype=float), (-1, 2))
    edges = np.clip(edges[np.argsort(edges[:, 0])], *window)
    starts = np.maximum.accumulate(np.append(window[0], edges[:, 1]))
    stops = np.append(edges[:, 0], window[1])
    return np.column_stack([starts, stops])[stops - starts > TIME_RESOLUTION]


def _crop_trials(trials: Sequence[Trial], window: Window) -> tuple[Trial, ...]:
    cropped = (Trial(max(start, window[0]), min(stop, window[1]), onset) for start, stop, onset in trials)
    return tuple(trial for trial in cropped if trial.stop - trial.start > TIME_RESOLUTION)


@dataclass(frozen=True, eq=False)
class Rates:
    """The mean rate of each cell over a window."""

    values: np.ndarray
    window: Window
    unit: str = "Hz"


@dataclass(frozen=True, eq=False)
class Spikes:
    """Cell ``cells[k]`` fired at ``times[k]`` seconds. ``size`` counts silent cells too."""

    cells: np.ndarray
    times: np.ndarray
    window: Window
    size: int
    labels: tuple[str, ...] = ()
    """The cells' names, where they have any."""
    gaps: tuple[Window, ...] = ()
    """The unobserved parts of the window. They contain no spikes."""
    trials: tuple[Trial, ...] = ()
    """Sorted and disjoint. Time between trials is observed unless ``gaps`` lists it."""
    resolution: float = 0.0
    """The bin width or sampling step of ``times`` in seconds, or 0 if they are exact."""
    is_simulated: bool = False
    """Whether a model produced them, which rules out mains interference. A run's spikes have it set."""

    def __len__(self) -> int:
        return len(self.times)

    @property
    def intervals(self) -> np.ndarray:
        """The observed parts of the window, as rows of (start, stop)."""
        return subtract_intervals(self.window, self.gaps)

    @property
    def observed_duration(self) -> float:
        """The duration of the window without its gaps, in seconds."""
        return float(np.diff(self.intervals).sum())

    def during(self, window: Window) -> Spikes:
        """Return the spikes from the window's start up to its stop, with their times unchanged."""
        start, stop = window
        inside = (self.times >= start - TIME_RESOLUTION) & (self.times < stop - TIME_RESOLUTION)
        return replace(
            self,
            cells=self.cells[inside],
            times=self.times[inside],
            window=(start, stop),
            trials=_crop_trials(self.trials, window),
        )

    def select_cells(self, cells: ArrayLike) -> Spikes:
        """Return the spikes of some cells, renumbered from 0 in the order given."""
        selected_indices = np.asarray(cells, dtype=int).reshape(-1)
        new_indices = np.full(self.size, -1, dtype=np.int32)
        new_indices[selected_indices] = np.arange(len(selected_indices))
        is_selected = new_indices[self.cells] >= 0
        labels = tuple(self.labels[cell] for cell in selected_indices) if self.labels else ()
        return replace(
            self,
            cells=new_indices[self.cells[is_selected]],
            times=self.times[is_selected],
            size=len(selected_indices),
            labels=labels,
        )

    def rates(self) -> Rates:
        """Return each cell's spike count divided by the observed duration."""
        return Rates(np.bincount(self.cells, minlength=self.size) / self.observed_duration, self.window)


def merge_spikes(populations: Iterable[Spikes]) -> Spikes:
    """Merge populations that share a window, gaps and trials. Their cells are numbered consecutively."""
    parts = list(populations)
    offsets = np.cumsum([0] + [part.size for part in parts])
    cells = np.concatenate([part.cells + offset for part, offset in zip(parts, offsets, strict=False)])
    times = np.concatenate([part.times for part in parts])
    order = np.argsort(times, kind="stable")
    resolution = max(part.resolution for part in parts)
    return replace(
        parts[0],
        cells=cells[order],
        times=times[order],
        size=int(offsets[-1]),
        labels=(),
        resolution=resolution,
    )


@dataclass(frozen=True, eq=False)
class Trace:
    """Evenly spaced samples. Time is the last axis of ``values``; ``start`` and ``step`` are in seconds.

    An unobserved sample is NaN.
    """

    values: np.ndarray
    start: float
    step: float
    unit: str = ""
    trials: tuple[Trial, ...] = ()
    """Sorted and disjoint."""
    is_simulated: bool = False
    """Whether a model produced it, which rules out mains interference. A run's traces have it set."""

    @property
    def times(self) -> np.ndarray:
        return self.start + self.step * np.arange(self.values.shape[-1])

    @property
    def window(self) -> Window:
        return self.start, self.start + self.step * self.values.shape[-1]

    @property
    def intervals(self) -> np.ndarray:
        """The runs of samples that are observed in every row, as rows of (start, stop)."""
        is_observed = ~np.isnan(self.values).any(axis=tuple(range(self.values.ndim - 1)))
        edge_indices = np.flatnonzero(np.diff(is_observed, prepend=False, append=False))
        return self.start + self.step * edge_indices.reshape(-1, 2)

    def during(self, window: Window) -> Trace:
        """Return the samples from the window's start up to its stop."""
        first, last = np.searchsorted(self.times, np.subtract(window, TIME_RESOLUTION))
        return replace(
            self,
            values=self.values[..., first:last],
            start=self.start + int(first) * self.step,
            trials=_crop_trials(self.trials, window),
        )


@dataclass(frozen=True, eq=False)
class Epochs(Mapping[str, Window]):
    """The epochs of a recording. Epoch ``k`` is ``labels[k]``, from ``starts[k]`` to ``stops[k]`` seconds.

    ``epochs["bar"]`` is the window of a label that occurs once. The occurrences of a repeated label are
    ``"bar-1"``, ``"bar-2"`` and so on, and ``get_windows("bar")`` lists them all.
    """

    labels: tuple[str, ...] = ()
    starts: np.ndarray = field(default_factory=lambda: np.zeros(0))
    stops: np.ndarray = field(default_factory=lambda: np.zeros(0))

    @classmethod
    def concatenate(cls, parts: Sequence[Epochs]) -> Epochs:
        return cls(
            tuple(label for part in parts for label in part.labels),
            np.concatenate([[], *(part.starts for part in parts)]),
            np.concatenate([[], *(part.stops for part in parts)]),
        )

    def get_windows(self, label: str) -> list[Window]:
        """Return the window of every epoch with this label, in order."""
        if label not in self.labels:
            raise create_unknown_name_error("epoch", label, dict.fromkeys(filter(None, self.labels)))
        return [(start, stop) for own, start, stop in self.iterate_events() if own == label]

    def iterate_events(self) -> Iterator[tuple[str, float, float]]:
        """Yield the label, start and stop of every epoch. The label may be empty."""
        return zip(self.labels, self.starts.tolist(), self.stops.tolist(), strict=True)

    def __getitem__(self, label: str) -> Window:
        if label in self._windows:
            return self._windows[label]
        raise UnknownNameError(
            f"{len(self.get_windows(label))} epochs have the label {label!r}. "
            f"Use epochs.get_windows({label!r}) for all of them, or epochs['{label}-1'] for the first."
        )

    def __iter__(self) -> Iterator[str]:
        return iter(self._windows)

    def __len__(self) -> int:
        return len(self._windows)

    @cached_property
    def _windows(self) -> dict[str, Window]:
        totals, seen = Counter(self.labels), Counter[str]()
        windows = {}
        for label, start, stop in self.iterate_events():
            seen[label] += 1
            key = label if totals[label] == 1 else f"{label}-{seen[label]}"
            if label and (key == label or key not in totals):  # a user's own "bar-1" keeps its name
                windows[key] = start, stop
        return windows
