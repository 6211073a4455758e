"""The body of a code object's loop as data: its loads, assignments and stores.

Templates render one body in several forms, which differ only in how they address arrays.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

LOOP_INDEX = "_idx"


@dataclass(frozen=True)
class Access:
    """The element of ``array`` that the local variable ``name`` stands for."""

    name: str
    c_type: str
    array: str
    index: str
    size: int | None
    """The array's length, or None if it is dynamic."""
    offset: int = 0
    """A subgroup's first cell, which is added to the index."""

    @property
    def pointer(self) -> str:
        return f"_ptr{self.array}"

    @property
    def element(self) -> str:
        return self.format_element(self.index)

    def format_element(self, index: str) -> str:
        return f"{self.pointer}[{index}{f' + {self.offset}' if self.offset else ''}]"


@dataclass(frozen=True)
class Assignment:
    """``target operator expression``, executed only where the variable ``guard`` is true."""

    target: str
    operator: str
    expression: str
    reads: frozenset[str]
    c_type: str
    guard: str = ""
    is_declaration: bool = False
    is_constant: bool = False

    @property
    def names(self) -> set[str]:
        return {*self.reads, self.target, self.guard}

    def render(self) -> str:
        declaration = ("const " * self.is_constant + f"{_widen_flag(self.c_type)} ") * self.is_declaration
        condition = f"if ({self.guard}) " if self.guard else ""
        return f"{condition}{declaration}{self.target} {self.operator} {self.expression};"


@dataclass(frozen=True)
class Draws:
    """Random numbers that are drawn before the loop, ``count`` for each iteration."""

    sampler: str
    count: int
    flags: str
    """A pointer to the flags of the iterations that draw, or ``nullptr`` if all do."""


type Addressing = Callable[[Access], str | None]
"""Returns the C++ expression of an element, or None for the default."""


@dataclass(frozen=True)
class LoopBody:
    """The vector statements of a code object, with the read and write sets that Brian2 computed."""

    indices: tuple[Access, ...]
    """The loads whose values index other arrays."""
    loads: tuple[Access, ...]
    assignments: tuple[Assignment, ...]
    stores: tuple[Access, ...]
    draws: Draws | None
    is_pure: bool
    """Whether it calls no user-defined function, and ``draws`` covers all its random numbers."""
    calls: frozenset[str]
    """The C++ functions that it calls, with ``%`` for an integer division and ``**`` for a general power."""
    has_side_effects: bool
    """Whether the scalar statements before the loop write a variable or call a stateful function."""
    usage: ArrayUsage

    @property
    def accesses(self) -> tuple[Access, ...]:
        return *self.indices, *self.loads, *self.stores

    def is_independent(self, *indices: str) -> bool:
        """Return whether iterations commute, given that ``indices`` and the loop index never repeat."""
        return len({store.array for store in self.stores}) == len(self.stores) and all(
            store.index in (LOOP_INDEX, *indices)
            and (access.index, access.offset) == (store.index, store.offset)
            for store in self.stores
            for access in self.accesses
            if access.array == store.array
        )

    def restrict(self, assignments: list[Assignment]) -> LoopBody:
        """Return a body with other assignments, and only the loads and stores that they need."""
        names = {name for assignment in assignments for name in assignment.names}
        targets = {assignment.target for assignment in assignments}
        loads = tuple(load for load in self.loads if load.name in names)
        stores = tuple(store for store in self.stores if store.name in targets)
        names |= {access.index for access in (*loads, *stores)}
        names |= {index.index for index in self.indices}
        indices = tuple(index for index in self.indices if index.name in names)
        return replace(self, indices=indices, loads=loads, assignments=tuple(assignments), stores=stores)

    def render(self, addressing: Addressing = lambda _: None) -> str:
        """Return the C++ statements. The template defines ``_flag_``, the type of boolean variables."""
        return "\n".join(self._generate_lines(lambda access: addressing(access) or access.element))

    def _generate_lines(self, get_element: Callable[[Access], str]) -> Iterator[str]:
        """Load each variable at its first use and store it at its definition, to avoid register spills."""
        pending_loads = list(self.loads)
        pending_stores = list(self.stores)
        early_stores = self._find_early_stores()

        def generate_loads(accesses: list[Access]) -> Iterator[str]:
            for access in accesses:
                yield f"{_widen_flag(access.c_type)} {access.name} = {get_element(access)};"
            pending_loads[:] = [load for load in pending_loads if load not in accesses]

        yield from generate_loads(list(self.indices))
        for store in self.stores:
            if store not in self.loads and store not in self.indices:
                yield f"{_widen_flag(store.c_type)} {store.name};"
        for assignment in self.assignments:
            names = assignment.names
            yield from generate_loads([load for load in pending_loads if load.name in names])
            yield assignment.render()
            if early_store := early_stores.get(assignment.target):
                yield from generate_loads([load for load in pending_loads if load.array == early_store.array])
                yield f"{get_element(early_store)} = {assignment.target};"
                pending_stores.remove(early_store)
        for store in pending_stores:
            yield f"{get_element(store)} = {store.name};"

    def _find_early_stores(self) -> dict[str, Access]:
        """Return the stores whose only assignment copies a constant of the body, by that constant's name."""
        constants = {each.target for each in self.assignments if each.is_constant}
        early_stores = {}
        for store in self.stores if self.is_independent() else ():
            match [each for each in self.assignments if each.target == store.name]:
                case [Assignment(operator="=", guard="", expression=source)] if source in constants:
                    early_stores[source] = store
        return early_stores


@dataclass
class ArrayUsage:
    """The arrays that a code object may read and write. A loop adds those of its template."""

    reads: set[str]
    writes: set[str]
    is_opaque: bool = False
    """Whether it calls code that is not in the project, which may touch any array."""
    shared_state: SharedState | None = None
    """The state of its synapses, if it has a loop that works while that state is shared."""
    equal_arrays: frozenset[str] = frozenset()
    """The synaptic arrays that this loop needs to be equal for all synapses of a source cell."""
    pathway: str = ""
    is_postsynaptic: bool = False
    batched_arrays: frozenset[str] = frozenset()
    """The synaptic arrays that it gathers into batches."""
    is_packable: bool = False
    """Whether it touches those arrays in no other way."""


@dataclass(frozen=True)
class SharedState:
    """The clock-driven variables of a ``Synapses`` object."""

    name: str
    arrays: frozenset[str]
    sources: str
    """The array of presynaptic indices."""


def _widen_flag(c_type: str) -> str:
    return "_flag_" if c_type == "char" else c_type
