"""Finds the source files on which a result depends, by following imports without running them."""

import ast
import hashlib
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.machinery import PathFinder
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec, resolve_name
from pathlib import Path

from spiking.compilation.cache import compute_digest, read_index, write_index
from spiking.io.storage.writing import StorageError

type References = tuple[list[tuple[str, str]], list[str]]

# Their functions import the writers and plots of a finished run, which cannot change it.
_TOP_LEVEL_ONLY = ("spiking.result", "spiking.comparison", "spiking.workflows.")
_NOT_DATA_SUFFIXES = (".py", ".pyc", ".md", ".rst", ".ipynb", ".html", ".log")
_NOT_DATA_DIRECTORIES = ("__pycache__", "runs")
_QUOTED_MODULE = re.compile(rb"""["'](\w+(?:\.\w+)+)["']|["'}]\.?(\w[\w.]*):[\w{]""")


@dataclass(frozen=True)
class Dependencies:
    files: dict[str, Path]
    """The modules by name, and the data files beside them."""
    libraries: frozenset[str]
    """The installed packages that they import."""

    def compute_source_digest(self) -> str:
        contents = {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in self.files.items()}
        return compute_digest(contents)

    def get_library_versions(self) -> dict[str, str]:
        return {name: _get_library_version(name) for name in sorted(self.libraries)}


def find_dependencies(modules: Iterable[str], unreferenced: Iterable[str] = ()) -> Dependencies:
    """Follow the imports of ``modules``, and the strings in them that name a module or a function.

    Other installed libraries are not entered. The modules ``unreferenced`` count only if they are imported.
    """
    roots, ignored = sorted(set(modules)), set(unreferenced)
    own_packages = {"spiking", *(name.partition(".")[0] for name in roots)}
    find_module, parser = cache(_find_module), _CachedParser(compute_digest(roots, __file__))
    files: dict[str, Path] = {}
    pending, seen, libraries = [(name, "") for name in roots], set(), set()
    while pending:
        name, attribute = pending.pop()
        top = name.partition(".")[0]
        if top in sys.stdlib_module_names or (top_path := find_module(top)) is None:
            continue
        if top not in own_packages and _is_installed(top_path):
            libraries.add(top)
            continue
        path = find_module(name)
        if (
            attribute
            and path
            and (path.stem == "__init__" or path.is_dir())
            and find_module(f"{name}.{attribute}")
        ):
            pending.append((f"{name}.{attribute}", ""))  # a submodule, whose package may import much more
        elif name not in seen and path and path.is_file():
            seen.add(name)
            files[name] = path
            if path.suffix == ".py":
                package = name if path.stem == "__init__" else name.rpartition(".")[0]
                imported, referenced = parser.parse(
                    path.read_bytes(), package, name.startswith(_TOP_LEVEL_ONLY)
                )
                pending += imported
                if name == __name__:  # its strings list modules that it does not use
                    continue
                pending += [
                    (each, "") for each in set(referenced) - ignored if each.partition(".")[0] in own_packages
                ]
    parser.save()
    packages = {
        path.parent: name if path.stem == "__init__" else name.rpartition(".")[0]
        for name, path in files.items()
    }
    for directory, package in packages.items():
        for path in _find_data_files(directory) if package else ():
            files[f"{package}/{path.relative_to(directory)}"] = path
    return Dependencies(files, frozenset(libraries))


class _CachedParser:
    """Keeps each source's references in the cache, since parsing them all would delay every run by 0.2 s."""

    def __init__(self, key: str) -> None:
        self._key, self._parser_source = key, Path(__file__).read_bytes()
        self._stored, self._used = read_index("programs", key), dict[str, References]()

    def parse(self, source: bytes, package: str, top_level_only: bool) -> References:
        key = hashlib.sha256(
            self._parser_source + f"{package} {top_level_only}".encode() + source
        ).hexdigest()
        self._used[key] = self._stored.get(key) or _parse_references(source, package, top_level_only)
        return self._used[key]

    def save(self) -> None:
        if self._used.keys() != self._stored.keys():
            with suppress(StorageError):  # a read-only cache only costs the time
                write_index("programs", self._key, self._used)


def _find_module(name: str) -> Path | None:
    """Return a module's file, or a namespace package's directory. No parent package is imported."""
    top, *parts = name.split(".")
    if top == "__main__":  # a different file in a worker process
        return None
    try:
        spec = find_spec(top)
    except ValueError:  # a module that was created without a spec
        return None
    for part in parts:
        locations = spec and spec.submodule_search_locations
        spec = PathFinder.find_spec(part, list(locations)) if locations else None
    location = spec and (spec.origin or next(iter(spec.submodule_search_locations or ()), None))
    return Path(location) if location else None


@cache
def _is_installed(path: Path) -> bool:
    return any(path.is_relative_to(sysconfig.get_path(name)) for name in ("purelib", "platlib"))


@cache
def _get_library_version(name: str) -> str:
    try:
        return version(name)
    except PackageNotFoundError:  # its distribution has another name, as Pillow's has
        return str(getattr(__import__(name), "__version__", ""))


def _parse_references(source: bytes, package: str, top_level_only: bool) -> References:
    """Return each imported module with the name taken from it, and the names within strings."""
    statements = ast.parse(source).body
    is_lazy = b"\ndef __getattr__" in source or b"\n    def __getattr__(name" in source
    imported = []
    while statements:
        match node := statements.pop():
            case ast.Import():
                imported += [(alias.name, "") for alias in node.names]
            case ast.ImportFrom():
                base = resolve_name("." * node.level + (node.module or ""), package)
                imported += [(base, alias.name) for alias in node.names]
            case ast.If(test=ast.Name(id="TYPE_CHECKING")) if not is_lazy:
                statements += node.orelse
            case _ if not top_level_only:
                for block in ("body", "orelse", "handlers", "finalbody", "cases"):
                    statements += getattr(node, block, ())
    quoted = {b"".join(groups).decode() for groups in _QUOTED_MODULE.findall(source)}
    return imported, sorted(quoted | {f"{package}.{name}" for name in quoted})


def _find_data_files(directory: Path) -> Iterator[Path]:
    for path in sorted(directory.iterdir()):
        if path.name.startswith(".") or path.name in _NOT_DATA_DIRECTORIES:
            continue
        if path.is_dir() and not (path / "__init__.py").exists():
            yield from _find_data_files(path)
        elif path.is_file() and path.suffix not in _NOT_DATA_SUFFIXES:
            yield path
