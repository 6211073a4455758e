"""The memory layout of a project's arrays, and the code objects that may write to each."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from brian2.utils.stringtools import get_identifiers

from spiking.device.loop_body import ArrayUsage
from spiking.device.sharing import find_sharings

CACHE_LINE_BYTES = 64


@dataclass(frozen=True)
class Packing:
    """Synaptic arrays that are interleaved during a run, since ``pathway`` visits synapses out of order."""

    pathway: str
    arrays: list[str]


class ArrayLayout:
    """Arrays of fixed size in one block of memory, with a cache line of padding on either side of each.

    A loop over fifty arrays then needs one register for their addresses, and may run a full vector
    past either end of an array.
    """

    def __init__(self, device: Any) -> None:
        self.offsets: dict[str, int] = {}
        self.byte_count = CACHE_LINE_BYTES
        for variable, name in sorted(device.arrays.items(), key=lambda item: item[1]):
            if not variable.dynamic:
                self.offsets[name] = self.byte_count
                line_count = -(-variable.size * np.dtype(variable.dtype).itemsize // CACHE_LINE_BYTES) + 1
                self.byte_count += CACHE_LINE_BYTES * (
                    line_count | 1
                )  # an odd stride avoids cache set conflicts

        runs = [
            _list_usages(device, arguments[1])
            for action, arguments in device.main_queue
            if action == "run_network"
        ]
        self.writer_counts = Counter[str]()
        """The most code objects that may write to each array in any one run."""
        for usages in runs:
            self.writer_counts |= Counter(
                array
                for usage in usages
                for array in (device.arrays.values() if usage.is_opaque else usage.writes)
            )
        self.shared_states = sorted(
            {each.shared_state.name for each in device.array_usages.values() if each.shared_state}
        )
        self.batched_arrays = sorted(
            {name for each in device.array_usages.values() for name in each.batched_arrays}
        )
        scheduled_usages = [usage for usages in runs for usage in usages]
        self.sharings = find_sharings(scheduled_usages, self.writer_counts)
        self.packings = _find_packings(scheduled_usages) if device.defers_state else []


def _find_packings(usages: list[ArrayUsage]) -> list[Packing]:
    """Return the variables of each ``on_post`` pathway that nothing but batches touch during a run."""
    if any(usage.is_opaque for usage in usages):
        return []
    excluded_arrays = set[str]()
    for usage in usages:
        excluded_arrays |= (usage.reads | usage.writes) - (
            usage.batched_arrays if usage.is_packable else set()
        )
    packings = []
    for usage in usages:
        if usage.is_postsynaptic and len(arrays := usage.batched_arrays - excluded_arrays) > 1:
            packings.append(Packing(usage.pathway, sorted(arrays)))
            excluded_arrays |= arrays
    return packings


def _list_usages(device: Any, run_lines: list[str]) -> list[ArrayUsage]:
    identifiers = get_identifiers("\n".join(run_lines))
    return [usage for name, usage in device.array_usages.items() if f"_run_{name}" in identifiers]
