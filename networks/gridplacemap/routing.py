"""Assigns each projection of an edited network to the part of the compiled program that can simulate it."""

from dataclasses import dataclass, replace

import numpy as np

from networks.gridplacemap.description import locate_weights
from spiking.errors import InputError
from spiking.network import Network, Projection
from spiking.result import Arrays


@dataclass(frozen=True, eq=False)
class Routing:
    """``inputs`` and ``competition`` have one entry for each original projection, in the order of the cells.

    The entry has weight 0 and does not learn if that projection was removed, or moved to ``added``.
    """

    inputs: list[Projection]
    """Held as dense matrices."""
    competition: list[Projection]
    """Computed as the sum over the other cells."""
    added: list[Projection]
    """Those with any other wiring, which need individual synapses."""
    weights: Arrays
    """The matrices of ``inputs``, by level."""

    def get_inputs(self, *targets: str) -> list[Projection]:
        return [projection for projection in self.inputs if projection.target in targets]


def route_projections(network: Network) -> Routing:
    """Raises InputError for an edit that no form can represent."""
    for projection in network.projections.values():
        if min(projection.weight, projection.matrix.data.min(initial=0)) < 0:
            raise InputError(
                f"The weight and connectivity of {projection.name!r} must not be negative. Its receptor, "
                f"{projection.receptor}, decides the sign."
            )
    weights = {level: np.array(matrix, float) for level, matrix in network.details.weights.items()}
    routing = Routing([], [], [each for each in network.projections.values() if not each.details], weights)
    for name, original in network.original_projections.items():
        edited = network.projections[name] if name in network.projections else None
        projection = replace(original, weight=0.0, plastic=False)
        if edited and edited.details:
            if edited.receptor != original.receptor:
                raise InputError(
                    f"receptor={edited.receptor!r}: {name!r} has the gates of {original.receptor}. "
                    "Remove it, and add a projection with the other receptor."
                )
            if original.details == "input":
                fits = _store_matrix(network, edited, weights)
            else:
                fits = not (edited.matrix != original.matrix).nnz
            if fits:
                projection = edited
            else:
                routing.added.append(edited)
        (routing.inputs if original.details == "input" else routing.competition).append(projection)
    return routing


def _store_matrix(network: Network, projection: Projection, weights: Arrays) -> bool:
    """Copy an input's matrix into ``weights``. Return False if it has synapses outside its block."""
    source, target = network.populations[projection.source], network.populations[projection.target]
    cells = projection.source_cells or range(source.size)
    rows = projection.matrix[cells.start : cells.stop]
    fits, is_complete = rows.nnz == projection.matrix.nnz, rows.nnz == len(cells) * target.size
    if projection.plastic and not (fits and is_complete):
        raise InputError(
            f"The connectivity of {projection.name!r} has {projection.matrix.nnz} synapses, but its learning "
            f"law needs exactly the {len(cells) * target.size} from {source.name} cells {cells.start} to "
            f"{cells.stop - 1}. Give each a positive weight, or set plastic=False."
        )
    if fits:
        locate_weights(weights, source, target, cells)[:] = rows.toarray()
    return fits
