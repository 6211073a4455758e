"""Enables Brian2's GSL integration methods, which it rejects on every subclass of ``cpp_standalone``."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from brian2 import get_device, prefs
from brian2.devices.cpp_standalone.GSLcodeobject import GSLCPPStandaloneCodeObject
from brian2.stateupdaters.GSL import GSLContainer


def enable_gsl(device_class: type) -> None:
    """Let ``device_class`` use the GSL code object of ``cpp_standalone``. Other devices are unaffected."""
    get_stock_class = GSLContainer.get_codeobj_class

    def get_codeobj_class(container: GSLContainer) -> Any:
        is_enabled = isinstance(get_device(), device_class)
        return GSLCPPStandaloneCodeObject if is_enabled else get_stock_class(container)

    GSLContainer.get_codeobj_class = get_codeobj_class


def add_gsl_options(compiler_options: Mapping[str, Any]) -> dict[str, Any]:
    """Return a code object's ``compiler_kwds`` with the headers and libraries of the GSL."""
    additions = {
        "headers": [f"<gsl/gsl_{name}.h>" for name in ("odeiv2", "errno", "matrix")],
        "libraries": ["gsl", "gslcblas"],
    }
    if prefs.GSL.directory is not None:
        include_directory = Path(prefs.GSL.directory).absolute()
        additions["include_dirs"] = [str(include_directory)]
        additions["library_dirs"] = [str(include_directory.parent / "lib")]
    extended_options = {
        name: [*compiler_options.get(name, ()), *values] for name, values in additions.items()
    }
    return {**compiler_options, **extended_options}
