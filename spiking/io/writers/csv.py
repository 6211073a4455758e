"""CSV tables in which users' text stays text when a spreadsheet opens them."""

import csv
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path

from spiking.io.storage.writing import report_write_errors


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a table. None and NaN become empty cells."""
    with report_write_errors(path), path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows(
            [
                _escape_formula(value) if isinstance(value, str) else value if value == value else None
                for value in row
            ]
            for row in chain([header], rows)
        )


@lru_cache(maxsize=1024)
def _escape_formula(value: str) -> str:
    return "'" + value if value.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")) else value
