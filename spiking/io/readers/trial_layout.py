"""The observed window of each trial, and the layout of all trials on one clock."""

from dataclasses import replace

import numpy as np

from spiking.analysis.resolution import estimate_resolution
from spiking.io.readers.dataset import Clock, Dataset
from spiking.io.readers.windows import concatenate_trials
from spiking.signals import Trace, Trial, subtract_intervals

_MIN_SPIKES_PER_TRIAL = 20
"""With fewer, a trial's first and last spike give its duration with an error above 7%."""


def combine_trial_traces(traces: list[Trace], clock: Clock, description: str) -> Dataset:
    """Create one condition's dataset. Trials whose windows overlap have their own clocks."""
    if len(traces) == 1:
        return Dataset(field=traces[0])
    ordered = sorted(traces, key=lambda trace: trace.start)
    starts, stops = np.array([trace.window for trace in ordered]).T
    if (starts[1:] < stops[:-1] - traces[0].step / 2).any():
        return _concatenate_trial_traces(traces, clock)
    values = np.concatenate([trace.values for trace in ordered], axis=-1)
    times = np.concatenate([trace.times for trace in ordered])
    trace = clock.create_trace(values, times, traces[0].unit, description)
    starts, stops = trace.start + trace.step * np.rint((np.array([starts, stops]) - trace.start) / trace.step)
    return Dataset(field=replace(trace, trials=_create_trials(starts, stops, starts)))


def _concatenate_trial_traces(traces: list[Trace], clock: Clock) -> Dataset:
    """Crop each trial to ``clock.window``, and lay the trials end to end."""
    step = traces[0].step
    if any(abs(trace.step / step - 1) > 0.01 for trace in traces):
        raise clock.create_error("its trials differ in sampling rate. Resample them to one rate.")
    if window := clock.window:
        traces = [part for trace in traces if (part := trace.during(window)).values.size]
        if not traces:
            raise clock.create_error(
                f"no trial has samples in --window {window[0]:g} {window[1]:g}. Give it on a trial's clock."
            )
    return concatenate_trials([Dataset(field=replace(trace, step=step)) for trace in traces])


def create_trial_dataset(
    cells: np.ndarray,
    times: np.ndarray,
    trials: np.ndarray,
    labels: list[str],
    clock: Clock,
    pooled_times: np.ndarray,
    trial_count: int = 0,
) -> Dataset:
    """Create one condition's dataset from each spike's trial index.

    ``pooled_times`` are the sorted times of all conditions. A ``trial_count`` states that each trial has its
    own clock, and includes silent trials. Otherwise trials whose times do not overlap share a session clock.
    """
    if not trial_count:
        trials = np.unique(trials, return_inverse=True)[1]
    counts = np.bincount(trials, minlength=trial_count)
    if len(counts) < 2 or not len(times):
        return clock.create_spike_dataset(cells, times, labels)
    first_times, last_times = np.full(len(counts), np.inf), np.full(len(counts), -np.inf)
    np.minimum.at(first_times, trials, times)
    np.maximum.at(last_times, trials, times)
    if not trial_count:
        order = np.argsort(first_times)
        spans = first_times[order], last_times[order], counts[order]
        is_disjoint = (spans[0][1:] > spans[1][:-1]).all()
        # Windows around events that are close together overlap, but only with their neighbours.
        is_sequence = is_disjoint or (len(counts) > 4 and np.median(spans[0][2:] - spans[1][:-2]) > 0)
        # Trials of a spike or two are disjoint on their own clocks as well, but in random order.
        if is_sequence and (np.median(counts) >= 5 or np.mean(np.diff(order) > 0) > 0.8):
            if clock.session_trials == "ignore":
                return _create_continuous_dataset(cells, times, labels, clock, pooled_times, *spans)
            if is_disjoint:
                return _create_session_dataset(cells, times, labels, clock, *spans)
            raise clock.create_error(
                "its trials are on one clock but overlap, so some spikes may be listed twice. List each "
                "spike once, without a trial column, and give the trials with --events FILE."
            )

    resolution = estimate_resolution(cells * len(counts) + trials, times)
    start, stop = clock.window or clock.estimate_window(pooled_times, resolution)
    starts, stops = np.full(len(counts), start), np.full(len(counts), stop)
    note = f"Read {len(counts)} trials with their own clocks, each from {start:.4g} to {stop:.4g} s."
    if not clock.window:
        # The probability of so late a first spike, or so early a last one, if all trials were equally long.
        late_fractions = 1 - np.searchsorted(pooled_times, first_times) / len(pooled_times)
        early_fractions = np.searchsorted(pooled_times, last_times, "right") / len(pooled_times)
        starts_late, stops_early = (
            ((p_values < 1e-9) | (np.mean(p_values < 1e-4) > 0.2)) & (counts > 1)
            for p_values in (late_fractions**counts, early_fractions**counts)
        )
        margins = np.maximum(last_times - first_times, 0) / np.maximum(counts - 1, 1)
        starts = np.where(starts_late, np.maximum(first_times - margins, start), start)
        stops = np.where(stops_early, np.minimum(last_times + np.maximum(margins, 1e-3), stop), stop)
        stops = starts + _round_up(stops - starts, max(resolution, 1e-3))
        if (short_count := np.sum(starts_late | stops_early)) > 0:
            note += f" The spikes of {short_count} show a shorter trial, so they bound it."
        note += " The file does not state the trials' window; --window sets it."
    # Offsets are multiples of the resolution, so that the times stay on one grid.
    offsets = np.cumsum(np.append(0, _round_up(stops[:-1] - starts[1:], resolution or 1e-6)))
    is_inside = (times >= start - 1e-9) & (times < stop - 1e-9)
    dataset = _create_dataset(
        cells[is_inside],
        (times + offsets[trials])[is_inside],
        labels,
        replace(clock, window=None),
        _create_trials(starts + offsets, stops + offsets, offsets),
    )
    return replace(dataset, trials=len(counts)).with_notes(note)


def find_condition_blocks(conditions: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Return each spike's block index if conditions recur in blocks of rows on one clock, or else zeros."""
    first_rows = np.flatnonzero(np.diff(conditions, prepend=-1))
    if len(first_rows) > conditions.max(initial=0) + 1:
        starts, stops = np.minimum.reduceat(times, first_rows), np.maximum.reduceat(times, first_rows)
        # Sorted by time, conditions with their own clocks alternate too, but within a fraction of a second.
        if (starts[1:] > stops[:-1]).all() and np.percentile(stops - starts, 25) > 0.2:
            return np.searchsorted(first_rows, np.arange(len(times)), "right")
    return np.zeros(len(times), int)


def _create_continuous_dataset(
    cells: np.ndarray,
    times: np.ndarray,
    labels: list[str],
    clock: Clock,
    pooled_times: np.ndarray,
    first_times: np.ndarray,
    last_times: np.ndarray,
    counts: np.ndarray,
) -> Dataset:
    """Take all time as observed, except that of the other conditions' trials on the same clock."""
    firsts, ends = (
        np.searchsorted(pooled_times, first_times),
        np.searchsorted(pooled_times, last_times, "right"),
    )
    if len(pooled_times) == len(times) or (ends - firsts != counts).any():
        return clock.create_spike_dataset(cells, times, labels)
    edges = np.r_[pooled_times[0], (pooled_times[:-1] + pooled_times[1:]) / 2, pooled_times[-1] + 1e-6]
    return _create_dataset(
        cells, times, labels, clock, _create_trials(edges[firsts], edges[ends], edges[firsts])
    )


def _create_session_dataset(
    cells: np.ndarray,
    times: np.ndarray,
    labels: list[str],
    clock: Clock,
    first_times: np.ndarray,
    last_times: np.ndarray,
    counts: np.ndarray,
) -> Dataset:
    """Extend each trial beyond its spikes by its mean interval, which is unbiased for a Poisson process."""
    mean_interval = np.sum(last_times - first_times) / max(np.sum(counts - 1), 1)
    margins = np.where(counts > 1, (last_times - first_times) / np.maximum(counts - 1, 1), mean_interval)
    starts, stops = first_times - margins, last_times + np.maximum(margins, 1e-6)
    midpoints = (last_times[:-1] + first_times[1:]) / 2
    silences, is_adjacent = first_times[1:] - last_times[:-1], stops[:-1] > starts[1:]
    if np.median(silences) < 3 * mean_interval:  # the trials follow each other without pauses
        is_adjacent |= silences < 20 * mean_interval
    elif np.median(counts) < _MIN_SPIKES_PER_TRIAL and clock.session_trials == "strict":
        raise clock.create_error(
            f"its {len(counts)} trials are on one clock, and a median of {np.median(counts):g} spikes per "
            "trial does not show when each began and ended. Give --events FILE with start and stop "
            "columns, or --column ignore=NAME for the trial column if the recording is continuous."
        )
    starts[1:][is_adjacent] = stops[:-1][is_adjacent] = midpoints[is_adjacent]
    note = (
        f"Read {len(counts)} trials on one clock, each bounded by its spikes, and any time between them as "
        "unobserved. --events gives the exact windows."
    )
    return _create_dataset(cells, times, labels, clock, _create_trials(starts, stops, starts)).with_notes(
        note
    )


def _create_dataset(
    cells: np.ndarray, times: np.ndarray, labels: list[str], clock: Clock, trials: tuple[Trial, ...]
) -> Dataset:
    """Create a dataset in which only the trials are observed."""
    dataset = clock.create_spike_dataset(cells, times, labels, (trials[0].start, trials[-1].stop))
    assert dataset.spikes is not None
    window = dataset.spikes.window
    gaps = subtract_intervals(window, [trial[:2] for trial in trials])
    spikes = replace(dataset.spikes, trials=trials, gaps=tuple(map(tuple, gaps.tolist())))
    return replace(dataset, spikes=spikes.during(window))


def _create_trials(starts: np.ndarray, stops: np.ndarray, onsets: np.ndarray) -> tuple[Trial, ...]:
    return tuple(map(Trial, starts.tolist(), stops.tolist(), onsets.tolist(), strict=True))


def _round_up(durations: np.ndarray, step: float) -> np.ndarray:
    return np.ceil(np.round(durations / step, 4)) * step
