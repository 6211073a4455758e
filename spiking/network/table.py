"""A read-only mapping of named items that prints as a table."""

from collections.abc import Iterable, Iterator, Mapping
from html import escape
from typing import Protocol

from spiking.errors import InputError, create_unknown_name_error


class TableItem(Protocol):
    @property
    def name(self) -> str: ...

    def format_row(self) -> Mapping[str, str]: ...


class Table[T: TableItem](Mapping[str, T]):
    """Items by name, in order. ``kind`` names them in error messages."""

    def __init__(self, kind: str, items: Iterable[T]) -> None:
        self._kind = kind
        self._items: dict[str, T] = {}
        for item in items:
            if item.name in self._items:
                raise InputError(f"The network has more than one {kind} named {item.name!r}.")
            self._items[item.name] = item

    def __getitem__(self, name: str) -> T:
        if name not in self._items:
            raise create_unknown_name_error(self._kind, name, self._items)
        return self._items[name]

    def __contains__(self, name: object) -> bool:
        return name in self._items

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        columns = [
            [cell.ljust(max(map(len, column))) for cell in column] for column in self._format_columns()
        ]
        return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True)) or f"No {self._kind}s"

    def _repr_html_(self) -> str:
        rows = (
            "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row)
            for index, row in enumerate(zip(*self._format_columns(), strict=True))
            for tag in ["td" if index else "th"]
        )
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"

    def _format_columns(self) -> list[list[str]]:
        """Return each column that is not empty, with its header first."""
        rows = [item.format_row() for item in self._items.values()]
        columns = [[header, *(row[header] for row in rows)] for header in (rows[0] if rows else ())]
        return [column for column in columns if any(column[1:])]
