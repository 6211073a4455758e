"""The file names of a result."""

from collections.abc import Iterator
from itertools import count

from spiking.errors import create_unknown_name_error

SUMMARY = "summary.json"
"""Moved in last, so a directory that has it holds a finished result."""
RUN_FILE = "run.h5"
REPORT = "report.html"
CLAIMS_FILE = "claims.json"
CHECKPOINT = "checkpoint.npz"

RESULT_FILES = (SUMMARY, RUN_FILE, REPORT, CLAIMS_FILE)
FIGURE_FORMATS = ("png", "svg", "pdf")
ANIMATION_FORMAT = "gif"


def validate_figure_format(name: str) -> str:
    if name not in FIGURE_FORMATS:
        raise create_unknown_name_error("figure format", name, FIGURE_FORMATS)
    return name


def is_figure(name: str) -> bool:
    return name.rpartition(".")[2] in (*FIGURE_FORMATS, ANIMATION_FORMAT)


def generate_numbered_names(stem: str, suffix: str = "") -> Iterator[str]:
    """Yield ``stem``, ``stem-2``, ``stem-3``, ..., each followed by ``suffix``."""
    yield stem + suffix
    yield from (f"{stem}-{number}{suffix}" for number in count(2))
