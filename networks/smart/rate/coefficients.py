"""Finds the reduced model's coefficients: in the package for the default circuit, or else in the cache."""

import ast
import hashlib
from functools import cache, partial
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from networks.smart.inputs import IMAGE, compute_input_arrays, create_expectation
from networks.smart.lowering import SpikingLowering
from networks.smart.rate.calibration import calibrate_network, convert_to_spiking_form
from networks.smart.rate.wiring import Pathways
from networks.smart.stimuli import create_bar
from spiking.errors import InputError
from spiking.job import load_cached_arrays
from spiking.network import Network
from spiking.result import Arrays
from spiking.simulation.keys import compute_data_digest, compute_result_key, find_function_dependencies

PACKAGED_FILE = Path(__file__).with_name("calibration.npz")
"""The default circuit's coefficients and digest. ``scripts/calibrate_smart_rates.py`` writes it."""
SOURCE_FILES = (
    "equations.py",
    "inputs.py",
    "stimuli.py",
    *(f"rate/{name}.py" for name in ("calibration", "constants", "equations", "fit", "wiring")),
)
"""The code that decides the coefficients. The rest of the model acts through the circuit's arrays."""


def load_packaged_coefficients() -> Arrays:
    """Return each population's coefficients in the default circuit, and that circuit's ``digest``."""
    with np.load(PACKAGED_FILE) as stored:
        return dict(stored)


def load_coefficients(network: Network) -> Arrays:
    """Return each population's coefficients, calibrating on the first use of a new circuit."""
    digest, packaged = compute_calibration_digest(network), load_packaged_coefficients()
    if packaged.pop("digest") == digest:
        return packaged
    key = compute_result_key(digest, {}, find_function_dependencies([calibrate_network]))
    return load_cached_arrays(key, partial(calibrate_network, network))


def align_pathways(pathways: Pathways, calibrated: Pathways) -> Pathways:
    """Return ``pathways`` in the order of the coefficients, with an empty matrix for each that is cut.

    Raises
    ------
    InputError
        If the calibration had no such pathway, or one of the opposite sign.
    """
    for target, sources in pathways.items():
        for source, weights in sources.items():
            if source not in calibrated[target] or weights.sum() * calibrated[target][source].sum() < 0:
                effect = "inhibition" if weights.sum() < 0 else "excitation"
                raise InputError(
                    f"rate_model=reduced has no coefficients for {effect} of {target} by {source}. Use "
                    "rate_model=refitted, which calibrates for minutes, or rate_model=shunting."
                )
    return {
        target: {
            source: pathways[target].get(source, csr_array(each.shape)) for source, each in sources.items()
        }
        for target, sources in calibrated.items()
    }


def save_packaged_coefficients(network: Network, coefficients: Arrays) -> None:
    """Write ``PACKAGED_FILE``, with the digest of ``network``."""
    np.savez(PACKAGED_FILE, allow_pickle=False, digest=compute_calibration_digest(network), **coefficients)


def compute_calibration_digest(network: Network) -> str:
    """Return a digest of the spiking circuit and ``SOURCE_FILES``, which is the same on any machine.

    The arrays count in single precision, and library versions do not count.
    """
    assert network.job
    inputs = {IMAGE: create_bar(side=network.inputs[IMAGE].shape[0]), **create_expectation(network.job)}
    arrays = SpikingLowering(convert_to_spiking_form(network)).arrays | compute_input_arrays(network, inputs)
    circuit_digest = compute_data_digest({name: values.astype("<f4") for name, values in arrays.items()})
    sources = (
        normalize_source(Path(__file__).parents[1].joinpath(name).read_text("utf-8")) for name in SOURCE_FILES
    )
    return hashlib.sha256("\n".join([circuit_digest, *sources]).encode()).hexdigest()


@cache
def normalize_source(source: str) -> str:
    """Return ``source`` without its comments, docstrings, imports and formatting."""
    module = ast.parse(source)
    for node in ast.walk(module):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [
                statement
                for statement in node.body
                if not isinstance(statement, ast.Import | ast.ImportFrom)
                and not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
            ]
    return ast.unparse(module)
