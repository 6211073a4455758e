"""Named arrays from NumPy, MATLAB and HDF5 files. Nothing in a file is ever unpickled or run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from spiking.errors import InputError
from spiking.io.tables.table import check_file

ARRAY_SUFFIXES = (".npy", ".npz", ".mat", ".h5", ".hdf5")
MAX_VALUES = 500_000_000
"""The maximum number of values in one array. A compressed file can declare more than fits in memory."""
_MIN_LAZY_SIZE = 100_000

type Variables = dict[str, np.ndarray]


def read_variables(file: str | os.PathLike[str]) -> Variables:
    """Read every array in an NPY, NPZ, MAT or HDF5 file.

    An NPY file's array is named after the file. Fields of structures and members of groups are named
    ``outer.inner``. A MATLAB cell array of vectors becomes an object array of 1-D arrays.

    Parameters
    ----------
    file
        The path of the file.

    Returns
    -------
    dict of str to numpy.ndarray
        The arrays by name, without axes of length 1.

    Raises
    ------
    InputError
        If the file is missing or corrupt, contains pickled objects, or has an array above the size limit.
    """
    return {name: load_array(name, values) for name, values in open_variables(Path(file)).items()}


@dataclass(frozen=True)
class LazyDataset:
    """A numeric HDF5 dataset without axes of length 1. Indexing it reads only the indexed part."""

    path: Path
    name: str
    stored_shape: tuple[int, ...]
    dtype: np.dtype
    is_transposed: bool

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(length for length in self.stored_shape if length != 1)[
            :: -1 if self.is_transposed else 1
        ]

    def __getitem__(self, index: tuple[slice | np.ndarray, ...]) -> np.ndarray:
        """``index`` has an item for each axis: a slice, or for one axis an array of increasing indices."""
        items = iter(index[::-1] if self.is_transposed else index)
        with open_hdf5(self.path) as root:
            values = root[self.name][tuple(0 if length == 1 else next(items) for length in self.stored_shape)]
        return values.T if self.is_transposed else values


def open_variables(path: Path) -> dict[str, np.ndarray | LazyDataset]:
    """Return what `read_variables` does, but leave an NPY file's array and large HDF5 datasets on disk."""
    with _report_read_errors(path):
        if h5py.is_hdf5(path):
            with h5py.File(path) as root:
                content = _load_hdf5(root, matlab=path.suffix.lower() == ".mat", lazy=True)
        elif path.suffix.lower() == ".mat":
            from scipy.io import loadmat

            content = loadmat(path, simplify_cells=True, appendmat=False)
        else:
            content = _load_numpy(path)
        return dict(_flatten_variable("", content))


def load_array(name: str, source: np.ndarray | LazyDataset) -> np.ndarray:
    """Return all values of a variable from `open_variables` in memory."""
    check_size(name, source.shape)
    if isinstance(source, LazyDataset):
        return source[(slice(None),) * len(source.shape)]
    return source if source.flags.writeable else np.array(source)


def load_dataset(dataset: h5py.Dataset) -> np.ndarray:
    check_size(dataset.name, dataset.shape or ())
    text = h5py.check_string_dtype(dataset.dtype)
    return np.asarray(dataset.asstr()[()], dtype=str) if text else np.asarray(dataset[()])


def check_size(name: str, shape: tuple[int, ...]) -> None:
    if (size := np.prod(shape, dtype=float)) > MAX_VALUES:
        raise InputError(
            f"{name!r} has {size:,.0f} values, and the limit is {MAX_VALUES:,}. Save a shorter or "
            "downsampled part of it, or choose a part of a field with --window and --channels."
        )


@contextmanager
def open_hdf5(path: Path) -> Iterator[h5py.File]:
    """Open an HDF5 file for reading, and raise `InputError` with the cause of any failure to read it."""
    with _report_read_errors(path), h5py.File(path) as root:
        yield root


@contextmanager
def _report_read_errors(path: Path) -> Iterator[None]:
    check_file(path)
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # the libraries raise a dozen kinds of error on corrupt files
        if isinstance(error, BlockingIOError) or "unable to lock" in str(error):
            problem = "is open for writing in another process. Close it there, or read a copy"
        elif "already open for write" in str(error):
            problem = (
                "is open for writing in another process, or its writer crashed. Close it there, or reset its "
                "status with h5clear -s"
            )
        elif isinstance(error, PermissionError):
            problem = "cannot be read: permission is denied. Check its permissions"
        elif isinstance(error, ValueError) and ("pickle" in str(error) or "Python objects" in str(error)):
            problem = (
                "holds pickled objects or is not a NumPy file. Unpickling could run code, so save plain "
                "numeric arrays, as in np.savez(file, cells=cells, time_s=times)"
            )
        else:
            problem = f"is damaged or of another format ({error}). Save it again"
        raise InputError(f"{path.name!r} {problem}.") from error


def _load_numpy(path: Path) -> dict[str, Any]:
    loaded = np.load(path, mmap_mode="r", allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return {"" if loaded.dtype.names else path.stem: loaded}
    with loaded:
        check_size(path.name, (sum(member.file_size for member in loaded.zip.infolist()) // 8,))
        return dict(loaded)


def _load_hdf5(item: Any, *, matlab: bool, lazy: bool = False) -> Any:
    if isinstance(item, h5py.Group):
        if "MATLAB_sparse" in item.attrs:
            from scipy.sparse import csc_array

            parts = tuple(load_dataset(item[name]) for name in ("data", "ir", "jc"))
            return csc_array(parts, shape=(int(item.attrs["MATLAB_sparse"]), len(parts[2]) - 1))
        members = {name: member for name, member in item.items() if not name.startswith("#")}
        content = {name: _load_hdf5(member, matlab=matlab, lazy=lazy) for name, member in members.items()}
        # Attributes such as a unit or a sampling rate become single values beside the arrays.
        owners = {"": item} | {f"{name}.": m for name, m in members.items() if isinstance(m, h5py.Dataset)}
        for prefix, owner in {} if matlab else owners.items():
            content |= {prefix + name: value for name, value in owner.attrs.items() if np.size(value) == 1}
        return content
    if item.attrs.get("MATLAB_empty"):
        return np.empty(0)
    if lazy and item.dtype.kind in "biuf" and (item.size or 0) > _MIN_LAZY_SIZE:
        return LazyDataset(Path(item.file.filename), item.name, item.shape, item.dtype, matlab)
    values = load_dataset(item).T if matlab else load_dataset(item)
    if h5py.check_ref_dtype(item.dtype):
        items = (_load_hdf5(item.file[reference], matlab=matlab) for reference in values.ravel())
        return np.fromiter(items, dtype=object).reshape(values.shape)
    is_text = item.attrs.get("MATLAB_class") in ("char", b"char")
    return "".join(map(chr, values.ravel())) if is_text else values


def _flatten_variable(name: str, value: Any) -> Iterator[tuple[str, np.ndarray | LazyDataset]]:
    cell_shape: tuple[int, ...] = (-1,)
    if hasattr(value, "toarray"):
        check_size(name, value.shape)
        value = value.toarray()
    if isinstance(value, np.ndarray) and value.dtype.names:
        value = {field: value[field] for field in value.dtype.names}
    elif isinstance(value, np.ndarray) and value.dtype == object:
        cell_shape, value = np.squeeze(value).shape or (-1,), list(value.ravel())
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        value = {field: [item.get(field) for item in value] for field in value[0]}
    if isinstance(value, dict):
        for field, field_value in value.items():
            if not field.startswith("__"):
                yield from _flatten_variable(f"{name}.{field}" if name else field, field_value)
    elif isinstance(value, list) and not all(isinstance(item, str) for item in value):
        vectors = [np.atleast_1d(np.squeeze(item)) for item in value if not isinstance(item, list | dict)]
        if len(vectors) == len(value) and all(v.ndim == 1 and v.dtype.kind in "iuf" for v in vectors):
            yield name, np.fromiter(vectors, dtype=object).reshape(cell_shape)
        else:  # a placeholder, so that readers can name the variable as unused
            yield name, np.array("nested cell array")
    else:
        yield name, value if isinstance(value, LazyDataset) else np.squeeze(value)
