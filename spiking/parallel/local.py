"""Runs tasks in processes on this machine."""

import os
import signal
import threading
import time
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import BrokenExecutor, as_completed
from typing import Any

from spiking.parallel.tasks import Arguments, Executor, ResultStream, WorkerError

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class LocalExecutor(Executor):
    """Up to ``worker_count`` processes, which start when there is more than one task for them."""

    def __init__(self, worker_count: int) -> None:
        self._worker_count = worker_count
        self._pool: Any = None

    def run[K: Hashable](
        self, call: Callable[[Arguments], Any], tasks: Mapping[K, Arguments]
    ) -> ResultStream[K]:
        if min(self._worker_count, len(tasks)) < 2:
            yield from ((key, call(arguments)) for key, arguments in tasks.items())
            return
        # Unlike the standard library's pool, this one does not run the caller's script again in each worker.
        from joblib.externals.loky import ProcessPoolExecutor

        self._pool = self._pool or ProcessPoolExecutor(
            self._worker_count, initializer=_initialize_worker, initargs=(os.getpid(),), env=_ONE_THREAD
        )
        try:
            keys = {self._pool.submit(call, arguments): key for key, arguments in tasks.items()}
            for future in as_completed(keys):
                yield keys[future], future.result()
        except BrokenExecutor as error:
            raise WorkerError(
                "A worker was killed, perhaps for lack of memory. Repeat the command with fewer --jobs."
            ) from error

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)


def _initialize_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def watch_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.25)
        os._exit(1)

    signal.signal(signal.SIGINT, lambda *_: None)
    threading.Thread(target=watch_parent, daemon=True).start()
