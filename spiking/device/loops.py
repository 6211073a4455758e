"""Chooses the loops of state updates, thresholds and summed variables, and renders their bodies."""

from typing import Any

import numpy as np
from brian2 import get_device

from spiking.device.loop_body import LOOP_INDEX, Access, Addressing, LoopBody, SharedState
from spiking.device.sharing import register_shared_update

MIN_DIVISIBLE_SIZE = 1024
"""A smaller group is never divided between threads."""
_SMALL_LOOP_MAX_ACCESSES = 24
_CELL_INDICES = ("_presynaptic_idx", "_postsynaptic_idx")
# These neither trap nor slow down on the meaningless values in an array's padding.
_BRANCH_FREE_CALLS = {
    *("spiking::exp", "spiking::expm1", "spiking::_exprel", "spiking::count_steps"),
    *("_step_factor", "_inverse_exprel", "_clip", "_brian_abs", "_sign", "int_", "sqrt"),
}


class _SynapticLoop:
    """A loop that can replace index look-ups by the variables ``_source_`` and ``_target_``."""

    def __init__(self, body: LoopBody, target_array: str | None) -> None:
        self.body = body
        self.cell_indices = [index for index in body.indices if index.name in _CELL_INDICES]
        self.target_array = target_array or (self.cell_indices[0].array if self.cell_indices else "")
        self.source_array = next((i.array for i in self.cell_indices if i.array != self.target_array), None)
        self.target_pointer = f"_ptr{self.target_array}"
        self.source_pointer = f"_ptr{self.source_array}" if self.source_array else "nullptr"

    def _address_cells(self, access: Access) -> str | None:
        cells = {self.source_array: "_source_", self.target_array: "_target_"}
        return cells.get(access.array) if access.index == LOOP_INDEX else None


class UpdateLoop(_SynapticLoop):
    """The loop of a state update or of ``run_regularly``.

    Its ``kind`` is ``"blocks"`` of consecutive elements, ``"segments"`` of synapses onto consecutive cells,
    or ``"scalar"``.
    """

    def __init__(self, body: LoopBody, size: Any, shared_state: SharedState | None) -> None:
        super().__init__(body, None)
        self.flags = list(
            dict.fromkeys(a for a in body.accesses if a.c_type == "char" and a.index == LOOP_INDEX)
        )
        target_indices = [index.name for index in self.cell_indices[:1]]
        if body.is_pure and body.is_independent() and (not self.cell_indices or self.flags or body.draws):
            self.kind = "blocks"
        elif body.is_pure and target_indices and body.is_independent(*target_indices) and not body.draws:
            self.kind = "segments"
        else:
            self.kind = "scalar"
        self.patterns = ["diagonal", "row"] if self.source_array else ["diagonal"]
        self.is_divisible = (
            self.kind == "blocks"
            and not body.has_side_effects
            and (size.array or size.value >= MIN_DIVISIBLE_SIZE)
        )
        self.shared_state = register_shared_update(body, shared_state)

        # Two vectors per iteration are fastest for a small model, and one for a large model.
        is_small = len(body.accesses) <= _SMALL_LOOP_MAX_ACCESSES
        self.flag_type = "int32_t" if is_small else "int64_t"
        can_overrun = (
            not size.array
            and size.value >= 8
            and body.calls <= _BRANCH_FREE_CALLS
            and all(access.index == LOOP_INDEX and access.size == size.value for access in body.accesses)
        )
        self.multiple = (16 if is_small else 8) if can_overrun else 1
        """The loop runs on into the arrays' padding up to a multiple of this, and so needs no remainder."""

    def render_block(self) -> str:
        def address_block(access: Access) -> str | None:
            if access in self.flags:
                return f"_wide_{access.name}[_k_]"
            if access.index == LOOP_INDEX and access.c_type == "double" and access.size is not None:
                return f"((double *)(_base_ + _offset{access.array}))[_k_ + {access.offset}]"
            return None

        return self.body.render(address_block)

    def render_segment(self) -> str:
        return self.body.render(self._address_cells)


class ThresholdLoop:
    """The loop that finds a group's events."""

    def __init__(self, body: LoopBody, size: Any) -> None:
        sees_other_events = any(
            access.index != LOOP_INDEX and access.array.endswith(("_not_refractory", "_lastspike"))
            for access in body.loads
        )
        self.is_vectorised = body.is_pure and not body.has_side_effects and not sees_other_events
        self.is_divisible = size.value >= MIN_DIVISIBLE_SIZE


class SumLoop(_SynapticLoop):
    """The loop of a summed variable."""

    def __init__(self, body: LoopBody, summed: Any, index: Any, shared_state: SharedState | None) -> None:
        super().__init__(body, get_device().get_array_name(index))
        self.sum_array = get_device().get_array_name(summed)
        self.sum_pointer = f"_ptr{self.sum_array}"
        body.usage.writes.add(self.sum_array)
        self.is_vectorised = (
            body.is_pure
            and not body.draws
            and all(access.array != self.sum_array for access in body.accesses)
        )
        self.patterns = ["diagonal", "row", "column"] if self.source_array else ["diagonal", "column"]
        self.synaptic_loads = [load for load in body.loads if load.index == LOOP_INDEX]
        self.row_loads = [
            each for each in body.accesses if each.index == LOOP_INDEX and not self._address_cells(each)
        ]
        """Everything that a loop over segments reads by synapse index."""
        # A tile reads whole vectors of padded arrays, and copies of synaptic arrays.
        can_use_tiles = (
            self.source_array
            and not summed.dynamic
            and summed.dtype == np.float64
            and len(self.cell_indices) == len(body.indices)
            and all(load.c_type == "double" for load in body.loads)
            and all(
                load.index == LOOP_INDEX or (load.index in _CELL_INDICES and load.size) for load in body.loads
            )
        )
        conditions = [f"!_writer_count{load.array}" for load in self.synaptic_loads] or ["true"]
        self.tile_condition = " && ".join(conditions) if can_use_tiles else "false"

        self.shared_state, self.shared_arrays = None, frozenset[str]()
        if (
            self.is_vectorised
            and shared_state
            and any(load.array in shared_state.arrays for load in self.synaptic_loads)
        ):
            body.usage.shared_state = shared_state
            self.shared_state, self.shared_arrays = shared_state.name, shared_state.arrays
            self.shared_sources = f"_dynamic{shared_state.sources}"

    def render_segment(self, shared_index: str = LOOP_INDEX) -> str:
        return self.body.render(self._address_shared(shared_index, self._address_cells))

    def render_shared(self, shared_index: str) -> str:
        return self.body.render(self._address_shared(shared_index, lambda _: None))

    def render_tile(self) -> str:
        return self.body.render(
            lambda access: (
                f"_sorted_{access.name}[_slot_]"
                if access in self.synaptic_loads
                else self._address_cells(access)
            )
        )

    def _address_shared(self, shared_index: str, default: Addressing) -> Addressing:
        return lambda access: (
            access.format_element(shared_index) if access.array in self.shared_arrays else default(access)
        )
