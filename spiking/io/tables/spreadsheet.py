"""Conversion of a workbook's sheet to tab-separated text, so that one parser reads every table."""

import re
from pathlib import Path

from spiking.errors import InputError

SPREADSHEET_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


class SeveralSheetsError(InputError):
    """A workbook in which each of ``sheets`` has data."""

    def __init__(self, path: Path, sheets: list[str]) -> None:
        super().__init__(
            f"{path.name!r} has data in the sheets {', '.join(map(repr, sheets))}. Save one of them as a "
            "file of its own or, for a recording, choose one with --variable."
        )
        self.sheets = sheets


def read_sheet(path: Path, sheet: str | None) -> tuple[str, tuple[str, ...]]:
    """Return the text of ``sheet``, or of the only sheet with numbers, and the other non-empty sheets' names.

    Each row becomes one line, so line numbers in error messages are row numbers.
    """
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as workbook:
            worksheets = (
                workbook.get_sheet_by_name(n, load_merged_cells=False) for n in workbook.sheet_names
            )
            sheets = {each.name: each.to_python(skip_empty_area=False) for each in worksheets if each.height}
    except CalamineError as error:
        raise InputError(f"{path.name!r} is damaged or not a workbook ({error}). Save it again.") from error
    if sheet is None:
        data_sheets = [
            name
            for name, rows in sheets.items()
            if any(isinstance(value, int | float) for row in rows for value in row)
        ] or list(sheets)
        if len(data_sheets) > 1:
            raise SeveralSheetsError(path, data_sheets)
        sheet = "".join(data_sheets)
    rows = sheets.pop(sheet, [])
    first_column = min(
        (next(k for k, v in enumerate(row) if v != "") for row in rows if set(row) != {""}), default=0
    )
    return "\n".join("\t".join(map(_format_cell, row[first_column:])) for row in rows), tuple(sheets)


def _format_cell(value: object) -> str:
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return re.sub(r'[\s"\0]+', " ", str(value))
