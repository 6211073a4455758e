import fcntl

import h5py
import numpy as np
import pytest
from scipy.io import savemat
from scipy.sparse import csc_array

from spiking.errors import InputError
from spiking.io.readers.variables import read_variables


def test_matlab_structures_cells_and_sparse_matrices_are_read(tmp_path):
    trains = np.fromiter([np.array([0.1, 0.2]), np.array([0.3]), np.empty(0)], dtype=object)
    content = {"data": {"fs": 1000, "y": np.ones((4, 1))}, "trains": trains, "n": csc_array(np.eye(2))}
    savemat(tmp_path / "a.mat", content)
    variables = read_variables(tmp_path / "a.mat")
    assert (variables["data.fs"], variables["data.y"].shape) == (1000, (4,))
    assert variables["n"].tolist() == [[1, 0], [0, 1]]
    assert [train.tolist() for train in variables["trains"]] == [[0.1, 0.2], [0.3], []]


def test_matlab_7_3_arrays_are_transposed(tmp_path):
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        file["y"] = np.zeros((5, 2))
        file["#refs#/a"], file["#refs#/b"] = [[0.1, 0.2]], [[0.3]]
        file["trains"] = np.array([[file["#refs#/a"].ref, file["#refs#/b"].ref]], dtype=h5py.ref_dtype)
    variables = read_variables(tmp_path / "a.mat")
    assert variables["y"].shape == (2, 5)
    assert [train.tolist() for train in variables["trains"]] == [[0.1, 0.2], [0.3]]


def test_record_arrays_are_split_into_fields(tmp_path):
    np.save(tmp_path / "a.npy", np.array([(1, 0.5), (2, 0.7)], dtype=[("cell", int), ("time_s", float)]))
    assert read_variables(tmp_path / "a.npy")["time_s"].tolist() == [0.5, 0.7]


@pytest.mark.parametrize("save", [np.save, np.savez])
def test_pickles_are_rejected(tmp_path, save):
    save(tmp_path / "a", np.array([{"a": 1}], dtype=object))
    with pytest.raises(InputError, match="pickled"):
        read_variables(next(tmp_path.iterdir()))


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.mat"])
def test_corrupt_files_are_rejected(tmp_path, name):
    (tmp_path / name).write_bytes(b"PK\3\4 cut short")
    with pytest.raises(InputError, match="damaged"):
        read_variables(tmp_path / name)


def test_oversized_array_is_rejected_before_reading(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("y", shape=(10**6, 10**6), dtype=float, chunks=(10, 10))
    with pytest.raises(InputError, match="limit"):
        read_variables(tmp_path / "a.h5")


def test_locked_hdf5_file_is_not_reported_as_damaged(tmp_path):
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        file["lfp"] = np.zeros(10)
    with path.open("rb") as locked_file:
        fcntl.flock(locked_file, fcntl.LOCK_EX)  # the lock that an HDF5 writer holds
        with pytest.raises(InputError, match="open for writing"):
            read_variables(path)
