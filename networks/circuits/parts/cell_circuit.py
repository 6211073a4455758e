"""A circuit of conductance-based cells. Its rate form is derived from isolated cells."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from networks.circuits.parts.cells import (
    CELL,
    PROPERTY_UNITS,
    REFRACTORY,
    RESET,
    REST,
    THRESHOLD,
    CellLayer,
    CellProjection,
)
from networks.circuits.parts.parameters import BIN_S, NO_LESION, CellParameters
from spiking.cells import (
    Cell,
    ColumnConnectivity,
    Input,
    Receptor,
    Uniform,
    create_cell_network,
    create_population,
)
from spiking.errors import InputError, create_unknown_name_error
from spiking.network import Network, Population, Projection

if TYPE_CHECKING:
    from spiking.job import Job

SITES = ("dendrite", "soma")
RATE_STEP_S = 0.001
_BRIAN_UNITS = {"S": "siemens", "A": "amp", "V": "volt", "s": "second"}
_DECLARATIONS = "\n".join(f"{name} : {_BRIAN_UNITS[unit]}" for name, unit in PROPERTY_UNITS.items())
_STANDARD_RECEPTORS = {
    (name, site): f"{name}_{site}" for name in ("excitation", "inhibition") for site in SITES
}


@dataclass(frozen=True, eq=False)
class CellCircuit:
    """Layers of conductance-based cells, and the projections between them.

    ``spiking.build_network``, ``simulate``, ``compare`` and ``sweep`` accept one in place of a model's name.

    Parameters
    ----------
    layers
        By name.
    projections
        Between those layers.

    Raises
    ------
    InputError
        For an unknown name, weights that are negative or of the wrong shape, or a receptor that both an
        excitatory and an inhibitory layer reach.
    """

    parameter_type: ClassVar[type[CellParameters]] = CellParameters

    layers: Mapping[str, CellLayer]
    projections: Sequence[CellProjection] = ()

    def __post_init__(self) -> None:
        for projection in self.projections:
            self._validate_projection(projection)
        for name, layer in self.layers.items():
            for key in layer.inputs.keys() - PROPERTY_UNITS.keys():
                raise create_unknown_name_error(f"input of the layer {name!r}", key, PROPERTY_UNITS)
            self._list_receptors(name)

    def build_network(self, job: Job[Any]) -> Network:
        """Describe the circuit as a network, without compiling or measuring anything.

        Parameters
        ----------
        job
            Gives the parameters, the form, and the seed that decides each cell's synapses. If the parameters
            have a ``lesion``, the projections into the receptor of that name are removed.
        """
        parameters = job.parameters
        populations = {name: self._create_population(name, parameters) for name in self.layers}
        pathway_counts = Counter((each.source, each.target) for each in self.projections)
        projections = []
        for each in self.projections:
            shape = populations[each.source].size, populations[each.target].size
            input_count = min(parameters.synapses, ceil(shape[0] / self.layers[each.source].size / 2))
            seed = job.stream("wiring", each.source, each.target, each.into)
            projections.append(
                Projection(
                    each.source,
                    each.target,
                    each.into,
                    ColumnConnectivity(np.transpose(each.weights), shape, input_count, seed),
                    weight=1e9 * each.conductance / (input_count * each.decay),
                    unit="nS",
                    delay=each.delay,
                    decay=each.decay,
                    site=each.site,
                    tag=each.into if pathway_counts[each.source, each.target] > 1 else "",
                    details=each.depression,
                )
            )
        network = create_cell_network(
            list(populations.values()),
            projections,
            parameters,
            form=job.form,
            time_step=parameters.si("dt"),
            rate_step=RATE_STEP_S,
            sample_interval=BIN_S,
        )
        lesion = getattr(parameters, "lesion", NO_LESION)
        return network if lesion == NO_LESION else network.remove_projection(lesion)

    def _create_population(self, name: str, parameters: CellParameters) -> Population:
        layer = self.layers[name]
        cell = Cell(
            CELL + _DECLARATIONS,
            THRESHOLD,
            RESET,
            REFRACTORY,
            constants={key: getattr(layer, key) for key in PROPERTY_UNITS if key not in layer.inputs},
            initial={"v": Uniform(REST - 0.005, REST + 0.004), "v_dendrite": REST},
            receptors=self._list_receptors(name),
            inputs=[
                Input(key, key, PROPERTY_UNITS[key], within, getattr(layer, key))
                for key, within in layer.inputs.items()
            ],
            variables={"v": "V", "v_dendrite": "V", "a": "", "b": ""},
            column_count=layer.size,
            max_rate=layer.max_rate,
        )
        return create_population(name, layer.size * (layer.pool or parameters.pool), cell)

    def _list_receptors(self, target: str) -> list[Receptor]:
        variables = dict(_STANDARD_RECEPTORS)
        for each in self.projections:
            sign = "inhibition" if self.layers[each.source].is_inhibitory else "excitation"
            variable = _STANDARD_RECEPTORS[sign, each.site]
            if each.target == target and variables.setdefault((each.into, each.site), variable) != variable:
                raise InputError(
                    f"The layer {each.source!r} gives {sign}, and the receptor {each.into!r} of {target!r} "
                    "has the other sign. Route the projection through interneurons, or use another `into`."
                )
        return [Receptor(name, variable, site=site) for (name, site), variable in variables.items()]

    def _validate_projection(self, projection: CellProjection) -> None:
        for name in {projection.source, projection.target} - self.layers.keys():
            raise create_unknown_name_error("layer", name, self.layers)
        if projection.site not in SITES:
            raise create_unknown_name_error("site", projection.site, SITES)
        name = f"{projection.target}.{projection.into}"
        shape = self.layers[projection.target].size, self.layers[projection.source].size
        if np.shape(projection.weights) != shape:
            raise InputError(
                f"The weights into {name} have the shape {np.shape(projection.weights)}. Give {shape}: a row "
                "for each target node."
            )
        if not (np.min(projection.weights) >= 0 and projection.conductance >= 0 and projection.decay > 0):
            raise InputError(
                f"The projection into {name} needs weights >= 0, conductance >= 0 and decay > 0. To inhibit, "
                "give the source layer is_inhibitory=True."
            )
