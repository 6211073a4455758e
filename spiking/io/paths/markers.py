"""The options and the result of a path reader, and the choice among a file's animals and markers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spiking.errors import InputError, create_unknown_name_error
from spiking.io.names import format_names, match_name
from spiking.io.readers.columns import has_even_steps
from spiking.io.tables.layout import split_name_and_unit

CM_PER_UNIT = {"m": 100.0, "cm": 1.0, "mm": 0.1}
MIN_LIKELIHOOD = 0.6
"""Below DeepLabCut's own default cut-off, a position counts as lost."""
TIME_PATTERN = r"(?!.*spike)(.* )?(t|post|times?|time ?stamps?|s|sec|secs|seconds|ms)"
FRAME_PATTERN = r"(video |camera )?frames?( ?(idx|ind|index|indices|id|no|nr|num|numbers?|count|counter))?"

_MIN_CLOCK_LENGTH = 8
_X_PATTERN = re.compile(r"(|.* |pos|position|led\d?)x(|\d| .*|pos|position)")
_NON_POSITION_PATTERN = re.compile(r"\b(vel|speed|acc|dir|head(ing)? ?angle)")


@dataclass(frozen=True)
class PathOptions:
    """Metadata that a tracking file may lack. What the file states must not be contradicted."""

    position_unit: str | None = None
    pixels_per_cm: float | None = None
    time_unit: str | None = None
    frame_rate: float | None = None
    """In Hz, for a file without times."""
    marker: str | None = None
    """The animal, body part, LED or NWB series to track, if there are several: ``rat1.snout``."""
    condition: str | None = None
    """For a run, or a table with a ``condition`` column; the last by default."""
    time_column: str | None = None
    """The column or variable with the times, if its name does not identify it."""
    path_start: float | None = None
    """The time of the first sample, or of frame 0, on the spikes' clock, in seconds."""


class RawPath(NamedTuple):
    """A file's positions and times, in the units that it states (empty where it states none)."""

    xy: np.ndarray
    position_unit: str
    times: np.ndarray
    time_unit: str
    """``"frames"`` for frame numbers."""
    description: str


class CoordinatePair(NamedTuple):
    marker: str
    x_index: int
    y_index: int


def choose_marker(markers: Sequence[Sequence[str]], requested: str | None, path: Path) -> int:
    """Return the index of the one marker that ``requested`` names. Each is given by its name's components."""
    indices = list(range(len(markers))) if requested is None else match_name(requested, markers)
    if len(indices) == 1:
        return indices[0]
    shared_count = 0  # the leading components that all markers share are not shown
    while all(len(parts) > shared_count + 1 for parts in markers) and (
        len({parts[shared_count] for parts in markers}) == 1
    ):
        shared_count += 1
    names = [".".join(parts[shared_count:]) for parts in markers]
    if not indices:
        raise create_unknown_name_error("marker", requested, names)
    restriction = f" that match {requested!r}" * bool(requested)
    raise InputError(
        f"{path.name!r} has {len(indices)} animals or markers{restriction}: "
        f"{format_names(names[index] for index in indices)}. Choose one with --marker (for a run, --set "
        "marker=...)."
    )


def find_coordinate_pairs(names: Sequence[str]) -> list[CoordinatePair]:
    """Return each x with its y, as in ``X (m)``, ``x1``, ``posx`` and ``Item2.X``.

    Of a marker that is given both in pixels and in a length, only the length is returned.
    """
    base_names = [split_name_and_unit(name)[0] for name in names]
    pairs = []
    for index, name in enumerate(base_names):
        match = None if _NON_POSITION_PATTERN.search(name) else _X_PATTERN.fullmatch(name)
        if match and (y_name := f"{match[1]}y{match[2]}") in base_names:
            y_index = base_names.index(y_name, index if y_name in base_names[index:] else 0)
            stem = f"{match[1]}{match[2]}".strip()
            written_stem = re.fullmatch(r"(.+)[._ -][xX]", names[index])
            marker = written_stem[1] if written_stem else stem if stem.strip("0123456789") else name
            pairs.append(CoordinatePair(marker, index, y_index))
    metric_pairs: dict[str, CoordinatePair] = {}
    for pair in pairs:
        if split_name_and_unit(names[pair.x_index])[1] in CM_PER_UNIT:
            metric_pairs.setdefault(base_names[pair.x_index], pair)

    def is_converted_copy(pair: CoordinatePair) -> bool:
        return names[metric_pairs.get(base_names[pair.x_index], pair).x_index] != names[pair.x_index]

    pairs = [pair for pair in pairs if not is_converted_copy(pair)]
    markers = [pair.marker for pair in pairs]
    return [
        pair._replace(marker=f"column {pair.x_index + 1}") if markers.count(pair.marker) > 1 else pair
        for pair in pairs
    ]


def get_common_unit(x: str, y: str) -> str:
    units = {split_name_and_unit(name)[1] for name in (x, y)} - {""}
    if len(units) > 1:
        raise InputError(f"{x!r} and {y!r} have different units. Save both in the same one.")
    return units.pop() if units else ""


def choose_time_name(
    names: Sequence[str], candidates: Sequence[int], options: PathOptions, path: Path
) -> int:
    """Return the index among ``names`` of the times that the options name, or else of the only candidate."""
    if options.time_column:
        candidates = match_name(options.time_column, [[name] for name in names])
        if not candidates:
            raise create_unknown_name_error("path_time column", options.time_column, names)
    if len(candidates) > 1:
        raise InputError(
            f"{path.name!r} has several clocks: {format_names(names[k] for k in candidates)}. Name that of "
            "the spikes with --column path_time=NAME, or remove the others."
        )
    return candidates[0]


def convert_frame_numbers(frames: np.ndarray) -> np.ndarray:
    """Return frame numbers from 0, for a format that may count from 0 or from 1."""
    return frames - 1 if np.nanmin(frames) == 1 else frames


def mask_unlikely_positions(xy: np.ndarray, likelihood: np.ndarray) -> np.ndarray:
    return np.where((likelihood >= MIN_LIKELIHOOD)[:, None], xy, np.nan)


def reject_unnamed_clocks(vectors: Mapping[str, np.ndarray], path: Path) -> None:
    """Raise `InputError` if one of ``vectors`` could be a clock that differs from the row number."""
    for name, values in vectors.items():
        is_row_number = np.isin(values[:1], (0, 1)).all() and (np.diff(values) == 1).all()
        if len(values) >= _MIN_CLOCK_LENGTH and has_even_steps(values) and not is_row_number:
            raise InputError(
                f"{path.name!r} names no times or frame numbers, but {name!r} increases as they do. Give "
                "--column path_time=NAME, or remove it to use the row numbers."
            )
