"""Runs a SMART ``Network`` as the compiled spiking equations."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from networks.smart.constants import MS
from networks.smart.field import create_field_measurement
from networks.smart.inputs import compute_input_arrays, create_assignments
from networks.smart.parameters import PlasticCircuit
from networks.smart.tables import CellType
from networks.smart.time_step import choose_learning_step, refine_time_step
from networks.smart.variables import Variable, list_spiking_variables
from networks.smart.wiring import (
    count_receptor_pools,
    create_cell_arrays,
    create_gate_arrays,
    create_synapse_arrays,
    get_cell_indices,
    validate_projections,
)
from spiking.network import FieldRecorder, Network, Projection, StateRecorder
from spiking.network.timeline import Timeline
from spiking.result import Arrays, Recording
from spiking.signals import Spikes
from spiking.simulation.lowering import Lowering, Measurement
from spiking.simulation.session import NonFiniteError
from spiking.simulation.simulator import Trial

if TYPE_CHECKING:
    import brian2


@dataclass(frozen=True)
class BasalisLoop:
    """As a network's ``details``, makes each nonspecific spike release acetylcholine in layer 5."""

    gain: float
    decay: float
    """In seconds."""


class MergedLowering(Lowering):
    """What all forms share: one group of cells, whose inputs the run loop assigns."""

    arrays: Arrays

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        validate_projections(network)
        self.cell_indices = get_cell_indices(network)
        self.cell_count = sum(map(len, self.cell_indices.values()))
        self.plastic_projections = [each for each in network.projections.values() if each.plastic]

    @staticmethod
    @abstractmethod
    def list_variables(cell_type: CellType) -> Mapping[str, Variable]:
        """Return what a recorder can sample of such a cell."""

    def read_plastic_weights(self, trial: Trial) -> Sequence[np.ndarray]:
        """Return the weight of each synapse, for each of ``plastic_projections``."""
        raise NotImplementedError

    def advance(self, trial: Trial, timeline: Timeline, time_step: float, outputs: Sequence[str]) -> Arrays:
        """Present ``timeline`` at ``time_step``, which must not change within a trial."""
        onset = None if trial.has_started else timeline.start
        assignments = create_assignments(self.network, timeline.inputs, time_step, onset)
        clock = {} if trial.has_started else {"defaultclock.dt": time_step}
        try:
            return trial.advance(timeline.duration, clock, outputs, assignments=assignments)
        except NonFiniteError as error:
            group, _, variable = error.variable.partition(".")
            if group != "cells":
                raise
            name, cells = next(item for item in self.cell_indices.items() if error.index in item[1])
            raise NonFiniteError(f"{variable} of {name}", error.index - int(cells[0])) from error

    def lower_recorder(self, recorder: StateRecorder) -> Measurement:
        variable = self.list_variables(self.network.populations[recorder.population].details)[
            recorder.variable
        ]
        cells = self.cell_indices[recorder.population][list(recorder.cells or ())]
        return variable.create_measurement(cells, self.arrays)

    def get_weights(self, trial: Trial) -> Arrays:
        """Return ``bottom_up`` and ``top_down`` as sources x targets, if the unedited network learns."""
        weights = {
            projection.details.weight_name: projection.matrix
            for projection in self.network.projections.values()
            if projection.details and projection.details.law
        }
        if self.plastic_projections and trial.has_started:
            for projection, values in zip(
                self.plastic_projections, self.read_plastic_weights(trial), strict=True
            ):
                weights[projection.details.weight_name] = _replace_values(projection, values)
        return {name: matrix.toarray() for name, matrix in weights.items()}

    def to_brian2(self) -> brian2.Network:
        """Return the wired objects, with a dark image."""
        objects = super().to_brian2()
        for name, values in compute_input_arrays(self.network, {}).items():
            setattr(objects["cells"], f"{name.removeprefix('cells.')}_", values)
        return objects


class SpikingLowering(MergedLowering):
    """The Hodgkin-Huxley cells of ``equations.py``."""

    builder = "networks.smart.equations:build_objects"
    list_variables = staticmethod(list_spiking_variables)

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        parameters, self.time_step = network.parameters, refine_time_step(network)
        self.structure = {
            "cell_count": self.cell_count,
            "pool_count": count_receptor_pools(network),
            "is_plastic": isinstance(parameters, PlasticCircuit),
        }
        self.arrays = create_cell_arrays(network) | create_synapse_arrays(network, self.time_step)
        self.arrays |= {
            "defaultclock.dt": np.array(self.time_step),
            "cells.noise": np.array(parameters.si("noise")),
        }
        if isinstance(parameters, PlasticCircuit):
            self.arrays |= create_gate_arrays(network, parameters)
            self.arrays["learning_clock.dt"] = np.array(
                choose_learning_step(parameters, self.plastic_projections) * MS
            )
        if isinstance(loop := network.details, BasalisLoop):
            sources, targets = self.cell_indices["v1.nonspecific"], self.cell_indices["v1.l5"]
            self.arrays |= {
                "basalis.i": np.resize(sources, len(targets)),  # each layer 5 cell follows one source
                "basalis.j": targets,
                "basalis.gain": np.array(loop.gain),
                "basalis.decay": np.array(loop.decay),
            }

    def run(self, trial: Trial, timeline: Timeline) -> None:
        trial.append(self.advance(trial, timeline, self.time_step, ["spikes.i", "spikes.t"]))

    def collect(self, trial: Trial) -> Recording:
        times = np.round(trial.concatenate("spikes.t") + trial.start, 9)
        spikes = Spikes(trial.concatenate("spikes.i"), times, trial.window, self.cell_count).during(
            trial.window
        )
        return Recording({name: spikes.select_cells(cells) for name, cells in self.cell_indices.items()})

    def lower_field_recorder(self, recorder: FieldRecorder) -> Measurement:
        return create_field_measurement(self.network, recorder.area)

    def read_plastic_weights(self, trial: Trial) -> Sequence[np.ndarray]:
        ends = np.cumsum([projection.matrix.nnz for projection in self.plastic_projections])
        return np.split(trial.state["plastic.w"], ends[:-1])


def _replace_values(projection: Projection, values: np.ndarray) -> csr_array:
    matrix = projection.matrix
    return csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)
