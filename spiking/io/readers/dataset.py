"""The content of a recording file, and the clock that converts its times to seconds."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from spiking.analysis.resolution import estimate_resolution
from spiking.errors import InputError
from spiking.signals import Epochs, Spikes, Trace, Window

type SessionTrials = Literal["strict", "estimate", "ignore"]

SECONDS_PER_UNIT = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0}
MAX_TIME = 4e9
"""In seconds. It admits clocks that count from 1970, and still resolves a microsecond."""
_MAX_GAP_RATIO = 100
"""The maximum ratio of a trace's samples, with its gaps, to its observed samples."""
_MIN_BIN_WIDTH = 0.0015
"""In seconds. On a finer grid, one cell cannot fire twice at one time."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Spikes, a field with a row for each channel, or both."""

    spikes: Spikes | None = None
    field: Trace | None = None
    trials: int = 1
    """The number of trials that had their own clocks. The signals' ``trials`` give their windows."""
    condition: str = ""
    observed: float | None = None
    """The mean time for which a cell was observed, in seconds, where that is not the whole window."""
    notes: tuple[str, ...] = ()
    """How the reader interpreted the file."""
    events: Epochs = dataclasses.field(default_factory=Epochs)
    """The labelled epochs that the file itself holds, on the signals' clock."""

    def with_notes(self, *notes: str) -> Dataset:
        """Return a copy with ``notes`` before the existing ones."""
        return replace(self, notes=(*notes, *self.notes))


@dataclass(frozen=True)
class Selection:
    """The user's options that say which parts of a file to read, and what they mean."""

    variables: tuple[str, ...] = ()
    columns: Mapping[str, str] = dataclasses.field(default_factory=dict)
    """Column or variable names by role."""
    axes: tuple[str, ...] = ()
    """The role of each array axis."""
    channels: tuple[int, ...] = ()
    """Channel indices from 0."""

    def reject_unused(self, clock: Clock, format_name: str, *used_fields: str) -> None:
        """Raise `InputError` if an option outside ``used_fields`` is set, since it would have no effect."""
        options = {
            "variables": "--variable",
            "columns": "--column",
            "axes": "--axes",
            "channels": "--channels",
        }
        for name, option in options.items():
            if getattr(self, name) and name not in used_fields:
                raise clock.create_error(f"{option} does not apply to {format_name}. Remove the option.")


@dataclass(frozen=True)
class Clock:
    """The time unit, sampling rate and window, from the user's options or else from the file."""

    file: str
    time_unit: str = ""
    sampling_rate: float | None = None
    window: Window | None = None
    session_trials: SessionTrials = "strict"

    def convert_to_seconds(self, times: np.ndarray, unit: str, description: str) -> np.ndarray:
        """Return ``times`` in seconds. ``unit`` is the one that the file states, or ``""``."""
        times = np.asarray(times, dtype=float)
        if not np.isfinite(times).all():
            index = int(np.argmin(np.isfinite(times)))
            raise self.create_error(
                f"value {index + 1} of {description} is {times[index]}, not a time. Correct or remove it."
            )
        if unit in SECONDS_PER_UNIT:
            return times * SECONDS_PER_UNIT[self.with_unit(unit, description).time_unit]
        if self.time_unit and unit != "samples":
            return times * SECONDS_PER_UNIT[self.time_unit]
        if unit == "samples" or (self.sampling_rate and not unit and is_integral(times)):
            return times / self.get_rate(description)
        if not len(times):
            return times
        raise self.create_error(
            f"the time unit of {description} ({times.min():g} to {times.max():g}) is not stated. Give "
            "--time-unit s, ms or us, or name the unit in the header, as in time_s."
        )

    def with_unit(self, unit: str, description: str) -> Clock:
        if self.time_unit not in ("", unit):
            raise self.create_error(
                f"{description} is in {unit}, but --time-unit says {self.time_unit}. Remove the option."
            )
        return replace(self, time_unit=unit)

    def with_rate(self, rate: float, source: str) -> Clock:
        if not 0 < rate < np.inf or abs((self.sampling_rate or rate) / rate - 1) > 0.01:
            raise self.create_error(
                f"{source} gives a sampling rate of {rate:g} Hz. Correct it, or remove --sampling-rate."
            )
        return replace(self, sampling_rate=rate)

    def get_rate(self, description: str) -> float:
        if self.sampling_rate is None:
            raise self.create_error(
                f"the sampling rate of {description} is not stated. Give --sampling-rate in Hz."
            )
        return self.sampling_rate

    def create_trace(self, values: np.ndarray, times: np.ndarray, unit: str, description: str) -> Trace:
        """Create a trace from samples and their times in seconds. Missing samples become NaN."""
        if len(times) < 2:
            raise self.create_error(f"{description} has fewer than two samples. Give a longer signal.")
        indices, step = self._index_samples(times, description)
        if self.sampling_rate and abs(self.sampling_rate * step - 1) > 0.01:
            raise self.create_error(
                f"the times of {description} give {1 / step:g} Hz, but the sampling rate is given as "
                f"{self.sampling_rate:g} Hz. Correct the rate or the time unit."
            )
        if indices[-1] >= len(times):
            observed_values, values = values, np.full((*values.shape[:-1], indices[-1] + 1), np.nan)
            values[..., indices] = observed_values
        return Trace(values, float(times[0]), 1 / float(f"{1 / step:.7g}"), unit)

    def _index_samples(self, times: np.ndarray, description: str) -> tuple[np.ndarray, float]:
        """Return each sample's index on a uniform grid, and the grid's step."""
        indices, steps, elapsed = np.arange(len(times)), np.diff(times), times - times[0]
        step, median_step = elapsed[-1] / len(steps), np.median(steps)
        if steps.min() == 0 and step > 0 and np.mean(steps == 0) > 0.1:
            precision = steps[steps > 0].min()
            if self.sampling_rate and np.abs(elapsed - indices / self.sampling_rate).max() < 1.5 * precision:
                return indices, 1 / self.sampling_rate
            raise self.create_error(
                f"{description} has several samples at each time. If the times are rounded to "
                f"{precision:g} s, give --sampling-rate (about {1 / step:.0f} Hz). Otherwise give each "
                "channel a column."
            )
        is_gap = steps > 1.75 * max(step if steps.max() <= 1.75 * step else median_step, 0)
        if is_gap.any() and is_gap.mean() <= 0.1 and median_step > 0:
            step = steps[~is_gap].mean()
            # Each run of samples starts at the grid point nearest to its first time.
            run_starts = np.maximum.accumulate(indices * np.append(False, is_gap))
            if step > 0 and elapsed[-1] / step < _MAX_GAP_RATIO * len(times):
                indices = indices - run_starts + np.rint(elapsed[run_starts] / step).astype(int)
        is_uniform = step > 0 and np.abs(elapsed - step * indices).max() <= 0.9 * step
        if not is_uniform or (is_gap & (np.diff(indices) == 1)).any() or np.diff(indices).min() < 1:
            index = int(np.argmax(np.abs(steps - median_step))) + 1
            advice = "Resample it. If these are spike times, give --column spikes=NAME."
            raise self.create_error(
                f"{description} is not evenly sampled: sample {index + 1} is at {times[index]:g} s, after "
                f"{times[index - 1]:g} s. "
                + ("If a trial starts there, give --column trial=NAME." if steps.min() < 0 else advice)
            )
        return indices, step

    def estimate_window(self, times: np.ndarray, resolution: float) -> Window:
        """Return the window from the first of the sorted ``times`` to one mean interval after the last."""
        outlier_count = max(1, len(times) // 100)
        if len(times) > 10:
            first, last = times[outlier_count], times[-1 - outlier_count]
            for time in (times[0], times[-1]):
                if max(first - time, time - last) > max(100, 5 * (last - first)):
                    raise self.create_error(
                        f"the spike at {time:.10g} s is far from the others, which span about {first:.7g} to "
                        f"{last:.7g} s. Correct or remove it, or give --window START STOP."
                    )
        mean_interval = (times[-1] - times[0]) / max(len(times) - 1, 1)
        return float(times[0]), float(times[-1] + max(mean_interval, resolution, 1e-6))

    def create_spike_dataset(
        self, cells: np.ndarray, times: np.ndarray, labels: list[str], stated_window: Window | None = None
    ) -> Dataset:
        """Create a dataset. Without a window from the user or the file, it spans the spikes."""
        if (max_time := np.abs(times).max(initial=0)) > MAX_TIME:
            raise self.create_error(
                f"a spike at {max_time:g} s is above the limit of {MAX_TIME:g} s. Check the time unit."
            )
        steps = np.diff(times)
        is_sorted = not ((steps < 0) | ((steps == 0) & (cells[1:] < cells[:-1]))).any()
        order = slice(None) if is_sorted else np.lexsort((cells, times))
        cells, times, notes = _remove_copies(cells[order], times[order])
        resolution = estimate_resolution(cells, times)
        if resolution >= _MIN_BIN_WIDTH:
            notes.append(f"The spike times lie on a grid of {1000 * resolution:.4g} ms.")
        elif duplicate_count := np.sum((np.diff(times) == 0) & (np.diff(cells) == 0)):
            notes.append(f"{duplicate_count} spike(s) duplicate the cell and time of another. They are kept.")
        window, observed = self.window or stated_window, None
        if not window and (not len(times) or times[0] == times[-1]):
            start = float(times[0]) if len(times) else 0.0
            window, observed = (start, start + 1), np.nan
        elif not window:
            window = self.estimate_window(times, resolution)
            notes.append(
                "The file does not state when recording began and ended, so the window runs from the first "
                f"spike to just after the last, {window[0]:.7g} to {window[1]:.7g} s. --window sets it."
            )
        spikes = Spikes(cells, times, window, len(labels), tuple(labels), resolution=resolution)
        return Dataset(spikes.during(window), observed=observed, notes=tuple(notes))

    def check_channels(self, channels: Sequence[int], channel_count: int, description: str) -> None:
        for channel in channels:
            if not 0 <= channel < channel_count:
                raise self.create_error(
                    f"{description} has no channel {channel}. Give --channels from 0 to {channel_count - 1}."
                )

    def create_error(self, message: str) -> InputError:
        return InputError(f"{self.file!r}: {message}")


def _remove_copies(cells: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Keep one copy of sorted spikes that are all listed several times. Return a note if they are."""
    first_indices = np.flatnonzero(np.append(True, (np.diff(times) != 0) | (np.diff(cells) != 0)))
    copy_count = int(np.gcd.reduce(np.diff(first_indices, append=len(times))))
    if copy_count < 2 or len(first_indices) < 20:
        return cells, times, []
    duplicate_count = len(times) - len(times) // copy_count
    note = f"Every spike is listed {copy_count} times, so {duplicate_count} duplicates are excluded."
    return cells[::copy_count], times[::copy_count], [note]


def is_integral(values: np.ndarray) -> bool:
    kind = values.dtype.kind
    return kind in "biu" or (kind == "f" and bool((values == np.rint(values)).all()))


def number_cells(*names: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Return an index from 0 for each distinct name or combination of names, and the labels by index."""
    cell_indices, labels = np.zeros(len(names[0]), np.int64), [""]
    for column in names:
        distinct, codes = np.unique(column, return_inverse=True)
        column_labels = [
            f"{name:.15g}" if isinstance(name, float) else str(name) for name in distinct.tolist()
        ]
        if labels == [""]:
            cell_indices, labels = codes, column_labels
        else:
            combinations, cell_indices = np.unique(
                cell_indices * len(column_labels) + codes, return_inverse=True
            )
            labels = [
                f"{labels[k // len(column_labels)]} {column_labels[k % len(column_labels)]}"
                for k in combinations
            ]
    return cell_indices, labels


def create_epochs(events: Iterable[tuple[str, float, float]]) -> Epochs:
    """Return epochs, sorted by start, from rows of (label, start, stop)."""
    rows = sorted(events, key=lambda row: row[1])
    starts, stops = np.array([row[1:] for row in rows], dtype=float).reshape(-1, 2).T
    return Epochs(tuple(str(row[0]) for row in rows), starts, stops)
