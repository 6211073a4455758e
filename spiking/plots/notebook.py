"""A run's view in a notebook. It needs no Matplotlib, so it appears at once."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import islice
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spiking.result import Run

MAX_CONDITION_ROWS, MAX_NAME_COUNT = 10, 12


def format_run_html(run: Run) -> str:
    conditions = [
        (name, sum(map(len, each.spikes.values())), *map(_join_names, (each.rates, each.traces, each.epochs)))
        for name, each in islice(run.conditions.items(), MAX_CONDITION_ROWS)
    ]
    omitted_count = len(run.conditions) - len(conditions)
    metrics = [
        (name, f"{value:.4g}" if isinstance(value, float) else value) for name, value in run.metrics.items()
    ]
    tables: dict[str, tuple[Sequence[str], Sequence[Sequence[object]]]] = {
        "Metrics": (("metric", "value"), metrics),
        "Parameters": (("parameter", "value"), list(run.parameters.items())),
        "Edits": (("edit",), [(edit,) for edit in run.edits]),
    }
    return "".join(
        [
            f"<p><b>{escape(run.experiment)}</b>, {escape(run.form)} form, seed {escape(str(run.seed))}</p>",
            _format_table(("condition", "spikes", "populations", "traces", "epochs"), conditions),
            f"<p>and {omitted_count} more conditions</p>" * bool(omitted_count),
            *(
                f"<details><summary>{title} ({len(rows)})</summary>{_format_table(header, rows)}</details>"
                for title, (header, rows) in tables.items()
                if rows
            ),
        ]
    )


def _join_names(names: Iterable[str]) -> str:
    first = list(islice(names, MAX_NAME_COUNT + 1))
    return ", ".join(first[:MAX_NAME_COUNT]) + ", ..." * (len(first) > MAX_NAME_COUNT)


def _format_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    body = "".join(f"<tr>{''.join(f'<td>{escape(str(cell))}</td>' for cell in row)}</tr>" for row in rows)
    return f"<table><tr>{''.join(f'<th>{name}</th>' for name in header)}</tr>{body}</table>"
