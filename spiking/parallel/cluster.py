"""Runs tasks on a Dask cluster, whose workers may come and go and need share no disk."""

import warnings
from collections.abc import Callable, Generator, Hashable, Mapping
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import cached_property
from typing import Any
from uuid import uuid4

from spiking.errors import InputError, SpikingError
from spiking.parallel.tasks import Arguments, Executor, Failure, ResultStream, WorkerError

try:
    import distributed
except ImportError:
    raise InputError(
        "--scheduler needs Dask. Install the 'cluster' extra: pip install '.[cluster]' in the checkout."
    ) from None

CONNECT_TIMEOUT_S = 10


class ClusterExecutor(Executor):
    """``scheduler`` is an address, a Dask cluster or a Dask client. It is contacted for the first task."""

    def __init__(self, scheduler: Any) -> None:
        self._scheduler, self._resources = scheduler, ExitStack()

    @cached_property
    def _client(self) -> distributed.Client:
        return self._resources.enter_context(_connect_client(self._scheduler))

    def run[K: Hashable](
        self, call: Callable[[Arguments], Any], tasks: Mapping[K, Arguments]
    ) -> ResultStream[K]:
        killed_keys = yield from _run_batch(self._client, call, tasks)
        # Dask blames a worker's death on every task assigned to it, queued ones too. Run each of these
        # alone, so that only a task that kills its workers fails.
        for key in killed_keys:
            if len(tasks) == 1 or (yield from _run_batch(self._client, call, {key: tasks[key]})):
                yield key, Failure("Each worker that tried this run died. It may need more memory or time.")

    def close(self) -> None:
        self._resources.close()


def _run_batch[K: Hashable](
    client: Any, call: Callable[[Arguments], Any], tasks: Mapping[K, Arguments]
) -> Generator[tuple[K, Any], None, list[K]]:
    """Yield each task's key and result, and return the keys of the tasks whose workers died."""
    # The call, with any weights bound to it, is sent once. The scheduler keeps a task's arguments, whereas
    # scattered data would be lost with the workers that hold it. A reused key would get the earlier call.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        shared = client.submit(lambda: call, key=f"setup-{uuid4().hex}")
    futures = client.map(_run_task, [shared] * len(tasks), list(tasks.values()), pure=False)
    keys, killed_keys = dict(zip(futures, tasks, strict=True)), []
    try:
        for future in distributed.as_completed(futures, loop=client.loop):
            if future.status == "error" and isinstance(future.exception(), distributed.KilledWorker):
                killed_keys.append(keys[future])
            else:
                yield keys[future], _get_result(future)
    finally:
        for future in [*futures, shared]:
            future.release()
    return killed_keys


def _connect_client(scheduler: Any) -> AbstractContextManager[Any]:
    if isinstance(scheduler, distributed.Client):
        return nullcontext(scheduler)
    advice = "Give a running scheduler's address, such as tcp://node1:8786."
    if not scheduler:  # Dask would start a cluster of its own
        raise InputError(f"--scheduler {scheduler!r} is empty. {advice}")
    try:
        return distributed.Client(scheduler, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler!r} ({error}). {advice}") from None


def _run_task(call: Callable[[Arguments], Any], arguments: Arguments) -> Any:
    return call(arguments)


def _get_result(future: Any) -> Any:
    try:
        return future.result()
    except CancelledError as error:
        raise WorkerError("The scheduler was lost. Repeat the command to resume.") from error
    except SpikingError as error:
        raise WorkerError(f"On a worker: {error}") from error
    except Exception as error:
        raise WorkerError(
            f"The cluster cannot run the tasks ({error!r}). Install the same packages there as here."
        ) from error
