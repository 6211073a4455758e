"""File writes and locks whose failure is one line that names the file and the cause."""

import errno
import hashlib
import json
import uuid
from collections.abc import Buffer, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, Timeout

from spiking.errors import SpikingError

STAGING_PREFIX = ".unfinished-"
STORAGE_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


class StorageError(SpikingError):
    """A file cannot be written or locked."""


def create_write_error(path: str | Path, cause: object) -> StorageError:
    """Create the error for a failed write. A staged file is named by its destination."""
    parts = [part for part in Path(path).absolute().parts if not part.startswith(STAGING_PREFIX)]
    return StorageError(f"Cannot write {str(Path(*parts))!r}: {cause}.")


@contextmanager
def report_write_errors(path: str | Path) -> Iterator[Path]:
    """Raise any ``OSError`` as a failure to write ``path``."""
    try:
        yield Path(path)
    except OSError as error:
        raise create_write_error(path, error.strerror or error) from error


@contextmanager
def report_storage_errors(default_path: str | Path) -> Iterator[None]:
    """Convert only ``STORAGE_ERRNOS``, around code that also reads files or starts processes."""
    try:
        yield
    except OSError as error:
        if error.errno not in STORAGE_ERRNOS:
            raise
        raise create_write_error(error.filename2 or error.filename or default_path, error.strerror) from error


def replace_file(path: Path, content: Buffer, *, executable: bool = False) -> None:
    """Replace ``path`` in one step, so that concurrent writers and readers never see part of ``content``."""
    temporary_path = path.with_name(f"{path.name}.{uuid.uuid4().hex}.partial")
    with report_write_errors(path):
        try:
            temporary_path.touch(0o777 if executable else 0o666)
            temporary_path.write_bytes(content)
            temporary_path.replace(path)
        finally:
            temporary_path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    replace_file(path, text.encode())


def write_json(path: Path, content: object) -> None:
    write_text(path, json.dumps(content, indent=2, allow_nan=False) + "\n")


def compute_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def acquire_lock(lock: BaseFileLock, remedy: str, *, blocking: bool = True) -> bool:
    """Return whether ``lock`` was acquired. ``remedy`` ends the error message if it cannot be used at all."""
    try:
        lock.acquire(blocking=blocking)
    except Timeout:
        return False
    except OSError as error:
        raise StorageError(f"Cannot lock {lock.lock_file!r}: {error.strerror}. {remedy}") from error
    return True
