"""Translates a PGLISSOM ``Network`` and its protocols to the arrays of the compiled equations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from math import exp, inf, isqrt
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array, vstack

from networks.pglissom.schedule import (
    Schedule,
    StepSeries,
    create_assignments,
    create_pulses,
    create_schedule,
)
from networks.pglissom.synapses import MATRIX_SOURCES, assign_projections
from networks.pglissom.wiring import (
    LAYERS,
    WEIGHT_SOURCES,
    Weights,
    normalize_weights,
    replace_values,
    serialize_weights,
)
from spiking.network import Epoch, Network, StateRecorder
from spiking.network.connectivity import get_source_indices
from spiking.network.timeline import Timeline
from spiking.result import Arrays, Recording
from spiking.signals import Spikes, Window
from spiking.simulation.lowering import Lowering, Measurement
from spiking.simulation.resources import estimate_result_resources
from spiking.simulation.session import Probe, Seed
from spiking.simulation.simulator import Trial

MAX_IMAGE_COUNT = 8500
"""The capacity of the sparse image source. It does not limit a protocol."""
CHUNK_STEP_COUNT = 5000
"""The monitors are emptied this often, which bounds their memory."""
BYTES_PER_OUTPUT = 12

type Activity = dict[str, csr_array]
"""Each layer's output, as steps x cells."""

_CELL_CONSTANTS = ("delta", "beta", "fraction", "tau", "kappa", "noise", "spread")
_SHARED_VARIABLES = ("base", "I_P")


@dataclass(frozen=True, eq=False)
class RunOptions:
    """What the packaged experiments need beyond a protocol. See ``run_epochs``."""

    seed: Seed | None = None
    """Restarts the noise."""
    is_recorded: bool = True
    """If False, the layers' output is recorded in the first step only."""
    images: csr_array | None = None
    """Images x pixels. They divide the timeline equally, and each starts from a cleared state. They are
    wiring, so the timeline must be the trial's only one, and its output must not be recorded."""


class SpikingLowering(Lowering):
    builder = "networks.pglissom.equations:build_objects"
    monitored_variables: ClassVar[tuple[str, ...]] = ("i", "t")

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.synaptic_inputs = assign_projections(network)
        sides = {layer: isqrt(network.populations[layer].size) for layer in LAYERS}
        self.structure = {"sides": sides, "image_count": MAX_IMAGE_COUNT}

    @cached_property
    def arrays(self) -> Mapping[str, Any]:  # type: ignore[override]  # lazy, because it may train the weights
        return self.create_arrays()

    def create_arrays(self) -> dict[str, Any]:
        step = self.network.time_step
        # With these values, the objects of to_brian2() follow their inputs in every step.
        arrays: dict[str, Any] = {
            f"{clock}.dt": step for clock in ("defaultclock", "input_clock", "output_clock")
        }
        arrays["retina.is_onset"] = 1
        for layer in LAYERS:
            values = self.get_layer_values(layer)
            constants = {name: values[name] for name in _CELL_CONSTANTS}
            constants |= {f"gain_{kind}": values[f"gain_{kind}"] for kind in "aeicp"}
            constants |= {f"keep_{kind}": exp(-values[f"decay_{kind}"]) for kind in "eicpr"}
            constants |= {"base_floor": values["floor"], "steps": 1, "is_onset": 1}
            arrays |= {f"{layer}.{name}": value for name, value in constants.items()}
        for name in MATRIX_SOURCES:
            if name in self.synaptic_inputs:
                arrays |= _create_wiring_arrays(name, self.synaptic_inputs[name].matrix)
        return arrays

    def get_layer_values(self, layer: str) -> dict[str, Any]:
        """Return a layer's settings, with the gains and decay rates of the edited projections."""
        values = dict(self.network.details[layer])
        for kind in "aeicp":
            synaptic_input = self.synaptic_inputs.get(f"{layer}_{kind.upper()}")
            values[f"gain_{kind}"] = synaptic_input.gain if synaptic_input else 0
            values[f"decay_{kind}"] = synaptic_input.decay_rate if synaptic_input else inf
        return values

    def run(self, trial: Trial, timeline: Timeline) -> None:
        options, step = trial.context.pop("options", RunOptions()), self.network.time_step
        sizes = {name: port.size for name, port in self.network.inputs.items()}
        schedule = create_schedule(timeline, trial.start, step, sizes)
        start, end = schedule.edges[[0, -1]].tolist()
        inputs: dict[str, Any] = {"output_clock.dt": step if options.is_recorded else end * step}
        if options.images is not None:
            edges = np.arange(start, end + 1, (end - start) // options.images.shape[0])
            schedule = replace(schedule, edges=edges, reset_steps=edges[:-1])
            inputs |= _create_wiring_arrays("pixels", options.images)
        series = {**schedule.inputs, **self._create_control_series(schedule)}
        outputs = [f"{layer}_output.{name}" for layer in LAYERS for name in self.monitored_variables]
        chunk_step_count = CHUNK_STEP_COUNT if options.is_recorded else end
        for first, stop in pairwise([*range(start, end, chunk_step_count), end]):
            inputs["input_clock.dt"] = schedule.compute_tick_interval(first, stop) * step
            inputs |= {f"{layer}.first_step": first for layer in LAYERS}
            monitors = trial.advance(
                (stop - first) * step,
                inputs,
                outputs,
                assignments=create_assignments(series, first, stop, trial.start, step),
                seed=options.seed if first == start else None,
                restart_clock=True,
            )
            self._append_activity(trial, monitors, stop - first)

    def collect(self, trial: Trial) -> Recording:
        step = self.network.time_step
        return Recording(
            spikes={
                layer: convert_to_spikes(output, step, trial.window)
                for layer, output in concatenate_activity(trial.context["activity"]).items()
            }
        )

    def lower_recorder(self, recorder: StateRecorder) -> Measurement:
        cells = np.asarray(recorder.cells)
        return Measurement(
            [Probe(recorder.name, 0 * cells if recorder.variable in _SHARED_VARIABLES else cells)]
        )

    def get_weights(self, trial: Trial) -> Arrays:
        """Return the model's own matrices, if any of them learns. A removed one is empty."""
        if not any(each.is_plastic for each in self.synaptic_inputs.values()):
            return {}
        weights = get_initial_weights(self.network)
        for name, synaptic_input in self.synaptic_inputs.items():
            if synaptic_input.is_plastic:
                learned = replace_values(synaptic_input.matrix, trial.state[f"{name}.w"])
                weights[name] = normalize_weights(learned)
        return serialize_weights(weights)

    def get_normalized_weights(self) -> Weights:
        """Return ``get_initial_weights``, with each plastic matrix as learning first sees it."""
        plastic = {name: each.matrix for name, each in self.synaptic_inputs.items() if each.is_plastic}
        return get_initial_weights(self.network) | plastic

    def _create_control_series(self, schedule: Schedule) -> dict[str, StepSeries]:
        """Flag the first step of each presentation, and enable learning in the last."""
        onsets = schedule.edges[:-1]
        series = {f"{name}.is_onset": create_pulses(onsets) for name in ("retina", *LAYERS)}
        for layer in LAYERS:
            series[f"{layer}.is_reset"] = create_pulses(schedule.reset_steps)
            series[f"{layer}.steps"] = StepSeries(onsets, np.diff(schedule.edges)[:, None])
        for name, synaptic_input in self.synaptic_inputs.items():
            if synaptic_input.is_plastic:
                layer, kind = name.lower().split("_")
                alpha = self.network.details[layer][f"alpha_{kind}"]
                series[f"{name}.alpha"] = create_pulses(schedule.edges[1:] - 1, alpha)
        return series

    def _append_activity(self, trial: Trial, monitors: Arrays, step_count: int) -> None:
        bin_edges = (np.arange(step_count + 1) - 0.5) * self.network.time_step
        activity = {}
        for layer in LAYERS:
            cells, times = monitors[f"{layer}_output.i"], monitors[f"{layer}_output.t"]
            values = monitors.get(f"{layer}_output.y", np.ones(len(cells), np.float32))
            shape = step_count, self.network.populations[layer].size
            activity[layer] = csr_array(
                (values, cells, times.searchsorted(bin_edges).astype(np.int32)), shape
            )
        trial.context.setdefault("activity", []).append(activity)
        output_count = trial.context.get("output_count", 0) + sum(each.nnz for each in activity.values())
        trial.context["output_count"] = output_count
        estimate_result_resources(
            BYTES_PER_OUTPUT * output_count, "Use a shorter protocol, weaker input or more inhibition"
        )


def run_epochs(trial: Trial, epochs: Sequence[Epoch], options: RunOptions) -> Activity:
    """Continue ``trial`` with ``options``, and return the output instead of keeping it in the trial."""
    trial.context["options"] = options
    trial.run(*epochs)
    del trial.context["output_count"]
    return concatenate_activity(trial.context.pop("activity"))


def concatenate_activity(chunks: Sequence[Activity]) -> Activity:
    return {layer: vstack([chunk[layer] for chunk in chunks], format="csr") for layer in LAYERS}


def convert_to_spikes(output: csr_array, step: float, window: Window) -> Spikes:
    times = window[0] + get_source_indices(output) * step
    return Spikes(output.indices.astype(np.int32), times, window, output.shape[1])


def get_initial_weights(network: Network) -> Weights:
    """Return the matrices of the model's own projections after any edits. A removed one is empty."""
    sizes = {name: population.size for name, population in network.populations.items()}
    projections = {each.details.name: each for each in network.projections.values() if each.details}
    return {
        name: projections[name].matrix if name in projections else csr_array((sizes[source], sizes[name[:4]]))
        for name, source in WEIGHT_SOURCES.items()
    }


def _create_wiring_arrays(name: str, matrix: csr_array) -> Arrays:
    return {f"{name}.i": get_source_indices(matrix), f"{name}.j": matrix.indices, f"{name}.w": matrix.data}
