"""The C++ compiler: its location, its target and the fast paths that it supports."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache as memoize
from pathlib import Path

from spiking.compilation import cache
from spiking.errors import BuildError
from spiking.io.storage.writing import STORAGE_ERRNOS, create_write_error

_INSTALL_HINTS = {
    "linux": "Install one with 'sudo apt install g++' (Debian, Ubuntu), 'sudo dnf install gcc-c++' (Fedora) "
    "or 'conda install -c conda-forge cxx-compiler'",
    "darwin": "Install one with 'xcode-select --install'",
    "win32": "On Windows, work inside WSL ('wsl --install', then 'sudo apt install g++')",
}
_INSTALL_HINT = (
    _INSTALL_HINTS.get(sys.platform, _INSTALL_HINTS["linux"])
    + ", or set the CXX environment variable to your compiler."
)

NATIVE_FLAG = "-march=native"

_VECTOR_LIBRARY = "vector mathematics library"
# Each is kept only if the probe below compiles, links and returns the expected result with it.
FAST_PATHS = {
    # glibc offers vector log, sin and pow only under this macro. Unlike the flag, it preserves NaN.
    _VECTOR_LIBRARY: ["-D__FAST_MATH__"],
    # GCC otherwise finishes each exponential before it starts the next, and branches on their clamps.
    "interleaved vector code": ["-fschedule-insns", "-fsched-pressure", "-fno-thread-jumps"],
    # On a processor with AVX-512, GCC otherwise uses half of each vector register.
    "512-bit vectors": ["-mprefer-vector-width=512"],
    # Intel's microcode against Gather Data Sampling makes a gather several times slower than loads.
    "gathers as separate loads": ["-mtune-ctrl=^use_gather,^use_gather_2parts,^use_gather_4parts"],
}
# Clang ignores glibc's declarations of vector functions, and has a table of its own.
_CLANG_FAST_PATHS = {_VECTOR_LIBRARY: ["-fveclib=libmvec"]}
_VECTOR_SYMBOL_PREFIX = b"_ZGV"
_BASE_FLAGS = ["-O3", "-ffast-math", "-fno-finite-math-only", "-Werror"]
_PROBE_SOURCE = """
#include <math.h>
__attribute__((noinline)) void transform(double *x) {
    for (int i = 0; i < 64; i++) x[i] = log(x[i] + 2) + sin(x[i]);
}
int main(int count, char **) {
    double x[64], total = 0;
    for (int i = 0; i < 64; i++) x[i] = i * count;
    transform(x);
    for (int i = 0; i < 64; i++) total += x[i];
    volatile double undefined = log(-1.0 * count);
    return !(fabs(total - 209.4391) < 1e-3 && undefined != undefined);
}
"""


@dataclass(frozen=True)
class Toolchain:
    """A C++ compiler and its target."""

    command: tuple[str, ...]
    version: str
    is_native: bool
    """Whether binaries use all of this processor's instructions, and so may not run on others."""
    identity: str
    """Changes with the compiler, its version and the processor's features."""
    is_clang: bool

    def run(
        self,
        arguments: Sequence[str | Path],
        directory: Path,
        *,
        source: str = "",
        output: Path | None = None,
    ) -> str:
        """Run the compiler in ``directory`` with ``source`` as standard input; return its standard output."""
        environment = os.environ | {"LC_ALL": "C"}  # the messages are searched below
        if output:
            arguments = [*arguments, "-o", output]
            environment["TMPDIR"] = str(output.parent)  # any failed write is then on the disk of `output`
        completed = subprocess.run(
            [*self.command, *arguments],
            cwd=directory,
            env=environment,
            input=source,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            restore_signals=False,  # with SIGXFSZ ignored, a file size limit is an error with a message
        )
        if not completed.returncode:
            return completed.stdout
        for cause in map(os.strerror, STORAGE_ERRNOS):
            if output and cause in completed.stderr:
                raise create_write_error(output, cause)
        causes = [line for line in completed.stderr.splitlines() if "error" in line or "undefined" in line]
        error = BuildError(f"Compilation failed: {causes[0] if causes else completed.stderr[-300:]}")
        error.add_note(completed.stderr[-4000:])
        raise error

    def probe_fast_paths(self) -> dict[str, list[str]]:
        """Return the supported members of ``FAST_PATHS``, with this compiler's flags for each."""
        candidates = _CLANG_FAST_PATHS if self.is_clang else FAST_PATHS

        def write_probe_results(directory: Path) -> None:
            if self._passes_probe(candidates, directory):
                supported = candidates
            elif self._passes_probe({}, directory):
                supported = {
                    name: flags
                    for name, flags in candidates.items()
                    if self._passes_probe({name: flags}, directory)
                }
            else:
                raise BuildError(
                    f"{shlex.join(self.command)!r} cannot build a minimal C++ program. {_INSTALL_HINT}"
                )
            (directory / "supported.json").write_text(json.dumps(supported))

        key = cache.compute_digest(self.identity, candidates, _PROBE_SOURCE)
        return json.loads(
            (cache.ensure_entry("probes", key, write_probe_results) / "supported.json").read_text()
        )

    def _passes_probe(self, fast_paths: dict[str, list[str]], directory: Path) -> bool:
        binary = directory / "probe"
        flags = [
            *_BASE_FLAGS,
            *[NATIVE_FLAG] * self.is_native,
            *(flag for path_flags in fast_paths.values() for flag in path_flags),
        ]
        try:
            self.run([*flags, "-xc++", "-"], directory, source=_PROBE_SOURCE, output=binary)
        except BuildError:
            return False
        has_expected_calls = _VECTOR_LIBRARY not in fast_paths or _VECTOR_SYMBOL_PREFIX in binary.read_bytes()
        passed = has_expected_calls and subprocess.run(binary).returncode == 0
        binary.unlink()
        return passed


def get_toolchain() -> Toolchain:
    """Return the compiler in ``$CXX`` or on ``$PATH``. ``SPIKING_PORTABLE=1`` omits ``-march=native``."""
    configured_command = shlex.split(os.environ.get("CXX", ""))
    names = configured_command[:1] or ["g++", "clang++", "c++"]
    executable = next(filter(None, map(shutil.which, names)), None)
    if executable is None:
        raise BuildError(f"No C++ compiler was found (tried {', '.join(map(repr, names))}). {_INSTALL_HINT}")
    return _inspect_compiler(
        (str(Path(executable).absolute()), *configured_command[1:]),
        os.environ.get("SPIKING_PORTABLE", "0") in ("", "0"),
    )


@memoize
def _inspect_compiler(command: tuple[str, ...], is_native: bool) -> Toolchain:
    # The predefined macros name the compiler's version and every instruction set that it will use.
    arguments = [*command, *[NATIVE_FLAG] * is_native, "-xc++", "-dM", "-E", os.devnull]
    macros = subprocess.run(arguments, capture_output=True, text=True)
    if macros.returncode or "__VERSION__" not in macros.stdout:
        if is_native:
            return _inspect_compiler(command, False)
        raise BuildError(
            f"The C++ compiler {shlex.join(command)!r} failed to list its predefined macros. {_INSTALL_HINT}"
        )
    version = macros.stdout.partition("#define __VERSION__ ")[2].splitlines()[0].strip('"')
    identity = cache.compute_digest(command, sorted(macros.stdout.splitlines()))
    return Toolchain(command, version, is_native, identity, is_clang="#define __clang__ " in macros.stdout)
