"""Exposes C++ kernels, which operate on entire arrays, to Brian2's abstract code."""

from brian2 import Function


def create_kernel_function(name: str, code: str, argument_count: int = 0) -> Function:
    """Return a stateful Brian2 function whose implementation is the C++ function ``name`` in ``code``."""
    function = Function(None, arg_units=[None] * argument_count, return_unit=1, stateless=False)
    function.implementations.add_implementation("cpp", code, name=name)
    return function
