"""A circuit's layers and projections as a ``spiking.network.Network``."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

import spiking.network
from networks.circuits.parts.components import RESERVED_VARIABLES, Layer, Projection, name_projections
from networks.circuits.parts.lowering import CircuitLowering, SynapseGroup
from networks.circuits.parts.parameters import BIN_S, FORMS, NO_LESION, CircuitParameters
from networks.circuits.parts.parsing import find_symbols, find_variables
from spiking.errors import InputError, create_unknown_name_error
from spiking.network import Connectivity, InputPort, Network, Population
from spiking.network.table import Table

if TYPE_CHECKING:
    from scipy.sparse import csr_array

TYPICAL_OUTPUT = 0.3
"""For estimating the size of a recording."""
_BRIAN_UNITS = {"": "1", "deg": "1", "ms": "second", "s": "second", "Hz": "Hz"}


class _InputTable(Table[InputPort]):
    """Explains why a receptor is not an input."""

    def __init__(self, ports: Sequence[InputPort], projections: Sequence[Projection]) -> None:
        super().__init__("input", ports)
        self._receptors = {f"{projection.target}.{projection.into}" for projection in projections}

    def __getitem__(self, name: str) -> InputPort:
        if name in self._receptors:
            raise InputError(
                f"A projection overwrites {name!r} at each step, so an epoch cannot set it. "
                "Add a separate input variable to the layer."
            )
        return super().__getitem__(name)


def describe_network(
    layers: Mapping[str, Layer], projections: Sequence[Projection], parameters: CircuitParameters, form: str
) -> Network:
    """Return the network of a valid circuit, without the projections that ``parameters.lesion`` selects."""
    if form not in FORMS:
        raise create_unknown_name_error("form", form, FORMS)
    populations = [_describe_population(name, layer, projections) for name, layer in layers.items()]
    ports = [port for population in populations for port in _iterate_ports(population)]
    node_count = sum(layer.size for layer in layers.values())
    if form == "spiking":
        ports.append(InputPort("cells.v", (parameters.pool, node_count), default=None))
    sample_count = sum(layer.size * len(layer.record) for layer in layers.values())
    network = Network.create(
        populations,
        _iterate_projections(projections, parameters.si("tau_synapse") if form == "spiking" else None),
        (),
        parameters=parameters,
        form=form,
        lowering=CircuitLowering,
        time_step=parameters.compute_time_step(form),
        bytes_per_second=8 * sample_count / BIN_S
        + parameters.estimate_node_bytes(node_count, 1, TYPICAL_OUTPUT if form == "spiking" else 0),
        details=_find_constant_units(layers, projections, parameters),
    )
    network = replace(network, inputs=_InputTable(ports, projections))
    lesion = getattr(parameters, "lesion", "") or NO_LESION
    return network if lesion == NO_LESION else network.remove_projection(lesion)


def _describe_population(name: str, layer: Layer, projections: Sequence[Projection]) -> Population:
    units = {
        variable_name: variable.unit
        for variable_name, variable in find_variables(layer.equations).items()
        if variable.kind != "subexpression" and variable.is_float
    }
    receptors = {projection.into: [""] for projection in projections if projection.target == name}
    return Population(name, layer.size, units | {"output": "", "signal": ""}, receptors, details=layer)


def _iterate_ports(population: Population) -> Iterator[InputPort]:
    """Yield each input, which returns to its initial value, and each state variable, which does not."""
    layer: Layer = population.details
    for name, variable in find_variables(layer.equations).items():
        if variable.kind != "subexpression" and name not in population.receptors:
            default = np.asarray(layer.initial.get(name, 0), float) if variable.kind == "input" else None
            shape = (1 if variable.is_shared else layer.size,)
            yield InputPort(f"{population.name}.{name}", shape, variable.unit, default)


def _iterate_projections(
    projections: Sequence[Projection], decay: float | None
) -> Iterator[spiking.network.Projection]:
    pathway_counts = Counter((projection.source, projection.target) for projection in projections)
    receptor_counts = Counter((projection.target, projection.into) for projection in projections)
    for name, projection in name_projections(projections):
        # Brian2 allows one writer for a summed variable, so a shared input has a term for each projection.
        variable = (
            f"{name}_term" if receptor_counts[projection.target, projection.into] > 1 else projection.into
        )
        group = SynapseGroup(name, variable, projection.learning, np.asarray(projection.weights, float))
        yield spiking.network.Projection(
            projection.source,
            projection.target,
            projection.into,
            Connectivity(partial(_create_matrix, group)),
            decay=decay,
            plastic=bool(projection.learning),
            tag=projection.into if pathway_counts[projection.source, projection.target] > 1 else "",
            details=group,
        )


def _create_matrix(group: SynapseGroup) -> csr_array:
    from scipy.sparse import csr_array

    sources, targets, weights = group.list_synapses()
    return csr_array((weights, (sources, targets)), shape=group.weights.T.shape)


def _find_constant_units(
    layers: Mapping[str, Layer], projections: Sequence[Projection], parameters: CircuitParameters
) -> dict[str, str]:
    """Return the Brian2 unit of each parameter that the equations name."""
    blocks = [layer.equations for layer in layers.values()] + [
        projection.learning for projection in projections
    ]
    equations = "\n".join(blocks)
    variables = {*RESERVED_VARIABLES, *find_variables(equations), *(["w"] if projections else [])}
    units = {}
    for name in sorted(find_symbols(equations) & type(parameters).model_fields.keys() - {"dt"}):
        if name in variables:
            raise InputError(
                f"{name!r} is both a parameter of {type(parameters).__name__} and a variable of the circuit. "
                "Rename one of them."
            )
        if (unit := parameters.get_metadata(name).unit) not in _BRIAN_UNITS:
            supported = ", ".join(filter(None, _BRIAN_UNITS))
            raise InputError(f"{name} is in {unit!r}. A circuit's parameters are numbers, or in {supported}.")
        units[name] = _BRIAN_UNITS[unit]
    return units
