"""``.written.json``: distinguishes the files that a command wrote from those that a user added or edited."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, TypedDict

from spiking.io.storage.writing import compute_sha256

MANIFEST = ".written.json"


class Entry(TypedDict):
    sha256: list[str]
    """While a file is being replaced, this holds both the old and the new digest."""
    in_result: bool
    """Whether the file describes the directory's result, and so is removed with it."""


class Manifest:
    """The manifest of ``directory``. If it is missing or corrupt, every file counts as the user's."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.entries: dict[str, Entry] = {}
        with suppress(OSError, ValueError, AttributeError, KeyError, TypeError):
            stored = json.loads((directory / MANIFEST).read_bytes())
            # Iterating over the directory ignores entries for deleted files and for outside paths.
            self.entries = {
                path.name: _parse_entry(path, stored[path.name])
                for path in directory.iterdir()
                if path.name in stored and path.is_file() and not path.is_symlink()
            }

    def is_unmodified(self, name: str) -> bool:
        """Whether a command wrote this file, and its content is still the same."""
        return name in self.entries and compute_sha256(self.directory / name) in self.entries[name]["sha256"]

    def is_user_file(self, name: str) -> bool:
        return (self.directory / name).exists(follow_symlinks=False) and not self.is_unmodified(name)

    def get_result_names(self) -> set[str]:
        return {name for name, entry in self.entries.items() if entry["in_result"]}


def _parse_entry(path: Path, stored: Any) -> Entry:
    if isinstance(stored, list):  # release 0.1.0 stored the size and the modification time
        status = path.stat()
        is_unmodified = stored == [status.st_size, status.st_mtime_ns]
        return Entry(sha256=[compute_sha256(path)] if is_unmodified else [], in_result=True)
    return Entry(sha256=list(stored["sha256"]), in_result=stored["in_result"])
