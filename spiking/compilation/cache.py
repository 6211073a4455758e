"""The cache of build products: content-addressed directories, each published by one atomic rename.

Locks only avoid duplicate work. On NFS they may be local to a node, so no result depends on them.
"""

import hashlib
import json
import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from spiking.io.storage.writing import (
    acquire_lock,
    compute_sha256,
    replace_file,
    report_storage_errors,
    report_write_errors,
)

KINDS = ("binaries", "programs", "probes", "weights")
_CHECKSUMS = "checksums.json"
_KEY = "[0-9a-f]{24}"
_STAGING_NAME = re.compile(rf"{_KEY}\.[0-9a-f]{{32}}\.partial")
_INDEX_SUFFIX = ".dependencies"


@dataclass(frozen=True)
class DiskUsage:
    """The number and total size of the entries of one kind."""

    entry_count: int
    byte_count: int


def get_root() -> Path:
    """Return ``$SPIKING_CACHE``, or the default directory in the user's cache."""
    configured_root = os.environ.get("SPIKING_CACHE")
    return (
        Path(configured_root).expanduser().absolute()
        if configured_root
        else user_cache_path("resonant-spikes")
    )


def compute_digest(*parts: object) -> str:
    """Return a key of 24 hexadecimal digits for JSON-serialisable ``parts``."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


@contextmanager
def lock_entry(kind: str, key: str) -> Iterator[None]:
    """Hold the file lock of an entry, blocking until it is available."""
    file_lock = FileLock(_create_directory(kind) / f"{key}.lock")
    acquire_lock(file_lock, "Set SPIKING_CACHE to a writable directory on a local disk.")
    try:
        yield
    finally:
        file_lock.release()


def ensure_entry(kind: str, key: str, write_entry: Callable[[Path], None]) -> Path:
    """Return the entry's directory. If it is missing or damaged, ``write_entry`` fills a new one first."""
    directory = get_root() / kind / key
    if is_intact(directory):
        return directory
    with lock_entry(kind, key):
        if not is_intact(directory):
            staging_directory = directory.with_suffix(f".{uuid.uuid4().hex}.partial")
            with report_write_errors(directory):
                staging_directory.mkdir()
            try:
                with report_storage_errors(directory):
                    write_entry(staging_directory)
                with report_write_errors(directory):
                    _publish_entry(staging_directory, directory)
            finally:
                shutil.rmtree(staging_directory, ignore_errors=True)
    return directory


def is_intact(directory: Path) -> bool:
    """Return whether every file of the entry matches its stored checksum."""
    checksums = _read_object(directory / _CHECKSUMS)
    try:
        return checksums is not None and all(
            _compute_checksum(directory / name) == checksum for name, checksum in checksums.items()
        )
    except OSError:
        return False


def read_index(kind: str, key: str) -> dict[str, Any]:
    """Return what ``write_index`` last stored, or an empty dictionary."""
    return _read_object(get_root() / kind / f"{key}{_INDEX_SUFFIX}") or {}


def write_index(kind: str, key: str, index: dict[str, Any]) -> None:
    """Store a build's dependencies. Unlike an entry, an index is replaced when they change."""
    replace_file(_create_directory(kind) / f"{key}{_INDEX_SUFFIX}", json.dumps(index).encode())


def list_entries(kind: str) -> Iterator[Path]:
    """Yield the published entries, and the staging directories of running or killed builds."""
    for path in (get_root() / kind).glob("*"):
        is_published = re.fullmatch(_KEY, path.name) and (path / _CHECKSUMS).is_file()
        if (is_published or _STAGING_NAME.fullmatch(path.name)) and not path.is_symlink():
            yield path


def compute_disk_usage() -> dict[str, DiskUsage]:
    """Return the disk usage of each of the ``KINDS``."""
    usage = {}
    for kind in KINDS:
        directories = list(list_entries(kind))
        files = [path for directory in directories for path in directory.rglob("*") if path.is_file()]
        usage[kind] = DiskUsage(len(directories), sum(path.stat().st_size for path in files))
    return usage


def clear_entries() -> None:
    """Remove the files that the cache wrote, and keep any others in its directories."""
    for kind in KINDS:
        for directory in list(list_entries(kind)):
            with lock_entry(kind, directory.name.partition(".")[0]), report_write_errors(directory):
                if _STAGING_NAME.fullmatch(directory.name):
                    shutil.rmtree(directory, ignore_errors=True)
                else:
                    _remove_listed_files(directory)
        for path in list((get_root() / kind).glob(f"*{_INDEX_SUFFIX}")):
            if re.fullmatch(_KEY, path.stem):
                with report_write_errors(path):
                    path.unlink(missing_ok=True)


def _create_directory(kind: str) -> Path:
    directory = get_root() / kind
    with report_write_errors(directory):
        directory.mkdir(parents=True, exist_ok=True)
    return directory


def _publish_entry(staging_directory: Path, directory: Path) -> None:
    files = [path for path in staging_directory.rglob("*") if path.is_file()]
    checksums = {str(path.relative_to(staging_directory)): _compute_checksum(path) for path in files}
    (staging_directory / _CHECKSUMS).write_text(json.dumps(checksums))
    if directory.exists() and not is_intact(directory):
        damaged_directory = directory.with_suffix(f".{uuid.uuid4().hex}.damaged")
        with suppress(FileNotFoundError):  # another builder moved it first
            directory.rename(damaged_directory)
        _remove_listed_files(damaged_directory)
    try:
        staging_directory.rename(directory)
    except OSError:
        if not is_intact(directory):  # otherwise another builder published first
            raise


def _remove_listed_files(directory: Path) -> None:
    """Remove the files that an entry's checksums list, and each directory that this leaves empty."""
    checksums = _read_object(directory / _CHECKSUMS)
    if checksums is None or directory.is_symlink():
        return
    for parent, _, names in directory.walk(top_down=False):
        for path in (parent / name for name in names):
            if str(path.relative_to(directory)) in (_CHECKSUMS, *checksums):
                path.unlink(missing_ok=True)
        with suppress(OSError):
            parent.rmdir()


def _read_object(path: Path) -> dict[str, Any] | None:
    try:
        content = json.loads(path.read_bytes())
    except OSError, ValueError:
        return None
    return content if isinstance(content, dict) else None


def _compute_checksum(path: Path) -> list[object]:
    return [compute_sha256(path), os.access(path, os.X_OK)]
