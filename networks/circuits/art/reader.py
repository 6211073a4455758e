"""Reads a user's binary patterns."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from networks.circuits.art.parameters import Art
from spiking.errors import InputError
from spiking.result import Arrays

MAX_PATTERNS, MAX_FEATURES = 200, 256


def read_input(path: Path, parameters: Art) -> Arrays:
    return {"patterns": read_patterns(path)}


def read_patterns(path: Path) -> np.ndarray:
    """Read rows of 0 and 1 from an array file, or a table that may have a header and columns of names."""
    from spiking.io.readers.variables import ARRAY_SUFFIXES

    values, locate_row = (_read_array_file if path.suffix.lower() in ARRAY_SUFFIXES else _read_table_file)(
        path
    )
    if len(values) > MAX_PATTERNS or not 2 <= values.shape[1] <= MAX_FEATURES:
        raise InputError(
            f"{path.name!r} has {len(values)} rows of {values.shape[1]} values. Give up to {MAX_PATTERNS} "
            f"patterns, one a row, with a column for each of 2 to {MAX_FEATURES} features."
        )
    for row, column in np.argwhere(~np.isin(values, (0, 1))):
        raise InputError(
            f"{locate_row(int(row))}: {values[row, column]:g} is not binary. ART 1 takes 0 and 1 only."
        )
    for row in np.flatnonzero(~values.any(1)):
        raise InputError(
            f"{locate_row(int(row))}: the pattern is all zeros, so nothing can match it. Remove it."
        )
    return values.astype(bool)


def _read_array_file(path: Path) -> tuple[np.ndarray, Callable[[int], str]]:
    """Return the patterns, and a function that names a row in an error message."""
    from spiking.io.readers.variables import read_variables

    arrays = [values for values in read_variables(path).values() if values.ndim >= 2]
    if len(arrays) != 1 or arrays[0].dtype.kind not in "biuf" or not arrays[0].size:
        raise InputError(f"{path.name!r} should hold one array of numbers, with a row or image a pattern.")
    return arrays[0].reshape(len(arrays[0]), -1), lambda row: f"{path.name!r}, pattern {row + 1}"


def _read_table_file(path: Path) -> tuple[np.ndarray, Callable[[int], str]]:
    from spiking.io.tables.table import read_table

    table = read_table(path)
    label_columns = set(table.find_columns("label|class|name|id|index|pattern"))
    label_columns |= {
        k for k in range(table.width) if not table.is_numeric(k) and _are_names(table.read_strings(k))
    }
    if table.is_numeric(0) and _is_consecutive(table.read_numbers(0, missing=True)):
        label_columns.add(0)
    if sum(name in ("0", "1") for name in table.names) > 2:
        raise InputError(
            f"{path.name!r}: {table.head[-1][:40]!r} is neither a header nor a pattern. Correct it."
        )
    columns = [table.read_numbers(column) for column in range(table.width) if column not in label_columns]
    values = np.reshape(columns, (len(columns), len(table))).T
    header_row_count = int(_is_consecutive(values[0]))  # pandas numbers the columns of a bare matrix
    return values[header_row_count:], lambda row: table.format_location(int(row) + header_row_count)


def _is_consecutive(values: np.ndarray) -> bool:
    numbers = values[np.isfinite(values)]
    return len(numbers) > 2 and bool((np.diff(numbers) == 1).all())


def _are_names(fields: np.ndarray) -> bool:
    return not {field.lower() for field in fields} <= {"true", "false", "yes", "no"}
