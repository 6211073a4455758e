"""A dataset from a recording's description. Only the selected window and channels are loaded."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from spiking.io.formats.content import Cells, Content, SampleRun, Stream
from spiking.io.formats.selection import ChannelGroup, select_content
from spiking.io.formats.source import Format, Source, format_reason
from spiking.io.readers.dataset import Clock, Dataset, create_epochs
from spiking.io.readers.variables import check_size
from spiking.io.readers.windows import check_observed, check_window, concatenate_trials, find_sample_range
from spiking.signals import TIME_RESOLUTION, Spikes, Trace, Trial, Window, subtract_intervals

_CHUNK_VALUES = 2**22
_LAST_SPIKE_MARGIN = 1e-6
"""In seconds. Some formats end a segment at its last spike, which a half-open window would exclude."""


def create_format(
    name: str, is_match: Callable[[Source], object], describe: Callable[[Source], Content]
) -> Format:
    """Return the format whose files ``describe`` converts to a `Content`."""

    def read_datasets(source: Source) -> list[Dataset]:
        source.selection.reject_unused(source.clock, name, "variables", "channels")
        with source.report_errors(name) as caught:
            content = describe(source)
            source.check_time_unit(name, content.time_unit)
            dataset = _create_dataset(content, source)
        reasons = dict.fromkeys(
            format_reason(each.message) for each in caught if each.category is UserWarning
        )
        return [dataset.with_notes(f"Read as {name}.", *(f"Warning: {reason}." for reason in reasons))]

    return Format(name, is_match, read_datasets)


def iterate_chunks(stream: Stream, first: int, last: int) -> Iterator[tuple[int, int]]:
    """Split a range of sample indices, since a library maps all of a stream's channels into memory."""
    chunk_length = max(_CHUNK_VALUES // len(stream.channel_names), 1)
    return pairwise([*range(first, last, chunk_length), last])


def _create_dataset(content: Content, source: Source) -> Dataset:
    clock = source.clock
    group, cell_indices, notes = select_content(content, source)
    cells = content.cells if cell_indices else None
    rate = group.stream.rate if group else cells and cells.sampling_rate
    if rate:
        clock.with_rate(rate, "its header")
    elif clock.sampling_rate:
        raise clock.create_error("--sampling-rate does not apply to its spike times. Remove the option.")
    runs: dict[int, list[SampleRun]] = defaultdict(list)
    windows = dict(enumerate(cells.windows)) if cells else {}
    if group:
        for run in group.stream.find_runs():
            if run.sample_count:
                runs[run.segment_index].append(run)
        windows = {k: _get_bounds(map(group.stream.get_window, own)) for k, own in runs.items()}
        if not windows:
            raise clock.create_error(f"{group.name!r} has no samples. Give another stream or file.")
    has_separate_clocks = any(later[0] < sum(earlier) / 2 for earlier, later in pairwise(windows.values()))
    parts = [[index] for index in windows] if has_separate_clocks else [list(windows) or [0]]
    if clock.window and (len(windows) > 1 or (windows and content.streams)):
        scope = "the trials' own time axis" if has_separate_clocks else ""
        check_window(clock.window, _get_bounds(windows.values()), 1 / rate if rate else 0, clock, scope)
    if clock.window and has_separate_clocks:
        parts = [part for part in parts if _intersect(windows[part[0]], clock.window)] or parts
        if len(parts) < len(windows):
            notes.append(f"Excluded {len(windows) - len(parts)} trial(s) that lie outside the window.")
    part_runs = [[run for index in part for run in runs[index]] for part in parts]
    if group:
        sample_count = sum(len(_find_field_range(group.stream, own, clock)[1]) for own in part_runs)
        check_size(group.name, (len(group.indices), sample_count))
    datasets = []
    for part, own_runs in zip(parts, part_runs, strict=True):
        dataset = _read_spikes(content, cell_indices, part, clock) if cells else Dataset()
        events = create_epochs(event for k in part for event in content.read_events(k).iterate_events())
        if group:
            field = replace(_read_field(group, own_runs, clock), is_simulated=content.is_simulated)
            dataset = replace(dataset, field=field)
        datasets.append(replace(dataset, events=events))
    notes += dict.fromkeys(note for each in datasets for note in each.notes)
    dataset = concatenate_trials(datasets)
    if has_separate_clocks:
        notes.append(f"Its {len(parts)} trial(s) have separate clocks, and are laid end to end.")
    elif content.has_trials and len(windows) > 1:
        dataset = _attach_trials(dataset, windows.values())
    elif (run_count := max(len(part_runs[0]), len(windows))) > 1:
        notes.append(f"It has {run_count} segments, and the time between them is unobserved.")
    return check_observed(replace(dataset, notes=(*notes, *content.notes)), clock)


def _find_field_range(stream: Stream, runs: Sequence[SampleRun], clock: Clock) -> tuple[float, range]:
    """Return the time of sample 0 of a grid that spans ``runs``, and the indices inside the window."""
    overlapping_runs = [run for run in runs if _intersect(stream.get_window(run), clock.window)]
    origin = (overlapping_runs or runs)[0].start
    start, stop = _get_bounds(map(stream.get_window, runs))
    origin -= round((origin - start) * stream.rate) / stream.rate
    return origin, find_sample_range(origin, round((stop - origin) * stream.rate), stream.rate, clock.window)


def _read_field(group: ChannelGroup, runs: Sequence[SampleRun], clock: Clock) -> Trace:
    stream = group.stream
    origin, indices = _find_field_range(stream, runs, clock)
    gains, offsets = (
        np.broadcast_to(factor, len(stream.channel_names))[group.indices]
        for factor in (stream.gains, stream.offsets)
    )
    values = np.full((len(group.indices), len(indices)), np.nan)
    for run in runs:
        offset = round((run.start - origin) * stream.rate) - indices.start
        first, last = max(-offset, 0), min(len(indices) - offset, run.sample_count)
        for start, stop in iterate_chunks(stream, first, last):
            chunk = run.read(start, stop, group.indices) * gains + offsets
            values[:, offset + start : offset + stop] = chunk.T
    return Trace(values, origin + indices.start / stream.rate, 1 / stream.rate, group.unit)


def _read_spikes(
    content: Content, cell_indices: list[int], segment_indices: list[int], clock: Clock
) -> Dataset:
    cells = content.cells
    assert cells
    indices, times = map(np.concatenate, zip(*map(cells.read, segment_indices), strict=True))
    if not np.isfinite(times).all():
        raise clock.create_error("a spike time is NaN or infinite. Correct or remove it.")
    unbounded = (-np.inf, np.inf)
    spikes = Spikes(indices, times, unbounded, len(cells.labels), tuple(cells.labels)).select_cells(
        cell_indices
    )
    window, gaps, notes = None, np.empty((0, 2)), []
    if cells.windows:
        intervals = _find_observed_intervals(content, cells, segment_indices, np.sort(times))
        window = _get_bounds(intervals)
        gaps = subtract_intervals(window, intervals)
        edges = np.concatenate([window[:1], gaps.ravel(), window[1:]])
        is_observed = np.searchsorted(edges, spikes.times + TIME_RESOLUTION, "right") % 2 == 1
        if not is_observed.all():
            notes.append("Excluded the spikes outside the recorded intervals.")
        spikes = replace(spikes, cells=spikes.cells[is_observed], times=spikes.times[is_observed])
        if len(cells.windows) > 1:  # a trial may be shorter than the user's window
            clock = replace(clock, window=_intersect(window, clock.window) or clock.window)
    dataset = clock.create_spike_dataset(spikes.cells, spikes.times, list(spikes.labels), window)
    assert dataset.spikes is not None
    resolution = max(dataset.spikes.resolution, 1 / cells.sampling_rate if cells.sampling_rate else 0.0)
    spikes = replace(
        dataset.spikes,
        gaps=tuple((start, stop) for start, stop in gaps.tolist()),
        resolution=resolution,
        is_simulated=content.is_simulated,
    )
    return replace(dataset, spikes=spikes).with_notes(*notes)


def _find_observed_intervals(
    content: Content, cells: Cells, segment_indices: list[int], sorted_times: np.ndarray
) -> list[Window]:
    """Return the segments' windows without the pauses inside them, which only the streams show."""
    pauses = []
    for stream in content.streams[:1]:
        for earlier, later in pairwise(stream.find_runs()):
            start, stop = stream.get_window(earlier)[1], later.start
            # A triggered stream also pauses while spikes are recorded.
            first, last = np.searchsorted(sorted_times, np.interp([0.1, 0.9], [0, 1], [start, stop]))
            is_in_segment = earlier.segment_index == later.segment_index in segment_indices
            if is_in_segment and start < stop and first == last:
                pauses.append((start, stop))
    intervals: list[Window] = []
    for start, stop in (cells.windows[index] for index in segment_indices):
        first, last = np.searchsorted(sorted_times, [stop - TIME_RESOLUTION, stop + _LAST_SPIKE_MARGIN])
        window = start, sorted_times[last - 1] + _LAST_SPIKE_MARGIN if last > first else stop
        intervals += [(own[0], own[1]) for own in subtract_intervals(window, pauses).tolist()] or [window]
    return intervals


def _attach_trials(dataset: Dataset, windows: Iterable[Window]) -> Dataset:
    starts, stops = zip(*windows, strict=True)
    disjoint_stops = np.minimum(stops, [*starts[1:], np.inf]).tolist()
    trials = tuple(map(Trial, starts, disjoint_stops, starts, strict=True))
    field, spikes = dataset.field, dataset.spikes
    if spikes is not None:
        spikes = replace(spikes, trials=trials).during(spikes.window)
    if field is not None:
        field = replace(field, trials=trials).during(field.window)
    return replace(dataset, spikes=spikes, field=field)


def _get_bounds(windows: Iterable[Window]) -> Window:
    starts, stops = zip(*windows, strict=True)
    return float(min(starts)), float(max(stops))


def _intersect(window: Window, other: Window | None) -> Window | None:
    start, stop = window if other is None else (max(window[0], other[0]), min(window[1], other[1]))
    return (start, stop) if stop - start > TIME_RESOLUTION else None
