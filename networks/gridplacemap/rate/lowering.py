"""The rate models as the arrays of their compiled programs."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from networks.gridplacemap import time_step
from networks.gridplacemap.conductances import GABA_REVERSAL, WEIGHT_TO_SI, ConductanceLowering
from networks.gridplacemap.parameters import HierarchyParameters
from networks.gridplacemap.path_lowering import PathLowering, TrialContext
from networks.gridplacemap.populations import LEVELS
from networks.gridplacemap.routing import Routing
from spiking.analysis.spatial.trajectory import STEP
from spiking.errors import InputError
from spiking.network import Network, StateRecorder
from spiking.result import Arrays, Recording
from spiking.signals import Rates, Trace
from spiking.simulation.lowering import ArrayPacker, Measurement
from spiking.simulation.simulator import Trial

_CELL_KINDS = {"entorhinal": "grid", "hippocampal": "place"}
_SHUNTING_PARAMETERS = {
    "A": "shunting_leak",
    "Gamma": "shunting_threshold",
    "full_rate": "shunting_full_rate",
}


def reject_added_projections(routing: Routing) -> None:
    """Raise InputError for a projection that needs individual synapses."""
    for projection in routing.added:
        raise InputError(
            f"These equations cannot represent the wiring of {projection.name!r}. They have only each map's "
            "own inputs and its uniform competition; the spiking form of gridplacemap.learn takes any wiring."
        )


class RateLowering(PathLowering):
    """Records each map's rates once in each sample of the path."""

    negligible_signal = 1e-4
    """A signal below this, of a maximum of 1, is not transmitted."""

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        reject_added_projections(self.routing)

    def list_outputs(self, context: TrialContext) -> Sequence[str]:
        return [f"{level}_rates.r" for level in self.routing.weights]

    def store_outputs(self, trial: Trial, samples: slice, outputs: Arrays) -> None:
        rates = {
            each.name: outputs[f"{each.details.group}_rates.r"][each.details.start :][: each.size]
            for each in self.maps
        }
        if observe_rates := self.get_context(trial).observe_rates:
            observe_rates(samples, rates)
        else:
            trial.append({name: values.astype(np.float32) for name, values in rates.items()})

    def collect(self, trial: Trial) -> Recording:
        maps = [] if self.get_context(trial).observe_rates else self.maps
        traces = {each.name: Trace(trial.concatenate(each.name), trial.start, STEP, "Hz") for each in maps}
        return Recording(
            rates={
                name: Rates(trace.values.mean(1, dtype=float), trial.window) for name, trace in traces.items()
            },
            traces={"position": self.get_position_trace(trial), **traces},
        )


class ReducedLowering(RateLowering, ConductanceLowering):
    builder = "networks.gridplacemap.rate.equations:build_reduced_objects"
    stripe_variables: ClassVar = {"S": "", "r": "Hz", "g": "", "x": ""}
    map_variables: ClassVar = {
        "r": "Hz",
        "G": "",
        "Q": "",
        "q": "",
        "x": "",
        "I_nmda": "A/m2",
        "I_gaba": "A/m2",
    }

    def pack_constants(self, packer: ArrayPacker) -> None:
        super().pack_constants(packer)
        parameters = self.parameters
        for source in ("stripes", "entorhinal"):
            packer.append(source, 1, hold=parameters.si("gate_hold"))
        for level, kind in _CELL_KINDS.items():
            margin, drop = parameters.si(f"{kind}_margin"), parameters.si(f"{kind}_drop")
            packer.append(level, 1, margin=margin, drop=drop, tau_r=parameters.si("rate_lag"))

    def compute_stiffness(self, weight_sum: float, peak_current: float) -> float:
        drop = min(self.parameters.grid_drop, self.parameters.place_drop)
        return max(
            *(
                time_step.compute_reduced_stiffness(each, weight_sum)
                for each in self.iterate_equivalent_parameters()
            ),
            2 * time_step.compute_current_stiffness(self.parameters, peak_current, drop),
        )

    def lower_recorder(self, recorder: StateRecorder) -> Measurement:
        if recorder.variable not in ("I_nmda", "I_gaba"):
            return super().lower_recorder(recorder)
        population = self.network.populations[recorder.population]
        level = population.details.group
        potential = self.parameters.si("threshold") - self.parameters.si(f"{_CELL_KINDS[level]}_margin")
        if recorder.variable == "I_nmda":
            weight = WEIGHT_TO_SI * self.get_level_weight(level)
            return Measurement(
                [self.create_probe(recorder, "G")], lambda G: self.compute_nmda_current(weight * G, potential)
            )
        weight = WEIGHT_TO_SI * self.routing.competition[self.maps.index(population)].weight
        return Measurement(
            [self.create_probe(recorder, "Q")], lambda Q: weight * Q * (GABA_REVERSAL - potential)
        )


class ShuntingLowering(RateLowering):
    builder = "networks.gridplacemap.rate.equations:build_shunting_objects"
    parameters: HierarchyParameters
    stripe_variables: ClassVar = {"S": "", "output": ""}
    map_variables: ClassVar = {"V": "", "E": "", "I": "", "output": ""}

    @property
    def learning_rate(self) -> float:
        return self.parameters.shunting_speedup * self.parameters.learning_rate

    def pack_constants(self, packer: ArrayPacker) -> None:
        packer.append("stripes", 1, peak=1.0)
        constants = {symbol: getattr(self.parameters, name) for symbol, name in _SHUNTING_PARAMETERS.items()}
        for level in LEVELS:
            packer.append(level, 1, alpha=self.get_level_weight(level), **constants)
        for projection in self.routing.inputs:
            self.pack_source_values(packer, projection)
        for population, projection in zip(self.maps, self.routing.competition, strict=True):
            packer.append(population.details.group, population.size, beta=projection.weight)

    def compute_stiffness(self, weight_sum: float, peak_current: float) -> float:
        largest_weights = {
            "shunting_excitation": max(projection.weight for projection in self.routing.inputs),
            "shunting_inhibition": max(projection.weight for projection in self.routing.competition),
        }
        return time_step.compute_shunting_stiffness(
            self.parameters.model_copy(update=largest_weights), weight_sum
        )
