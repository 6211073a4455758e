"""``--input``: reads a user's list of elements, as one display, or a picture as tiles."""

import re
from pathlib import Path

import numpy as np

from networks.pglissom.viewing.displays import BACKGROUND
from networks.pglissom.viewing.parameters import ViewingParameters
from networks.pglissom.viewing.tiles import create_tiles
from networks.pglissom.wiring import MAPPED_RANGE
from spiking.errors import InputError
from spiking.io.image import read_brightness
from spiking.io.tables.table import Table, read_table
from spiking.result import Arrays

MAX_ELEMENT_COUNT = 100
MAX_PICTURE_STEP_COUNT = 1_000_000
_LIST_SUFFIXES = (".csv", ".tsv", ".txt")
_BACKGROUND_LABELS = ["", "-1", "-1.0", "-1,0", "background", "none", "na", "nan"]
_STORED_SIDE = 1024
"""The longest side of the copy of a picture that a run keeps for its figures."""
_FORMAT_HINT = "Name the columns x, y and angle_deg, with x and y in retinal pixels."


def read_input(path: Path, parameters: ViewingParameters) -> Arrays:
    """Read a table of elements, or find a picture's edge elements and divide them among tiles.

    Returns
    -------
    Arrays
        For a table, ``elements`` has each element's position and angle, and ``contour`` its label. For a
        picture, the arrays of ``create_tiles``, a greyscale ``picture``, its ``picture_elements``, and its
        width and height in retinal pixels (``picture_size``) and in its own (``source_size``).

    Raises
    ------
    InputError
        If a column is missing or ambiguous, a position is outside the map, or the picture is blank or too
        dense.
    """
    if path.suffix.lower() in _LIST_SUFFIXES:
        table = read_table(path)
        if table.width < 8 or table.find_columns(r".*\bx\b.*"):  # narrower than any image
            return _read_element_list(table)
    return _read_picture(path, parameters)


def _read_element_list(table: Table) -> Arrays:
    if not 1 <= len(table) <= MAX_ELEMENT_COUNT:
        raise InputError(
            f"{table.path.name!r} has {len(table)} elements, and the limit is 1 to {MAX_ELEMENT_COUNT}."
        )
    coordinates = [
        _read_coordinates(
            table, _find_column(table, rf"((pos|position|cent(re|er)) )?{axis}( pos(ition)?)?", axis)
        )
        for axis in "xy"
    ]
    angles = _read_radians(table, _find_column(table, r"(angle|orientation|theta)\b.*", "angle"))
    contour = np.full(len(table), BACKGROUND)
    for column in table.find_columns("contour")[:1]:
        labels = np.char.lower(table.read_strings(column).astype(str))
        is_contour = ~np.isin(labels, _BACKGROUND_LABELS)
        contour[is_contour] = np.unique(labels[is_contour], return_inverse=True)[1]
    return {"elements": np.c_[*coordinates, angles], "contour": contour}


def _find_column(table: Table, pattern: str, role: str) -> int:
    columns = table.find_columns(pattern)
    if len(columns) != 1:
        raise InputError(f"{table.path.name!r} has {len(columns) or 'no'} columns for {role}. {_FORMAT_HINT}")
    return columns[0]


def _read_coordinates(table: Table, column: int) -> np.ndarray:
    if (unit := table.get_unit(column)) not in ("", "px"):
        raise InputError(f"{table.path.name!r} gives {table.names[column]!r} in {unit}. {_FORMAT_HINT}")
    values, (minimum, maximum) = table.read_numbers(column), MAPPED_RANGE
    for row in np.flatnonzero((values < minimum) | (values > maximum))[:1]:
        raise InputError(
            f"{table.format_location(int(row), column)}: {values[row]:g} lies outside the map. "
            f"Scale the positions to lie from {minimum} to {maximum} pixels."
        )
    return values


def _read_radians(table: Table, column: int) -> np.ndarray:
    name, values = table.names[column], table.read_numbers(column)
    if re.search(r"(?<![a-z])rad", name, re.IGNORECASE):
        return values
    if not re.search(r"deg|°", name, re.IGNORECASE) and 0 < np.abs(values).max() <= 2 * np.pi:
        raise InputError(
            f"The values of {name!r} in {table.path.name!r} could be degrees or radians. "
            "Name the column angle_deg or angle_rad."
        )
    return np.radians(values)


def _read_picture(path: Path, parameters: ViewingParameters) -> Arrays:
    from networks.pglissom.viewing.edges import extract_elements, resample_picture

    brightness = read_brightness(path, ignore_polarity=True)
    try:
        elements, scale = extract_elements(brightness, parameters)
    except InputError as error:
        raise InputError(f"{str(path)!r} {error}") from None
    tiles = create_tiles(elements, parameters.trials)
    if len(tiles["elements"]) * parameters.steps > MAX_PICTURE_STEP_COUNT:
        raise InputError(
            f"{str(path)!r} has {len(tiles['elements']):,} tiles of steps={parameters.steps}, past the "
            f"limit of {MAX_PICTURE_STEP_COUNT:,} steps. Reduce steps, or picture_scale={scale:.0f}."
        )
    size = np.array(brightness.shape[::-1])
    picture = resample_picture(brightness, min(size.max(), _STORED_SIDE))
    return tiles | {
        "picture": np.rint(255 * picture).astype(np.uint8),
        "picture_elements": elements,
        "picture_size": size * scale / size.max(),
        "source_size": size,
    }
