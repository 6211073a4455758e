"""Compiles C++ sources into a cached binary."""

import os
import re
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from spiking.compilation import cache
from spiking.compilation.dependencies import compute_header_digests, get_search_paths
from spiking.compilation.toolchain import get_toolchain
from spiking.io.storage.writing import compute_sha256, report_storage_errors

# Any other linker flag may name a library or an object file.
_FLAG_WITHOUT_INPUT = re.compile(
    r"-pthread|-[LDfg].*|-Wl,(-R|-rpath[,=]|--enable-new-dtags)[^,]*(,-rpath,[^,]*)?"
)


@dataclass(frozen=True)
class TranslationUnit:
    """C++ source text, and the stem of its object file's name."""

    name: str
    source: str


@dataclass(frozen=True)
class Binary:
    """An executable in the cache."""

    path: Path
    key: str
    cached: bool
    """Whether the build was a cache hit."""
    dependencies: tuple[Path, ...]
    """The headers and libraries that the build read."""


def compile_binary(
    units: Sequence[TranslationUnit],
    flags: Sequence[str],
    link_flags: Sequence[str],
    project: Path,
    *,
    has_user_headers: bool,
) -> Binary:
    """Compile ``units`` in parallel, with paths in the flags relative to ``project``, and link them."""
    toolchain, sources, flags = get_toolchain(), [unit.source for unit in units], ["-I.", *flags]
    headers = compute_header_digests(sources, flags, project, rescan=has_user_headers)
    key = cache.compute_digest(
        toolchain.identity, sources, flags, list(link_flags), get_search_paths(), headers
    )
    dependencies = [project / path for path in headers]
    cached = True

    def list_objects(directory: Path) -> list[Path]:
        return [directory / f"{unit.name}.o" for unit in units]

    def compile_objects(directory: Path) -> None:
        nonlocal cached
        cached = False

        def compile_unit(source: str, output: Path) -> None:
            toolchain.run(["-c", *flags, "-xc++", "-"], project, source=source, output=output)

        with ThreadPoolExecutor(os.process_cpu_count()) as pool:
            list(pool.map(compile_unit, sources, list_objects(directory)))

    def compile_and_link(directory: Path) -> None:
        compile_objects(directory)
        toolchain.run([*list_objects(directory), *link_flags], project, output=directory / "main")
        for path in list_objects(directory):
            path.unlink()

    if all(map(_FLAG_WITHOUT_INPUT.fullmatch, link_flags)):
        directory = cache.ensure_entry("binaries", key, compile_and_link)
    else:  # a library may have changed, so link the cached objects again and key the binary by its content
        objects = list_objects(cache.ensure_entry("binaries", key, compile_objects))
        with (
            report_storage_errors(project),
            tempfile.TemporaryDirectory(dir=project.absolute()) as temporary_directory,
        ):
            linked_path = Path(temporary_directory, "main")
            trace = toolchain.run([*objects, *link_flags, "-Wl,-t"], project, output=linked_path)
            key = cache.compute_digest(key, compute_sha256(linked_path))
            directory = cache.ensure_entry(
                "binaries", key, lambda staging: _copy_executable(linked_path, staging)
            )
        dependencies += _parse_linker_trace(trace, project) - set(objects)
    return Binary(directory / "main", key, cached, tuple(dependencies))


def _copy_executable(path: Path, directory: Path) -> None:
    path.copy_into(directory, preserve_metadata=True)


def _parse_linker_trace(trace: str, project: Path) -> set[Path]:
    """Return the input files in the output of ``-Wl,-t``.

    Linkers print an input as ``path``, ``path(member)``, ``(path)member`` or ``-lname (path)``.
    """
    names = [name for line in trace.splitlines() for name in (line, *re.split(r"[()]", line))]
    return {project / name for name in names if (project / name).is_file()}
