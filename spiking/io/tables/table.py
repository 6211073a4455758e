"""The parser of delimited text, in the dialects of spreadsheets, locales and laboratory software."""

import csv
import io
import json
import os
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from spiking.errors import InputError
from spiking.io.tables.layout import (
    MISSING_VALUES,
    SPACES,
    find_first_data_row,
    find_separator,
    is_number,
    parse_column_names,
    split_fields,
    split_name_and_unit,
)
from spiking.io.tables.spreadsheet import SPREADSHEET_SUFFIXES, read_sheet

MAX_TEXT_BYTES = 1_000_000_000
_MAX_HEADER_LINES = 200
_SAMPLE_LINES = 100
# A spreadsheet's error values, such as #DIV/0!, are invalid data and not comments.
_COMMENT = re.compile(r'\s*"?(#(?!N/A|NAME\?|[A-Z/0]+!)|%|//)')
_SKIPPED_LINE = re.compile(rf'{_COMMENT.pattern}|[\s,;|"]*$')
_THOUSANDS_GROUP = re.compile(r"-?[1-9]\d{0,2}\.\d{3}(?!\d)")
_TOTAL_ROW = re.compile(r'"?(total|sum)\b', re.I)


class NoRowsError(InputError):
    """A file with no data. ``header`` is its last line of text."""

    def __init__(self, path: Path, header: str = "") -> None:
        super().__init__(f"{path.name!r} holds no rows of numbers. Give a table with data in it.")
        self.header = header


@dataclass(frozen=True, eq=False)
class Table:
    """The data of a text file. Columns count from 0, and every error names the file's own line."""

    path: Path
    separator: str
    head: list[str]
    """The lines above the data: titles and header rows, without comments."""
    comments: list[str]
    """The comments above the data, without their marks."""
    names: tuple[str, ...]
    """The header as written, or ``()`` if there is none."""
    width: int
    lines: list[str]
    line_numbers: Sequence[int]
    unused_sheets: tuple[str, ...] = ()
    """A workbook's other sheets that are not empty."""

    def __len__(self) -> int:
        return len(self._frame)

    @property
    def header_rows(self) -> list[list[str]]:
        return [split_fields(line, self.separator) for line in self.head]

    def find_columns(self, pattern: str) -> list[int]:
        """Return the columns whose whole name matches, in lower case with single spaces and no unit."""
        return [k for k, name in enumerate(self.names) if re.fullmatch(pattern, split_name_and_unit(name)[0])]

    def get_unit(self, column: int) -> str:
        """Return the unit in a column's name, such as ``"s"`` or ``"cm"``; ``""`` if there is none."""
        return split_name_and_unit(self.names[column])[1] if column < len(self.names) else ""

    def read_strings(self, column: int) -> np.ndarray:
        """Return a column as strings, without padding."""
        frame = self._parse_lines(usecols=[column], dtype=str, na_filter=False)
        return frame[column].str.strip().to_numpy(object)

    def read_labels(self, column: int, *, missing: bool = False) -> np.ndarray:
        """Return a column of names in normal form. With ``missing``, a name may be empty.

        A name that occurs once is an error among numbers, or if it misspells the case of a repeated name.
        """
        import pandas as pd

        codes, fields = pd.factorize(self.read_strings(column))
        normalized = [" ".join(unicodedata.normalize("NFKC", field).split())[:100] for field in fields]
        labels = np.array(normalized, dtype=str)[codes]
        counts = Counter(labels.tolist())
        repeated = {label.casefold().rstrip("."): label for label, count in counts.items() if count > 1}
        is_numeric = self.is_numeric(column)
        for label, count in counts.items():
            is_stray = is_numeric and not is_number(label) and (count == 1 or label.lower() in MISSING_VALUES)
            if count == 1 and len(label) > 2 and (usual := repeated.get(label.casefold().rstrip("."))):
                problem = f"is spelt {usual!r} elsewhere"
            elif not missing and (is_stray or re.fullmatch(r"|#.*([!?]|N/A)", label)):
                problem = "is not a name or number"
            else:
                continue
            location = self.format_location(int(np.argmax(labels == label)), column)
            raise InputError(f"{location}: {label!r} {problem}. Correct it or remove the line.")
        return labels

    def is_numeric(self, column: int) -> bool:
        """Return whether most of a column's non-empty fields are numbers."""
        values = self._frame[column].dropna()
        if values.dtype.kind in "iuf":
            return len(values) > 0
        sample = [str(value) for value in values.iloc[:: max(1, len(values) // _SAMPLE_LINES)]]
        return 2 * int(np.isfinite(parse_decimals(sample)).sum()) >= len(sample)

    def is_empty(self, column: int) -> bool:
        """Return whether every field of a column is blank, or a marker such as NaN or a dash."""
        values = self._frame[column].dropna()
        return all(str(value).strip().lower() in MISSING_VALUES | {"-"} for value in values)

    def read_values(self, column: int) -> np.ndarray:
        """Return a column without validation: as numbers, with NaN for invalid fields, or else as strings."""
        if (parsed := self._frame[column]).dtype.kind in "iuf":
            return np.array(parsed, dtype=float)
        fields = [str(field).strip() for field in parsed.fillna("").tolist()]
        return parse_decimals(fields) if self.is_numeric(column) else np.array([f[:100] for f in fields])

    def read_numbers(self, column: int, *, missing: bool = False) -> np.ndarray:
        """Return a column of finite numbers. With ``missing``, empty fields, NaN and NA become NaN."""
        parsed = self._frame[column]
        if parsed.dtype.kind in "iuf":
            values = np.array(parsed, dtype=float)
            if parsed.dtype.kind == "f" and not (np.abs(values) >= 1000).any() and (values % 1 == 0).any():
                self._check_thousands_points(column)
            if not (np.isinf(values) if missing else ~np.isfinite(values)).any():
                return values
        return self._convert_fields(
            list(self.read_strings(column)), missing, lambda row: self.format_location(row, column)
        )

    def to_matrix(self, *, missing: bool = False) -> np.ndarray:
        """Return all columns as numbers, with shape (rows, columns)."""
        return np.column_stack([self.read_numbers(column, missing=missing) for column in range(self.width)])

    def split_rows(self) -> list[list[str]]:
        """Return each line's fields, for files whose lines differ in length."""
        return [split_fields(line, self.separator) for line in self.lines]

    def parse_row_numbers(self, *, skip: int = 0) -> list[np.ndarray]:
        """Return each line's numbers after its first ``skip`` fields. Empty fields and NaN are padding."""
        rows = [row[skip:] for row in self.split_rows()]
        ends = np.cumsum([len(row) for row in rows])

        def format_location(index: int) -> str:
            return f"{self.path.name!r}, line {self.line_numbers[int(np.searchsorted(ends, index, 'right'))]}"

        values = self._convert_fields([field for row in rows for field in row], True, format_location)
        return [row[~np.isnan(row)] for row in np.split(values, ends[:-1])]

    def format_location(self, row: int, column: int | None = None) -> str:
        """Return a location for an error message, such as ``'a.csv', line 12, column 'time_s'``."""
        reader = csv.reader(self.lines, delimiter=self.separator, skipinitialspace=True)
        list(islice(reader, row))  # a quoted field may hold line breaks
        location = f"{self.path.name!r}, line {self.line_numbers[reader.line_num]}"
        if column is None or self.width == 1:
            return location
        return f"{location}, column {repr(self.names[column]) if column < len(self.names) else column + 1}"

    def _check_thousands_points(self, column: int) -> None:
        """Reject numbers such as 980 and 1.020, whose points could all be thousands separators."""
        lines = (line for line in self.lines if "." in line)
        if not all(map(_THOUSANDS_GROUP.search, islice(lines, _SAMPLE_LINES))):
            return
        fields = self.read_strings(column).tolist()
        marked_fields = [field for field in fields if "." in field]
        has_hundreds = any(re.fullmatch(r"-?\d{3}", field) for field in fields)
        if marked_fields and has_hundreds and all(map(_THOUSANDS_GROUP.fullmatch, marked_fields)):
            raise InputError(
                f"{self.format_location(fields.index(marked_fields[0]), column)}: the point in "
                f"{marked_fields[0]!r} "
                "could mark decimals or thousands. Save the numbers without thousands marks, or all with "
                "decimals."
            )

    def _convert_fields(
        self, fields: list[str], missing: bool, format_location: Callable[[int], str]
    ) -> np.ndarray:
        marked_fields = [field for field in fields if "," in field]
        is_grouped = all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", field) for field in marked_fields)
        if marked_fields and is_grouped and self.separator != ";" and any(map(str.isdigit, fields)):
            raise InputError(
                f"{format_location(fields.index(marked_fields[0]))}: the comma in {marked_fields[0]!r} could "
                "mark decimals or thousands. Save the numbers without thousands marks, or with decimal "
                "points."
            )
        values = parse_decimals(fields)
        for index in np.flatnonzero(~np.isfinite(values)):
            if not (missing and fields[index].lower() in MISSING_VALUES):
                problem = (
                    f"{fields[index][:40]!r} is not a finite number"
                    if fields[index]
                    else "the value is missing"
                )
                raise InputError(f"{format_location(int(index))}: {problem}. Correct it or remove the line.")
        return values

    @cached_property
    def _frame(self) -> Any:
        if self.names and len(self.names) < self.width:
            raise self._create_width_error(len(self.names))
        frame = self._parse_lines()
        if frame[self.width].notna().any() or len(split_fields(self.lines[0], self.separator)) > self.width:
            raise self._create_width_error(self.width)
        return frame

    def _parse_lines(self, **options: Any) -> Any:
        import pandas as pd

        # One spare column detects a line that is too long.
        header = self.separator.join(map(str, range(self.width + 1)))
        text = "\n".join([header, *(line.rstrip(self.separator + " ") for line in self.lines)])
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                return pd.read_csv(
                    io.BytesIO(text.encode()),
                    sep=r"\s+" if self.separator == SPACES else self.separator,
                    header=0,
                    names=range(self.width + 1),
                    skipinitialspace=True,
                    **options,
                )
        except ValueError:
            raise self._create_width_error(self.width) from None

    def _create_width_error(self, width: int) -> InputError:
        for number, line in zip(self.line_numbers, self.lines, strict=True):
            if (field_count := len(split_fields(line, self.separator))) > width:
                return InputError(
                    f"{self.path.name!r}, line {number}: {line[:40]!r} has {field_count} fields where "
                    f"{width} are expected. Correct the line; with decimal commas, separate the fields by "
                    "semicolons."
                )
        return InputError(f"{self.path.name!r} has a quotation mark that is never closed. Remove it.")


def read_table(file: str | os.PathLike[str], *, sheet: str | None = None) -> Table:
    """Read a spreadsheet, or text whose fields are separated by commas, semicolons, tabs, bars or blanks.

    Parameters
    ----------
    file
        The path of the file.
    sheet
        The sheet of a workbook to read. Required if several sheets contain numbers.

    Returns
    -------
    Table
        The data lines and the header. Columns are parsed on first use.

    Raises
    ------
    InputError
        If the file is missing, above 1 GB or not a table. `NoRowsError` if it has no numeric rows.
    """
    path = Path(file)
    if path.suffix.lower() not in SPREADSHEET_SUFFIXES:
        return _parse_table(path, read_text(path))
    check_file(path)
    text, unused_sheets = read_sheet(path, sheet)
    return replace(_parse_table(path, text), unused_sheets=unused_sheets)


def _parse_table(path: Path, text: str) -> Table:
    all_lines = text.split("\n")
    line_numbers = [
        n for n, line in enumerate(all_lines, 1) if line[:1].isdigit() or not _SKIPPED_LINE.match(line)
    ]
    if len(line_numbers) > 2 and _TOTAL_ROW.match(all_lines[line_numbers[-1] - 1]):
        line_numbers.pop()
    lines = [all_lines[number - 1] for number in line_numbers]
    sample = lines[len(lines) // 2 :: max(1, len(lines) // (2 * _SAMPLE_LINES))]
    try:
        separator = find_separator(sample)
        first_row = _find_first_row(lines, sample, separator) if lines else None
        if first_row is None:
            raise NoRowsError(path, "".join(lines[-1:]))
        preamble = all_lines[: line_numbers[first_row] - 1]
        comments = [line[mark.end() :].strip('#% "') for line in preamble if (mark := _COMMENT.match(line))]
        # NumPy and NEST write the header as a comment.
        head = lines[:first_row] or [comment for comment in comments[-1:] if not re.search("[:=]", comment)]
        if separator == "," and _has_decimal_commas(path, head, lines[first_row:]):
            separator = SPACES
        width_sample = [
            lines[first_row],
            *lines[max(first_row, len(lines) // 2) :: max(1, len(lines) // _SAMPLE_LINES)],
        ]
        widths = [len(split_fields(line, separator)) for line in width_sample]
        width = max(set(widths), key=lambda n: (widths.count(n), n))
        names = parse_column_names(head, separator, width)
    except csv.Error as error:
        raise InputError(f"{path.name!r} is not a table ({error}). Save it as CSV.") from None
    width = max(width, len(names)) if names else max(widths)
    if (
        names and first_row and lines.count(header := lines[first_row - 1]) > 1
    ):  # concatenated files repeat it
        line_numbers[first_row:] = [
            number for number in line_numbers[first_row:] if all_lines[number - 1] != header
        ]
        lines = [all_lines[number - 1] for number in line_numbers]
    head, data_lines = lines[:first_row], lines[first_row:]
    return Table(path, separator, head, comments, names, width, data_lines, line_numbers[first_row:])


def read_text(path: Path) -> str:
    check_file(path)
    if (size := path.stat().st_size) > MAX_TEXT_BYTES:
        raise InputError(
            f"{path.name!r} has {size / 1e9:.1f} GB, and the limit for text is "
            f"{MAX_TEXT_BYTES / 1e9:.0f} GB. Save it as NPZ or NWB."
        )
    data = path.read_bytes()
    text = data.decode(json.detect_encoding(data), errors="backslashreplace")
    if "\0" in text:
        raise InputError(f"{path.name!r} is not plain text: it holds NUL bytes. Save it as CSV.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def check_file(path: Path) -> None:
    if not path.is_file():
        problem = "is not a regular file" if path.exists() else "does not exist"
        raise InputError(f"{str(path)!r} {problem}. Check the path.")


def _find_first_row(lines: list[str], sample: list[str], separator: str) -> int | None:
    first_rows = [split_fields(line[:2000], separator) for line in lines[:_MAX_HEADER_LINES]]
    return find_first_data_row(first_rows, [split_fields(line[:2000], separator) for line in sample])


def _has_decimal_commas(path: Path, head: list[str], lines: list[str]) -> bool:
    """Return whether lines such as ``12,5`` are one column of decimals, and not two of integers."""
    sample = [line.strip() for line in lines[:1000]]
    pairs = [re.fullmatch(r"-?\d+(?:,(\d+)(?:[eE][-+]?\d+)?)?", line) for line in sample]
    fractions = [pair[1] for pair in pairs if pair]
    if len(fractions) < 0.9 * len(sample) or (head and len(split_fields(head[-1], ",")) == 2):
        return False
    if any(re.match(r"0\d", fraction or "") for fraction in fractions) or fractions.count(None) > 1:
        return True
    if not (np.diff(parse_decimals(sample)) < 0).any():
        if head:
            return True
        raise InputError(
            f"{path.name!r}: {sample[0]!r} could be one number with a decimal comma, or two columns. "
            "Add a header line that names each column."
        )
    return bool(head) and bool(split_name_and_unit(head[-1])[1])


def parse_decimals(fields: list[str]) -> np.ndarray:
    """Parse numbers in any locale's notation. A field that is not a number gives NaN."""
    import pandas as pd

    text = "\0".join(fields).replace("\u2212", "-")
    for mark, is_space in (("\u00a0", True), ("\u202f", True), (".", False), (",", False)):
        # A comma or point marks thousands only where the other one, or a second group, follows it.
        group = rf"(?<=\d){re.escape(mark)}(?=\d{{3}}(?!\d))"
        if mark in text and (is_space or re.search(rf"{group}\d{{3}}[.,]\d", text)):
            text = re.sub(group, "", text)
            if not is_space:
                break
    normalized = text.replace(",", ".").split("\0") if fields else []
    return np.array(pd.to_numeric(np.array(normalized, dtype=object), errors="coerce"), dtype=float)
