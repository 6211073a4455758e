"""Rewrites the manual's parameter tables from the parameters themselves.

Usage: update_docs.py [--check] [PAGE]...

A table stands between ``<!-- parameters: EXPERIMENT -->`` and ``<!-- end -->``. It leaves out the rows that
an earlier table on the same page has already given.
"""

import re
import sys
from pathlib import Path

from spiking.registry import find_experiment

BLOCK = re.compile(r"(<!-- parameters: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
HEADER = ["| Parameter | Default | Range | Meaning | Origin |", "| --- | --- | --- | --- | --- |"]


def update_tables(page: str) -> str:
    seen_rows = set()

    def format_table(block: re.Match[str]) -> str:
        rows = [row for row in find_experiment(block[2]).parameters.iterate_rows() if row not in seen_rows]
        seen_rows.update(rows)
        cells = [[f"`{name}`", *(text.replace("|", r"\|") for text in rest)] for name, *rest in rows]
        lines = HEADER + [f"| {' | '.join(row)} |" for row in cells] if rows else []
        return "".join([block[1], *(f"{line}\n" for line in lines), block[3]])

    return BLOCK.sub(format_table, page)


def main(arguments: list[str]) -> int:
    pages = [Path(name) for name in arguments if name != "--check"]
    stale = []
    for page in pages or sorted((Path(__file__).parents[1] / "docs").rglob("*.md")):
        old = page.read_text(encoding="utf-8")
        if (new := update_tables(old)) == old:
            continue
        if "--check" in arguments:
            stale.append(page)
            print(f"{page} is out of date. Run scripts/update_docs.py.")
        else:
            page.write_text(new, encoding="utf-8")
    return int(bool(stale))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
