"""The one key of every stored result: its settings, its data, and the code and libraries that it needs."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from platform import python_version

import numpy as np

from spiking.compilation.cache import compute_digest
from spiking.compilation.sources import Dependencies, find_dependencies


def compute_result_key(settings: object, data: Mapping[str, np.ndarray], code: Dependencies) -> str:
    """Return a key that is equal only for equal results. ``settings`` is anything that JSON can hold."""
    return compute_digest(settings, compute_data_digest(data), compute_code_digest(code))


def compute_code_digest(code: Dependencies) -> str:
    return compute_digest(code.compute_source_digest(), code.get_library_versions(), python_version())


def compute_data_digest(arrays: Mapping[str, np.ndarray]) -> str:
    digest = hashlib.sha256()
    for name, values in sorted(arrays.items()):
        array = np.ascontiguousarray(values)
        digest.update(json.dumps([name, str(array.dtype), array.shape]).encode() + array.tobytes())
    return digest.hexdigest()


def find_function_dependencies(
    functions: Iterable[Callable[..., object] | None], unreferenced: Iterable[Callable[..., object]] = ()
) -> Dependencies:
    """Return what the modules of these functions or classes depend on. See ``find_dependencies``."""
    return find_dependencies(
        [module for function in functions if function for module in _get_modules(function)],
        [module for function in unreferenced for module in _get_modules(function)],
    )


def _get_modules(function: Callable[..., object]) -> list[str]:
    """Include the modules of the functions that a partial or a closure holds."""
    if name := getattr(function, "deferred_name", None):
        return [name.partition(":")[0]]
    if isinstance(function, partial):
        modules, held = [], [function.func, *function.args, *function.keywords.values()]
    else:
        modules = [function.__module__] if getattr(function, "__module__", None) else []
        held = [cell.cell_contents for cell in getattr(function, "__closure__", None) or ()]
    return modules + [
        name for each in held if callable(each) and each is not function for name in _get_modules(each)
    ]
