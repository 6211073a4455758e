"""The lowering of both rate forms, which derive their constants from those of the spiking network."""

from math import exp
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from networks.pglissom.lowering import SpikingLowering, concatenate_activity
from networks.pglissom.rate.transfer import (
    TABLE_SIZE,
    compute_adaptation_slope,
    fit_lissom_ramp,
    measure_transfer_tables,
)
from networks.pglissom.schedule import convert_to_steps
from spiking.network import Network
from spiking.network.timeline import Timeline
from spiking.result import Recording
from spiking.signals import Rates, Trace
from spiking.simulation.resources import estimate_result_resources
from spiking.simulation.simulator import Trial

MAX_BIN_STEP_COUNT = 10
"""The rate traces average over this many steps, or over fewer so that no bin spans two epochs."""
_MEMORYLESS_DECAY_RATE = 100


class RateLowering(SpikingLowering):
    builder = "networks.pglissom.rate.equations:build_objects"
    monitored_variables = ("i", "t", "y")

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.structure = {**self.structure, "table_size": TABLE_SIZE}
        self._is_lissom = network.parameters.get_value("rate_model") == "lissom"

    def create_arrays(self) -> dict[str, Any]:
        arrays = super().create_arrays()
        for layer, table in measure_transfer_tables(self.network).items():
            values = self.get_layer_values(layer)
            arrays[f"{layer}_transfer.values"] = fit_lissom_ramp(table) if self._is_lissom else table
            arrays[f"{layer}.slope"] = compute_adaptation_slope(
                values["tau"], values["noise"], values["decay_r"]
            )
        return arrays

    def get_layer_values(self, layer: str) -> dict[str, Any]:
        values = super().get_layer_values(layer) | {"spread": 0}
        if self._is_lissom:  # cells and synapses have no memory, and each synapse keeps its steady-state gain
            for kind in "eicp":
                values[f"gain_{kind}"] /= 1 - exp(-values[f"decay_{kind}"])
            values |= {f"decay_{kind}": _MEMORYLESS_DECAY_RATE for kind in "eicpr"}
        return values

    def run(self, trial: Trial, timeline: Timeline) -> None:
        super().run(trial, timeline)
        edges = convert_to_steps(timeline.protocol.events.stops, trial.start, self.network.time_step)
        bin_step_count = trial.context.get("bin_step_count", MAX_BIN_STEP_COUNT)
        trial.context["bin_step_count"] = int(np.gcd.reduce([bin_step_count, *edges]))

    def collect(self, trial: Trial) -> Recording:
        step, bin_step_count = self.network.time_step, trial.context["bin_step_count"]
        rates, traces = {}, {}
        for layer, output in concatenate_activity(trial.context["activity"]).items():
            step_count, cell_count = output.shape
            bin_count, bin_width = step_count // bin_step_count, bin_step_count * step
            estimate_result_resources(4 * bin_count * cell_count, "Use a shorter protocol")
            # Joining the rows of a bin leaves duplicate entries, which toarray() sums.
            columns = output.data.astype(np.float32), output.indices, output.indptr[::bin_step_count]
            totals = csr_array(columns, shape=(bin_count, cell_count)).toarray()
            traces[layer] = Trace(totals.T / bin_width, trial.start, bin_width, "Hz")
            rates[layer] = Rates(output.sum(axis=0) / (step_count * step), trial.window)
        return Recording(rates=rates, traces=traces)
