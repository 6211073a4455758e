"""Progress on standard error: a bar in a terminal or notebook, and occasional lines in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

type Advance = Callable[[float], None]
"""Takes the fraction done."""

LOG_PERIOD_S = 30
_is_tracking = ContextVar("is_tracking", default=False)


@contextmanager
def track_progress(label: str, *, visible: bool = True) -> Iterator[Advance]:
    """Show one job's progress. Jobs inside it show none, and ``visible=False`` silences them all."""
    is_visible = visible and not _is_tracking.get()
    token = _is_tracking.set(True)
    try:
        if not is_visible:
            yield lambda fraction: None
        elif (console := Console(stderr=True)).is_terminal or console.is_jupyter:
            text = TextColumn("{task.description}", markup=False)
            columns = text, BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
            with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
                task = bar.add_task(label, total=1)
                yield lambda fraction: bar.update(task, completed=fraction)
        else:
            yield _create_logger(label)
    finally:
        _is_tracking.reset(token)


def _create_logger(label: str) -> Advance:
    due = time.monotonic() + LOG_PERIOD_S

    def log(fraction: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + LOG_PERIOD_S
            print(f"{label}: {fraction:.0%}", file=sys.stderr, flush=True)

    return log
