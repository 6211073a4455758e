"""Protocols, edits and recorders as JSON and arrays, for ``run.h5`` and for result keys."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from spiking.network.connectivity import Connectivity
from spiking.network.edits import Edit
from spiking.network.protocol import Epoch, Protocol
from spiking.network.recorders import FieldRecorder, Recorder, StateRecorder
from spiking.result import Arrays
from spiking.signals import Trace

_MATRIX_PARTS = ("data", "indices", "indptr")


def encode_setup(
    protocol: Protocol | None, edits: Sequence[Edit], recorders: Sequence[Recorder], network_seed: int | None
) -> tuple[dict[str, Any], Arrays]:
    """Return a document for JSON, and the arrays that it refers to. ``protocol`` must be resolved."""
    arrays: Arrays = {}

    def store_array(values: np.ndarray) -> str:
        # Named by content, so that an image in a thousand epochs is stored once.
        name = hashlib.sha256(f"{values.dtype}{values.shape}".encode() + values.tobytes()).hexdigest()[:24]
        arrays[name] = values
        return name

    def encode_value(value: Any) -> Any:
        match value:
            case Trace():
                return {"trace": store_array(value.values), "axis": [value.start, value.step, value.unit]}
            case Connectivity(matrix=matrix):
                parts = [store_array(getattr(matrix, part)) for part in _MATRIX_PARTS]
                return {"matrix": parts, "shape": list(matrix.shape)}
            case np.ndarray():
                return {"array": store_array(value)} if value.ndim else value.item()
        return value

    def encode_values(values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: encode_value(value) for name, value in values.items()}

    document = {
        "protocol": protocol
        and {
            "start": protocol.start,
            "epochs": [[e.duration, encode_values(e.inputs), e.label, e.hold] for e in protocol.epochs],
        },
        "edits": [[edit.kind, edit.selector, encode_values(edit.values)] for edit in edits],
        "recorders": [asdict(recorder) for recorder in recorders],
        "network_seed": network_seed,
    }
    return document, arrays


def decode_setup(document: Mapping[str, Any], arrays: Arrays) -> dict[str, Any]:
    """Return the arguments of ``encode_setup``, by name."""
    for values in arrays.values():
        values.flags.writeable = False  # so that epochs share them

    def decode_value(value: Any) -> Any:
        match value:
            case {"trace": name, "axis": axis}:
                return Trace(arrays[name], *axis)
            case {"matrix": parts, "shape": shape}:
                from scipy.sparse import csr_array

                matrix = csr_array(tuple(arrays[name].copy() for name in parts), shape=tuple(shape))
                matrix.check_format()
                return Connectivity(matrix)
            case {"array": name}:
                return arrays[name]
        return value

    def decode_values(values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: decode_value(value) for name, value in values.items()}

    protocol = document["protocol"]
    return {
        "protocol": protocol
        and Protocol(
            [Epoch(duration, decode_values(inputs), *rest) for duration, inputs, *rest in protocol["epochs"]],
            protocol["start"],
        ),
        "edits": tuple(
            Edit(kind, selector, decode_values(values)) for kind, selector, values in document["edits"]
        ),
        "recorders": tuple(
            (FieldRecorder if "area" in fields else StateRecorder)(**fields)
            for fields in document["recorders"]
        ),
        "network_seed": document["network_seed"],
    }
