"""The interface of an executor, and what its tasks take and give."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from spiking.errors import SpikingError

type Arguments = tuple[Any, ...]
type ResultStream[K] = Generator[tuple[K, Any]]
"""Each task's key and result, as it ends."""


class WorkerError(SpikingError):
    """A fault of the workers and not of one task, so there is no use in going on."""


@dataclass(frozen=True)
class Failure:
    """Stands for the result of a task that failed."""

    cause: str


class Executor(ABC):
    """Runs batches of independent tasks. Its workers live until ``close``."""

    @abstractmethod
    def run[K: Hashable](
        self, call: Callable[[Arguments], Any], tasks: Mapping[K, Arguments]
    ) -> ResultStream[K]:
        """Yield each task's key and ``call(arguments)``, in any order."""

    @abstractmethod
    def close(self) -> None:
        """Release the workers, and stop any task that is still running."""
