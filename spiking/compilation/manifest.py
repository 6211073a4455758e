"""What a cached program records about its arrays and the files that it was built from."""

from pathlib import Path

MANIFEST = "manifest.json"


def get_file_stamp(path: str | Path) -> list[int]:
    """Return size and modification time, which are faster to check than digests of hundreds of headers."""
    status = Path(path).stat()
    return [status.st_size, status.st_mtime_ns]
