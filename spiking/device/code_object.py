"""The device's code object: Brian2's standalone one, with other templates and another code generator."""

from typing import Any

from brian2 import Function
from brian2.devices.cpp_standalone.codeobject import CPPStandaloneCodeObject, openmp_pragma

from spiking.device.code_generator import SpikingCodeGenerator, is_builtin_function
from spiking.device.delivery import DeliveryLoop
from spiking.device.loops import MIN_DIVISIBLE_SIZE, SumLoop, ThresholdLoop, UpdateLoop


def _get_serial_pragma(kind: str) -> Any:
    """Keep Brian2's own templates on one thread. The device's loops use ``spiking::team``."""
    return openmp_pragma(kind) if kind in ("include", "compilation", "set_num_threads") else ""


class SpikingCodeObject(CPPStandaloneCodeObject):
    class_name = "spiking"
    generator_class = SpikingCodeGenerator
    templater = CPPStandaloneCodeObject.templater.derive(
        "spiking.device",
        env_globals={
            "openmp_pragma": _get_serial_pragma,
            "MIN_DIVISIBLE_SIZE": MIN_DIVISIBLE_SIZE,
            **{loop.__name__: loop for loop in (UpdateLoop, ThresholdLoop, SumLoop, DeliveryLoop)},
        },
    )


def get_user_code(code_object: Any) -> str | None:
    """Return the C++ of the user-defined functions that the code object calls, or None if it calls none."""
    functions = [each for each in code_object.variables.values() if isinstance(each, Function)]
    codes = [
        each.implementations[type(code_object)].get_code(code_object.owner) or ""
        for each in functions
        if not is_builtin_function(each)
    ]
    if not codes:
        return None
    return "\n".join(code if isinstance(code, str) else "\n".join(code.values()) for code in codes)
