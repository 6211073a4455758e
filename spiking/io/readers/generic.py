"""Tables and arrays in no known format, whose roles come from names and from the user's options."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from spiking.errors import create_unknown_name_error
from spiking.io.names import format_names
from spiking.io.readers.columns import RATE_PATTERN, UNIT_PATTERN, Column
from spiking.io.readers.dataset import SECONDS_PER_UNIT, Clock, Dataset, Selection
from spiking.io.readers.roles import PATTERNS, Roles, assign_roles
from spiking.io.readers.sampled import create_sampled_datasets
from spiking.io.readers.spike_lists import create_spike_datasets
from spiking.io.readers.table_columns import read_table_columns
from spiking.io.readers.variables import ARRAY_SUFFIXES, open_variables
from spiking.io.tables.layout import split_name_and_unit
from spiking.io.tables.spreadsheet import SeveralSheetsError

_AXIS_NAMES = ("trial", "channel", "cell", "time")
_AXIS_ROLES = ("time", "trial", "condition")
"""A variable in one of these roles describes an axis of the matrix beside it."""


def read_generic_datasets(path: Path, clock: Clock, selection: Selection) -> list[Dataset]:
    """Return one dataset for each condition. The notes name every column that is not used."""
    for axis in set(selection.axes) - set(_AXIS_NAMES):
        raise create_unknown_name_error("axis", axis, _AXIS_NAMES)
    if len({axis.replace("cell", "channel") for axis in selection.axes}) < len(selection.axes):
        raise clock.create_error(f"--axes {','.join(selection.axes)} repeats an axis. Name each once.")
    is_table = path.suffix.lower() not in ARRAY_SUFFIXES
    all_columns, variables = _read_columns(path, list(selection.variables), is_table)
    columns = [c for c in all_columns if c.shape]
    selected = list(dict.fromkeys(filter(None, (_find_column(columns, name) for name in variables))))
    conditions = [name for name in variables if not _find_column(columns, name)]
    other_columns = [c for c in columns if selected and c not in selected]
    unselected_names = {c.name for c in other_columns}
    scalars = [c for c in all_columns if not c.shape]
    file_clock, used = _apply_metadata(
        clock, [c for c in scalars if c.name.rpartition(".")[0] not in unselected_names]
    )
    has_axis = any(c.is_vector and c.is_named(PATTERNS[r]) for c in other_columns for r in _AXIS_ROLES)
    matrices = selected or columns
    could_be_table = len(matrices) == 1 and not (has_axis or selection.axes)
    if could_be_table and (lines := _split_matrix(matrices[0], selection)):
        scalars += other_columns  # they are reported as unused
        columns, selected, is_table = lines, [], True
    stated = _resolve_column_options(columns, selection)
    if conditions and not ("condition" in stated or any(c.is_named(PATTERNS["condition"]) for c in columns)):
        raise create_unknown_name_error("variable", conditions[0], [c.name for c in columns])
    if "cell" in selection.axes and not stated:  # an array of cells by time, if not padded trains, has counts
        arrays = [c for c in selected or columns if len(c.shape) == len(selection.axes) and c.trains is None]
        stated |= {"counts": arrays} if len(arrays) == 1 else {}
    roles = assign_roles(columns, stated, selected, file_clock, is_table)
    datasets = _create_datasets(roles, selection, file_clock)
    used += [c for role, group in roles.items() if role != "ignore" for c in group]
    for role, group in stated.items():
        if role != "ignore" and (idle := [c for c in group if c not in used]):
            raise clock.create_error(
                f"{format_names(idle)} cannot be the {role} here. Change --column {role}."
            )
    notes = _describe_unused([c for c in columns + scalars if c not in used], roles, clock)
    by_condition = {d.condition: replace(d, notes=(*d.notes, *notes)) for d in datasets}
    for name in set(conditions) - set(by_condition):
        raise create_unknown_name_error(
            "variable or condition", name, [*by_condition, *(c.name for c in columns)]
        )
    return [by_condition[name] for name in conditions or by_condition]


def _read_columns(path: Path, variables: list[str], is_table: bool) -> tuple[list[Column], list[str]]:
    """Return the file's columns, and ``variables`` without the one that names a sheet."""
    if not is_table:
        sources = open_variables(path).items()
        # A variable of another type becomes a text scalar, which is reported as unused.
        return [Column(n, s if s.dtype.kind in "biufOUS" else np.array("")) for n, s in sources], variables
    try:
        return read_table_columns(path, None), variables
    except SeveralSheetsError as error:
        if len(sheets := [name for name in variables if name in error.sheets]) != 1:
            raise
        return read_table_columns(path, sheets[0]), [name for name in variables if name not in sheets]


def _find_column(columns: list[Column], name: str) -> Column | None:
    matches = [c for c in columns if c.name.strip().lower() == name.strip().lower()]
    return next((c for c in matches if c.name == name), matches[0] if matches else None)


def _resolve_column_options(columns: list[Column], selection: Selection) -> Roles:
    """Return the columns of each ``--column ROLE=NAME``. NAME may be a number from 1, or a list."""
    stated: Roles = {}
    by_number = {str(number): column for number, column in enumerate(columns, 1)}
    for role, text in selection.columns.items():
        if role not in PATTERNS:
            raise create_unknown_name_error("column role", role, PATTERNS)
        for name in [str(text)] if _find_column(columns, str(text)) else str(text).split(","):
            if not (column := _find_column(columns, name) or by_number.get(name.strip())):
                raise create_unknown_name_error("column", name, [c.name for c in columns])
            stated.setdefault(role, []).append(column)
    return stated


def _apply_metadata(clock: Clock, scalars: list[Column]) -> tuple[Clock, list[Column]]:
    """Return the clock with the rate and time unit in ``scalars``, and the scalars that gave them."""
    used = []
    for column in scalars:
        unit = (
            split_name_and_unit(f"({column.values.astype(str)})")[1] if column.is_named(UNIT_PATTERN) else ""
        )
        if column.is_numeric and column.is_named(RATE_PATTERN):
            rate = float(column.values) * (1000 if column.unit == "kHz" else 1)
            clock = clock.with_rate(rate, repr(column.name))
        elif unit in SECONDS_PER_UNIT:
            clock = clock.with_unit(unit, "the file")
        else:
            continue
        used.append(column)
    return clock, used


def _split_matrix(matrix: Column, selection: Selection) -> list[Column]:
    """Return the lines of a matrix that is a table without a header: one with a time axis or keys."""
    shape = matrix.shape
    if len(shape) != 2 or not matrix.is_numeric or 0 in shape:
        return []
    is_tall = shape[0] > shape[1]
    previews = [Column("", line) for line in (matrix.preview.T if is_tall else matrix.preview)]
    is_numbered = any(str(name).replace(",", "").isdigit() for name in selection.columns.values())
    has_keys = len(previews) <= 8 and any(c.is_discrete and c.distinct_count > 1 for c in previews)
    if not is_numbered and (selection.columns or matrix.is_counts or matrix.trains is not None):
        return []
    if not (is_numbered or has_keys or any(c.is_even for c in previews)):
        return []
    values = matrix.source if isinstance(matrix.source, np.ndarray) else matrix.values
    # The unit in the matrix's name belongs to every line that is not a key.
    suffixes = [f" ({matrix.unit})" * (bool(matrix.unit) and not c.is_discrete) for c in previews]
    suffixes = suffixes if len(previews) == 2 and has_keys else [""] * len(previews)
    return [
        Column(f"column {k + 1}{suffixes[k]}", line) for k, line in enumerate(values.T if is_tall else values)
    ]


def _create_datasets(roles: Roles, selection: Selection, clock: Clock) -> list[Dataset]:
    arrays = [group for role in ("spikes", "field", "counts") if (group := roles[role])]
    used_options = ["variables", "columns", *["channels"] * bool(roles["field"])]
    used_options += ["axes"] * any(len(group) > 1 or not group[0].is_vector for group in arrays)
    selection.reject_unused(clock, format_names([c for group in arrays for c in group], 4), *used_options)
    if not roles["spikes"]:
        roles["cell"] = []
        return create_sampled_datasets(roles, selection, clock)
    datasets = create_spike_datasets(roles, selection.axes if len(arrays) == 1 else (), clock)
    roles["counts"] = []
    if len(datasets) > 1 or datasets[0].trials > 1 or not roles["field"]:
        roles["field"] = roles["time"] = []
        return datasets
    (sampled,) = create_sampled_datasets(roles | {"trial": [], "condition": []}, selection, clock)
    if sampled.trials > 1:
        raise clock.create_error("its field has trials and its spikes have none. Choose one with --variable.")
    return [replace(datasets[0], field=sampled.field, notes=datasets[0].notes + sampled.notes)]


def _describe_unused(columns: list[Column], roles: Roles, clock: Clock) -> list[str]:
    """Return notes that name the unused columns, and an option that had no effect."""
    notes = [f"Not used: {format_names(columns, 50)}."] if columns else []
    if clock.time_unit and not (roles["spikes"] or roles["time"]):
        notes.append("--time-unit is not used, since the signal has no time axis.")
    has_time_unit = clock.time_unit or any(c.time_unit in SECONDS_PER_UNIT for c in roles["spikes"])
    has_samples = roles["field"] or roles["counts"] or any(c.time_unit == "samples" for c in roles["spikes"])
    if clock.sampling_rate and has_time_unit and not has_samples:
        notes.append("--sampling-rate is not used, since the spike times have a time unit.")
    return notes
