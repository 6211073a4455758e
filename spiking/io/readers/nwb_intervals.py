"""The interval tables of an NWB file: conditions, trials, events and invalid times."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import h5py
import numpy as np

from spiking.errors import create_unknown_name_error
from spiking.io.names import format_names
from spiking.io.readers.dataset import Clock
from spiking.io.readers.nwb_file import list_columns, read_labels, read_text_columns
from spiking.io.readers.variables import load_dataset
from spiking.signals import TIME_RESOLUTION, Epochs, Trial, Window

_ROLES = ("condition", "onset")
_LABEL_COLUMNS = ("condition", "trial_type", "label")


@dataclass(frozen=True, eq=False)
class TrialTable:
    """Labelled rows of (start, stop, onset), sorted by start."""

    rows: np.ndarray
    labels: np.ndarray
    notes: tuple[str, ...] = ()

    @property
    def windows(self) -> np.ndarray:
        return self.rows[:, :2]

    @property
    def is_disjoint(self) -> bool:
        return bool((self.rows[1:, 0] >= self.rows[:-1, 1] - TIME_RESOLUTION).all())

    def select_labels(self, labels: Sequence[str]) -> TrialTable:
        is_selected = np.isin(self.labels, labels)
        return replace(self, rows=self.rows[is_selected], labels=self.labels[is_selected])

    def create_trials(self) -> tuple[Trial, ...]:
        return tuple(map(Trial._make, self.rows.tolist())) if self.is_disjoint else ()

    def create_events(self, window: Window) -> Epochs:
        """Return the rows that overlap ``window``, each from its onset to its stop."""
        _, stops, onsets = self.rows.T
        is_inside = (onsets < window[1]) & ((stops > window[0]) | (onsets >= window[0]))
        return Epochs(
            tuple(self.labels[is_inside].tolist()), onsets[is_inside], np.maximum(onsets, stops)[is_inside]
        )


def read_conditions(root: h5py.File) -> dict[str, Window]:
    """Return the epochs' windows by name, if a column ``condition`` gives each a unique name."""
    epochs = root.get("intervals/epochs", {})
    names = read_labels(epochs["condition"]).tolist() if "condition" in list_columns(epochs) else []
    if not names or len(set(names)) < len(names):
        return {}
    return {
        name: (start, stop) for name, (start, stop) in zip(names, _read_edges(epochs).tolist(), strict=True)
    }


def read_invalid_times(root: h5py.File, clock: Clock) -> np.ndarray:
    """Return the intervals that the file excludes from analysis, as rows of (start, stop)."""
    intervals = _read_edges(root.get("intervals/invalid_times", {}))
    validate_intervals(intervals, "invalid_times", clock)
    return intervals


def validate_intervals(intervals: np.ndarray, description: str, clock: Clock) -> None:
    for start, stop in intervals[~(np.isfinite(intervals).all(1) & (intervals[:, 0] <= intervals[:, 1]))]:
        raise clock.create_error(f"{description} run from {start:g} to {stop:g} s. Correct them.")


def read_exported_events(root: h5py.File) -> TrialTable:
    """Return the protocol's epochs in an exported run."""
    table = root.get("intervals/events", {})
    if "label" not in list_columns(table):
        return TrialTable(np.empty((0, 3)), np.empty(0, str))
    return TrialTable(_read_edges(table)[:, [0, 1, 0]], read_labels(table["label"]))


def read_trials(root: h5py.File, columns: Mapping[str, str], clock: Clock) -> TrialTable:
    """Return the trials table. ``columns`` names the columns with each trial's condition and onset."""
    table = root.get("intervals/trials", {})
    column_names = list_columns(table)
    for role, name in columns.items():
        if role not in _ROLES:
            raise create_unknown_name_error("--column role for NWB", role, _ROLES)
        if name not in column_names:
            raise create_unknown_name_error("column of the trials table", name, column_names)
    edges = _read_edges(table)
    onsets = load_dataset(table[columns["onset"]]) if "onset" in columns else edges[:, 0]
    if onsets.dtype.kind not in "iuf":
        raise clock.create_error(f"--column onset={columns['onset']} is not a column of times. Name another.")
    text_columns = list(read_text_columns(table))
    label_column = columns.get("condition") or next(
        (name for name in _LABEL_COLUMNS if name in column_names),
        text_columns[0] if len(text_columns) == 1 else None,
    )
    labels = read_labels(table[label_column]) if label_column else np.full(len(edges), "trial")
    rows = np.column_stack([edges, onsets])
    indices = np.flatnonzero(np.isfinite(rows).all(1) & (rows[:, 0] < rows[:, 1]))
    indices = indices[np.argsort(rows[indices, 0], kind="stable")]
    trials = TrialTable(rows[indices], labels[indices])

    notes = []
    if len(indices) < len(rows):
        notes.append(f"Excluded {len(rows) - len(indices)} trial(s) without a duration or an onset.")
    if not trials.is_disjoint:
        notes.append("The trials overlap, so they are read as events only.")
    used_columns = {"id", "start_time", "stop_time", label_column, columns.get("onset")}
    if unused_columns := [name for name in column_names if name not in used_columns]:
        notes.append(
            f"The trials table also has {format_names(unused_columns)}; --column condition=NAME or "
            "onset=NAME reads one."
        )
    return replace(trials, notes=tuple(notes))


def _read_edges(table: h5py.Group) -> np.ndarray:
    if "start_time" not in table:
        return np.empty((0, 2))
    return np.column_stack([load_dataset(table[edge]) for edge in ("start_time", "stop_time")]).astype(float)
