"""MATLAB structures of version 7 and 7.3 in one form, with cell arrays and singleton axes preserved."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from spiking.io.readers.variables import check_size

type MatlabValue = Any
"""A `Structure`, a list for a cell array, a string, or an array of at least two axes."""


@dataclass(frozen=True, eq=False)
class Structure(Mapping[str, MatlabValue]):
    """A structure whose fields are converted on access, so that unused ones are never loaded."""

    fields: Mapping[str, Any]

    def __getitem__(self, name: str) -> MatlabValue:
        return _convert_value(self.fields[name])

    def __contains__(self, name: object) -> bool:
        return name in self.fields

    def __iter__(self) -> Iterator[str]:
        return iter(self.fields)

    def __len__(self) -> int:
        return len(self.fields)

    def find_member(self, name: str) -> MatlabValue | None:
        """Return the member with a dotted name such as ``"hdr.Fs"``, or None."""
        value = self
        for field in name.split("."):
            if not isinstance(value, Structure) or field not in value:
                return None
            value = value[field]
        return value

    def find_number(self, name: str) -> float | None:
        value = self.find_member(name)
        return float(np.asarray(value).item()) if getattr(value, "shape", ()) == (1, 1) else None

    def find_strings(self, name: str) -> list[str]:
        """Return a cell array of strings, or an empty list if the member is anything else."""
        value = self.find_member(name)
        return [each if isinstance(each, str) else "" for each in value] if isinstance(value, list) else []


@dataclass(frozen=True, eq=False)
class _LazyArray:
    """An array of a version 7.3 file, which stores its axes in reverse order."""

    dataset: h5py.Dataset

    @property
    def shape(self) -> tuple[int, ...]:
        return self.dataset.shape[::-1]

    def __getitem__(self, index: tuple[int | slice, ...]) -> np.ndarray:
        return self.dataset[index[::-1]].T

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        check_size(self.dataset.name, self.shape)
        return np.asarray(self.dataset[()].T, dtype)


def read_structures(path: Path) -> dict[str, Structure | None]:
    """Return the structures by name, and None for other variables. Those in a cell array are ``name{1}``."""
    if h5py.is_hdf5(path):
        variables = {name: item for name, item in h5py.File(path).items() if not name.startswith("#")}
    else:
        from scipy.io import loadmat, whosmat

        kinds = {name: kind for name, _, kind in whosmat(path, appendmat=False)}
        names = [name for name, kind in kinds.items() if kind in ("struct", "cell")]
        loaded = loadmat(path, variable_names=names, appendmat=False) if names else {}
        variables = {name: loaded.get(name, np.empty(0)) for name in kinds}
    structures: dict[str, Structure | None] = {}
    for name, value in Structure(variables).items():
        if isinstance(value, list) and value and all(isinstance(item, Structure) for item in value):
            structures |= {f"{name}{{{number}}}": item for number, item in enumerate(value, 1)}
        else:
            structures[name] = value if isinstance(value, Structure) else None
    return structures


def read_vector(value: MatlabValue) -> np.ndarray:
    return np.asarray(value, dtype=float).ravel()


def _convert_value(value: Any) -> MatlabValue:
    if isinstance(value, h5py.Group):
        return Structure(value)
    if isinstance(value, h5py.Dataset):
        if value.attrs.get("MATLAB_empty"):
            return np.empty((0, 0))
        if h5py.check_ref_dtype(value.dtype):
            return [_convert_value(value.file[reference]) for reference in value[()].ravel()]
        if value.attrs.get("MATLAB_class") in (b"char", "char"):
            return "".join(map(chr, np.ravel(_LazyArray(value))))
        return _LazyArray(value)
    if value.dtype.names and value.size == 1:
        return Structure({name: value[name].item() for name in value.dtype.names})
    if value.dtype == object:
        return [_convert_value(item) for item in value.ravel("F")]
    return "".join(value.ravel()) if value.dtype.kind == "U" else value
