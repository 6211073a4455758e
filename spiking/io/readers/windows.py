"""Cropping of datasets to a window, and concatenation of trials that each have their own clock."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil, ulp

import numpy as np

from spiking.io.readers.dataset import Clock, Dataset, create_epochs
from spiking.signals import TIME_RESOLUTION, Trial, Window


def get_time_tolerance(time: float) -> float:
    """Return the rounding error of ``time``, which exceeds `TIME_RESOLUTION` on a clock from 1970."""
    return max(TIME_RESOLUTION, 2 * ulp(time))


def find_sample_range(start: float, sample_count: int, rate: float, window: Window | None) -> range:
    """Return the indices of the samples, from ``start`` seconds, that lie in ``window``."""
    if window is None:
        return range(sample_count)
    first, last = (ceil((edge - start - get_time_tolerance(edge)) * rate) for edge in window)
    return range(max(first, 0), min(last, sample_count))


def check_window(window: Window, bounds: Window, tolerance: float, clock: Clock, scope: str = "") -> None:
    """Raise `InputError` if ``window`` extends beyond ``bounds`` by more than ``tolerance`` seconds."""
    tolerance += get_time_tolerance(bounds[1])
    if window[0] < bounds[0] - tolerance or window[1] > bounds[1] + tolerance:
        raise clock.create_error(
            f"the window {window[0]:.13g} to {window[1]:.13g} s extends outside {scope or 'the recording'}, "
            f"{bounds[0]:.13g} to {bounds[1]:.13g} s. Choose a --window inside it."
        )


def check_observed(dataset: Dataset, clock: Clock) -> Dataset:
    """Return ``dataset``, or raise `InputError` if one of its signals has no observed time."""
    field, spikes = dataset.field, dataset.spikes
    has_empty_field = field is not None and np.count_nonzero(~np.isnan(field.values).all(axis=0)) < 2
    if has_empty_field or (spikes is not None and not spikes.observed_duration):
        raise clock.create_error(
            "the window has no observed time, or fewer than two samples. Choose another --window."
            if clock.window
            else "it has no observed time, or fewer than two samples. Give a longer recording."
        )
    return dataset


def crop_dataset(dataset: Dataset, clock: Clock) -> Dataset:
    """Apply ``clock.window`` to a dataset that has one clock."""
    if (window := clock.window) is None:
        return dataset
    if dataset.spikes is not None:
        check_window(window, dataset.spikes.window, 0, clock)
    if dataset.field is not None:
        check_window(window, dataset.field.window, dataset.field.step, clock)
    return check_observed(_select_window(dataset, window), clock)


def concatenate_trials(datasets: Sequence[Dataset]) -> Dataset:
    """Lay trials end to end. The first keeps its clock, and each onset is its trial's time zero."""
    first = datasets[0]
    if len(datasets) == 1:
        return first
    trials: list[Trial] = []
    cells, times, gaps, events = [], [], [], []
    for dataset in datasets:
        # The field's samples are contiguous, so its window defines the trial.
        start, stop = _get_window(dataset)
        new_start = trials[-1].stop if trials else start
        shift = new_start - start
        trials.append(Trial(new_start, stop + shift, shift))
        if dataset.spikes is not None:
            spikes = dataset.spikes.during((start, stop))
            cells.append(spikes.cells)
            times.append(spikes.times + shift)
            tolerance = dataset.field.step if dataset.field else 0
            margins = [(start, dataset.spikes.window[0]), (dataset.spikes.window[1], stop)]
            unobserved = [*spikes.gaps, *(edges for edges in margins if edges[1] - edges[0] > tolerance)]
            gaps += [tuple((np.clip(edges, start, stop) + shift).tolist()) for edges in unobserved]
        events += [
            (label, event_start + shift, min(event_stop, stop) + shift)
            for label, event_start, event_stop in dataset.events.iterate_events()
            if start - TIME_RESOLUTION <= event_start < stop
        ]
    result = replace(first, trials=len(trials), events=create_epochs(events))
    if first.spikes is not None:
        spikes = replace(
            first.spikes,
            cells=np.concatenate(cells),
            times=np.concatenate(times),
            window=(trials[0].start, trials[-1].stop),
            gaps=tuple(gaps),
            trials=tuple(trials),
        )
        result = replace(result, spikes=spikes)
    if first.field is not None:
        values = np.concatenate([each.field.values for each in datasets if each.field], axis=-1)
        result = replace(result, field=replace(first.field, values=values, trials=tuple(trials)))
    return result


def _select_window(dataset: Dataset, window: Window) -> Dataset:
    events = create_epochs(
        event for event in dataset.events.iterate_events() if event[2] >= window[0] and event[1] < window[1]
    )
    spikes = None if dataset.spikes is None else dataset.spikes.during(window)
    return replace(
        dataset, spikes=spikes, field=dataset.field and dataset.field.during(window), events=events
    )


def _get_window(dataset: Dataset) -> Window:
    signal = dataset.field or dataset.spikes
    assert signal is not None
    return signal.window
