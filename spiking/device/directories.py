"""Exclusive use of a project directory by one process.

Brian2 reads results from the directory long after the run, so two scripts that shared ``output`` would
read each other's results. The first process locks the directory until it exits; others use a temporary one.
"""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

from brian2 import get_logger
from filelock import FileLock

from spiking.errors import InputError
from spiking.io.storage.writing import acquire_lock, report_write_errors

_LOCK_FILE = ".spiking.lock"
_GENERATED_FILES = (
    "main",
    "main.cpp",
    "makefile",
    *(
        f"{stem}.{suffix}"
        for stem in ("network", "objects", "run", "synapses_classes")
        for suffix in ("cpp", "h")
    ),
)
_held_locks: dict[tuple[int, Path], FileLock] = {}


def acquire_project_directory(directory: str | os.PathLike[str]) -> str:
    """Lock and return ``directory``, or return a temporary directory if another process holds the lock."""
    path = Path(directory).resolve()
    _check_conflicts(path)
    with report_write_errors(path):
        path.mkdir(parents=True, exist_ok=True)
    if (os.getpid(), path) not in _held_locks or not (path / _LOCK_FILE).exists():
        lock = FileLock(path / _LOCK_FILE, thread_local=False)
        if not acquire_lock(lock, "Set directory to a writable path on a local disk.", blocking=False):
            temporary_directory = tempfile.mkdtemp(prefix="spiking-")
            atexit.register(shutil.rmtree, temporary_directory, ignore_errors=True)
            get_logger("brian2.devices.spiking").info(
                f"Another process uses '{path}'; working in '{temporary_directory}'."
            )
            return temporary_directory
        _held_locks[os.getpid(), path] = lock
    return os.fspath(directory)


def _check_conflicts(path: Path) -> None:
    """Raise ``InputError`` if a build would replace files in a directory that is not a Brian2 project."""
    conflicts = [name for name in _GENERATED_FILES if (path / name).exists()]
    if conflicts and not (path / "code_objects").is_dir():  # Brian2 creates it before any file
        raise InputError(
            f"The build would replace {str(path / conflicts[0])!r}, which is not part of a Brian2 project. "
            "Set directory to another path."
        )


def release_project_directory(directory: str) -> None:
    """Unlock ``directory`` if this process holds its lock."""
    path = Path(directory).resolve()
    if lock := _held_locks.pop((os.getpid(), path), None):
        lock.release()
        (path / _LOCK_FILE).unlink(missing_ok=True)
