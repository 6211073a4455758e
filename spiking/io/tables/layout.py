"""Detection of a text table's separator, first data row and header."""

import csv
import re
import unicodedata
from collections.abc import Sequence

SPACES = " "
"""The separator of a table whose fields are separated by any run of blanks."""

MISSING_VALUES = frozenset({"", "nan", "na", "n/a", "#n/a", "none", "null"})

_NUMBER = re.compile(r"[-+\u2212]?(\d[\d.,\u00a0\u202f]*|[.,]\d+|inf)(e[-+]?\d+)?", re.I)
_MALFORMED_NUMBER = re.compile(r"[-+\u2212(]?\.?\d\S*( \w{1,2})?|#\S+")
_BLANK_FIELD = re.compile(r'"([^"]*)"|([^ \t]+(?: +[(\[][^)\]]*[)\]])?)')
_BRACKETED = re.compile(r"(.*?)[(\[]\s*(?:in )?([^)\]]*?)\s*[)\]]\.?")
_UNIT_SPELLINGS = {
    "s": "s sec secs second seconds",
    "ms": "ms msec msecs millisecond milliseconds millis",
    "us": "us usec usecs microsecond microseconds",
    "ns": "ns nsec nanosecond nanoseconds",
    "min": "min mins minute minutes",
    "samples": "samples",
    "m": "m meter meters metre metres",
    "cm": "cm centimeter centimeters centimetre centimetres",
    "mm": "mm millimeter millimeters millimetre millimetres",
    "px": "px pixel pixels",
    "V": "v volt volts",
    "mV": "mv millivolt millivolts",
    "uV": "uv microvolt microvolts",
    "Hz": "hz",
    "kHz": "khz",
}
_UNIT_BY_SPELLING = {
    spelling: unit for unit, spellings in _UNIT_SPELLINGS.items() for spelling in spellings.split()
}
_MAX_INSPECTED_FIELDS = 40


def split_name_and_unit(header: str) -> tuple[str, str]:
    """Split a header: ``"Spike Time (msec)"`` and ``"spikeTime_ms"`` both give ``("spike time", "ms")``.

    Any text in brackets is the unit, known or not. The unit is ``""`` if there is none.
    """
    normalized = unicodedata.normalize("NFKC", header).replace("\\xb5", "u").replace("\u03bc", "u").strip()
    bracketed = _BRACKETED.fullmatch(normalized)
    name = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", bracketed[1] if bracketed else normalized)
    words = re.findall(r"[^\W_]+", name.lower())
    unit = bracketed[2] if bracketed else ""
    # A units row may repeat the unit that ends the name.
    if len(words) > 1 and words[-1] in _UNIT_BY_SPELLING:
        unit = words.pop()
    if unit and words[-1:] == ["in"]:
        words.pop()
    return " ".join(words), _UNIT_BY_SPELLING.get(unit.lower(), unit)


def is_number(field: str) -> bool:
    return bool(_NUMBER.fullmatch(field))


def split_fields(line: str, separator: str) -> list[str]:
    """Return a line's fields, without quotes, padding or trailing empty fields."""
    if separator == SPACES:
        fields = [quoted or bare for quoted, bare in _BLANK_FIELD.findall(line)]
    else:
        fields = [f.strip() for f in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def find_separator(sample: Sequence[str]) -> str:
    """Return the separator of the data lines. A comma has the lowest priority, as it may mark decimals."""
    lines = [re.sub(r'"[^"]*"', "0", line[:2000]).lstrip().rstrip(" ") for line in sample]
    counts = {candidate: sum(candidate in line for line in lines) for candidate in "\t;|,"}
    max_count = max(*counts.values(), sum(" " in line for line in lines), 1)
    separator = next((candidate for candidate, count in counts.items() if 2 * count >= max_count), SPACES)
    spaced_line_count = sum(
        bool(re.search(r"[^\s,] +-?\d+,\d+( |$)|^-?\d+,\d+ +[^\s,]", line)) for line in lines
    )
    has_single_commas = not any(re.search(r",[^\s,]*,", line) for line in lines)
    has_decimal_commas = separator == "," and has_single_commas and 2 * spaced_line_count >= len(lines)
    return SPACES if has_decimal_commas else separator


def find_first_data_row(first_rows: Sequence[list[str]], sample: Sequence[list[str]]) -> int | None:
    """Return the index of the first data row in ``first_rows``, using the column types of ``sample``.

    A row with an invalid value counts as data, so that it is reported and not skipped as a title.
    """
    width = min(max(map(len, sample)), _MAX_INSPECTED_FIELDS)
    columns = [[row[k] for row in sample if k < len(row) and row[k]] for k in range(width)]
    numeric_columns = [
        k
        for k, values in enumerate(columns)
        if values and 2 * sum(is_number(v) or v.lower() in MISSING_VALUES for v in values) >= len(values)
    ]

    def partition_fields(row: list[str]) -> tuple[list[str], list[str]]:
        fields = [row[k] for k in numeric_columns if k < len(row) and row[k].lower() not in MISSING_VALUES]
        numbers = [f for f in fields if is_number(f) or _MALFORMED_NUMBER.fullmatch(f)]
        return numbers, [f for f in fields if f not in numbers]

    def is_data(row_index: int) -> bool:
        row = first_rows[row_index]
        numbers, words = partition_fields(row)
        under_header = any(
            len(above) >= width and partition_fields(above)[1] for above in first_rows[:row_index]
        )
        if not words:
            return bool(numbers) or under_header or "nan" in map(str.lower, row)
        if numbers:  # channels may be numbered, as in "time,1,2,3"
            return under_header or row[0] in numbers or not all(map(str.isdigit, numbers))
        label_columns = [k for k in range(min(width, len(row))) if k not in numeric_columns]
        is_word_and_number = bool(re.fullmatch(r"\w+ -?\d+[.,]\d+", " ".join(row)))  # as in "about 0.5"
        return under_header and (is_word_and_number or any(row[k] in columns[k] for k in label_columns))

    def is_nan_row(row: list[str]) -> bool:
        """Trackers write NaN until they find the animal, which may take more than ``first_rows``."""
        return any(row[k].lower() == "nan" for k in numeric_columns if k < len(row)) and any(
            is_number(value) for k in numeric_columns for value in columns[k]
        )

    first = next(
        (
            row_index
            for row_index, row in enumerate(first_rows)
            if (any(map(is_number, partition_fields(row)[0])) or is_nan_row(row))
            and not partition_fields(row)[1]
        ),
        None,
    )
    while first and is_data(first - 1):
        first -= 1
    return first


def parse_column_names(head: Sequence[str], separator: str, width: int) -> tuple[str, ...]:
    """Return the names in the last line above the data, or none if that line is only a title."""
    if not head:
        return ()
    is_single_column = width == 1 and separator == SPACES
    names = [head[-1].strip(' \t",;')] if is_single_column else split_fields(head[-1], separator)
    if len(head) > 1 and names and all(_is_unit(name) for name in names):
        above = parse_column_names(head[:-1], separator, width)
        units = [name.strip("()[]-") for name in names] + [""] * len(above)
        if len(above) >= len(names):
            return tuple(f"{n} ({u})" if u else n for n, u in zip(above, units, strict=False))
    if separator == SPACES and len(names) != width:
        names = split_fields(head[-1].strip().replace("  ", "\t").replace(",", "\t"), "\t")
        names = [name for name in names if name]
        return tuple(names) if len(names) == width else ()
    return tuple(names) if len(names) >= width or 2 * len(names) >= max(width, 4) else ()


def _is_unit(field: str) -> bool:
    return field in ("", "-") or split_name_and_unit(f"({field.strip('()[]')})")[1] in _UNIT_SPELLINGS
