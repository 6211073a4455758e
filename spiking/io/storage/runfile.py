"""``run.h5``: the stored form of a run. docs/files.md describes the layout."""

import json
import os
from collections.abc import Mapping
from dataclasses import fields
from io import BytesIO
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import h5py
import numpy as np

from spiking.errors import InputError, validate_path
from spiking.io.storage.files import RUN_FILE, SUMMARY
from spiking.io.storage.writing import replace_file, write_json
from spiking.network.serialization import decode_setup, encode_setup
from spiking.result import SUMMARY_FIELDS, Recording, Run
from spiking.signals import Epochs, Rates, Spikes, Trace, Trial

FORMAT_VERSION = 2
_SIGNALS = {"spikes": Spikes, "rates": Rates, "traces": Trace}
_OPTIONAL_FIELDS = ("labels", "gaps", "trials", "resolution")
_RUN_ARRAYS = ("weights", "start", "input")
_VERSION_1_WINDOW_PREFIX = "window."


def write_run(run: Run, directory: Path) -> None:
    # Put together in memory, so that a full disk is one plain error. From HDF5 1.10 the index has checksums.
    with h5py.File(content := BytesIO(), "w", libver=("v110", "v110")) as file:
        file.attrs["format_version"] = FORMAT_VERSION
        setup, setup_arrays = encode_setup(run.protocol, run.edits, run.recorders, run.network_seed)
        _write_json_datasets(file, summary=run.summary(), setup=setup)
        _write_arrays(_create_group(file, "setup_arrays"), setup_arrays)
        for name in _RUN_ARRAYS:
            _write_arrays(_create_group(file, name), getattr(run, name))
        conditions = _create_group(file, "conditions")
        for name, recording in run.conditions.items():
            _write_recording(_create_group(conditions, name), recording)
    replace_file(directory / RUN_FILE, content.getbuffer())
    write_json(directory / SUMMARY, run.summary())


def load(folder: str | os.PathLike[str]) -> Run:
    """Read a saved run, from its directory or its ``run.h5``. No compiler is needed."""
    validate_path("folder", folder, "a saved run")
    path = Path(folder) if Path(folder).is_file() else Path(folder, RUN_FILE)
    if not path.is_file():
        raise InputError(f"{str(folder)!r} holds no finished run. Give a directory that has a {RUN_FILE}.")
    try:
        with h5py.File(path) as file:
            if (version := file.attrs["format_version"]) > FORMAT_VERSION:
                raise InputError(
                    f"{str(path)!r} has format version {version}, and this release reads up to "
                    f"{FORMAT_VERSION}. Upgrade resonant-spikes."
                )
            arrays: dict[str, Any] = {name: _read_arrays(file[name]) for name in _RUN_ARRAYS}
            summary, setup = json.loads(file["summary"][()].tobytes()), {}
            if version > 1:
                setup = decode_setup(
                    json.loads(file["setup"][()].tobytes()), _read_arrays(file["setup_arrays"])
                )
            return Run(
                **{name: summary[name] for name in SUMMARY_FIELDS},
                **arrays,
                **setup,
                conditions={unquote(n): _read_recording(g) for n, g in file["conditions"].items()},
            )
    except InputError:
        raise
    except (OSError, KeyError, ValueError, TypeError, RuntimeError, AttributeError, OverflowError) as error:
        raise InputError(
            f"{str(path)!r} is damaged or is not a run ({error}). Restore it, or run the experiment again."
        ) from error


def _write_json_datasets(group: h5py.Group, **documents: object) -> None:
    _write_arrays(
        group, {name: np.frombuffer(json.dumps(each).encode(), np.uint8) for name, each in documents.items()}
    )


def _create_group(parent: h5py.Group, name: str) -> h5py.Group:
    return parent.create_group(quote(name, safe=""), track_order=True)


def _write_arrays(group: h5py.Group, arrays: Mapping[str, np.ndarray]) -> None:
    """A single value becomes an attribute, since only there does a checksum cover it."""
    for name, values in arrays.items():
        if np.ndim(values):
            group.create_dataset(
                quote(name, safe=""), data=_encode_text(values), fletcher32=np.size(values) > 0
            )
        else:
            group.attrs[quote(name, safe="")] = _encode_text(values)


def _read_arrays(group: h5py.Group) -> dict[str, np.ndarray]:
    stored = {**{name: dataset[()] for name, dataset in group.items()}, **group.attrs}
    return {unquote(name): _decode_text(values) for name, values in stored.items()}


def _encode_text(values: Any) -> np.ndarray:
    """Text has a fixed length, as the other kind lies outside the checksums."""
    array = np.asarray(values)
    return np.strings.encode(array, "utf-8") if array.dtype.kind == "U" else array


def _decode_text(values: Any) -> np.ndarray:
    array = np.asarray(values)
    return np.strings.decode(array, "utf-8") if array.dtype.kind == "S" else array


def _write_recording(group: h5py.Group, recording: Recording) -> None:
    _write_arrays(_create_group(group, "arrays"), recording.arrays)
    epochs = recording.epochs
    columns = {"labels": np.array(epochs.labels, str), "starts": epochs.starts, "stops": epochs.stops}
    _write_arrays(_create_group(group, "epochs"), columns if epochs.labels else {})
    for kind in _SIGNALS:
        signals = _create_group(group, kind)
        for name, signal in getattr(recording, kind).items():
            stored = _create_group(signals, name)
            for part in fields(signal):
                value = getattr(signal, part.name)
                if part.name == "is_simulated":  # Recording sets it
                    continue
                if isinstance(value, np.ndarray):
                    _write_arrays(stored, {part.name: value})
                elif value not in ((), 0.0) or part.name not in _OPTIONAL_FIELDS:
                    stored.attrs[part.name] = _encode_text(value)


def _read_recording(group: h5py.Group) -> Recording:
    signals: dict[str, Any] = {
        kind: {unquote(name): signal(**_read_fields(stored)) for name, stored in group[kind].items()}
        for kind, signal in _SIGNALS.items()
    }
    arrays = _read_arrays(group["arrays"])
    if "epochs" not in group:
        return Recording(**signals, arrays=arrays, epochs=_migrate_windows(arrays))
    columns = _read_arrays(group["epochs"])
    epochs = Epochs(tuple(columns.pop("labels").tolist()), **columns) if columns else Epochs()
    return Recording(**signals, arrays=arrays, epochs=epochs)


def _migrate_windows(arrays: Mapping[str, np.ndarray]) -> Epochs:
    """Return the labelled epochs that the circuits stored as arrays in format version 1."""
    windows = {
        name.removeprefix(_VERSION_1_WINDOW_PREFIX): values
        for name, values in arrays.items()
        if name.startswith(_VERSION_1_WINDOW_PREFIX) and values.shape == (2,) and values.dtype.kind == "f"
    }
    return Epochs(tuple(windows), *np.reshape(list(windows.values()), (-1, 2)).T)


def _read_fields(stored: h5py.Group) -> dict[str, Any]:
    parts = _read_arrays(stored)
    plain = {name: parts[name].tolist() for name in stored.attrs}
    for name, row_type in (("gaps", tuple), ("trials", Trial._make)):
        if name in plain:
            plain[name] = list(map(row_type, plain[name]))
    return parts | {name: tuple(v) if isinstance(v, list) else v for name, v in plain.items()}
