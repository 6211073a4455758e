"""The memory and disk that a run will need, so that one too large is refused before it starts."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from spiking.errors import InputError
from spiking.io.storage.directory import find_existing_ancestor
from spiking.parameters import Parameters

MAX_RESULT_BYTES = 4e9
_INTERPRETER_BYTES = 3e8
_REPORT_BYTES = 5e6
_COPIES_IN_MEMORY = 4  # the binary's monitors, their reply, the result and a measure's working copy
_COPIES_ON_DISK = 2  # a checkpoint or a replaced result stays until the new one is whole
_CGROUP_LIMIT_FILES = {
    "": ("sys/fs/cgroup", "memory.max"),  # cgroup v2
    "memory": ("sys/fs/cgroup/memory", "memory.limit_in_bytes"),  # cgroup v1
}
_DEFAULT_REMEDY = "Ask for a shorter duration or fewer trials"


@dataclass(frozen=True)
class ResourceEstimate:
    """In bytes."""

    memory: float
    disk: float

    def __str__(self) -> str:
        return f"{format_bytes(self.memory)} of memory and {format_bytes(self.disk)} of disk"


def estimate_resources(parameters: Parameters) -> ResourceEstimate:
    """Return the estimate for one run. Raises InputError if it is past the limit or this machine's memory."""
    return estimate_result_resources(parameters.result_bytes())


def estimate_result_resources(result: float, remedy: str = _DEFAULT_REMEDY) -> ResourceEstimate:
    """Return the estimate for a result of this many bytes. ``remedy`` ends the message of a refusal."""
    if result > MAX_RESULT_BYTES:
        raise InputError(
            f"This run would record about {format_bytes(result)}, past the limit of "
            f"{format_bytes(MAX_RESULT_BYTES)}. {remedy}."
        )
    estimate = _compute_estimate(result)
    if estimate.memory > read_memory_limit():
        raise InputError(
            f"This run needs about {format_bytes(estimate.memory)} of memory, past this machine's limit of "
            f"{format_bytes(read_memory_limit())}. {remedy}."
        )
    return estimate


def compute_max_workers(result_sizes: Iterable[float]) -> int:
    """Return how many runs with the largest of these results, in bytes, fit in memory. At least one."""
    return max(int(read_memory_limit() // _compute_estimate(max(result_sizes)).memory), 1)


def _compute_estimate(result: float) -> ResourceEstimate:
    return ResourceEstimate(
        _INTERPRETER_BYTES + _COPIES_IN_MEMORY * result, _REPORT_BYTES + _COPIES_ON_DISK * result
    )


@cache
def read_memory_limit(root: Path = Path("/")) -> int:
    """Return the physical memory in bytes, or the lower limit of a container or batch job (its cgroup)."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, path = line.split(":", 2)
        if controllers in _CGROUP_LIMIT_FILES:
            mount, name = _CGROUP_LIMIT_FILES[controllers]
            group = Path(path.lstrip("/"))
            for ancestor in (group, *group.parents):
                with suppress(OSError, ValueError):  # no such file, or "max"
                    limits.append(int((root / mount / ancestor / name).read_text()))
    return min(limits)


def check_disk(directory: Path, size: float) -> None:
    free = shutil.disk_usage(find_existing_ancestor(directory)).free
    if size > free:
        raise InputError(
            f"The result needs about {format_bytes(size)}, and the disk of {str(directory)!r} has "
            f"{format_bytes(free)} free. Free some space, or choose another directory."
        )


def format_bytes(size: float) -> str:
    return f"{size / 1e6:.0f} MB" if size < 1e9 else f"{size / 1e9:,.1f} GB"
