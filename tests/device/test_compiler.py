"""The inputs that a binary's cache key covers, tested on programs that compile in under a second."""

import os
import shutil
import subprocess

import pytest

from spiking.compilation.compiler import TranslationUnit, compile_binary
from spiking.compilation.toolchain import Toolchain, get_toolchain
from spiking.errors import SpikingError

pytestmark = pytest.mark.usefixtures("cache_root")


def build_program(project, source, flags=(), link_flags=(), has_user_headers=False):
    """Return the program's exit status, and whether the build was a cache hit."""
    binary = compile_binary(
        [TranslationUnit("unit", source)], flags, link_flags, project, has_user_headers=has_user_headers
    )
    return subprocess.run(binary.path).returncode, binary.cached


@pytest.mark.parametrize("mechanism", ["CPATH", "CPLUS_INCLUDE_PATH", "-isystem", "-include"])
def test_edited_header_is_recompiled(tmp_path, monkeypatch, mechanism):
    directory = tmp_path / "my #1 $ héaders"
    directory.mkdir()
    header, source, flags = directory / "value.h", "int main() { return VALUE; }", []
    if mechanism == "-include":
        flags = [mechanism, str(header)]
    else:
        source = f"#include <value.h>\n{source}"
        if mechanism == "-isystem":
            flags = [mechanism, str(directory)]
        else:
            monkeypatch.setenv(mechanism, str(directory))

    header.write_text("#define VALUE 1\n")
    assert [build_program(tmp_path, source, flags) for _ in range(2)] == [(1, False), (1, True)]
    header.write_text('#include "nested.h"\n')
    for value in (2, 3):
        (directory / "nested.h").write_text(f"#define VALUE {value}\n")
        assert build_program(tmp_path, source, flags) == (value, False)


def test_header_that_shadows_another_is_recompiled(tmp_path, monkeypatch):
    source = "#include <value.h>\nint main() { return VALUE; }"
    for value, name in enumerate(["first", "second"]):
        (tmp_path / name).mkdir()
        (tmp_path / name / "value.h").write_text(f"#define VALUE {value}\n")
        monkeypatch.setenv("CPATH", str(tmp_path / name))
        assert build_program(tmp_path, source) == (value, False)
    (tmp_path / "value.h").write_text("#define VALUE 7\n")
    assert build_program(tmp_path, source, has_user_headers=True) == (7, False)


def test_cached_build_starts_no_compiler(tmp_path, monkeypatch):
    source, link_flags = "#include <stdlib.h>\nint main() { return 4; }", ["-L/usr/lib", "-Wl,-R/usr/lib"]
    assert build_program(tmp_path, source, link_flags=link_flags) == (4, False)
    monkeypatch.delattr(Toolchain, "run")
    assert build_program(tmp_path, source, link_flags=link_flags) == (4, True)


@pytest.mark.parametrize(
    "link_flags", [["-L.", "-lvalue"], ["libvalue.a"], ["-Wl,--whole-archive,libvalue.a,--no-whole-archive"]]
)
def test_changed_library_is_linked_without_recompiling(tmp_path, link_flags):
    source, results = "int get_value();\nint main() { return get_value(); }", []
    for value in (1, 1, 2):
        library_source = f"int get_value() {{ return {value}; }}"
        get_toolchain().run(
            ["-c", "-xc++", "-"], tmp_path, source=library_source, output=tmp_path / "value.o"
        )
        subprocess.run(["ar", "rcs", "libvalue.a", "value.o"], cwd=tmp_path, check=True)
        results.append(build_program(tmp_path, source, link_flags=link_flags))
    assert results == [(1, False), (1, True), (2, True)]
    binary = compile_binary(
        [TranslationUnit("unit", source)], [], link_flags, tmp_path, has_user_headers=False
    )
    assert tmp_path / "libvalue.a" in binary.dependencies


def test_failed_compiler_write_names_the_file_and_caches_nothing(tmp_path, limit_file_size):
    source = "char table[100000] = {5};\nint main() { return table[0]; }"
    with (
        pytest.raises(SpikingError, match=r"^Cannot write '.*/unit\.o': File too large\.$"),
        limit_file_size(20_000),
    ):
        build_program(tmp_path, source)
    with (
        pytest.raises(SpikingError, match=r"^Cannot write '.*/probe': File too large\.$"),
        limit_file_size(1000),
    ):
        get_toolchain().probe_fast_paths()
    assert build_program(tmp_path, source) == (5, False)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_listed_vector_library_is_called(tmp_path, monkeypatch, compiler):
    if not shutil.which(compiler) or (os.uname().sysname, os.uname().machine) != ("Linux", "x86_64"):
        pytest.skip(f"this needs {compiler} on x86-64 Linux")
    monkeypatch.setenv("CXX", compiler)
    flags = [
        "-O3",
        "-ffast-math",
        "-fno-finite-math-only",
        *get_toolchain().probe_fast_paths()["vector mathematics library"],
    ]
    source = "#include <math.h>\nvoid apply(double *x) { for (int k = 0; k < 256; k++) x[k] = log(x[k]); }"
    assert "_ZGVbN2v_log" in get_toolchain().run(
        [*flags, "-S", "-o", "-", "-xc++", "-"], tmp_path, source=source
    )
