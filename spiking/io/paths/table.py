"""A path from a table with a row for each sample: plain, Bonsai or SLEAP."""

from pathlib import Path

import numpy as np

from spiking.errors import InputError, create_unknown_name_error
from spiking.io.paths.clocks import ROW_INDEX_NAMES, number_rows, read_row_times
from spiking.io.paths.markers import (
    CoordinatePair,
    PathOptions,
    RawPath,
    choose_marker,
    find_coordinate_pairs,
    get_common_unit,
    reject_unnamed_clocks,
)
from spiking.io.paths.pose import read_deeplabcut_table
from spiking.io.tables.table import Table, read_table

_ANIMAL_PATTERN = r"(track|animal|individual|identity|subject|rat|mouse)s?( ?(id|name|no|number))?"
_GROUP_PATTERN = r"(node|body ?part|keypoint|marker|led|object|instance|label|name|id)s?( ?(id|name))?"
"""Such a column separates markers only if rows share a time; otherwise it labels events or rows."""


def read_table_path(path: Path, options: PathOptions) -> RawPath:
    table = read_table(path)
    if table.find_columns("coords") and not options.time_column:
        return read_deeplabcut_table(table, options)
    times, time_unit = read_row_times(table, options)
    names = table.names or tuple(f"column {k + 1}" for k in range(table.width))
    pairs = find_coordinate_pairs(table.names)
    if not table.names and times is not None:  # Bonsai writes a date, and x and y of each LED on one head
        pairs = [CoordinatePair(names[k], k, k + 1) for k in range(1, table.width - 1, 2)]
        pairs = pairs if options.marker else pairs[:1]
    if not pairs:
        raise InputError(
            f"{path.name!r} has no x and y columns{f' among {list(table.names)}' * bool(table.names)}. "
            "Give it a header such as 'Time (s),X (cm),Y (cm)'."
        )
    rows, condition = _select_condition(table, options.condition)
    groups = _group_rows(table, rows, times)
    markers = [(group, pair) for group in groups for pair in pairs]
    # A lone pair of columns called x and y adds nothing to a group's name.
    marker_names = [
        group if group and len(pairs) == 1 and pair.marker == "x" else (*group, pair.marker)
        for group, pair in markers
    ]
    requested = next((pair.marker for pair in pairs if names[pair.x_index] == options.marker), options.marker)
    group, (_, x, y) = markers[choose_marker(marker_names, requested, path)]
    rows = groups[group]
    if times is None:
        coordinates = {index for pair in pairs for index in pair[1:]}
        others = [k for k in range(table.width) if k not in coordinates and names[k] not in ROW_INDEX_NAMES]
        reject_unnamed_clocks(
            {names[k]: table.read_values(k)[rows] for k in others if table.is_numeric(k)}, path
        )
        times = number_rows(table) if len(rows) == len(table) else None
    description = f"{names[x]!r} and {names[y]!r}" + f" of {'.'.join(group)!r}" * bool(group)
    is_sleap = "instance.score" in names
    return RawPath(
        np.column_stack([table.read_numbers(column, missing=True)[rows] for column in (x, y)]),
        "px" if is_sleap else get_common_unit(names[x], names[y]),
        np.arange(len(rows)) if times is None else times[rows],
        time_unit,
        description + f" on {condition!r}" * bool(condition),
    )


def _select_condition(table: Table, requested: str | None) -> tuple[np.ndarray, str]:
    """Return the row indices and the name of the requested condition, or of the last."""
    for column in table.find_columns("condition"):
        conditions = table.read_strings(column)
        condition = requested or conditions[-1]
        if condition not in conditions:
            raise create_unknown_name_error("condition", requested, dict.fromkeys(conditions))
        return np.flatnonzero(conditions == condition), condition
    return np.arange(len(table)), ""


def _group_rows(
    table: Table, rows: np.ndarray, times: np.ndarray | None
) -> dict[tuple[str, ...], np.ndarray]:
    """Return the indices of the rows of each animal or marker, by its name."""
    import pandas as pd

    columns = table.find_columns(_ANIMAL_PATTERN)
    if times is not None and len(np.unique(times[rows])) < 0.75 * len(rows):
        columns += table.find_columns(_GROUP_PATTERN)
    labels = {column: table.read_strings(column)[rows] for column in columns}
    frame = pd.DataFrame({k: values for k, values in labels.items() if 2 * len(set(values)) <= len(rows)})
    if frame.empty:
        return {(): rows}
    indices = frame.replace("", "untracked").groupby(list(frame), sort=False).indices
    return {name if isinstance(name, tuple) else (name,): rows[index] for name, index in indices.items()}
