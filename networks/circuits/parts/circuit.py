"""A circuit: layers of nodes, and the projections between them. One description serves both forms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from networks.circuits.parts.components import RESERVED_VARIABLES, Layer, Projection, name_projections
from networks.circuits.parts.network import describe_network
from networks.circuits.parts.parameters import CircuitParameters
from networks.circuits.parts.parsing import find_symbols, find_variables
from spiking.errors import InputError, create_unknown_name_error
from spiking.network import Network

if TYPE_CHECKING:
    from spiking.job import Job

_RESERVED_OBJECTS = ("axons", "bins", "cells", "counts", "defaultclock", "fired", "terminals")
_LAYER_OBJECT_SUFFIXES = ("", "_added", "_output", "_samples", "_stateupdater")


@dataclass(frozen=True, eq=False)
class Circuit:
    """Layers and the projections between them. Printing it gives every equation.

    ``spiking.build_network``, ``simulate``, ``compare`` and ``sweep`` accept one in place of a model's name.

    Parameters
    ----------
    layers
        By name. In the rate form a signal reaches later layers within one step.
    projections
        Between those layers.

    Raises
    ------
    InputError
        For an unknown or reserved name, or weights of the wrong shape.
    """

    parameter_type: ClassVar[type[CircuitParameters]] = CircuitParameters

    layers: Mapping[str, Layer]
    projections: Sequence[Projection] = ()

    def __post_init__(self) -> None:
        for name, layer in self.layers.items():
            if "output" not in find_symbols(layer.equations):
                raise InputError(f"The layer {name!r} has no output. Add a line such as 'output = x : 1'.")
            for variable in sorted(find_variables(layer.equations).keys() & RESERVED_VARIABLES):
                raise InputError(f"The layer {name!r} defines the reserved variable {variable!r}. Rename it.")
        for projection in self.projections:
            self._validate_projection(projection)
        self._validate_names()

    def build_network(self, job: Job[Any]) -> Network:
        """Describe the circuit as a network, without compiling it.

        Parameters
        ----------
        job
            Gives the parameters and the form. Weights in ``job.start`` replace those of the learning
            projections with the same names, which are those of ``Trial.learned``.
        """
        projections = []
        for name, projection in name_projections(self.projections):
            weights = job.start.get(name, projection.weights) if projection.learning else projection.weights
            if np.shape(weights) != np.shape(projection.weights):
                raise InputError(
                    f"The learned weights {name!r} have the shape {np.shape(weights)}; expected "
                    f"{np.shape(projection.weights)}. Use the layer sizes and the input of the run that "
                    "learned them."
                )
            projections.append(replace(projection, weights=weights))
        return describe_network(self.layers, projections, job.parameters, job.form)

    def _validate_projection(self, projection: Projection) -> None:
        for name in {projection.source, projection.target} - self.layers.keys():
            raise create_unknown_name_error("layer", name, self.layers)
        target = self.layers[projection.target]
        variable = find_variables(target.equations).get(projection.into)
        if variable is None or variable.kind != "input":
            raise InputError(
                f"The layer {projection.target!r} has no input {projection.into!r}. "
                f"Add the line '{projection.into} : 1' to its equations."
            )
        shape = target.size, self.layers[projection.source].size
        if np.shape(projection.weights) != shape:
            raise InputError(
                f"The weights into {projection.target}.{projection.into} have the shape "
                f"{np.shape(projection.weights)}. Give {shape}: a row for each target node."
            )
        if projection.into in target.initial:
            raise InputError(
                f"A projection overwrites {projection.target}.{projection.into} at each step. "
                f"Remove {projection.into!r} from the layer's initial values."
            )

    def _validate_names(self) -> None:
        """Arrays are addressed by object name, so two objects with one name would share their state."""
        owners = [(name, "a built-in object") for name in _RESERVED_OBJECTS]
        owners += [
            (name + suffix, f"the layer {name!r}")
            for name in self.layers
            for suffix in _LAYER_OBJECT_SUFFIXES
        ]
        owners += [
            (name, f"the projection from {projection.source} into {projection.target}.{projection.into}")
            for name, projection in name_projections(self.projections)
        ]
        owners_by_name: dict[str, str] = {}
        for name, owner in owners:
            if name in owners_by_name:
                raise InputError(
                    f"The name {name!r} is used by {owners_by_name[name]} and by {owner}. Rename a layer or "
                    "an input, or merge two projections from one source by adding their weights."
                )
            owners_by_name[name] = owner

    def __str__(self) -> str:
        blocks = [f"# {name}\n{layer.equations.strip()}" for name, layer in self.layers.items()]
        blocks += [
            f"# {projection.source} to {projection.target}\n{projection.learning.strip()}"
            for projection in self.projections
            if projection.learning
        ]
        return "\n\n".join(blocks)
