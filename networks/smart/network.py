"""Describes SMART as a ``Network``: its populations, projections and inputs."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from networks.smart import overrides
from networks.smart.constants import GAP_SITES, MS, RECEPTOR_SITES
from networks.smart.inputs import create_input_ports
from networks.smart.kernels import compute_weights, connect_all_pairs
from networks.smart.lowering import SpikingLowering
from networks.smart.parameters import DENSITY_UNIT, SPIKE_BYTES_PER_CELL_S
from networks.smart.stimuli import get_centre
from networks.smart.stored_weights import convert_start
from networks.smart.tables import HEIGHTS, CellType, ProjectionRow
from networks.smart.time_step import choose_time_step
from networks.smart.variables import get_units, list_spiking_variables
from networks.smart.variation import draw_synapse_factors, vary_leak
from spiking.job import Job
from spiking.network import Connectivity, Network, Population, Projection
from spiking.result import Arrays

TAGS = {"assembly_ampa": "assembly", "rival_inhibition": "rivals", "l4_veto": "rivals"}
"""By the parameter of an added row."""


def create_network(job: Job[Any], *, is_taught: bool = True) -> Network:
    """Return the spiking network of a job's parameters, with their lesion.

    Parameters
    ----------
    job
        Its parameters decide the areas, the side and whether weights learn. ``job.start`` replaces the
        initial weights.
    is_taught
        Whether the central category starts with the weights of the horizontal bar.

    Raises
    ------
    InputError
        If the weights of ``job.start`` were learned at another ``side``.
    """
    parameters = job.parameters
    rows = overrides.list_projection_rows(parameters, is_taught=is_taught)
    cell_types = [vary_leak(job, cell_type) for cell_type in overrides.list_cell_types(parameters)]
    start = convert_start(job.start, parameters)
    network = describe_network(job, cell_types, rows, parameters.side, start)
    return cut_pathways(network, parameters.lesioned_pathways)


def describe_network(
    job: Job[Any],
    cell_types: Sequence[CellType],
    rows: Sequence[ProjectionRow],
    side: int | None = None,
    start: Arrays | None = None,
) -> Network:
    """Return a spiking network of any of SMART's cells. Without ``side`` they form no sheets."""
    sizes = {cell_type.name: cell_type.size for cell_type in cell_types}
    projections = [
        _create_projection(row, tag, (sizes[row.source], sizes[row.target]), job, start or {})
        for row, tag in zip(rows, _create_tags(rows), strict=True)
    ]
    return Network.create(
        [_create_population(cell_type, side) for cell_type in cell_types],
        projections,
        create_input_ports(cell_types, side),
        parameters=job.parameters,
        form="spiking",
        lowering=SpikingLowering,
        time_step=choose_time_step(job.parameters) * MS,
        field_areas=[area for area in ("v1", "v2") if all(f"{area}.{kind}" in sizes for kind in HEIGHTS)],
        bytes_per_second=SPIKE_BYTES_PER_CELL_S * sum(sizes.values()),
        job=job,
    )


def cut_pathways(network: Network, pathways: Iterable[str]) -> Network:
    """Set the weight of each pathway to 0. Unlike a removed projection, a plastic one still learns."""
    return network.scale({f"{pathway}.weight": 0 for pathway in pathways})


def _create_population(cell_type: CellType, side: int | None) -> Population:
    receptors: dict[str, list[str]] = {}
    for receptor, site in sorted(
        [*RECEPTOR_SITES, *(("gap", site) for site in GAP_SITES)], key=lambda pair: pair[0]
    ):
        if site in cell_type.compartments:
            receptors.setdefault(receptor, []).append(site)
    positions = None
    if side:
        cells = np.arange(cell_type.size) if cell_type.is_sheet else np.full(cell_type.size, get_centre(side))
        positions = np.transpose(np.divmod(cells, side))
    variables = get_units(list_spiking_variables(cell_type))
    return Population(cell_type.name, cell_type.size, variables, receptors, positions, details=cell_type)


def _create_tags(rows: Sequence[ProjectionRow]) -> list[str]:
    """Tag the rows that share a pathway by receptor and site. A second such row says how it differs."""
    row_counts, tags = Counter(row.pathway for row in rows), []
    occurrences = Counter[tuple[str, str]]()
    for row in rows:
        tag = f"{row.receptor}-{row.site}"
        kind = "narrow" if "narrow" in row.notes else TAGS.get(row.notes[-1] if row.notes else "", "slow")
        suffix = f"-{kind}" if kind == "narrow" or occurrences[row.pathway, tag] else ""
        occurrences[row.pathway, tag] += 1
        tags.append(tag + suffix if row_counts[row.pathway] > 1 else "")
    return tags


def _create_projection(
    row: ProjectionRow, tag: str, shape: tuple[int, int], job: Job[Any], start: Arrays
) -> Projection:
    times: Mapping[str, Any] = {"delay": row.delay * MS, "rise": row.rise * MS, "decay": row.decay * MS}
    return Projection(
        row.source,
        row.target,
        row.receptor,
        Connectivity(partial(_compute_matrix, row, shape, job, start.get(row.weight_name or ""))),
        weight=row.g,
        unit=DENSITY_UNIT,
        site=row.site,
        plastic=row.law is not None,
        tag=tag,
        details=row,
        **({} if row.receptor == "gap" else times),
    )


def _compute_matrix(
    row: ProjectionRow, shape: tuple[int, int], job: Job[Any], learned: np.ndarray | None
) -> csr_array:
    weights = compute_weights(row, *shape) if learned is None else csr_array(learned, dtype=float)
    if row.law:
        return connect_all_pairs(weights.toarray())
    if row.receptor != "gap":
        weights.data = weights.data * draw_synapse_factors(job, row, weights)
    return weights
