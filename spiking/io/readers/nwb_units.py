"""An NWB table of units, with the intervals in which they were observed."""

from collections.abc import Sequence
from dataclasses import replace

import h5py
import numpy as np

from spiking.io.readers.dataset import Clock, Dataset
from spiking.io.readers.nwb_file import get_member, read_labels, read_text_columns
from spiking.io.readers.nwb_intervals import validate_intervals
from spiking.io.readers.variables import check_size, load_dataset
from spiking.signals import TIME_RESOLUTION, Window, subtract_intervals

_BLOCK_SIZE = 2_000_000
"""The number of spike times that are loaded at once."""
_CLOSED_END_MARGIN = 1e-6
"""In seconds. NWB's intervals include their end, so one that ends at a spike is extended by this."""
_MIN_COMMON_FRACTION = 0.5
"""Of the time in which any unit was observed, the part in which all must be, unless a window is given."""
_MIN_EXPECTED_SPIKES = 20
"""Silence for as long as this many spikes would take is not chance."""
_QUALITY_COLUMNS = ("quality", "group", "label", "kslabel", "cluster_quality")


class UnitsTable:
    """The units whose text columns have any of ``values``; by default, all that are not labelled noise."""

    def __init__(self, table: h5py.Group, clock: Clock, values: Sequence[str]) -> None:
        self.clock, self.labels = clock, read_labels(table["id"])
        self.is_selected, self.notes = _select_units(table, values)
        self.times, self.cells = self._read_spikes(table)
        resolution = float(table["spike_times"].attrs.get("resolution", 0))
        # Writers mark an unknown resolution with -1 or NaN.
        self.resolution = resolution if TIME_RESOLUTION < resolution < np.inf else 0.0
        self.intervals: list[np.ndarray] = []
        if "obs_intervals" in table:
            intervals = load_dataset(table["obs_intervals"]).reshape(-1, 2).astype(float)
            validate_intervals(intervals, "a unit's obs_intervals", clock)
            intervals[np.isin(intervals[:, 1], self.times), 1] += _CLOSED_END_MARGIN
            ends = load_dataset(table["obs_intervals_index"]).astype(np.int64)
            self.intervals = np.split(intervals, ends[:-1]) if len(intervals) else []

    def read_dataset(self, window: Window | None, excluded: np.ndarray, trial_windows: np.ndarray) -> Dataset:
        """Return the spikes in ``window``, or in all observed time. The intervals ``excluded`` are gaps."""
        if self.intervals:
            is_selected, window, gaps, notes = self._find_common_observation(window, excluded)
        else:
            is_selected, gaps, notes = self.is_selected, excluded, []
        is_included = is_selected[self.cells]
        cells, times = (np.cumsum(is_selected) - 1)[self.cells[is_included]], self.times[is_included]
        labels = self.labels[is_selected].tolist()
        if window is None and len(trial_windows) and len(times):
            window = _extend_to_trials((times.min(), times.max() + _CLOSED_END_MARGIN), trial_windows)
            notes.append(f"The window spans the spikes and trials, {window[0]:.7g} to {window[1]:.7g} s.")
        dataset = self.clock.create_spike_dataset(cells, times, labels, window)
        spikes = dataset.spikes
        assert spikes is not None
        if not self.intervals and _has_trial_spikes_only(spikes.times, spikes.window, trial_windows):
            gaps = np.concatenate([gaps, subtract_intervals(spikes.window, trial_windows)])
            notes.append("No spike lies between the trials, so that time counts as unobserved.")
        observed = subtract_intervals(spikes.window, gaps)
        is_observed = mark_inside(spikes.times, observed)
        if unobserved_count := int((~is_observed).sum()):
            notes.append(f"Excluded {unobserved_count} spike(s) outside the observed or selected intervals.")
        spikes = replace(
            spikes,
            cells=spikes.cells[is_observed],
            times=spikes.times[is_observed],
            gaps=tuple(map(tuple, subtract_intervals(spikes.window, observed).tolist())),
            resolution=max(self.resolution, spikes.resolution),
        )
        return replace(dataset, spikes=spikes).with_notes(*self.notes, *notes)

    def _read_spikes(self, table: h5py.Group) -> tuple[np.ndarray, np.ndarray]:
        """Return the times and row indices of the selected units' spikes in the user's window."""
        stored, ends = get_member(table, "spike_times"), load_dataset(table["spike_times_index"])
        check_size(stored.name, stored.shape)
        start, stop = self.clock.window or (-np.inf, np.inf)
        times, cells = [np.empty(0)], [np.empty(0, np.int64)]
        for offset in range(0, len(stored), _BLOCK_SIZE):
            block = self.clock.convert_to_seconds(stored[offset : offset + _BLOCK_SIZE], "s", "spike_times")
            indices = np.flatnonzero((block >= start - TIME_RESOLUTION) & (block < stop))
            rows = np.searchsorted(ends.astype(np.int64), offset + indices, "right")
            times.append(block[indices[self.is_selected[rows]]])
            cells.append(rows[self.is_selected[rows]])
        return np.concatenate(times), np.concatenate(cells)

    def _find_common_observation(
        self, window: Window | None, excluded: np.ndarray
    ) -> tuple[np.ndarray, Window, np.ndarray, list[str]]:
        """Return a mask of units, a window and its gaps, such that each unit is observed outside the gaps."""
        rows = np.flatnonzero(self.is_selected).tolist()
        distinct_intervals = {self.intervals[row].tobytes(): self.intervals[row] for row in rows}
        all_intervals = np.concatenate([np.empty((0, 2)), *distinct_intervals.values()])
        if not len(all_intervals):
            raise self.clock.create_error("the selected units have no obs_intervals. Choose other units.")
        bounds = window or (float(all_intervals.min()), float(all_intervals.max()))

        def find_gaps(intervals: np.ndarray) -> np.ndarray:
            return np.concatenate([subtract_intervals(bounds, intervals), excluded])

        def compute_duration(gaps: np.ndarray) -> float:
            return float(np.diff(subtract_intervals(bounds, gaps)).sum())

        gaps = {key: find_gaps(intervals) for key, intervals in distinct_intervals.items()}
        durations = {key: compute_duration(unit_gaps) for key, unit_gaps in gaps.items()}
        any_duration = compute_duration(find_gaps(all_intervals))
        complete_keys = {key for key in gaps if durations[key] > max(any_duration - 1e-5, 0)}
        keys = (window and complete_keys) or {key for key in gaps if durations[key]}
        common_gaps = np.concatenate([excluded, *(gaps[key] for key in keys)])
        common_duration = compute_duration(common_gaps) if keys else 0.0
        if common_duration < _MIN_COMMON_FRACTION * any_duration:
            start, stop = subtract_intervals(bounds, gaps[max(durations, key=durations.__getitem__)])[0]
            raise self.clock.create_error(
                f"the units were observed at different times, and all together for only {common_duration:g} "
                f"of {any_duration:g} s. Give a --window, such as {start:.7g} {stop:.7g}, to read those that "
                "were observed throughout it."
            )
        is_selected = np.zeros(len(self.labels), bool)
        is_selected[[row for row in rows if self.intervals[row].tobytes() in keys]] = True
        notes = []
        if excluded_count := len(rows) - int(is_selected.sum()):
            notes.append(f"Excluded {excluded_count} unit(s) not observed throughout.")
        if keys - complete_keys:
            notes.append(
                f"Read the {common_duration:.7g} of {any_duration:.7g} s in which all units were observed. "
                "--window reads those that were observed throughout it."
            )
        if window is None and (outside_count := int((~mark_inside(self.times, np.array([bounds]))).sum())):
            notes.append(f"Excluded {outside_count} spike(s) before or after the observation intervals.")
        return is_selected, bounds, common_gaps, notes


def mark_inside(times: np.ndarray, intervals: np.ndarray) -> np.ndarray:
    """Return whether each time lies in one of the sorted, disjoint rows of (start, stop)."""
    return np.searchsorted(intervals.ravel(), times + TIME_RESOLUTION, "right") % 2 == 1


def _select_units(table: h5py.Group, values: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """Values of one column are alternatives, and each column that has any of them must match."""
    is_selected, notes = np.ones(len(table["id"]), bool), []
    for name, column in read_text_columns(table).items():
        if (is_match := np.isin(column, values)).any():
            is_selected &= is_match
        elif name.lower() in _QUALITY_COLUMNS and (is_noise := np.strings.lower(column) == "noise").any():
            is_selected &= ~is_noise
            notes.append(f"Excluded {is_noise.sum()} unit(s) labelled noise in the column {name!r}.")
    return is_selected, notes


def _extend_to_trials(window: Window, trial_windows: np.ndarray) -> Window:
    edges = trial_windows[(trial_windows[:, 1] > window[0]) & (trial_windows[:, 0] < window[1])]
    return float(edges.min(initial=window[0])), float(edges.max(initial=window[1]))


def _has_trial_spikes_only(times: np.ndarray, window: Window, trial_windows: np.ndarray) -> bool:
    """Return whether the spikes between trials were evidently not saved."""
    between_trials = subtract_intervals(window, trial_windows + np.array([0, _CLOSED_END_MARGIN]))
    duration = np.diff(between_trials).sum()
    trial_duration = window[1] - window[0] - duration
    is_silence_unlikely = len(times) * duration > _MIN_EXPECTED_SPIKES * trial_duration > 0
    return bool(is_silence_unlikely and not mark_inside(times, between_trials).any())
