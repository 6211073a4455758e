"""Chooses the loop that runs a pathway's statements, and renders its bodies."""

from dataclasses import dataclass, replace
from typing import Any

from brian2 import Subgroup, Synapses, get_device

from spiking.device.loop_body import LOOP_INDEX, Access, Assignment, LoopBody, SharedState
from spiking.device.loops import MIN_DIVISIBLE_SIZE
from spiking.device.sharing import split_shared_update

# One of these costs more than gathering a batch of synapses for vector instructions.
_COSTLY_CALLS = {"spiking::exp", "spiking::expm1", "spiking::_exprel", "log", "tanh", "sin", "cos", "**"}


@dataclass(frozen=True)
class PathwayDeclaration:
    """The arguments of a ``spiking::Pathway``."""

    name: str
    sources: str
    targets: str
    start: int
    stop: int
    group_size: int
    """The size of the whole target group, or 0 if the targets are synapses."""

    @property
    def index_type(self) -> str:
        return "uint16_t" if 0 < self.group_size <= 2**16 else "int32_t"


def describe_pathway(pathway: Any) -> PathwayDeclaration:
    group = pathway.target.source if isinstance(pathway.target, Subgroup) else pathway.target
    return PathwayDeclaration(
        pathway.name,
        get_device().get_array_name(pathway.synapse_sources, access_data=False),
        get_device().get_array_name(pathway.synapse_targets, access_data=False),
        pathway.source.start,
        pathway.source.stop,
        0 if isinstance(group, Synapses) else len(group),
    )


class DeliveryLoop:
    """The loop of ``on_pre`` or ``on_post``.

    Its ``kind`` is ``"bundles"`` for a scalar loop over each spike's targets, ``"batches"`` for a vector loop
    whose increments of cell variables are added afterwards, or ``"scalar"`` for Brian2's own statements.
    """

    def __init__(self, body: LoopBody, pathway: Any, shared_state: SharedState | None) -> None:
        self.shared_body, body = split_shared_update(body, shared_state if pathway.prepost == "pre" else None)
        self.body = body
        declaration = describe_pathway(pathway)
        self._cells = {
            declaration.sources.removeprefix("_dynamic"): "source",
            declaration.targets.removeprefix("_dynamic"): "target",
        }
        self._roles = {index.name: self._cells.get(index.array) for index in body.indices}
        target_indices = [name for name, role in self._roles.items() if role == "target"]
        self.synaptic_accesses = list(
            dict.fromkeys(a for a in body.accesses if a.index == LOOP_INDEX and a.array not in self._cells)
        )
        self.sortable_loads = [load for load in self.synaptic_accesses if load not in body.stores]
        self._cell_stores = {store.name: store for store in body.stores if store.index != LOOP_INDEX}
        self.increments = [each for each in body.assignments if each.target in self._cell_stores]

        has_plain_fields = 0 < len(self.synaptic_accesses) <= 64 and all(
            each.c_type == "double" and each.size is None for each in self.synaptic_accesses
        )
        if not body.is_pure or body.draws or body.has_side_effects:
            self.kind = "scalar"
        elif body.calls & _COSTLY_CALLS and has_plain_fields and self._can_defer_increments():
            self.kind = "batches"
            body.usage.batched_arrays = frozenset(access.array for access in self.synaptic_accesses)
            body.usage.is_packable = not self.shared_body
        else:
            self.kind = "bundles"
        self.is_divisible = (
            body.is_independent(*target_indices) and declaration.group_size >= MIN_DIVISIBLE_SIZE
        )
        vector_names = {access.name for access in body.accesses}
        self.is_countable = (
            get_device().is_fast_math
            and all(access.index in target_indices for access in (*body.loads, *body.stores))
            and self.increments == list(body.assignments)
            and not any(each.reads & vector_names for each in self.increments)
            and self._can_defer_increments()
        )
        """Whether each event adds the same amounts to its target cell, so that only their number matters."""
        body.usage.pathway, body.usage.is_postsynaptic = pathway.name, pathway.prepost == "post"

    @property
    def cell_loads(self) -> list[tuple[Access, str]]:
        """The cell variables that a batch gathers, each with the member of the batch that indexes it."""
        reads = {name for assignment in self.body.assignments for name in assignment.reads}
        return [
            (load, f"{self._roles[load.index]}s")
            for load in self.body.loads
            if load.index != LOOP_INDEX and load.name in reads
        ]

    @property
    def written_fields(self) -> int:
        """A mask with a bit for each of the ``synaptic_accesses`` that the statements change."""
        return sum((access in self.body.stores) << bit for bit, access in enumerate(self.synaptic_accesses))

    def render_bundle(self) -> str:
        def address_bundle(access: Access) -> str | None:
            if access in self.sortable_loads:
                return f"_writer_count{access.array} ? {access.element} : _sorted_{access.name}[_k_]"
            return self._address_cells(access)

        return self.body.render(address_bundle)

    def render_counted(self) -> str:
        # A count of 0 must leave the variable unchanged, even if the increment is infinite.
        increments = [
            replace(each, expression=f"_count_ ? _count_*({each.expression}) : 0") for each in self.increments
        ]
        return self.body.restrict(increments).render(self._address_cells)

    def render_batch(self) -> str:
        increments = iter(range(len(self.increments)))
        assignments = [
            replace(each, target=f"_increments_{next(increments)}[_k_]", operator="=", guard="")
            if each in self.increments
            else each
            for each in self.body.assignments
        ]
        return self.body.restrict(assignments).render(
            lambda access: self._address_cells(access) or f"_values_{access.name}[_k_]"
        )

    def render_increments(self) -> str:
        increments = [
            replace(each, expression=f"_increments_{index}[_k_]", reads=frozenset())
            for index, each in enumerate(self.increments)
        ]
        return self.body.restrict(increments).render(self._address_cells)

    def _address_cells(self, access: Access) -> str | None:
        role = self._cells.get(access.array) if access.index == LOOP_INDEX else None
        return role and f"_{role}_"

    def _can_defer_increments(self) -> bool:
        """Return whether the statements change cell variables only by increments that nothing reads."""
        body = self.body
        reads = {name for each in body.assignments for name in (*each.reads, each.guard)}
        deferred_arrays = {store.array for store in self._cell_stores.values()}
        synaptic_assignments: list[Assignment] = [
            each for each in body.assignments if each not in self.increments
        ]
        return (
            all(self._roles.values())
            and all(access.index in (LOOP_INDEX, *self._roles) for access in body.accesses)
            and len(deferred_arrays) == len(self._cell_stores)
            and all(
                each.operator in ("+=", "-=") and each.c_type in ("double", "float")
                for each in self.increments
            )
            and not any(load.name in reads and load.array in deferred_arrays for load in body.loads)
            and not any(each.guard for each in synaptic_assignments)
            and body.restrict(synaptic_assignments).is_independent()
            and not deferred_arrays & {access.array for access in self.synaptic_accesses}
        )
