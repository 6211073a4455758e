"""The parts from which every GridPlaceMap network is described."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from networks.gridplacemap.stimuli import TrajectorySource
from spiking.errors import InputError
from spiking.job import Job
from spiking.network import Connectivity, InputPort, Population, Projection
from spiking.result import Arrays

RECEPTORS = {"nmda": [""], "gaba": [""]}
"""The rate models have no receptors, but use these names so that one edit suits every form."""
POSITION_MARGIN_M = 20.0
"""A position this far outside the arena was probably meant in cm."""


class Location(NamedTuple):
    """A population's ``details``: its Brian2 group, and the index of its first cell there."""

    group: str
    start: int = 0


@dataclass(frozen=True, eq=False)
class NetworkDetails:
    trajectories: TrajectorySource
    stripe_tuning: Arrays
    weights: Arrays
    """By level, as blocks x sources x targets, before any edit."""


def initialize_weights(job: Job[Any], limits: Mapping[str, tuple[tuple[int, ...], float]]) -> Arrays:
    """Return ``job.start``'s weights, or uniform ones. ``limits`` has each level's shape and maximum."""
    if not job.start:
        return {
            level: job.rng("weights", level).uniform(0, maximum, shape)
            for level, (shape, maximum) in limits.items()
        }
    for level, (shape, _) in limits.items():
        if job.start[level].shape != shape:
            raise InputError(
                f"The earlier run's {level} weights have shape {job.start[level].shape}; expected {shape}. "
                "Give both runs the same direction_step."
            )
    return {level: job.start[level] for level in limits}


def locate_weights(
    weights: Arrays, source: Population, target: Population, source_cells: range | None
) -> np.ndarray:
    """Return a view of the part of the target level's ``weights`` that connects two populations."""
    level, cells = weights[target.details.group], source_cells or range(source.size)
    block, row = divmod(source.details.start + cells.start, level.shape[1])
    column = target.details.start % level.shape[2]
    return level[block, row : row + len(cells), column : column + target.size]


def create_input_projection(
    weights: Arrays, source: Population, target: Population, source_cells: range | None = None, **values: Any
) -> Projection:
    """Describe the plastic synapses from every one of ``source_cells`` to every cell of ``target``."""
    block = locate_weights(weights, source, target, source_cells)
    connectivity = Connectivity(
        partial(_create_matrix, block, source.size, source_cells or range(source.size))
    )
    return Projection(
        source.name, target.name, "nmda", connectivity, plastic=True, source_cells=source_cells,
        details="input", **values,
    )  # fmt: skip


def create_competition_projection(population: Population, group_size: int, **values: Any) -> Projection:
    """Describe the inhibition of each cell by all the others in its group of ``group_size``."""
    connectivity = Connectivity(
        partial(np.kron, np.eye(population.size // group_size), 1 - np.eye(group_size))
    )
    return Projection(population.name, population.name, "gaba", connectivity, details="competition", **values)


def create_position_port(trajectories: TrajectorySource) -> InputPort:
    extent = np.divide(trajectories.arena.extent, 100)
    limits = float(extent.min()) - POSITION_MARGIN_M, float(extent.max()) + POSITION_MARGIN_M
    return InputPort("position", (2,), "m", default=None, limits=limits, file_format="path")


def _create_matrix(block: np.ndarray, source_count: int, source_cells: range) -> csr_array:
    """A weight of 0 is stored too, since it can grow."""
    rows, columns = np.indices(block.shape).reshape(2, -1)
    return csr_array((block.ravel(), (source_cells.start + rows, columns)), (source_count, block.shape[1]))
