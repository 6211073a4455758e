"""A circuit's network as the arrays of its compiled program, in either form."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from networks.circuits.parts.components import Layer
from networks.circuits.parts.parameters import BIN_S, CircuitParameters
from networks.circuits.parts.parsing import find_symbols, find_variables
from spiking.errors import InputError
from spiking.network import Network, Projection, StateRecorder
from spiking.network.timeline import Timeline
from spiking.result import Arrays, Recording
from spiking.signals import TIME_RESOLUTION, Rates, Spikes, Trace
from spiking.simulation.lowering import ArrayPacker, Lowering, Measurement
from spiking.simulation.session import Assignment, Probe, Seed
from spiking.simulation.simulator import Simulator, Trial

if TYPE_CHECKING:
    import brian2

MAX_RECORDED_SPIKES = 50_000_000
"""Per epoch."""
MIN_DECAY_S = 5e-5
"""It needs a step of 0.01 ms, the smallest ``dt``."""
BINNED_SUFFIX = ".binned"
"""Ends the name of a ``Layer.record`` trace if a recorder samples the same variable."""
TIME_STEP_ARRAY = "time_step"
"""In the arrays of a recording whose step, in seconds, was shortened by an edit."""

type SynapseArrays = tuple[np.ndarray, np.ndarray, np.ndarray]
"""The source, target and weight of each synapse, sorted by target."""


@dataclass(frozen=True, eq=False)
class SynapseGroup:
    """The Brian2 object of one of a circuit's own projections."""

    name: str
    variable: str
    """The target's variable that receives the sum."""
    learning: str
    weights: np.ndarray
    """Targets x sources, before any edit."""

    def list_synapses(self) -> SynapseArrays:
        """A weight of 0 is a synapse only if it can learn."""
        targets, sources = np.nonzero((self.weights != 0) | bool(self.learning))
        return sources, targets, self.weights[targets, sources]


class CircuitLowering(Lowering):
    """The ``details`` of a population are its ``Layer``, and those of a projection its ``SynapseGroup``."""

    builder = "networks.circuits.parts.objects:build_objects"

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.parameters = parameters = cast(CircuitParameters, network.parameters)
        self.layers: dict[str, Layer] = {name: each.details for name, each in network.populations.items()}
        self.pool = parameters.pool if network.form == "spiking" else 0
        self.recorded = min(parameters.recorded, self.pool)
        ends = np.cumsum([layer.size for layer in self.layers.values()])
        self.node_count = int(ends[-1])
        self.node_indices = dict(
            zip(self.layers, np.split(np.arange(self.node_count), ends[:-1]), strict=True)
        )
        self.variables = {
            f"{name}.{variable_name}": variable
            for name, layer in self.layers.items()
            for variable_name, variable in find_variables(layer.equations).items()
        }
        self.monitors = {
            f"{name}.{variable}": f"{name}_samples.{variable}"
            for name, layer in self.layers.items()
            for variable in layer.record
        }
        decays = self._get_node_decays()
        self.time_step = parameters.compute_time_step(network.form, decays.min())
        self.structure = self._create_structure()
        self.arrays = {
            "defaultclock.dt": self.time_step,
            **self._lower_nodes(decays),
            **self._lower_projections(),
        }

    def run(self, trial: Trial, timeline: Timeline) -> None:
        """Run each epoch as one request to the trial's process, with a seed of its own."""
        for epoch in timeline.protocol.epochs:
            for name, value in epoch.inputs.items():
                if isinstance(value, Trace) and name in self.variables and not self.variables[name].is_float:
                    raise InputError(f"{name!r} is an integer or a boolean, so it cannot be a time series.")
        monitored = [*self.monitors.values(), *(["fired.i", "fired.t", "fired.v"] if self.pool else [])]
        polled = trial.context.get("polled", {})
        for _, start, stop in timeline.protocol.events.iterate_events():
            inputs, assignments = self._lower_inputs(timeline, start, stop)
            if not trial.has_started:
                inputs = self._create_initial_state(trial.rng, trial.context.get("weights", {})) | inputs
            open_bin = trial.context.pop("open_bin", None)
            outputs = trial.advance(
                round(stop - start, 9),
                inputs | {"axons.spikes": np.zeros(1) if open_bin is None else open_bin},
                ["counts.spikes", "axons.spikes", *monitored, *polled],
                assignments=assignments,
                seed=int(trial.rng.integers(2**63)),
            )
            polled |= {name: outputs.pop(name) for name in polled}
            earlier = [] if open_bin is None else [np.zeros(self.node_count)]
            counts = np.diff(
                np.column_stack([*earlier, outputs.pop("counts.spikes"), outputs.pop("axons.spikes")])
            )
            if self._get_open_duration(stop - trial.start):  # the next epoch completes the last bin
                counts, trial.context["open_bin"] = counts[:, :-1], counts[:, -1]
            if self.pool:
                outputs["fired.i"], outputs["fired.t"] = _expand_spikes(
                    outputs["fired.i"], outputs["fired.t"], np.floor(outputs.pop("fired.v")), self.time_step
                )
            trial.append(outputs | {"rates": (counts / BIN_S).astype(np.float32)})

    def collect(self, trial: Trial) -> Recording:
        """Return each layer's rate by node as a trace, and its spikes with a node's cells adjacent."""
        rates_hz, bin_durations = trial.concatenate("rates"), None
        if open_duration := self._get_open_duration(trial.time - trial.start):
            bin_durations = np.append(np.full(rates_hz.shape[1], BIN_S), open_duration)
            last_bin = (trial.context["open_bin"] / open_duration).astype(np.float32)
            rates_hz = np.column_stack([rates_hz, last_bin])
        traces = {
            name: Trace(rates_hz[nodes], trial.start, BIN_S, "Hz")
            for name, nodes in self.node_indices.items()
        }
        recorder_names = {recorder.name for recorder in trial.simulator.recorders}
        for name, monitor in self.monitors.items():
            unit = self.variables[name].unit if name in self.variables else ""
            key = name + BINNED_SUFFIX if name in recorder_names else name
            traces[key] = Trace(trial.concatenate(monitor), trial.start, BIN_S, unit)
        if not self.pool:
            means = np.average(rates_hz.astype(float, order="C"), axis=1, weights=bin_durations)
            rates = {name: Rates(means[nodes], trial.window) for name, nodes in self.node_indices.items()}
            return Recording(rates=rates, traces=traces)
        times = (trial.concatenate("fired.t") + trial.start).round(9)
        all_spikes = Spikes(
            trial.concatenate("fired.i"), times, trial.window, self.node_count * self.recorded
        )
        offsets = self.node_count * np.arange(self.recorded)
        spikes = {
            name: all_spikes.select_cells(nodes[:, None] + offsets)
            for name, nodes in self.node_indices.items()
        }
        arrays = (
            {TIME_STEP_ARRAY: np.array(self.time_step)} if self.time_step < self.network.time_step else {}
        )
        return Recording(spikes=spikes, traces=traces, arrays=arrays)

    def lower_recorder(self, recorder: StateRecorder) -> Measurement:
        nodes = np.array(recorder.cells)
        if recorder.variable in ("output", "signal"):
            array = "axons.drive" if recorder.variable == "output" and self.pool else "axons.signal"
            return Measurement([Probe(array, self.node_indices[recorder.population][nodes])])
        terms = [
            projection.details.variable
            for projection in self.network.original_projections.values()
            if (projection.target, projection.receptor) == (recorder.population, recorder.variable)
        ]
        indices = np.zeros_like(nodes) if self.variables[recorder.name].is_shared else nodes
        probes = [Probe(f"{recorder.population}.{term}", indices) for term in terms or [recorder.variable]]
        return Measurement(probes, lambda first, *others: sum(others, first))

    def get_weights(self, trial: Trial) -> Arrays:
        """Return the weights that can learn, by projection, as target nodes x source nodes."""
        matrices = {}
        for projection in self.network.original_projections.values():
            if projection.plastic:
                name = projection.details.name
                matrices[name] = np.zeros(projection.details.weights.shape)
                matrices[name][self._get_synapse_indices(name)] = (
                    trial.state[f"{name}.w"] if trial.has_started else self.arrays[f"{name}.w"]
                )
        return matrices

    def to_brian2(self) -> brian2.Network:
        """Return the wired objects, with the initial potentials of a trial at seed 1."""
        objects = super().to_brian2()
        if self.pool:
            objects["cells"].v = self._draw_potentials(np.random.default_rng(1))
        return objects

    def _create_structure(self) -> dict[str, Any]:
        return {
            "layers": [
                {
                    "name": name,
                    **{key: getattr(layer, key) for key in ("size", "equations", "method", "record")},
                }
                for name, layer in self.layers.items()
            ],
            "projections": [
                {key: getattr(projection, key) for key in ("source", "target", "receptor")}
                | {key: getattr(projection.details, key) for key in ("name", "variable", "learning")}
                for projection in self.network.original_projections.values()
            ],
            "constants": self.network.details,
            "pool": self.pool,
            "recorded": self.recorded,
        }

    def _get_node_decays(self) -> np.ndarray:
        """Return the time constant of each node's signal, which all projections from its layer share."""
        decays = np.full(self.node_count, self.parameters.si("tau_synapse"))
        references: dict[str, tuple[str, float]] = {}
        for name, projection in self.network.projections.items():
            if (decay := projection.decay) is None:
                continue
            reference_name, reference = references.setdefault(projection.source, (name, decay))
            if not math.isclose(decay, reference):
                raise InputError(
                    f"The decay of {name!r} is {1000 * decay:g} ms, and that of {reference_name!r} is "
                    f"{1000 * reference:g} ms. A layer has one signal, so all its projections need one "
                    f"decay. Select them with '{projection.source}:*'."
                )
            if decay < MIN_DECAY_S * (1 - 1e-9):
                raise InputError(
                    f"The decay of {name!r} is {1000 * decay:g} ms. It must be at least "
                    f"{1000 * MIN_DECAY_S:g} ms."
                )
            decays[self.node_indices[projection.source]] = decay
        return decays

    def _lower_nodes(self, decays: np.ndarray) -> dict[str, Any]:
        arrays: dict[str, Any] = {"axons.peak_rate": self.parameters.peak_rate}
        if self.pool:
            arrays = {
                "axons.tau_synapse": self.parameters.si("tau_synapse"),
                "axons.speed": self.parameters.si("tau_synapse") / decays,
                "cells.peak_rate": self.parameters.peak_rate,
                "cells.irregularity": self.parameters.irregularity,
            }
        for name, layer in self.layers.items():
            arrays |= _prefix_names(name, self._get_constants(layer.equations) | dict(layer.initial))
        return arrays

    def _get_constants(self, equations: str) -> dict[str, Any]:
        """Return the parameters that ``equations`` name, in SI units."""
        names = sorted(find_symbols(equations) & self.network.details.keys())
        return {name: float(self.parameters.si(name)) for name in names}

    def _lower_projections(self) -> dict[str, Any]:
        """Put each original projection in its own synapse group, and any other in ``TARGET_added``."""
        arrays: dict[str, Any] = {}
        added = dict(self.network.projections)
        for name, original in self.network.original_projections.items():
            group: SynapseGroup = original.details
            values: dict[str, Any] = dict.fromkeys("ijw", np.zeros(0, int))
            if name in added and added[name].details and added[name].receptor == original.receptor:
                projection = added.pop(name)
                values["i"], values["j"], values["w"] = self._list_synapses(projection)
                if group.learning:
                    values |= {
                        "projection_weight": projection.weight,
                        "projection_plasticity": projection.plastic,
                    }
                else:
                    values["w"] = projection.weight * values["w"]
            arrays |= _prefix_names(group.name, values | self._get_constants(group.learning))

        packer = ArrayPacker()
        for projection in added.values():
            if projection.plastic:
                raise InputError(
                    f"{projection.name!r} cannot learn at receptor={projection.receptor!r}. Add "
                    "plastic=False."
                )
            sources, targets, weights = self._list_synapses(projection)
            columns = {
                f"added_{receptor}": projection.weight * weights * (receptor == projection.receptor)
                for receptor in self.network.populations[projection.target].receptors
            }
            sources = self.node_indices[projection.source][sources]
            packer.append(f"{projection.target}_added", len(sources), i=sources, j=targets, **columns)
        return arrays | packer.concatenate()

    def _list_synapses(self, projection: Projection) -> SynapseArrays:
        if (
            projection.details
            and projection.connectivity is self.network.original_projections[projection.name].connectivity
        ):
            return projection.details.list_synapses()  # importing SciPy takes longer than most circuits run
        incoming = projection.matrix.T.tocsr().tocoo()
        return incoming.col, incoming.row, incoming.data

    def _get_synapse_indices(self, group_name: str) -> tuple[Any, Any]:
        """Return the position of each synapse of a group in a matrix of targets x sources."""
        return self.arrays[f"{group_name}.j"], self.arrays[f"{group_name}.i"]

    def _create_initial_state(self, rng: np.random.Generator, weights: Arrays) -> Arrays:
        state = {f"{name}.w": matrix[self._get_synapse_indices(name)] for name, matrix in weights.items()}
        return state | ({"cells.v": self._draw_potentials(rng)} if self.pool else {})

    def _draw_potentials(self, rng: np.random.Generator) -> np.ndarray:
        """Sample the stationary distribution, so that a pool's rate follows its drive from the first step.

        A cell is part of the way from its last reset to threshold, and more often from a deep reset.
        """
        spread = np.sqrt(3) * self.parameters.irregularity
        depth, remaining = rng.random((2, self.pool * self.node_count))
        return 1 - remaining * np.sqrt((1 - spread) ** 2 + 4 * spread * depth)

    def _lower_inputs(self, timeline: Timeline, start: float, stop: float) -> tuple[Arrays, list[Assignment]]:
        """Return the values that the inputs take at ``start``, and their later changes before ``stop``."""
        inputs, assignments = {}, []
        edges = np.array(
            [start - TIME_RESOLUTION / 2, start + TIME_RESOLUTION / 2, stop - TIME_RESOLUTION / 2]
        )
        for name, series in timeline.inputs.items():
            first, later, last = series.times.searchsorted(edges).tolist()
            if later > first:
                inputs[name] = series.values[later - 1]
            if last > later:
                indices = np.arange(self.network.inputs[name].size)
                assignments.append(
                    Assignment(name, indices, series.times[later:last], series.values[later:last])
                )
        return inputs, assignments

    def _get_open_duration(self, elapsed: float) -> float:
        """Return the simulated seconds of the bin that is incomplete after ``elapsed``, or else 0."""
        remainder_ns = round(elapsed / TIME_RESOLUTION) % round(BIN_S / TIME_RESOLUTION)
        return math.ceil(remainder_ns * TIME_RESOLUTION / self.time_step - 1e-9) * self.time_step


def start_trial(simulator: Simulator, seed: Seed, weights: Arrays, *, record: bool = True) -> Trial:
    """Return a trial that starts from the ``learned()`` weights of an earlier one, with the same edits."""
    trial = Trial(simulator, seed, record=record)
    trial.context["weights"] = weights
    return trial


def poll_arrays(trial: Trial, *names: str) -> Arrays:
    """Return a dictionary that each epoch updates with these arrays. It saves the requests of ``state``."""
    trial.context["polled"] = polled = dict.fromkeys(names, np.zeros(0))
    return polled


def _prefix_names(owner: str, values: Mapping[str, Any]) -> dict[str, Any]:
    return {f"{owner}.{name}": value for name, value in values.items()}


def _expand_spikes(
    cells: np.ndarray, times: np.ndarray, counts: np.ndarray, time_step: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return each spike's cell and time. An event's ``counts`` spikes are spread over its step."""
    if counts.max(initial=1) == 1:
        return cells, times
    if counts.sum() > MAX_RECORDED_SPIKES:
        raise InputError(
            f"One epoch has {counts.sum():.3g} recorded spikes; the limit is {MAX_RECORDED_SPIKES:.3g}. "
            "Lower `recorded` or `peak_rate`, or use the rate form."
        )
    event_indices = np.repeat(np.arange(len(counts)), counts.astype(int))
    ranks = np.arange(len(event_indices)) - (counts.cumsum() - counts)[event_indices]
    times = times[event_indices] + time_step * ranks / counts[event_indices]
    order = np.argsort(times, kind="stable")
    return cells[event_indices][order], times[order]
