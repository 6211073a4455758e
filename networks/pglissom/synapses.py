"""Assigns a network's projections to the synaptic inputs that the equations have."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.sparse import csr_array

from networks.pglissom.wiring import WEIGHT_SOURCES, normalize_weights
from spiking.errors import InputError
from spiking.network import Connectivity, Network, Projection

RECEPTOR_SYMBOLS = {"afferent": "A", "excitatory": "E", "inhibitory": "I", "columnar": "C"}
MATRIX_SOURCES = WEIGHT_SOURCES | {"gmap_I": "gmap"}
"""The source of each compiled matrix. ``gmap_I`` is empty unless an edit fills it."""
POOLED_INHIBITION = "gmap_P"


class UniformConnectivity(Connectivity):
    """Equal weights from every cell of a layer, which the equations replace by the layer's mean output."""

    def __init__(self, cell_count: int) -> None:
        super().__init__(partial(np.full, (cell_count, cell_count), 1 / cell_count))


class NormalizedConnectivity(Connectivity):
    """The model's own weights, which sum to 1 for each target and need no check before learning."""


@dataclass(frozen=True)
class ProjectionDetails:
    """What one of the model's own projections was created from."""

    name: str
    """A key of ``WEIGHT_SOURCES``, or ``POOLED_INHIBITION``."""
    decay_rate: float | None
    """Per step. Converting the projection's time constant back would round it."""


@dataclass(frozen=True, eq=False)
class SynapticInput:
    """One term of a layer's summed input, and the projections that feed it."""

    projections: Sequence[Projection]
    gain: float
    decay_rate: float | None

    @property
    def is_plastic(self) -> bool:
        return self.projections[0].plastic

    @cached_property
    def matrix(self) -> csr_array:
        """The weights that ``gain`` multiplies."""
        first, *others = self.projections
        if self.is_plastic:
            return _prepare_plastic_matrix(first)
        if not others:
            return first.matrix
        terms = [each.matrix * (each.weight / (self.gain or 1)) for each in self.projections]
        return sum(terms[1:], terms[0])


def assign_projections(network: Network) -> dict[str, SynapticInput]:
    """Return the inputs that have projections, by ``LAYER_SYMBOL``. No matrix is computed.

    Raises
    ------
    InputError
        If the equations cannot represent a projection.
    """
    groups: dict[str, list[Projection]] = defaultdict(list)
    for projection in network.projections.values():
        groups[_get_input_name(projection)].append(projection)
    return {name: _merge_projections(name, group, network.time_step) for name, group in groups.items()}


def _get_input_name(projection: Projection) -> str:
    name = f"{projection.target}_{RECEPTOR_SYMBOLS[projection.receptor]}"
    if projection.source != MATRIX_SOURCES[name]:
        raise InputError(
            f"The projection {projection.name!r} cannot have receptor={projection.receptor!r}: that input of "
            f"{projection.target} comes from {MATRIX_SOURCES[name]}. Use 'afferent' from the retina, "
            "'excitatory' or 'inhibitory' within a layer, and 'columnar' between layers. A negative weight "
            "reverses the sign."
        )
    if projection.plastic and name != projection.details.name:
        raise InputError(
            f"The projection {projection.name!r} cannot learn with receptor={projection.receptor!r}. "
            "Give plastic=False too."
        )
    is_pooled = name == "gmap_I" and isinstance(projection.connectivity, UniformConnectivity)
    return POOLED_INHIBITION if is_pooled else name


def _merge_projections(name: str, projections: Sequence[Projection], step: float) -> SynapticInput:
    first, *others = projections
    for other in others:
        if first.plastic or other.plastic or not np.isclose(first.decay or 0, other.decay or 0, 1e-9, 0):
            raise InputError(
                f"The projections {first.name!r} and {other.name!r} share the {first.receptor} input of "
                f"{first.target}, so they need plastic=False and one decay; got plastic={first.plastic} and "
                f"{other.plastic}, decay={first.decay} and {other.decay}."
            )
    factors = [each.weight for each in projections]
    gain = sum(factors) if name == POOLED_INHIBITION else max(factors, key=abs)
    return SynapticInput(projections, gain, _compute_decay_rate(first, step))


def _compute_decay_rate(projection: Projection, step: float) -> float | None:
    if projection.decay is None:
        return None
    if projection.details and projection.decay == step / projection.details.decay_rate:
        return projection.details.decay_rate
    return step / projection.decay


def _prepare_plastic_matrix(projection: Projection) -> csr_array:
    """Normalise a user's matrix, since the learning rule assumes that a cell's weights sum to 1."""
    matrix = projection.matrix
    if isinstance(projection.connectivity, NormalizedConnectivity):
        return matrix
    sums = matrix.sum(axis=0)
    if matrix.data.min(initial=0) < 0 or (not sums.all() and not sums[matrix.indices].all()):
        raise InputError(
            f"The connectivity of {projection.name!r} learns, so each cell's weights must be at least 0 and "
            f"have a positive sum; the minimum is {matrix.data.min():g}. Otherwise give plastic=False."
        )
    return matrix if np.allclose(sums[sums > 0], 1, rtol=0, atol=1e-9) else normalize_weights(matrix)
