"""Stimulus times and trial windows from a table. docs/recordings.md lists the columns."""

import os

import numpy as np

from spiking.errors import InputError, create_unknown_name_error
from spiking.io.readers.dataset import SECONDS_PER_UNIT, Clock
from spiking.io.tables.table import Table, read_table
from spiking.signals import Epochs

_PREFIX, _SUFFIX = r"((trial|event|epoch|stim|stimulus|cue|t|time) ?)?", r"s?( ?times?)?"
# Within a role, the first pattern that matches a column takes precedence.
_PATTERNS = {
    "start": (rf"{_PREFIX}(start|begin){_SUFFIX}", rf"{_PREFIX}(onset|on){_SUFFIX}", r"t|.*time( ?stamp)?s?"),
    "stop": (rf"{_PREFIX}(stop|end|offset|off){_SUFFIX}",),
    "duration": (rf"{_PREFIX}(duration|dur|length)s?",),
    "label": (
        r"trial ?type|conditions?|labels?",
        r"(event|stim|stimulus)( ?(type|name|id|code))?|type|name|description|marker|code|value",
    ),
}


def read_events(file: str | os.PathLike[str], *, time_unit: str | None = None) -> Epochs:
    """Read events or trial windows from a text table or a spreadsheet.

    Parameters
    ----------
    file
        A table with a column ``start``, ``onset`` or ``time``, or with one numeric column. It may have a
        column ``stop`` or ``duration``, and a column ``trial_type``, ``condition`` or ``label``.
    time_unit
        ``"s"``, ``"ms"`` or ``"us"``, for times whose header states no unit. BIDS files are in seconds.

    Returns
    -------
    Epochs
        Sorted by start, in seconds. A point event has ``stop == start``. Without a label column, every
        label is ``"event"``.

    Raises
    ------
    InputError
        If the table is invalid, several columns could have one role, or the time unit is not stated.
    """
    if time_unit and time_unit not in SECONDS_PER_UNIT:
        raise create_unknown_name_error("time unit", time_unit, SECONDS_PER_UNIT)
    table = read_table(file)
    clock = Clock(table.path.name)
    columns = _find_role_columns(table, clock)
    is_bids = table.path.suffix.lower() == ".tsv" and table.names[:2] == ("onset", "duration")
    stated_units = [table.get_unit(columns[role]) for role in ("start", "stop") if role in columns]
    default_unit = next(filter(None, [*stated_units, "s" if is_bids else time_unit]), "")

    def read_seconds(role: str) -> np.ndarray:
        column = columns[role]
        unit = table.get_unit(column) or default_unit
        values = np.nan_to_num(table.read_numbers(column, missing=role == "duration"))
        return clock.convert_to_seconds(values, unit, f"the {role} column")

    starts = stops = read_seconds("start")
    if "stop" in columns:
        stops = read_seconds("stop")
    elif "duration" in columns:
        stops = starts + read_seconds("duration")
    for row in np.flatnonzero(stops < starts):
        raise InputError(
            f"{table.format_location(int(row))}: stop={stops[row]:g} s is before start={starts[row]:g} s. "
            "Correct or remove the line."
        )
    labels = np.full(len(starts), "event")
    if "label" in columns and not table.is_empty(columns["label"]):
        labels = table.read_labels(columns["label"], missing=True)
    order = np.argsort(starts, kind="stable")
    return Epochs(tuple(labels[order].tolist()), starts[order], stops[order])


def _find_role_columns(table: Table, clock: Clock) -> dict[str, int]:
    """Return the column index of each role that the table has."""
    columns: dict[str, int] = {}
    numeric_columns = [k for k in range(table.width) if table.is_numeric(k)]
    # Without a matching name, a role goes to the only column that can have it.
    fallbacks = {
        "start": [k for k in numeric_columns if table.get_unit(k) in SECONDS_PER_UNIT] or numeric_columns,
        "label": [k for k in range(table.width) if k not in numeric_columns and not table.is_empty(k)],
    }
    for role in ("stop", "duration", "start", "label"):
        for matches in [*map(table.find_columns, _PATTERNS[role]), fallbacks.get(role, [])]:
            candidates = [k for k in matches if k not in columns.values()]
            if len(candidates) > 1:
                names = ", ".join(
                    repr(table.names[k]) if table.names else f"column {k + 1}" for k in candidates
                )
                raise clock.create_error(
                    f"the {role} of an event could be any of {names}. Name the columns start_s, stop_s and "
                    "label, or remove the others."
                )
            if candidates:
                columns[role] = candidates[0]
                break
    if "start" not in columns:
        raise clock.create_error("no column gives the event times. Name one start_s or onset_s.")
    return columns
