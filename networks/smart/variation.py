"""Draws the differences between cells and between synapses from the network's seed."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from networks.smart.tables import CellType, ProjectionRow
from spiking.job import Job
from spiking.network.connectivity import get_source_indices


def vary_leak(job: Job[Any], cell_type: CellType) -> CellType:
    """Return ``cell_type`` with a factor on the leak of each cell."""
    factors = job.rng("leak", cell_type.name).lognormal(0, job.parameters.variation, cell_type.size)
    return replace(cell_type, leak_factors=tuple(factors.tolist()))


def draw_synapse_factors(job: Job[Any], row: ProjectionRow, matrix: csr_array) -> np.ndarray:
    """Return a factor for each stored element of ``matrix``.

    Where weights can be learned, a pair of cells has the same factor whichever other pairs are connected.
    So a network keeps its variation when it starts from its own learned weights.
    """
    rng = job.rng("weight", row.pathway, row.receptor, row.site, *row.notes)
    if row.weight_name:
        factors = rng.lognormal(0, job.parameters.variation, matrix.shape)
        return factors[get_source_indices(matrix), matrix.indices]
    return rng.lognormal(0, job.parameters.variation, matrix.nnz)
