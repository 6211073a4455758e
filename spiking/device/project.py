"""Compiles the project that Brian2 generated into a cached binary."""

from pathlib import Path
from typing import Any

from spiking.compilation.compiler import Binary, compile_binary
from spiking.compilation.toolchain import NATIVE_FLAG, get_toolchain
from spiking.device.unity import merge_sources

INCLUDE_DIRECTORY = Path(__file__).parent / "include"


def compile_project(device: Any, project: Path) -> Binary:
    """Merge the sources in ``project``, and return the binary."""
    toolchain = get_toolchain()
    units = merge_sources(device, project)
    flags = [flag for flag in device.compiler_flags if toolchain.is_native or flag != NATIVE_FLAG]
    link_flags = list(device.linker_flags)
    if "-ffast-math" in flags:  # otherwise the user has requested strict arithmetic
        link_flags.append("-ffast-math")  # flushes slow subnormal numbers to zero
        flags += [flag for fast_path in toolchain.probe_fast_paths().values() for flag in fast_path]
    has_user_headers = len(units) > 1 or bool(device.global_headers)
    return compile_binary(units, flags, link_flags, project, has_user_headers=has_user_headers)
