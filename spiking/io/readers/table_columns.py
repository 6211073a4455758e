"""The columns, trains and metadata in a parsed table."""

import re
from pathlib import Path

import numpy as np

from spiking.errors import InputError
from spiking.io.readers.columns import (
    RATE_PATTERN,
    TIME_PATTERN,
    TRIAL_PATTERN,
    UNIT_PATTERN,
    Column,
    is_increasing,
    strip_padding,
)
from spiking.io.readers.dataset import is_integral
from spiking.io.tables.layout import SPACES, is_number, split_fields, split_name_and_unit
from spiking.io.tables.table import NoRowsError, Table, parse_decimals, read_table

_METADATA_LINE = re.compile(
    rf"\b(?:({RATE_PATTERN})|{UNIT_PATTERN})\W{{0,2}}(hz)?\W{{0,2}}[:=,;]\s*(\d+(?:\.\d+)?(?![\d,])|[a-zµ]+)\s*(khz)?"
)
_MAX_NARROW_WIDTH = 8


def read_table_columns(path: Path, sheet: str | None) -> list[Column]:
    try:
        table = read_table(path, sheet=sheet)
    except NoRowsError as error:
        # A recording without spikes is saved as only a header.
        separator = next((candidate for candidate in "\t;," if candidate in error.header), SPACES)
        columns = [Column(name, np.empty(0)) for name in split_fields(error.header, separator)]
        if not any(column.is_named(TIME_PATTERN) for column in columns):
            raise
        return columns
    return _parse_metadata(table) + (_parse_row_trains(table) or _parse_columns(table))


def _parse_metadata(table: Table) -> list[Column]:
    """Return scalars for unused sheets, and for a rate or time unit in a comment such as ``# fs = 1000``."""
    metadata = [Column(f"sheet {name}", np.array("")) for name in table.unused_sheets]
    for line in table.comments + table.head[: -1 if table.names else None]:
        if match := _METADATA_LINE.search(line.lower().replace("_", " ")):
            *_, value, kilo = match.groups()
            if match[1] and is_number(value):
                metadata.append(Column("fs", np.array(float(value) * (1000 if kilo else 1))))
            elif not match[1]:
                metadata.append(Column("time unit", np.array(value)))
    return metadata


def _parse_row_trains(table: Table) -> list[Column]:
    """Return the trains of a file that has one on each line, after an optional name or number."""
    first_rows = [split_fields(line, table.separator) for line in table.lines[:200]]
    lengths, first_fields = {len(row) for row in first_rows}, [row[0] for row in first_rows]
    row_numberings = [[str(k + first) for k in range(len(first_rows))] for first in (0, 1)]
    is_numbered = len(first_rows) > 2 and first_fields in row_numberings
    has_labels = not any(map(is_number, first_fields)) or is_numbered
    every_column_named = len(table.names) >= table.width > 1
    if max(lengths) < 3 or (every_column_named and (table.find_columns(TIME_PATTERN) or not has_labels)):
        return []
    # Lines of about one length are trains only if each is increasing, and no cell is named twice.
    has_repeated_labels = (
        len(set(first_fields)) <= len(first_fields) / 2 and max(lengths) <= _MAX_NARROW_WIDTH
    )
    if len(lengths) <= 2 and (
        has_repeated_labels or not all(_are_fields_increasing(row[has_labels:]) for row in first_rows)
    ):
        return []
    trains = np.fromiter(map(strip_padding, table.parse_row_numbers(skip=int(has_labels))), dtype=object)
    labels = tuple(row[0] for row in table.split_rows()) if has_labels else ()
    if table.names and re.fullmatch(TRIAL_PATTERN, split_name_and_unit(table.names[0])[0]):
        labels = tuple(f"trial {label}" for label in labels)
    return [Column(_find_title(table, "the lines"), trains, labels)]


def _are_fields_increasing(fields: list[str]) -> bool:
    """Ignore invalid values, which are reported when the line is parsed."""
    return is_increasing(strip_padding(parse_decimals(list(filter(is_number, fields[:1000])))))


def _parse_columns(table: Table) -> list[Column]:
    if not table.names and max(len(table.lines), _MAX_NARROW_WIDTH) < table.width:  # a channel on each line
        rows = table.parse_row_numbers()
        for row_index in np.flatnonzero([len(row) < table.width for row in rows]):
            location = table.format_location(int(row_index))
            raise InputError(f"{location}: a value is missing. Correct or remove the line.")
        return [Column(_find_title(table, "the table"), np.squeeze(rows))]
    names = [*table.names, *[""] * (table.width - len(table.names))]
    if table.names and not names[0] and table.is_numeric(0) and is_integral(table.read_values(0)):
        names[0] = "row index"  # pandas writes it under an empty name
    columns = [
        Column(name or f"column {k + 1}", table.read_values(k), (), table, k) for k, name in enumerate(names)
    ]
    has_lost_column = names == [""] and table.lines[0].rstrip(" ").endswith(tuple(",;\t"))
    return columns + [Column("column 2", np.full(len(table), np.nan))] * has_lost_column


def _find_title(table: Table, default: str) -> str:
    """Return a title that names a unit, such as "Spike times (ms)", or else ``default``."""
    lines = [line.strip(',;\t "') for line in table.comments[-1:] + table.head if not re.search("[:=]", line)]
    return next((line for line in lines if split_name_and_unit(line)[1]), default)
