"""Poses from DeepLabCut (CSV and HDF5) and from SLEAP's analysis HDF5. Nothing is unpickled."""

import json
import pickletools
from collections.abc import Callable, Sequence
from pathlib import Path

import h5py
import numpy as np

from spiking.errors import InputError
from spiking.io.paths.markers import PathOptions, RawPath, choose_marker, mask_unlikely_positions
from spiking.io.readers.nwb_file import get_text_attribute, read_labels
from spiking.io.readers.variables import check_size, load_dataset
from spiking.io.tables.table import Table

type Label = tuple[str, ...]
"""A DeepLabCut column: the individual if there is one, the body part, and the coordinate."""

_SLEAP_AXES = ["track", "xy", "node", "frame"]
_UNTRANSPOSED_SLEAP_AXES = ["frame", "node", "xy", "track"]
_STRUCTURE_OPCODES = ("PROTO", "FRAME", "MARK", "LIST", "EMPTY_LIST", "APPEND", "APPENDS", "STOP")


def read_deeplabcut_table(table: Table, options: PathOptions) -> RawPath:
    """Read x, y and likelihood under the rows ``scorer``, [``individuals``,] ``bodyparts``, ``coords``."""
    frame_column = table.find_columns("coords")[0]
    levels = [
        row + [""] * table.width
        for row in table.header_rows
        if frame_column < len(row) and row[frame_column].lower() in ("individuals", "bodyparts")
    ]
    labels = [(*(row[k] for row in levels), name.lower()) for k, name in enumerate(table.names)]
    frames = table.read_numbers(frame_column)
    return _read_deeplabcut_columns(
        labels, lambda column: table.read_numbers(column, missing=True), frames, options, table.path
    )


def read_pose_hdf5(root: h5py.File, options: PathOptions, path: Path) -> RawPath | None:
    """Return None if the file is not from DeepLabCut or SLEAP."""
    if "tracks" in root and "node_names" in root:
        return _read_sleap_analysis(root, options, path)
    if "tracks_json" in root and "instances" in root:
        raise InputError(f"{path.name!r} is a SLEAP project. Export its analysis as HDF5 or CSV.")
    frames = [group for group in root.values() if group is not None and "pandas_type" in group.attrs]
    if len(frames) > 1:
        raise InputError(f"{path.name!r} holds {len(frames)} pandas tables. Save the path's table as CSV.")
    return _read_deeplabcut_frame(frames[0], options, path) if frames else None


def _read_deeplabcut_columns(
    labels: Sequence[Label],
    read_column: Callable[[int], np.ndarray],
    frames: np.ndarray,
    options: PathOptions,
    path: Path,
) -> RawPath:
    markers = [label[:-1] for label in labels if label[-1:] == ("x",) and (*label[:-1], "y") in labels]
    if not markers or not markers[0]:
        raise InputError(
            f"{path.name!r} has no body part with x and y under 'coords'. Export it from DeepLabCut again, "
            "or save a table with a header such as 'Time (s),X (cm),Y (cm)'."
        )
    marker = markers[choose_marker(markers, options.marker, path)]
    xy = np.column_stack([read_column(labels.index((*marker, axis))) for axis in "xy"]).astype(float)
    if (*marker, "likelihood") in labels:
        xy = mask_unlikely_positions(xy, read_column(labels.index((*marker, "likelihood"))))
    unit = "" if (*marker, "z") in labels else "px"  # triangulated poses are in the calibration's unit
    return RawPath(xy, unit, frames, "frames", repr(".".join(marker)))


def _read_deeplabcut_frame(group: h5py.Group, options: PathOptions, path: Path) -> RawPath:
    """Read a pandas DataFrame in either of its HDF5 layouts. The first level of its columns is the scorer."""
    labels: list[Label] = []
    columns: list[np.ndarray] = []
    if "table" in group:
        rows = load_dataset(group["table"])
        frames = rows["index"]
        for block in (name for name in rows.dtype.names or () if name.startswith("values_block_")):
            labels += _parse_pickled_labels(bytes(group["table"].attrs[f"{block}_kind"]))
            columns += list(rows[block].T)
    else:
        frames = load_dataset(group["axis1"]) if "axis1" in group else np.empty(0, str)
        for block in (f"block{k}" for k in range(group.attrs["nblocks"])):
            levels = [
                read_labels(group[f"{block}_items_level{k}"])[load_dataset(group[f"{block}_items_label{k}"])]
                for k in range(group.attrs.get(f"{block}_items_nlevels", 0))
            ]
            labels += zip(*(level.tolist() for level in levels), strict=True)
            columns += list(load_dataset(group[f"{block}_values"]).T)
    if len(labels) != len(columns) or frames.dtype.kind not in "iu":
        raise InputError(
            f"{path.name!r} is a pandas table without DeepLabCut's frame numbers and columns. Save it as CSV."
        )
    return _read_deeplabcut_columns(
        [label[1:] for label in labels], columns.__getitem__, frames, options, path
    )


def _parse_pickled_labels(pickled: bytes) -> list[Label]:
    """Return a pickled list of tuples of names by listing its opcodes; nothing if it holds anything else."""
    labels: list[Label] = []
    names: list[str] = []
    memo: dict[object, str] = {}
    for opcode, argument, _ in pickletools.genops(pickled):
        if opcode.name.endswith("PUT") or opcode.name == "MEMOIZE":
            memo[len(memo) if argument is None else argument] = names[-1] if names else ""
        elif opcode.name.endswith("GET"):
            names.append(memo[argument])
        elif opcode.name.startswith("TUPLE"):
            labels.append(tuple(names))
            names = []
        elif any(kind in opcode.name for kind in ("UNICODE", "STRING", "INT")):
            names.append(str(argument))
        elif opcode.name not in _STRUCTURE_OPCODES:
            return []
    return labels


def _read_sleap_analysis(root: h5py.File, options: PathOptions, path: Path) -> RawPath:
    tracks = root["tracks"]
    axes = _SLEAP_AXES if root.attrs.get("transpose", True) else _UNTRANSPOSED_SLEAP_AXES
    if "dims" in tracks.attrs:
        axes = json.loads(get_text_attribute(tracks, "dims"))
    track_names = read_labels(root["track_names"]).tolist() if "track_names" in root else []
    # A file without tracking has no names for its instances.
    track_names = track_names or [f"instance{k}" for k in range(tracks.shape[axes.index("track")])]
    nodes = read_labels(root["node_names"]).tolist()
    markers = [(track, node) for track in track_names for node in nodes]
    index = choose_marker(markers, options.marker, path)
    selection = dict(zip(("track", "node"), divmod(index, len(nodes)), strict=True))
    check_size(tracks.name, (tracks.shape[axes.index("frame")], 2))
    values = tracks[tuple(selection.get(axis, slice(None)) for axis in axes)].astype(float)
    xy = values if axes.index("frame") < axes.index("xy") else values.T
    return RawPath(xy, "px", np.arange(len(xy)), "frames", repr(".".join(markers[index])))
