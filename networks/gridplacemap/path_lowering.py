"""What the lowerings of all forms share: following a path in chunks, each with its own time step."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil, inf
from typing import Any, ClassVar, cast

import numpy as np

from networks.gridplacemap import time_step
from networks.gridplacemap.description import NetworkDetails
from networks.gridplacemap.parameters import CHUNK_SAMPLE_COUNT, HierarchyParameters, SpectralParameters
from networks.gridplacemap.routing import route_projections
from networks.gridplacemap.stimuli import STRIPE_ORIGIN
from spiking.analysis.spatial.trajectory import STEP
from spiking.errors import InputError
from spiking.network import Network, Population, Projection, StateRecorder
from spiking.network.timeline import Timeline
from spiking.result import Arrays
from spiking.signals import Trace
from spiking.simulation.lowering import ArrayPacker, Lowering, Measurement
from spiking.simulation.session import Assignment, Probe, Seed
from spiking.simulation.simulator import Simulator, Trial

TIME_TOLERANCE = 1e-7
"""In seconds: above rounding errors, and below the shortest time step."""
INPUT_VARIABLES = {"current": "I_input", "response_rate": "mu"}
"""The variable that each kind of ``POPULATION.KIND`` input sets."""

type RateObserver = Callable[[slice, Arrays], None]
"""Takes the path samples of a chunk, and each population's rates as cells x samples."""


@dataclass
class TrialContext:
    """A trial's options, and its state between timelines."""

    initial_weights: Arrays | None = None
    """By level. They replace the network's own."""
    observe_rates: RateObserver | None = None
    """Receives a rate form's rates, which the trial then does not keep."""
    keeps_stripe_spikes: bool = True
    position: np.ndarray | None = None
    """The last that a protocol gave, in metres."""
    clock_start: float = 0.0
    """The time in the trial at which the equations' ``t`` was 0."""
    peak_current: float = 0.0
    resolved_current: float = 0.0
    """The ``peak_current`` for which the time step was selected."""


def start_trial(simulator: Simulator, seed: Seed, context: TrialContext, *, record: bool = False) -> Trial:
    """Return a trial with other starting weights or options than the network's own."""
    trial = Trial(simulator, seed, record=record)
    trial.context["path"] = context
    return trial


class PathLowering(Lowering):
    """A subclass gives its form's constants and stiffness, and keeps its outputs."""

    stripe_variables: ClassVar[Mapping[str, str]]
    map_variables: ClassVar[Mapping[str, str]]
    output_variables: ClassVar[Mapping[str, str]] = {}
    """What a map has as well if it projects to another level."""
    negligible_signal: float

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.parameters = cast(HierarchyParameters | SpectralParameters, network.parameters)
        self.details: NetworkDetails = network.details
        self.routing = route_projections(network)
        self.maps = [each for each in network.populations.values() if each.name != "stripe"]
        self.structure = {"stripe_count": network.populations["stripe"].size}
        self._own_positions: list[np.ndarray] = []
        packer = ArrayPacker()
        packer.append("stripes", network.populations["stripe"].size, **self.details.stripe_tuning)
        packer.append("stripes", 1, sigma=self.parameters.stripe_width)
        self.pack_constants(packer)
        for level, weights in self.routing.weights.items():
            packer.append(f"{level}_inputs", weights.shape, w=weights)
            packer.append(
                f"{level}_inputs",
                1,
                learning_rate=self.learning_rate,
                negligible=self.get_negligible_signal(level),
            )
        self.arrays = packer.concatenate() | self.select_intervals(self.routing.weights)

    @property
    def learning_rate(self) -> float:
        return self.parameters.learning_rate

    @abstractmethod
    def pack_constants(self, packer: ArrayPacker) -> None:
        """Add the form's constants, and each state variable that does not start at 0."""

    @abstractmethod
    def compute_stiffness(self, weight_sum: float, peak_current: float) -> float:
        """Return the factor by which the edited network needs a shorter step than 2 ms."""

    @abstractmethod
    def list_outputs(self, context: TrialContext) -> Sequence[str]:
        """Return the monitors' arrays to read after each chunk."""

    @abstractmethod
    def store_outputs(self, trial: Trial, samples: slice, outputs: Arrays) -> None:
        """Keep the outputs of a chunk, which covers these ``samples`` of the path."""

    def create_initial_state(self, trial: Trial) -> Arrays:
        return {f"{level}_inputs.w": matrix for level, matrix in self.read_weights(trial).items()}

    def get_negligible_signal(self, level: str) -> float:
        return self.negligible_signal

    def get_context(self, trial: Trial) -> TrialContext:
        return trial.context.setdefault("path", TrialContext())

    def get_level_inputs(self, level: str) -> list[Projection]:
        return self.routing.get_inputs(*(each.name for each in self.maps if each.details.group == level))

    def get_level_weight(self, level: str) -> float:
        """Return the largest weight of a level's inputs. Each input's ``gain`` is relative to it."""
        return max(projection.weight for projection in self.get_level_inputs(level))

    def pack_source_values(self, packer: ArrayPacker, projection: Projection, **values: float) -> None:
        """Add an input's ``gain``, ``plastic`` and ``values`` to its source cells."""
        source, target = (self.network.populations[name] for name in (projection.source, projection.target))
        gain = projection.weight / (self.get_level_weight(target.details.group) or 1)
        cell_count = len(projection.source_cells or range(source.size))
        packer.append(
            source.details.group, cell_count, gain=gain, plastic=float(projection.plastic), **values
        )

    def select_intervals(self, weights: Arrays, peak_current: float = 0.0) -> dict[str, float]:
        """Return the time step and each level's update interval, which the parameters bound from above."""
        intervals, max_step = {}, self.network.time_step
        for level, matrix in weights.items():
            decay_rate = self.learning_rate * matrix.shape[1]
            max_interval = time_step.MAX_WEIGHT_DECAY / decay_rate if decay_rate else inf
            intervals[f"{level}_inputs.interval"] = min(self.parameters.si("weight_interval"), max_interval)
            max_step = min(max_step, max_interval)
        stiffness = self.compute_stiffness(time_step.compute_weight_sum(weights), peak_current)
        if stiffness > time_step.MAX_STIFFNESS:
            originals = set(self.network.original_projections.values())
            names = [name for name, each in self.network.projections.items() if each not in originals]
            raise InputError(
                f"The {', '.join(names) or 'starting'} weights and time constants need a time step of "
                f"{1e6 * time_step.REFERENCE_STEP / stiffness:.2g} us, and the limit is "
                f"{1e6 * time_step.REFERENCE_STEP / time_step.MAX_STIFFNESS:g} us. Use less extreme values."
            )
        return intervals | {"defaultclock.dt": time_step.select_step(stiffness, max_step)}

    def run(self, trial: Trial, timeline: Timeline) -> None:
        """Chunks count from the trial's start, so its spikes do not depend on how its epochs are divided."""
        context = self.get_context(trial)
        start, stop = timeline.start - trial.start, timeline.stop - trial.start
        first_sample, stop_sample = _count_samples(start), _count_samples(stop)
        assignments = self._create_assignments(trial, timeline, np.arange(first_sample, stop_sample))
        chunk_starts = STEP * np.arange(0, stop_sample, CHUNK_SAMPLE_COUNT)
        edges = [start, *chunk_starts[chunk_starts > start + TIME_TOLERANCE].tolist(), stop]
        for begin, end in pairwise(edges):
            samples = slice(_count_samples(begin), _count_samples(end))
            is_on_sample = abs(samples.start * STEP - begin) < TIME_TOLERANCE
            starts_chunk = is_on_sample and samples.start % CHUNK_SAMPLE_COUNT == 0
            selects_step = starts_chunk or (is_on_sample and context.peak_current > context.resolved_current)
            inputs: dict[str, Any] = {} if trial.has_started else self.create_initial_state(trial)
            if selects_step:
                inputs |= self.select_intervals(self.read_weights(trial), context.peak_current)
                context.clock_start, context.resolved_current = samples.start * STEP, context.peak_current
            seed = [*trial.seed] if isinstance(trial.seed, Sequence) else [trial.seed]
            outputs = trial.advance(
                round(end - begin, 9),
                inputs,
                self.list_outputs(context),
                assignments=[
                    _select_times(each, trial.start + begin, trial.start + end) for each in assignments
                ],
                seed=[*seed, samples.start] if starts_chunk else None,
                restart_clock=selects_step,
            )
            self.store_outputs(trial, samples, outputs)

    def read_weights(self, trial: Trial) -> Arrays:
        """Return each level's present weights."""
        if not trial.has_started:
            return self.get_context(trial).initial_weights or self.routing.weights
        shapes = {level: matrix.shape for level, matrix in self.routing.weights.items()}
        return {level: trial.state[f"{level}_inputs.w"].reshape(shape) for level, shape in shapes.items()}

    def get_weights(self, trial: Trial) -> Arrays:
        trajectories = self.details.trajectories
        trial_count = np.array(trajectories.earlier_trial_count + 1)
        return self.read_weights(trial) | {"trials": trial_count, STRIPE_ORIGIN: trajectories.origin}

    def get_position_trace(self, trial: Trial) -> Trace:
        return Trace(100 * trial.concatenate("position"), trial.start + STEP / 2, STEP, "cm")

    def lower_recorder(self, recorder: StateRecorder) -> Measurement:
        return Measurement([self.create_probe(recorder, recorder.variable)])

    def create_probe(self, recorder: StateRecorder, variable: str) -> Probe:
        group, start = self.network.populations[recorder.population].details
        return Probe(f"{group}.{variable}", start + np.array(recorder.cells))

    def _create_assignments(self, trial: Trial, timeline: Timeline, samples: np.ndarray) -> list[Assignment]:
        context, times = self.get_context(trial), trial.start + STEP * samples
        positions = self._sample_positions(context, timeline, samples, times)
        trial.append({"position": positions.T})
        displacements = positions - self.details.trajectories.origin / 100
        assignments = [
            Assignment(f"stripes.{axis}", [0], times, displacements[:, k]) for k, axis in enumerate("XY")
        ]
        for name, series in timeline.inputs.items():
            owner, _, kind = name.rpartition(".")
            if kind in INPUT_VARIABLES:
                population = self.network.populations[owner]
                array = f"{population.details.group}.{INPUT_VARIABLES[kind]}"
                assignments.append(
                    Assignment(array, get_group_indices(population), series.times, series.values)
                )
            if kind == "current":
                context.peak_current = max(context.peak_current, float(series.values.max()))
        return assignments

    def _sample_positions(
        self, context: TrialContext, timeline: Timeline, samples: np.ndarray, times: np.ndarray
    ) -> np.ndarray:
        """Return samples x 2 in metres. Until a protocol gives one, the position is the model's own."""
        series = timeline.inputs.get("position")
        change_counts = np.searchsorted(series.times if series else [], times + TIME_TOLERANCE)
        is_unset, positions = change_counts == 0, np.empty((len(samples), 2))
        if is_unset.any():
            has_position = context.position is not None
            positions[is_unset] = (
                context.position if has_position else self._get_own_positions(samples[is_unset])
            )
        if series:
            positions[~is_unset] = series.values[change_counts[~is_unset] - 1]
            context.position = series.values[-1]
        return positions

    def _get_own_positions(self, samples: np.ndarray) -> np.ndarray:
        """The paths of the experiment's trials follow one another. All have the same length."""
        paths = self._own_positions
        while not paths or len(paths) * len(paths[0]) <= samples[-1]:
            paths.append(self.details.trajectories.create_trajectory(len(paths)).xy / 100)
        first_index, offset = divmod(int(samples[0]), len(paths[0]))
        last_index = int(samples[-1]) // len(paths[0])
        return np.concatenate(paths[first_index : last_index + 1])[offset : offset + len(samples)]


def get_group_indices(population: Population) -> np.ndarray:
    """Return the indices of a population's cells in its Brian2 group."""
    return population.details.start + np.arange(population.size)


def _count_samples(time: float) -> int:
    """Return the number of path samples that begin before ``time``."""
    return ceil((time - TIME_TOLERANCE) / STEP)


def _select_times(assignment: Assignment, start: float, stop: float) -> Assignment:
    times, values = np.asarray(assignment.times), np.asarray(assignment.values)
    rows = slice(*np.searchsorted(times, [start - TIME_TOLERANCE, stop - TIME_TOLERANCE]))
    return replace(assignment, times=times[rows], values=values[rows])
