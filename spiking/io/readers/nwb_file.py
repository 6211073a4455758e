"""An NWB file as plain HDF5, so that pynwb is not needed: its objects, links and table columns."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import h5py
import numpy as np

from spiking.errors import InputError
from spiking.io.readers.variables import load_dataset, open_hdf5

_METADATA_GROUPS = ("general", "specifications", "intervals")


@dataclass(frozen=True)
class NwbObjects:
    """The objects of a file, by path."""

    units: dict[str, h5py.Group] = field(default_factory=dict)
    series: dict[str, h5py.Group] = field(default_factory=dict)
    """TimeSeries of any subtype."""
    broken_links: dict[str, str] = field(default_factory=dict)
    """An error message for each external link whose target is unavailable."""


@contextmanager
def open_nwb(path: Path) -> Iterator[h5py.File]:
    with open_hdf5(path) as root:
        if "nwb_version" not in root.attrs:
            raise InputError(f"{path.name!r} is not an NWB 2 file. Write it again with pynwb.")
        yield root


def find_objects(root: h5py.File) -> NwbObjects:
    """Return the tables of units and the series, including those behind external links."""
    objects, visited = NwbObjects(), {root["/"]}

    def visit_group(group: h5py.Group, prefix: str) -> None:
        for name in group:
            path, link = prefix + name, group.get(name, getlink=True)
            # The target of a soft link is visited under its own path.
            if path in _METADATA_GROUPS or isinstance(link, h5py.SoftLink):
                continue
            member = group.get(name)
            if member is None:
                objects.broken_links[path] = _describe_broken_link(group, name)
            elif isinstance(member, h5py.Group) and member not in visited:
                visited.add(member)
                member_names = set(member)
                if {"spike_times", "spike_times_index"} <= member_names:
                    objects.units[path] = member
                elif "data" in member_names and member_names & {"timestamps", "starting_time"}:
                    objects.series[path] = member
                else:
                    visit_group(member, f"{path}/")

    visit_group(root, "")
    return objects


def get_member(group: h5py.Group, name: str) -> h5py.Dataset:
    """Return a dataset, which may be in another file."""
    if name not in group or (member := group.get(name)) is None:
        if isinstance(group.get(name, getlink=True), h5py.ExternalLink):
            raise InputError(_describe_broken_link(group, name))
        raise KeyError(f"{group.name} has no {name}")
    return member


def get_text_attribute(item: h5py.HLObject, name: str) -> str:
    value = item.attrs.get(name, "")
    return value.decode() if isinstance(value, bytes) else str(value)


def list_columns(table: h5py.Group) -> list[str]:
    """Return the columns of a table that have one text or number in each row."""
    return [
        name
        for name, column in table.items()
        if isinstance(column, h5py.Dataset)
        and column.ndim == 1
        and (column.dtype.kind in "biuf" or h5py.check_string_dtype(column.dtype))
        and f"{name}_index" not in table
        and not (name.endswith("_index") and name.removesuffix("_index") in table)
    ]


def read_text_columns(table: h5py.Group) -> dict[str, np.ndarray]:
    """Return the columns of a table that have one text in each row."""
    return {name: read_labels(table[name]) for name in list_columns(table) if table[name].dtype.kind in "OS"}


def read_labels(column: h5py.Dataset) -> np.ndarray:
    """Return a column as text."""
    if h5py.check_string_dtype(column.dtype):
        return np.asarray(column.asstr("utf-8", "backslashreplace")[()], dtype=str)
    values = load_dataset(column).tolist()
    return np.array([f"{value:.15g}" if isinstance(value, float) else str(value) for value in values], str)


def _describe_broken_link(group: h5py.Group, name: str) -> str:
    link = group.get(name, getlink=True)
    return (
        f"{Path(group.file.filename).name!r} links {name!r} to {link.path!r} in {link.filename!r}, which is "
        "missing or open for writing. Put that file beside it, and close it in other programs."
    )
