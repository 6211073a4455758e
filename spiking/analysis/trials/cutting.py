"""Trials of equal duration, cut around events."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from spiking.analysis.inputs import MAX_BINS, RATE_BIN, as_spikes, get_rows, round_bin_width
from spiking.errors import InputError, create_unknown_name_error
from spiking.signals import TIME_RESOLUTION, Epochs, Spikes, Trace, Trial, Window, merge_spikes

DEFAULT_WINDOW = (-0.5, 1.0)
MAX_DEFAULT_DURATION = 5.0
"""On each side of the onset, in seconds."""
_TOLERANCE = 1e-6
"""In seconds. Clocks that count from 1970 resolve no less."""


@dataclass(frozen=True, eq=False)
class TrialSet:
    """The result of `cut_trials`. Times are in seconds from each trial's onset."""

    window: Window
    onsets: np.ndarray
    """On the recording's clock."""
    labels: tuple[str, ...]
    spikes: Spikes | None
    """A train for each trial, which pools ``cell_count`` cells."""
    cell_count: int
    field: Trace | None
    """With shape (trials, channels, samples)."""
    excluded_count: int = 0
    """The number of events whose window was not observed throughout."""

    def __len__(self) -> int:
        return len(self.labels)

    @classmethod
    def concatenate(cls, parts: Sequence[TrialSet]) -> TrialSet:
        """Join sets that share their window, cells, channels and sampling rate."""
        first = parts[0]
        trains, fields = (
            [p.spikes for p in parts if p.spikes is not None],
            [p.field for p in parts if p.field],
        )
        return replace(
            first,
            onsets=np.concatenate([part.onsets for part in parts]),
            labels=tuple(label for part in parts for label in part.labels),
            spikes=merge_spikes(trains) if trains else None,
            field=first.field and replace(first.field, values=np.concatenate([f.values for f in fields])),
            excluded_count=sum(part.excluded_count for part in parts),
        )

    def find_indices(self, label: str) -> np.ndarray:
        """Return the indices of the trials with this label."""
        if label not in self.labels:
            raise create_unknown_name_error("label", label, dict.fromkeys(self.labels))
        return np.flatnonzero([own == label for own in self.labels])

    def select_label(self, label: str) -> TrialSet:
        """Return the trials with this label."""
        indices = self.find_indices(label)
        return replace(
            self,
            onsets=self.onsets[indices],
            labels=(label,) * len(indices),
            spikes=None if self.spikes is None else self.spikes.select_cells(indices),
            field=self.field and replace(self.field, values=self.field.values[indices]),
        )

    def get_channel(self, index: int = 0) -> Trace:
        """Return one channel of the field, with a row for each trial."""
        if self.field is None:
            raise InputError("These trials have no field. Give field= to cut_trials.")
        return replace(self.field, values=self.field.values[:, index])

    def compute_rates(self, bin_width: float = RATE_BIN) -> Trace:
        """Return the rate per cell in Hz, with a row for each trial and a sample at each bin's centre.

        The onset is a bin edge, and ``bin_width`` is rounded to a multiple of the spikes' resolution.
        """
        if (spikes := self.spikes) is None:
            raise InputError("These trials have no spikes. Give spikes= to cut_trials.")
        step = round_bin_width(bin_width, spikes.resolution)
        first_bin = np.ceil((self.window[0] - _TOLERANCE) / step)
        bin_count = int(np.floor((self.window[1] + _TOLERANCE) / step) - first_bin)
        if bin_count < 1:
            raise InputError(
                f"The trial window, {self.window[0]:g} to {self.window[1]:g} s, holds no bin of {step:g} s. "
                "Widen it."
            )
        _validate_size(len(self) * bin_count)
        bins = (np.floor((spikes.times + TIME_RESOLUTION) / step) - first_bin).astype(np.int64)
        is_inside = (bins >= 0) & (bins < bin_count)
        flat_bins = spikes.cells[is_inside].astype(np.int64) * bin_count + bins[is_inside]
        counts = np.bincount(flat_bins, minlength=len(self) * bin_count).reshape(len(self), bin_count)
        return Trace(counts / (max(self.cell_count, 1) * step), (first_bin + 0.5) * step, step, "Hz")


def cut_trials(
    spikes: Spikes | None = None,
    field: Trace | None = None,
    *,
    events: Epochs | ArrayLike | None = None,
    window: Window | None = None,
) -> TrialSet:
    """Cut spikes, a field or both into trials that are aligned at the events' onsets.

    An event is excluded if its window touches unobserved time, an edge of the recording, or the boundary
    between two trials that are laid end to end.

    Parameters
    ----------
    spikes
        The spikes, or None. `as_spikes` converts other forms.
    field
        A trace with a row for each channel, or None. `as_trace` converts other forms.
    events
        Labelled epochs, or onset times in seconds. By default, the trials that the signals carry.
    window
        Start and stop in seconds from the onset. By default -0.5 to 1 s, or to the event's stop if that is
        later, shortened to fit between events and inside the observed time.

    Returns
    -------
    TrialSet
        The trials in the order of their onsets. It is empty if every event is excluded.

    Raises
    ------
    InputError
        If there is no signal or no event, or ``window`` is invalid.
    """
    epochs = convert_events(spikes, field, events)
    if window is None:
        window = choose_trial_window(spikes, field, None if events is None else epochs)
    window = validate_trial_window("window", window)
    indices = np.flatnonzero(is_window_observed(spikes, field, epochs.starts, window))
    onsets = epochs.starts[indices]
    return TrialSet(
        window,
        onsets,
        tuple(epochs.labels[index] for index in indices),
        None if spikes is None else _cut_spikes(as_spikes(spikes), onsets, window),
        0 if spikes is None else spikes.size,
        field and _cut_field(field, onsets, window),
        len(epochs.starts) - len(onsets),
    )


def convert_events(spikes: Spikes | None, field: Trace | None, events: Epochs | ArrayLike | None) -> Epochs:
    """Return ``events``, or else the signals' trials, as epochs sorted by start."""
    if not isinstance(spikes, Spikes | None) or not isinstance(field, Trace | None):
        raise InputError("spikes must be Spikes and field a Trace. Convert them with as_spikes and as_trace.")
    if spikes is None and field is None:
        raise InputError("spikes and field are both None. Give at least one.")
    if events is None:
        _, stops, onsets = np.reshape(get_trials(spikes, field), (-1, 3)).T
        events = Epochs(("trial",) * len(onsets), onsets, stops)
    elif not isinstance(events, Epochs):
        onsets = np.ravel(np.asarray(events.rescale("s") if hasattr(events, "rescale") else events, float))
        events = Epochs(("event",) * len(onsets), onsets, onsets)
    starts, stops = np.asarray(events.starts, float), np.asarray(events.stops, float)
    if not len(starts) or not np.isfinite([starts, stops]).all():
        raise InputError(
            "events must hold at least one time, all finite, unless the signals carry their own trials."
        )
    order = np.argsort(starts, kind="stable")
    return Epochs(tuple(events.labels[index] for index in order), starts[order], stops[order])


def validate_trial_window(name: str, window: Window) -> Window:
    """Return the argument ``name`` as a finite start and a later stop."""
    if np.shape(window) != (2,) or not -np.inf < window[0] < window[1] < np.inf:
        raise InputError(
            f"{name}={window!r} is not valid. Give a start and a later stop, in seconds from the onset."
        )
    return float(window[0]), float(window[1])


def is_window_observed(
    spikes: Spikes | None, field: Trace | None, onsets: np.ndarray, window: Window
) -> np.ndarray:
    """Return for each onset whether the signals are observed, and continuous, throughout its window."""
    return _find_segments(spikes, field, onsets + window[0])[1] >= onsets + window[1] - _TOLERANCE


def choose_trial_window(spikes: Spikes | None, field: Trace | None, events: Epochs | None) -> Window:
    """Return the default window of `cut_trials`. ``events`` are sorted by start."""
    if events is None:
        trials = np.array(get_trials(spikes, field))
        starts, stops = (trials[:, :2] - trials[:, 2:]).T
        # A trial's time zero can lie outside it, as when its clock starts at its first spike.
        anchor = min(max(0, np.quantile(starts, 0.8, method="higher")), np.median(stops))
        before, after = _choose_common_duration(anchor - starts), _choose_common_duration(stops - anchor)
        return round(float(anchor - before), 7) + 0.0, round(float(anchor + after), 7)
    onsets, first_indices = np.unique(events.starts, return_index=True)
    durations = events.stops[first_indices] - onsets
    segment_starts, segment_stops = _find_segments(spikes, field, onsets)
    if not (is_observed := segment_stops > onsets + _TOLERANCE).any():
        return DEFAULT_WINDOW
    # The time between two onsets goes to the first event's duration, or else two thirds of it do.
    spacings = np.diff(onsets)
    pauses = spacings - np.maximum(durations[:-1], 2 * spacings / 3)
    max_before = np.minimum(np.append(np.inf, pauses), onsets - segment_starts)
    before = _choose_common_duration(np.minimum(max_before, -DEFAULT_WINDOW[0])[is_observed])
    until_next = np.append(np.maximum(spacings - before, spacings / 2), np.inf)
    max_after = np.minimum(np.maximum(durations, DEFAULT_WINDOW[1]), until_next)
    return 0.0 - before, _choose_common_duration(np.minimum(max_after, segment_stops - onsets)[is_observed])


def get_trials(spikes: Spikes | None, field: Trace | None) -> tuple[Trial, ...]:
    """Return the trials that either signal carries."""
    return next((signal.trials for signal in (spikes, field) if signal is not None and signal.trials), ())


def _choose_common_duration(durations: np.ndarray) -> float:
    """Return a duration that most trials have, so that a few short ones do not shorten all the others."""
    durations = durations.clip(0, MAX_DEFAULT_DURATION)
    median = np.quantile(durations, 0.5, method="lower")
    is_typical = np.mean(durations >= median - _TOLERANCE) >= 0.8
    return round(float(median if is_typical else durations[durations >= median / 2].min()), 7)


def _find_segments(spikes: Spikes | None, field: Trace | None, times: np.ndarray) -> np.ndarray:
    """Return the start and stop of the continuous segment at each time. If unobserved, stop <= time."""
    starts, stops = np.full(len(times), -np.inf), np.full(len(times), np.inf)
    for signal in (signal for signal in (spikes, field) if signal is not None):
        trials = np.reshape(signal.trials, (-1, 3))
        joints = trials[1:, 0][trials[1:, 0] - trials[:-1, 1] < _TOLERANCE]
        between_joints = np.column_stack([np.append(-np.inf, joints), np.append(joints, np.inf)])
        for intervals in (signal.intervals, between_joints):
            padded = np.vstack([[-np.inf, -np.inf], intervals])
            indices = np.searchsorted(padded[:, 0], times + _TOLERANCE, side="right") - 1
            starts, stops = np.maximum(starts, padded[indices, 0]), np.minimum(stops, padded[indices, 1])
    return np.array([starts, stops])


def _cut_spikes(spikes: Spikes, onsets: np.ndarray, window: Window) -> Spikes:
    firsts, lasts = (np.searchsorted(spikes.times, onsets + (edge - TIME_RESOLUTION)) for edge in window)
    counts = lasts - firsts
    _validate_size(counts.sum())
    trial_indices = np.repeat(np.arange(len(onsets)), counts)
    spike_indices = np.arange(counts.sum()) + np.repeat(firsts - (np.cumsum(counts) - counts), counts)
    times = spikes.times[spike_indices] - onsets[trial_indices]
    return Spikes(trial_indices, times, window, len(onsets), resolution=spikes.resolution)


def _cut_field(field: Trace, onsets: np.ndarray, window: Window) -> Trace:
    rows = get_rows(field)
    sample_count = int((window[1] - window[0] + _TOLERANCE) / field.step)
    _validate_size(len(onsets) * len(rows) * sample_count)
    offsets = onsets + window[0] - field.start
    firsts = np.ceil((offsets - _TOLERANCE) / field.step).astype(int).clip(0, rows.shape[1] - sample_count)
    values = np.empty((len(onsets), len(rows), sample_count))
    for trial_values, first in zip(values, firsts, strict=True):
        trial_values[:] = rows[:, first : first + sample_count]
    # Onsets fall between samples, so the time axis is that of the average trial.
    lag = round(float(np.mean(firsts * field.step - offsets)), 9) if len(onsets) else 0.0
    return Trace(values, window[0] + lag, field.step, field.unit)


def _validate_size(value_count: int) -> None:
    if value_count > MAX_BINS:
        raise InputError(
            f"The trials hold {value_count:,} values, above the limit of {MAX_BINS:,}. Choose a shorter "
            "trial window, or fewer events or channels."
        )
