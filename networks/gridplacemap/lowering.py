"""The spiking network as the arrays of its compiled program."""

from collections.abc import Sequence
from statistics import mode
from typing import ClassVar

import numpy as np

from networks.gridplacemap import time_step
from networks.gridplacemap.conductances import (
    GABA_REVERSAL,
    NMDA_RISE,
    WEIGHT_TO_SI,
    ConductanceLowering,
    get_decay_rate,
    get_rise,
)
from networks.gridplacemap.mean_field import RESET_MV, estimate_spike_bytes
from networks.gridplacemap.path_lowering import PathLowering, TrialContext, get_group_indices
from networks.gridplacemap.populations import LEVELS
from spiking.network import StateRecorder
from spiking.network.connectivity import get_source_indices
from spiking.network.timeline import Timeline
from spiking.result import Arrays, Recording
from spiking.signals import Spikes
from spiking.simulation.lowering import ArrayPacker, Measurement
from spiking.simulation.resources import estimate_result_resources
from spiking.simulation.session import Probe
from spiking.simulation.simulator import Trial

RESTING_POTENTIAL = -0.065
DORMANT_STEP = 1e9
"""In seconds: the step of the added synapses' clock if there are none."""


class SpikeMonitorLowering(PathLowering):
    """Starts the Poisson stripe cells of a spiking model, and keeps each group's spikes."""

    def pack_survival(self, packer: ArrayPacker) -> None:
        survival = self._draw_survival(np.random.default_rng(0))  # for to_brian2; each trial draws its own
        packer.append("stripes", len(survival), survival=survival)

    def create_initial_state(self, trial: Trial) -> Arrays:
        return super().create_initial_state(trial) | {"stripes.survival": self._draw_survival(trial.rng)}

    def list_outputs(self, context: TrialContext) -> Sequence[str]:
        return [f"{group}_spikes.{column}" for group in self._list_groups(context) for column in "it"]

    def store_outputs(self, trial: Trial, samples: slice, outputs: Arrays) -> None:
        offset = trial.start + self.get_context(trial).clock_start
        trial.append(
            {name: values + offset if name.endswith(".t") else values for name, values in outputs.items()}
        )

    def collect(self, trial: Trial) -> Recording:
        spikes: dict[str, Spikes] = {}
        for group in self._list_groups(self.get_context(trial)):
            populations = [each for each in self.network.populations.values() if each.details.group == group]
            cells, times = (trial.concatenate(f"{group}_spikes.{column}") for column in "it")
            merged = Spikes(cells, times, trial.window, sum(each.size for each in populations))
            spikes |= {each.name: merged.select_cells(get_group_indices(each)) for each in populations}
        return Recording(spikes, traces={"position": self.get_position_trace(trial)})

    def _draw_survival(self, rng: np.random.Generator) -> np.ndarray:
        return 1 / (1 - rng.random(self.network.populations["stripe"].size))

    def _list_groups(self, context: TrialContext) -> list[str]:
        return [*self.routing.weights, *["stripes"] * context.keeps_stripe_spikes]


class SpikingLowering(SpikeMonitorLowering, ConductanceLowering):
    builder = "networks.gridplacemap.equations:build_objects"
    stripe_variables: ClassVar = {"S": "", "a": "", "g": "", "x": ""}
    map_variables: ClassVar = {
        "V": "V",
        "G": "",
        "Q": "",
        "q": "",
        "x": "",
        "I_nmda": "A/m2",
        "I_gaba": "A/m2",
    }
    output_variables: ClassVar = {"a": "", "g": ""}
    negligible_signal = 0.5
    """In Hz. A slower opening moves its gate by under 0.001 in a step, and is not transmitted."""

    def pack_constants(self, packer: ArrayPacker) -> None:
        super().pack_constants(packer)
        self.pack_survival(packer)
        for source, level in zip(("stripes", *LEVELS), LEVELS, strict=False):
            decay_rate = mode(map(get_decay_rate, self.get_level_inputs(level)))
            packer.append(level, 1, k_G=decay_rate, V=RESTING_POTENTIAL)
            packer.append(source, 1, k_G_target=decay_rate)
        starts = self._get_network_starts()
        for projection in self.routing.added:
            matrix, is_nmda = projection.matrix, projection.receptor == "nmda"
            conductance = WEIGHT_TO_SI * projection.weight * matrix.data
            packer.append(
                "added",
                matrix.nnz,
                i=starts[projection.source] + get_source_indices(matrix),
                j=starts[projection.target] + matrix.indices,
                w_nmda=conductance * is_nmda,
                w_gaba=conductance * (not is_nmda),
                k_a=1 / get_rise(projection) if is_nmda else get_decay_rate(projection),
                k_g=get_decay_rate(projection),
            )

    def get_negligible_signal(self, level: str) -> float:
        """Inputs with different decays also transmit that difference, which lasts as long as the gate."""
        has_one_decay = len({projection.decay for projection in self.get_level_inputs(level)}) == 1
        return self.negligible_signal / (1 if has_one_decay else 100)

    def compute_stiffness(self, weight_sum: float, peak_current: float) -> float:
        parameters = self.parameters
        return max(
            *(
                time_step.compute_spiking_stiffness(each, weight_sum)
                for each in self.iterate_equivalent_parameters()
            ),
            time_step.compute_current_stiffness(parameters, peak_current, parameters.threshold - RESET_MV),
            NMDA_RISE / min(map(get_rise, self.routing.inputs + self.routing.added)),
        )

    def select_intervals(self, weights: Arrays, peak_current: float = 0.0) -> dict[str, float]:
        intervals = super().select_intervals(weights, peak_current)
        return intervals | {
            "added_clock.dt": intervals["defaultclock.dt"] if self.routing.added else DORMANT_STEP
        }

    def run(self, trial: Trial, timeline: Timeline) -> None:
        if not trial.has_started:
            weight_sum = time_step.compute_weight_sum(self.read_weights(trial))
            sizes = [
                estimate_spike_bytes(parameters, weight_sum, timeline.duration)
                for parameters in self.iterate_equivalent_parameters()
            ]
            estimate_result_resources(max(sizes), "Use a smaller nmda weight, or a shorter duration")
        super().run(trial, timeline)

    def lower_recorder(self, recorder: StateRecorder) -> Measurement:
        if recorder.variable not in ("Q", "I_nmda", "I_gaba"):
            return super().lower_recorder(recorder)
        population = self.network.populations[recorder.population]
        level, network_indices = (
            population.details.group,
            np.add(recorder.cells or (), self._get_network_starts()[population.name]),
        )
        potential = self.create_probe(recorder, "V")
        if recorder.variable == "I_nmda":
            weight = WEIGHT_TO_SI * self.get_level_weight(level)
            return Measurement(
                [self.create_probe(recorder, "G"), Probe("all_cells.g_nmda", network_indices), potential],
                lambda G, added, V: self.compute_nmda_current(weight * G + added, V),
            )
        # The stored Q is that of the previous step, so it is computed from q.
        gates = [Probe(f"{level}.q", get_group_indices(population), rows=0), self.create_probe(recorder, "q")]
        if recorder.variable == "Q":
            return Measurement(gates, np.subtract)
        weight = WEIGHT_TO_SI * self.routing.competition[self.maps.index(population)].weight
        return Measurement(
            [*gates, Probe("all_cells.g_gaba", network_indices), potential],
            lambda total, q, added, V: (weight * (total - q) + added) * (GABA_REVERSAL - V),
        )

    def _get_network_starts(self) -> dict[str, int]:
        """Return the index of each population's first cell among all cells."""
        sizes = [population.size for population in self.network.populations.values()]
        return {name: sum(sizes[:index]) for index, name in enumerate(self.network.populations)}
