"""Runs independent tasks in this process, in several, or on a Dask cluster."""

import json
from collections.abc import Callable, Container, Hashable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from spiking.compilation.sources import Dependencies
from spiking.compilation.toolchain import get_toolchain
from spiking.errors import InputError, SpikingError
from spiking.io.storage.files import generate_numbered_names
from spiking.io.storage.writing import write_json
from spiking.parallel.local import LocalExecutor
from spiking.parallel.tasks import Arguments, Executor, Failure, WorkerError
from spiking.parameters import validate_integer
from spiking.progress import track_progress

MAX_JOBS = 1000
_verified_code: dict[str, Dependencies] = {}


def open_executor(jobs: int | None, scheduler: Any = None, max_workers: int = MAX_JOBS) -> closing[Executor]:
    """Return an executor as a context manager: on ``scheduler``, or else with ``jobs`` local processes.

    None is one for each core. ``max_workers`` is how many tasks fit in memory, or how many there are.
    """
    if scheduler is not None:
        if jobs is not None:
            raise InputError(f"jobs={jobs!r} has no effect on a cluster, whose workers decide. Leave it out.")
        from spiking.parallel.cluster import ClusterExecutor

        return closing(ClusterExecutor(scheduler))
    return closing(LocalExecutor(min(resolve_worker_count(jobs), max_workers)))


def resolve_worker_count(jobs: int | None) -> int:
    from joblib import cpu_count

    return cpu_count() if jobs is None else min(validate_integer("jobs", jobs, 1, MAX_JOBS), 4 * cpu_count())


def verify_code(experiment: str, find_code: Callable[[], Dependencies], expected_digest: str) -> None:
    """A task calls this, so that its result is never stored under the key of other code."""
    # New imports come with an edit of a listed file, so a list that matched once can be reused.
    code = _verified_code.get(expected_digest) or find_code()
    if code.compute_source_digest() != expected_digest:
        raise WorkerError(
            f"The code that runs {experiment} is not what the command began with. Use one version throughout."
        )
    _verified_code[expected_digest] = code


def run_tasks[K: Hashable](
    label: str,
    function: Callable[..., Any],
    tasks: Mapping[K, Arguments],
    executor: Executor,
    *,
    on_result: Callable[[K, Any], None] | None = None,
) -> dict[K, Any]:
    """Return ``function(*arguments)`` for each task, in the tasks' order, under one progress bar.

    ``on_result`` is given each result as it arrives. An exception stops all tasks.
    """
    if not tasks:
        return {}
    stream = executor.run(partial(_call_without_progress, function), tasks)
    results = {}
    with track_progress(label) as report_progress, closing(stream):
        for key, result in stream:
            if on_result:
                on_result(key, result)
            results[key] = result
            report_progress(len(results) / len(tasks))
    return {key: results[key] for key in tasks}


def run_unfinished(
    label: str,
    function: Callable[..., dict[str, Any]],
    tasks: Mapping[str, Arguments],
    store: Path | None,
    executor: Executor,
    *,
    on_result: Callable[[str, dict[str, Any]], None] | None = None,
    stale_keys: Container[str] = (),
) -> tuple[dict[str, Any], int]:
    """Like ``run_tasks``, but each result is kept as the JSON file ``store / key``, and not computed twice.

    A task that raises gives a ``Failure``, which is not stored. ``on_result`` sees each new result before it
    is stored, and ``stale_keys`` are run again. Also returns how many results were reused.
    """
    stored = {}
    for key in tasks:
        if store and key not in stale_keys and (store / key).exists():
            try:
                stored[key] = json.loads((store / key).read_bytes())
            except ValueError:
                _rename_corrupt_file(store / key)

    def save_result(key: str, result: Any) -> None:
        if on_result and not isinstance(result, Failure):
            on_result(key, result)
        if store and not isinstance(result, Failure):
            (store / key).parent.mkdir(parents=True, exist_ok=True)
            write_json(store / key, result)

    unfinished = {key: arguments for key, arguments in tasks.items() if key not in stored}
    computed = run_tasks(
        label,
        partial(_catch_failure, function),
        unfinished,
        executor,
        on_result=save_result,
    )
    return stored | computed, len(stored)


def _rename_corrupt_file(path: Path) -> None:
    """Free ``path`` for a recomputed result. The file is kept, because a user may have edited it."""
    candidates = map(path.with_name, generate_numbered_names(f"{path.name}.corrupt"))
    path.rename(next(candidate for candidate in candidates if not candidate.exists()))


def _call_without_progress(function: Callable[..., Any], arguments: Arguments) -> Any:
    with track_progress("", visible=False):
        return function(*arguments)


def _catch_failure(function: Callable[..., Any], *arguments: Any) -> Any:
    get_toolchain()  # without a compiler every task would fail, so that is not caught
    try:
        return function(*arguments)
    except WorkerError:
        raise
    except Exception as error:
        kind = "" if isinstance(error, SpikingError) else f"{type(error).__name__}: "
        return Failure(kind + " ".join(str(error).split()))
