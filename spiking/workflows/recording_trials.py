"""Which events cut a recording into trials in ``spiking analyze``, and how the trials are labelled."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import comb
from typing import NamedTuple

import numpy as np

from spiking.analysis.trials.cutting import (
    TrialSet,
    choose_trial_window,
    convert_events,
    cut_trials,
    get_trials,
    is_window_observed,
    validate_trial_window,
)
from spiking.errors import InputError, create_unknown_name_error
from spiking.io.readers.dataset import Dataset
from spiking.signals import TIME_RESOLUTION, Epochs, Spikes, Trace, Trial, Window, subtract_intervals


@dataclass(frozen=True)
class TrialOptions:
    """The user's ``--events``, ``--trial-window``, ``--baseline`` and ``--label``."""

    events: Epochs | None = None
    window: Window | None = None
    baseline: Window | None = None
    labels: tuple[str, ...] = ()

    @property
    def is_set(self) -> bool:
        return self.events is not None or bool(self.window or self.baseline or self.labels)


class _Source(NamedTuple):
    """One condition's signals, and the labelled events at which to cut them."""

    spikes: Spikes | None
    field: Trace | None
    events: Epochs
    are_own_trials: bool
    """Whether the events only label the trials that the signals carry."""


def cut_datasets(
    datasets: Sequence[Dataset], options: TrialOptions, recording_window: Window | None
) -> tuple[list[Dataset], TrialSet | None]:
    """Return the datasets with the trials that ``options.events`` define, and the trials of all of them.

    The trials are None if the file has fewer than two and no option asks for them.
    """
    datasets = list(datasets)
    if options.events is None:
        events = [_get_own_events(dataset) for dataset in datasets]
    else:
        user_events = convert_events(datasets[0].spikes, datasets[0].field, options.events)
        datasets = _observe_events_only(datasets, user_events, recording_window)
        events = [_assign_events(dataset, user_events, len(datasets) > 1) for dataset in datasets]
    sources = {
        index: _create_source(dataset, own, len(datasets) > 1)
        for index, (dataset, own) in enumerate(zip(datasets, events, strict=True))
        if (_has_known_onsets(dataset) if own is None else own.labels)
        and _get_layout(dataset) == _get_layout(datasets[0])
    }
    if not sources:
        if options.is_set:
            raise InputError(
                "The recording has no trials with known onsets, which --trial-window, --baseline and --label "
                "need. Give --events with times on its clock."
            )
        return datasets, None
    if options.labels:
        sources = _select_labels(sources, options.labels)
    window = _choose_window(sources.values(), options)
    parts = [
        cut_trials(each.spikes, each.field, events=each.events, window=window) for each in sources.values()
    ]
    trials = TrialSet.concatenate(parts)
    if len(trials) < 2 or not set(options.labels) <= set(trials.labels):
        start, stop = next(s.window for s in (datasets[0].spikes, datasets[0].field) if s is not None)
        onsets = np.concatenate([source.events.starts for source in sources.values()])
        raise InputError(
            f"Too few trials: {len(trials)} of {len(onsets)} events are observed from {window[0]:g} to "
            f"{window[1]:g} s around their onset. The events lie at {onsets.min():g} to {onsets.max():g} s, "
            f"and the recording at {start:g} to {stop:g} s. Check their clock and time unit, or shorten "
            "--trial-window."
        )
    for index, part in zip(sources, parts, strict=True):
        if options.events is not None and not _get_trials(datasets[index]):
            datasets[index] = _set_trials(datasets[index], part)
    return datasets, trials


def describe_trials(trials: TrialSet) -> list[str]:
    """Return notes on the trials' window, the excluded events, and the limits of a contrast."""
    notes = [
        f"Cut {len(trials):,} trials from {trials.window[0]:g} to {trials.window[1]:g} s around the onset."
    ]
    if trials.excluded_count:
        notes.append(
            f"Excluded {trials.excluded_count:,} trial(s) whose window touches unobserved time, an edge of "
            "the recording or a boundary between its trials."
        )
    spacings = np.diff(trials.onsets)
    is_same_label = np.array([a == b for a, b in pairwise(trials.labels)])
    is_overlapping = (spacings < np.ptp(trials.window) - 1e-6) & (
        (spacings > 0) | is_same_label & (spacings == 0)
    )
    if is_overlapping.any():
        notes.append(
            f"{is_overlapping.sum():,} trial(s) overlap the next, so the p-values may be too low. "
            "--trial-window shortens them."
        )
    counts = list(Counter(trials.labels).values())
    if len(counts) > 2:
        notes.append(f"There are {len(counts):,} labels; give --label twice to contrast two of them.")
    elif len(counts) == 2 and (min(counts) < 2 or comb(sum(counts), min(*counts, 4)) <= 20):
        notes.append(f"A contrast of {counts[0]} against {counts[1]} trials cannot be significant.")
    return notes


def _get_trials(dataset: Dataset) -> tuple[Trial, ...]:
    return get_trials(dataset.spikes, dataset.field)


def _has_known_onsets(dataset: Dataset) -> bool:
    """Return False for trials that were bounded by their spikes, since aligning those creates a response."""
    is_stated = dataset.trials > 1 or dataset.field is not None or bool(dataset.events.labels)
    return is_stated and len(_get_trials(dataset)) > 1


def _select_labels(sources: dict[int, _Source], labels: tuple[str, ...]) -> dict[int, _Source]:
    known_labels = dict.fromkeys(label for source in sources.values() for label in source.events.labels)
    for label in labels:
        if label not in known_labels:
            raise create_unknown_name_error("label", label, known_labels)
    return {
        index: source._replace(events=_select_events(source.events, is_selected))
        for index, source in sources.items()
        if (is_selected := np.isin(source.events.labels, labels)).any()
    }


def _choose_window(sources: Iterable[_Source], options: TrialOptions) -> Window:
    """Return the user's window, or the part that all conditions' defaults share, with the user's baseline."""
    if options.window:
        return options.window
    windows = [
        choose_trial_window(s.spikes, s.field, None if s.are_own_trials else s.events) for s in sources
    ]
    start, stop = max(start for start, _ in windows), min(stop for _, stop in windows)
    if options.baseline:
        start, stop = min(start, options.baseline[0]), max(stop, options.baseline[1])
    return validate_trial_window("trial_window (--trial-window)", (start, stop))


def _get_layout(dataset: Dataset) -> tuple[object, ...]:
    """Return what conditions must share for their trials to be pooled."""
    field = dataset.field and (dataset.field.values.shape[:-1], f"{dataset.field.step:.6g}")
    return None if dataset.spikes is None else dataset.spikes.size, field


def _select_events(events: Epochs, is_selected: np.ndarray) -> Epochs:
    indices = np.flatnonzero(is_selected)
    return Epochs(tuple(events.labels[k] for k in indices), events.starts[indices], events.stops[indices])


def _get_own_events(dataset: Dataset) -> Epochs | None:
    """Return the file's labelled epochs if a label repeats. Unlabelled epochs are pauses."""
    events = _select_events(dataset.events, np.array([bool(label) for label in dataset.events.labels]))
    return events if len(set(events.labels)) < len(events.labels) else None


def _create_source(dataset: Dataset, events: Epochs | None, has_conditions: bool) -> _Source:
    """Label the events, or else the dataset's trials, with the condition."""
    epochs = convert_events(dataset.spikes, dataset.field, events)
    labels = [label or "unlabelled" for label in epochs.labels]
    if has_conditions:
        has_one_label = len(set(labels)) == 1
        labels = [dataset.condition if has_one_label else f"{dataset.condition}/{label}" for label in labels]
    if events is not None and dataset.trials == 1:  # on one clock, a window may cross a trial's boundary
        dataset = _replace_trials(dataset, ())
    onsets = [trial.onset for trial in _get_trials(dataset)]
    are_own_trials = np.array_equal(epochs.starts, onsets) and (
        events is None or not np.any(epochs.stops > onsets)
    )
    return _Source(dataset.spikes, dataset.field, replace(epochs, labels=tuple(labels)), are_own_trials)


def _assign_events(dataset: Dataset, events: Epochs, has_conditions: bool) -> Epochs:
    """Return the user's events that belong to a dataset, on its clock."""
    trials = np.reshape(_get_trials(dataset), (-1, 3))
    if dataset.trials == 1 or not len(trials):
        if not has_conditions or not len(trials):
            return events
        # Conditions that are interleaved on one clock are unobserved during each other's trials.
        midpoints = (events.starts + events.stops) / 2
        return _select_events(events, is_window_observed(dataset.spikes, dataset.field, midpoints, (0, 1e-5)))
    starts, stops, onsets = trials.T
    is_one_per_trial = len(events.starts) == len(trials)
    if ((events.starts >= min((starts - onsets).min(), 0)) & (events.starts < (stops - onsets).max())).all():
        if is_one_per_trial and not np.ptp(events.starts):
            return Epochs(events.labels, onsets + events.starts, onsets + events.stops)
        if not is_one_per_trial or len(trials) == 2:
            shifted = (np.add.outer(onsets, times).ravel() for times in (events.starts, events.stops))
            return Epochs(events.labels * len(trials), *shifted)
    elif not is_one_per_trial or ((events.starts >= starts - 1e-6) & (events.starts < stops)).all():
        return events
    raise InputError(
        f"Each of the recording's {len(trials)} trials has its own clock, and the events cannot be matched "
        "to them. Give one row for each trial, in order and with the same time, such as 0."
    )


def _observe_events_only(datasets: list[Dataset], events: Epochs, window: Window | None) -> list[Dataset]:
    """If the file holds spikes only inside the events, make the events its observation windows."""
    if (events.stops <= events.starts).any() or (events.starts[1:] < events.stops[:-1] - 1e-6).any():
        return datasets
    # A stated window says that the silence between events was observed. An inferred one begins with a spike.
    if not any(d.spikes and (d.spikes.gaps or d.spikes.window[0] >= d.spikes.times[0]) for d in datasets):
        return datasets
    has_spikes = []
    for dataset in datasets:
        spikes = dataset.spikes
        if not spikes or dataset.field or dataset.events.labels or dataset.trials > 1:
            return datasets
        indices = np.searchsorted(events.starts, spikes.times + TIME_RESOLUTION, side="right") - 1
        if ((indices < 0) | (spikes.times > events.stops[indices] + TIME_RESOLUTION)).any():
            return datasets
        has_spikes.append(np.bincount(indices, minlength=len(events.starts)) > 0)
    is_silent = ~np.any(has_spikes, axis=0)
    note = "Every spike lies inside an event, so the events are taken as the observed windows instead."
    observed = []
    for dataset, is_own in zip(datasets, has_spikes, strict=True):
        assert dataset.spikes is not None
        is_own |= is_silent & (len(datasets) == 1 or np.equal(events.labels, dataset.condition))
        starts, stops = events.starts[is_own], events.stops[is_own]
        span = float(starts[0]), float(stops[-1])
        spikes = replace(
            dataset.spikes,
            window=span,
            gaps=tuple(map(tuple, subtract_intervals(span, np.column_stack([starts, stops])).tolist())),
            trials=tuple(map(Trial, starts.tolist(), stops.tolist(), starts.tolist(), strict=True)),
        )
        if window:
            spikes = spikes.during((max(window[0], span[0]), min(window[1], span[1])))
        observed.append(replace(dataset, spikes=spikes, notes=(*dataset.notes, note)))
    return observed


def _set_trials(dataset: Dataset, trials: TrialSet) -> Dataset:
    """Put the trials on the signals, for the measures of rhythm and synchrony. Each ends by the next."""
    onsets = np.unique(trials.onsets)
    if len(onsets) < 2:
        return dataset
    starts = onsets + trials.window[0]
    stops = np.minimum(onsets + trials.window[1], np.append(starts[1:], np.inf))
    return _replace_trials(
        dataset, tuple(map(Trial, starts.tolist(), stops.tolist(), onsets.tolist(), strict=True))
    )


def _replace_trials(dataset: Dataset, trials: tuple[Trial, ...]) -> Dataset:
    return replace(
        dataset,
        spikes=None if dataset.spikes is None else replace(dataset.spikes, trials=trials),
        field=dataset.field and replace(dataset.field, trials=trials),
    )
