"""Finds clock-driven synaptic state that can be integrated once for each source cell.

The gating variable of an NMDA or GABA synapse usually depends on its source cell alone. The program checks
at the start of each run that the values and delays are equal for all synapses of a source cell.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from spiking.device.loop_body import LOOP_INDEX, ArrayUsage, LoopBody, SharedState


@dataclass(frozen=True)
class Sharing:
    """What the program checks before it shares a state, and restores afterwards."""

    state: str
    sources: str
    shared_arrays: list[str]
    equal_arrays: list[str]
    pathways: list[str]


def register_shared_update(body: LoopBody, state: SharedState | None) -> str | None:
    """Return the name of ``state`` if ``body`` writes nothing else, and depends only on the source cell."""
    if not state or not body.is_pure or body.draws or body.has_side_effects or not body.stores:
        return None
    if not all(store.array in state.arrays and store.index == LOOP_INDEX for store in body.stores):
        return None
    if not all(index.array == state.sources for index in body.indices):
        return None
    body.usage.shared_state = state
    body.usage.equal_arrays = frozenset(load.array for load in body.loads if load.index == LOOP_INDEX)
    return state.name


def split_shared_update(body: LoopBody, state: SharedState | None) -> tuple[LoopBody | None, LoopBody]:
    """Return a pathway's statements that update ``state``, if they can be separated, and the others."""
    names = {access.name for access in body.accesses if state and access.array in state.arrays}
    shared = body.restrict([each for each in body.assignments if each.names & names])
    others = body.restrict([each for each in body.assignments if not each.names & names])
    other_targets = {each.target for each in others.assignments}
    shared_targets = {each.target for each in shared.assignments}
    are_coupled = (
        any(each.names & other_targets for each in shared.assignments)
        or any(each.names & shared_targets for each in others.assignments)
        or {store.array for store in others.stores} & {access.array for access in shared.accesses}
    )
    return (shared, others) if not are_coupled and register_shared_update(shared, state) else (None, body)


def find_sharings(usages: Sequence[ArrayUsage], writer_counts: Mapping[str, int]) -> list[Sharing]:
    """Return the states that only loops with a shared form touch. ``usages`` are of all scheduled code."""
    sharings = []
    for state in sorted(
        {usage.shared_state for usage in usages if usage.shared_state}, key=lambda each: each.name
    ):
        users = [usage for usage in usages if usage.is_opaque or (usage.reads | usage.writes) & state.arrays]
        parameters = {array for usage in users for array in usage.equal_arrays} - state.arrays
        if all(usage.shared_state == state and not usage.is_opaque for usage in users) and not any(
            writer_counts[array] for array in parameters
        ):
            pathways = sorted({usage.pathway for usage in users if usage.pathway})
            arrays = sorted(state.arrays)
            sharings.append(
                Sharing(state.name, f"_dynamic{state.sources}", arrays, arrays + sorted(parameters), pathways)
            )
    return sharings
