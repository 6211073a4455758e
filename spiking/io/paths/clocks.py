"""The times of a path table's rows: numbers, time stamps or frame numbers."""

import re

import numpy as np

from spiking.errors import InputError
from spiking.io.paths.markers import (
    FRAME_PATTERN,
    TIME_PATTERN,
    PathOptions,
    choose_time_name,
    convert_frame_numbers,
)
from spiking.io.readers.dataset import SECONDS_PER_UNIT, is_integral
from spiking.io.tables.layout import split_name_and_unit
from spiking.io.tables.spreadsheet import SPREADSHEET_SUFFIXES
from spiking.io.tables.table import Table, read_text

ROW_INDEX_NAMES = ("", "Unnamed: 0", "index")

_PLAIN_TIME_PATTERN = r"t|times?|time ?stamps?"
_DATE = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d?:\d\d")
_ELAPSED_TIME = re.compile(r"(\d+ days? )?\d+:\d\d")
_SECONDS_PER_DAY = 86_400


def read_row_times(table: Table, options: PathOptions) -> tuple[np.ndarray | None, str]:
    """Return each row's time or frame number (None if there is neither), and the unit or ``"frames"``."""
    with_time_units = [k for k in range(len(table.names)) if table.get_unit(k) in SECONDS_PER_UNIT]
    columns = table.find_columns(TIME_PATTERN) or with_time_units
    numeric_columns = [k for k in columns if table.is_numeric(k)]
    if options.time_column or numeric_columns:
        plain_columns = [k for k in table.find_columns(_PLAIN_TIME_PATTERN) if k in numeric_columns]
        candidates = plain_columns or numeric_columns
        candidates = [k for k in candidates if k in with_time_units] or candidates
        if len(candidates) > 1 and _are_equal_clocks(table, candidates):
            candidates = candidates[:1]
        columns = [choose_time_name(table.names, candidates, options, table.path)]
        if table.is_numeric(columns[0]):
            return table.read_numbers(columns[0], missing=True), _get_time_unit(table, columns[0])
    text_columns = [k for k in range(table.width) if not (options.time_column or table.is_numeric(k))]
    for column in columns + text_columns:
        if (seconds := _parse_timestamps(table, column)) is not None:
            return seconds, "s"
    if columns and (options.time_column or not options.frame_rate):
        table.read_numbers(columns[0], missing=True)  # raises, and quotes the entry that is not a number
    for column in table.find_columns(FRAME_PATTERN):
        frames = table.read_numbers(column, missing=True)
        # SLEAP's frame_idx counts from 0 even if that frame has no row.
        return frames if table.names[column] == "frame_idx" else convert_frame_numbers(frames), "frames"
    return None, "frames"


def number_rows(table: Table) -> np.ndarray:
    """Return the frame number of each row of a table that has one line for each frame."""
    if table.names and table.names[0] in ROW_INDEX_NAMES and table.is_numeric(0):
        index = table.read_numbers(0, missing=True)  # pandas keeps it when lost frames are removed
        if is_integral(index) and (np.diff(index) > 0).all():
            return convert_frame_numbers(index)
    if table.path.suffix.lower() in SPREADSHEET_SUFFIXES or len(table.line_numbers) != len(table):
        return np.arange(len(table))
    # The parser skips a line of empty fields, which is how pandas writes a frame without a position.
    lines = read_text(table.path).split("\n")
    is_empty_row = np.array([table.separator in line and not line.strip(',;\t" ') for line in lines])
    is_empty_row &= table.separator != " "
    line_indices = np.asarray(table.line_numbers) - 1
    is_empty_row[: max(np.flatnonzero(~is_empty_row[: line_indices[0]]), default=0)] = False
    return np.arange(len(table)) + np.cumsum(is_empty_row)[line_indices]


def _get_time_unit(table: Table, column: int) -> str:
    header_unit = split_name_and_unit(f"({table.names[column]})")[1]  # Bonsai's "Seconds" is a unit alone
    return table.get_unit(column) or (header_unit if header_unit in SECONDS_PER_UNIT else "")


def _are_equal_clocks(table: Table, columns: list[int]) -> bool:
    first, *others = (
        table.read_numbers(k, missing=True) * SECONDS_PER_UNIT.get(_get_time_unit(table, k), 1)
        for k in columns
    )
    return all(np.allclose(first, other, rtol=0, atol=1e-3, equal_nan=True) for other in others)


def _parse_timestamps(table: Table, column: int) -> np.ndarray | None:
    """Return seconds from ``[h:]mm:ss``, or since the first of ISO 8601 dates. None for other text."""
    import pandas as pd

    text = [field.replace(",", ".") for field in table.read_strings(column)]
    first = next(filter(None, text), "")
    if _DATE.match(first):
        dates = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
        durations = dates - dates[text.index(first)]
    elif _ELAPSED_TIME.match(first):
        durations = pd.to_timedelta(
            ["0:" * (field.count(":") == 1) + field for field in text], errors="coerce"
        )
    else:
        return None
    seconds = np.array(durations.total_seconds(), dtype=float)
    is_valid = np.isfinite(seconds)
    for row in np.flatnonzero(~is_valid):
        if text[row]:
            raise InputError(
                f"{table.format_location(int(row), column)}: {text[row]!r} is not a time. Correct it."
            )
    if not _DATE.match(first):  # a time of day restarts at midnight
        seconds[is_valid] = np.unwrap(seconds[is_valid], period=_SECONDS_PER_DAY)
    return seconds
