"""The file or directory to read, with the user's options and the signatures that identify its format."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import h5py

from spiking.errors import InputError
from spiking.io.formats.matlab import MatlabValue, read_structures
from spiking.io.readers.dataset import Clock, Dataset, Selection

_HEAD_BYTES = 2048
_MAX_REASON_LENGTH = 300


@dataclass(frozen=True)
class Source:
    path: Path
    clock: Clock
    selection: Selection

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @property
    def directory(self) -> Path:
        """The path if it is a directory, and otherwise its parent."""
        return self.path if self.path.is_dir() else self.path.parent

    @cached_property
    def head(self) -> bytes:
        """The first bytes of a file. A directory has none."""
        if not self.path.is_file():
            return b""
        with self.path.open("rb") as file:
            return file.read(_HEAD_BYTES)

    @cached_property
    def matlab_variables(self) -> dict[str, MatlabValue | None]:
        """The variables of a MAT file. The value is None for those that are not structures."""
        if self.suffix == ".mat":
            with suppress(Exception):  # the generic reader reports a damaged file
                return read_structures(self.path)
        return {}

    def matches(self, *patterns: str) -> bool:
        """Return whether the file, or a member of the directory, matches one of the glob ``patterns``."""
        return bool(self.find_files(*patterns))

    def find_files(self, *patterns: str) -> list[Path]:
        """Return the file itself, or the members of the directory, that match the glob ``patterns``."""
        if not self.path.is_dir():
            return [self.path] * any(self.path.match(each, case_sensitive=False) for each in patterns)
        return sorted({file for each in patterns for file in self.path.glob(each, case_sensitive=False)})

    def matches_hdf5(self, predicate: Callable[[h5py.File], object]) -> bool:
        """Return whether the file is HDF5 and its root satisfies ``predicate``."""
        if self.head.startswith(b"\x89HDF"):
            with suppress(OSError, KeyError, RuntimeError), h5py.File(self.path) as root:
                return bool(predicate(root))
        return False

    def check_time_unit(self, format_name: str, unit: str = "s") -> None:
        """Raise `InputError` if ``--time-unit`` contradicts the unit that the format defines."""
        if self.clock.time_unit not in ("", unit):
            raise self.clock.create_error(
                f"--time-unit {self.clock.time_unit} does not apply to {format_name}, which defines its own "
                "time unit. Remove the option."
            )

    @contextmanager
    def report_errors(self, format_name: str) -> Iterator[list[warnings.WarningMessage]]:
        """Convert a library's exception to `InputError`, and collect its warnings."""
        try:
            with warnings.catch_warnings(record=True, action="always") as caught:
                yield caught
        except InputError:
            raise
        except Exception as error:  # the libraries raise a dozen kinds of error on corrupt files
            raise self.clock.create_error(
                f"it cannot be read as {format_name} ({type(error).__name__}: {format_reason(error)}). "
                "Check that the recording is complete."
            ) from error


@dataclass(frozen=True)
class Format:
    name: str
    is_match: Callable[[Source], object]
    read: Callable[[Source], list[Dataset]]


def format_reason(error: object) -> str:
    return " ".join(str(error).split())[:_MAX_REASON_LENGTH].rstrip(".")
