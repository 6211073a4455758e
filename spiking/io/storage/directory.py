"""Choosing, checking and locking an output directory, before any work is done."""

import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from spiking.errors import InputError
from spiking.io.storage.files import (
    ANIMATION_FORMAT,
    REPORT,
    RESULT_FILES,
    RUN_FILE,
    SUMMARY,
    generate_numbered_names,
    validate_figure_format,
)
from spiking.io.storage.manifest import Manifest
from spiking.io.storage.writing import STAGING_PREFIX, acquire_lock, report_write_errors

_LOCK_FILE = ".running"


class DirectoryInUseError(InputError):
    """Another process is writing its result to the directory."""


def is_finished(directory: Path) -> bool:
    return any((directory / name).exists() for name in RESULT_FILES)


def find_existing_ancestor(path: Path) -> Path:
    return next(ancestor for ancestor in (path, *path.absolute().parents) if ancestor.exists())


def generate_default_directories(name: str) -> Iterator[Path]:
    """Yield those of ``runs/NAME``, ``runs/NAME-2``, ... that hold no finished result."""
    directories = (Path("runs", numbered) for numbered in generate_numbered_names(name))
    return (directory for directory in directories if not is_finished(directory))


def get_default_directory(name: str) -> Path:
    return next(generate_default_directories(name))


def check_output_directory(
    directory: Path,
    names: Collection[str],
    *,
    overwrite: bool,
    inputs: Iterable[Path] = (),
    figures: str | None = None,
) -> None:
    """Raise InputError if writing the files ``names`` would fail, or would lose data.

    ``inputs`` are the files and run directories that the command reads. ``figures`` is the figure format of
    a command that also writes a report. With ``summary.json`` among ``names``, the files are a new result,
    which replaces the whole of an earlier one.
    """
    ancestor = find_existing_ancestor(directory)
    if not ancestor.is_dir():
        raise InputError(f"{str(ancestor)!r} is a file, not a directory. Choose another output directory.")
    if not os.access(ancestor, os.W_OK):
        raise InputError(f"{str(ancestor)!r} is not writable. Choose another output directory.")
    manifest, targets = Manifest(directory), set(names)
    if figures is not None:
        suffixes = ".png", f".{ANIMATION_FORMAT}", f".{validate_figure_format(figures)}"
        targets |= {REPORT, *(name for name in manifest.entries if name.endswith(suffixes))}
    if SUMMARY in targets and RUN_FILE not in targets and (directory / RUN_FILE).exists():
        raise InputError(
            f"{str(directory)!r} holds a run, and this command would replace its {SUMMARY}. Choose another "
            "output directory."
        )
    removed = manifest.get_result_names() if overwrite and SUMMARY in targets else set()
    _check_inputs(directory, targets | removed, inputs)
    for name in sorted(targets):
        if manifest.is_user_file(name):
            cause = "was modified" if name in manifest.entries else "was not written there by spiking"
            raise InputError(
                f"{str(directory / name)!r} {cause}, so it is not replaced, even with --overwrite. Move or "
                "delete it, or choose another output directory."
            )
    if overwrite:
        return
    if not targets.isdisjoint(RESULT_FILES) and is_finished(directory):
        raise _create_exists_error(directory, "a finished result")
    if existing := sorted(targets & manifest.entries.keys()):
        raise _create_exists_error(directory, repr(existing[0]))


@contextmanager
def lock_output_directory(directory: Path) -> Iterator[None]:
    """Exclude other runs from ``directory``. If it was created here and stays empty, it is removed."""
    is_new, lock = not directory.exists(), FileLock(directory / _LOCK_FILE)
    with report_write_errors(directory):
        directory.mkdir(parents=True, exist_ok=True)
    remedy = "Choose another output directory."
    if not acquire_lock(lock, remedy, blocking=False):
        raise DirectoryInUseError(f"Another run is writing to {str(directory)!r}. {remedy}")
    try:
        for stage in directory.glob(f"{STAGING_PREFIX}*"):  # left by killed processes
            shutil.rmtree(stage, ignore_errors=True)
        yield
    finally:
        (directory / _LOCK_FILE).unlink(missing_ok=True)
        lock.release()
        if is_new:
            with suppress(OSError):
                directory.rmdir()


def _check_inputs(directory: Path, names: Iterable[str], inputs: Iterable[Path]) -> None:
    targets = [directory / name for name in names if (directory / name).exists()]
    for path in inputs:
        file = path / RUN_FILE if path.is_dir() else path
        if file.exists() and any(map(file.samefile, targets)):
            raise InputError(
                f"{str(file)!r} is an input of this command, and writing to {str(directory)!r} would replace "
                "or delete it. Choose another output directory."
            )


def _create_exists_error(directory: Path, content: str) -> InputError:
    return InputError(
        f"{str(directory)!r} already holds {content}. Choose another output directory, or replace it with "
        "--overwrite (in Python, overwrite=True)."
    )
