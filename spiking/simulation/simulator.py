"""Runs any model's ``Network`` through protocols, trial by trial."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from math import ceil
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from spiking.errors import SimulationError
from spiking.network import Epoch, FieldRecorder, Network, Protocol, Recorder, StateRecorder
from spiking.network.protocol import as_protocol
from spiking.network.timeline import create_timeline
from spiking.result import Arrays, Recording
from spiking.signals import Epochs, Trace, Window
from spiking.simulation.lowering import Lowering, Measurement
from spiking.simulation.program import Program, load_program
from spiking.simulation.resources import estimate_result_resources
from spiking.simulation.session import Assignment, Seed, Session

FIELD_ROW_COUNT = 100
"""An allowance for a field's contacts and current sources, which only the lowering knows."""


class Simulator:
    """One network, lowered and compiled once for any number of trials.

    Parameters
    ----------
    network
        What to simulate.
    recorders
        What each trial samples, beside its spikes.
    load
        Returns the compiled program of a builder and its structure, as ``Job.program`` does.
    """

    def __init__(
        self, network: Network, recorders: Iterable[Recorder] = (), load: Callable[..., Program] | None = None
    ) -> None:
        self.network, self._load = network, load
        self.recorders = [recorder.resolve(network) for recorder in recorders]
        self._recorded_s = 0.0

    @cached_property
    def lowering(self) -> Lowering:
        return self.network.lowering(self.network)

    @cached_property
    def program(self) -> Program:
        builder, structure = self.lowering.builder, self.lowering.structure
        return self._load(builder, **structure) if self._load else load_program(builder, structure)

    def present(self, protocol: Protocol | Sequence[Epoch], seed: Seed = 1) -> Recording:
        """Run one trial from rest, and return its recording."""
        protocol = as_protocol(protocol if isinstance(protocol, Protocol | Epoch) else list(protocol))
        with Trial(self, seed, start=protocol.start) as trial:
            return trial.run(*protocol.epochs).recording()

    def reserve_memory(self, duration: float) -> None:
        """Count ``duration`` more seconds of the recorders' samples. Raises InputError past the limit."""
        self._recorded_s += duration
        check_recording_size(self.recorders, self._recorded_s)


class Trial:
    """A simulation in progress, in one live process. The next epoch can depend on its ``state``.

    Parameters
    ----------
    simulator
        The network and its recorders.
    seed
        Decides the noise.
    start
        The time of the first epoch's onset, in seconds.
    record
        Whether to use the simulator's recorders.
    """

    def __init__(
        self, simulator: Simulator, seed: Seed = 1, *, start: float = 0.0, record: bool = True
    ) -> None:
        self.simulator, self.seed, self.rng = simulator, seed, np.random.default_rng(seed)
        self.start = self.time = start
        self.context: dict[str, Any] = {}
        """What the lowering keeps from one timeline to the next."""
        self._recorders = simulator.recorders if record else []
        self._session: Session | None = None
        self._outputs: dict[str, list[np.ndarray]] = defaultdict(list)
        self._events: list[Epochs] = []
        self._active_inputs: frozenset[str] = frozenset()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._session:
            self._session.close()

    @property
    def window(self) -> Window:
        return self.start, self.time

    @property
    def has_started(self) -> bool:
        return self._session is not None

    @property
    def state(self) -> State:
        """The program's arrays by ``"object.variable"``, read when they are asked for."""
        if self._session is None:
            raise SimulationError("A trial has no state before its first epoch.")
        return State(self._session)

    def run(self, *epochs: Epoch) -> Self:
        """Present more epochs."""
        timeline = create_timeline(
            Protocol(epochs, self.time), self.simulator.network.inputs, self._active_inputs
        )
        if self._recorders:
            self.simulator.reserve_memory(timeline.duration)
        self.simulator.lowering.run(self, timeline)
        self._events.append(timeline.protocol.events)
        self.time, self._active_inputs = timeline.stop, timeline.active_inputs
        return self

    def learned(self) -> Arrays:
        """Return the weights that learning changes."""
        return self.simulator.lowering.get_weights(self)

    def recording(self, **arrays: ArrayLike) -> Recording:
        """Return all that was recorded so far. ``arrays`` describe the condition."""
        recording = self.simulator.lowering.collect(self)
        return replace(
            recording,
            traces={**recording.traces, **self.compute_traces()},
            arrays={**recording.arrays, **{name: np.asarray(values) for name, values in arrays.items()}},
            epochs=Epochs.concatenate(self._events),
        )

    def compute_traces(self) -> dict[str, Trace]:
        """Return the trace of each recorder, by name."""
        samples, traces = iter(self._session.samples if self._session else ()), {}
        for recorder, measurement in self._measurements:
            values = measurement.compute(*(np.concatenate(next(samples), axis=1) for _ in measurement.probes))
            unit = "V"
            if isinstance(recorder, StateRecorder):
                unit = self.simulator.network.populations[recorder.population].variables[recorder.variable]
            traces[recorder.name] = Trace(values, self.start, recorder.interval or 0.0, unit)
        return traces

    def advance(
        self,
        duration: float,
        inputs: Mapping[str, ArrayLike] | None = None,
        outputs: Sequence[str] = (),
        *,
        assignments: Iterable[Assignment] = (),
        seed: Seed | None = None,
        restart_clock: bool = False,
    ) -> Arrays:
        """Run the program for ``duration`` seconds. A lowering calls this; see ``Session.run``.

        The first call also loads the lowering's arrays and the trial's seed. The times of ``assignments``
        are those of the protocol. Monitors among ``outputs`` hold this call's samples only.
        """
        inputs = inputs or {}
        if self._session is None:
            probes = [
                (probe, r.interval or 0.0)
                for r, measurement in self._measurements
                for probe in measurement.probes
            ]
            self._session = Session(self.simulator.program, probes)
            inputs, seed = {**self.simulator.lowering.arrays, **inputs}, self.seed if seed is None else seed
        shifted = [replace(each, times=np.subtract(each.times, self.start)) for each in assignments]
        return self._session.run(
            duration, seed, inputs, outputs, assignments=shifted, restart_clock=restart_clock
        )

    def discard_session(self) -> None:
        """End the process and drop its samples, so that a lowering can repeat its first timeline."""
        if self._session:
            self._session.close()
        self._session = None

    def append(self, outputs: Mapping[str, np.ndarray]) -> None:
        """Keep pieces of outputs, which ``concatenate`` joins."""
        for name, values in outputs.items():
            self._outputs[name].append(values)

    def concatenate(self, name: str) -> np.ndarray:
        """Return the appended pieces of one output, joined along their last axis."""
        pieces = self._outputs[name]
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces, axis=-1)

    @cached_property
    def _measurements(self) -> list[tuple[Recorder, Measurement]]:
        lowering = self.simulator.lowering
        return [
            (
                each,
                lowering.lower_field_recorder(each)
                if isinstance(each, FieldRecorder)
                else lowering.lower_recorder(each),
            )
            for each in self._recorders
        ]


class State:
    """The arrays of a live process."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def __getitem__(self, name: str) -> np.ndarray:
        return self._session.read([name])[name]


def check_recording_size(recorders: Sequence[Recorder], duration: float, other_bytes: float = 0.0) -> float:
    """Return the bytes of ``duration`` seconds of resolved recorders. Raises InputError past the limit."""
    sizes = {
        recorder.name: 8.0
        * (len(recorder.cells or ()) if isinstance(recorder, StateRecorder) else FIELD_ROW_COUNT)
        * ceil(duration / (recorder.interval or duration))
        for recorder in recorders
    }
    remedy = "Ask for a shorter protocol or fewer trials"
    if sizes and max(sizes.values()) > other_bytes:
        largest = max(sizes, key=sizes.__getitem__)
        remedy = f"Record {largest} from fewer cells, at a longer interval or for less time"
    estimate_result_resources(total := sum(sizes.values()) + other_bytes, remedy)
    return total
