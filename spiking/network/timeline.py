"""A protocol as one piecewise constant series for each input, which is what a lowering needs."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from spiking.network.description import InputPort
from spiking.network.protocol import Protocol
from spiking.signals import TIME_RESOLUTION, Trace


@dataclass(frozen=True, eq=False)
class InputSeries:
    """The input takes ``values[k]`` at ``times[k]``, and keeps it. Before that it is left as it was."""

    times: np.ndarray
    values: np.ndarray
    """A row for each time. It has one column, or the flattened shape of the port."""


@dataclass(frozen=True, eq=False)
class Timeline:
    """What a trial presents from ``start`` to ``stop``. Times are those of the protocol, in seconds."""

    protocol: Protocol
    """With its inputs resolved."""
    start: float
    stop: float
    inputs: Mapping[str, InputSeries]
    """Only those that the protocol sets, or returns to their defaults."""
    active_inputs: frozenset[str]
    """Those that are not at their defaults at the end."""

    @property
    def duration(self) -> float:
        return round(self.stop - self.start, 9)


def create_timeline(
    protocol: Protocol, ports: Mapping[str, InputPort], active_inputs: Iterable[str] = ()
) -> Timeline:
    """``active_inputs`` are those of the timeline before it, if a trial continues."""
    protocol, active = protocol.resolve(ports), set(active_inputs)
    changes: dict[str, list[tuple[np.ndarray, np.ndarray]]] = defaultdict(list)

    def reset_input(name: str, time: float) -> None:
        active.discard(name)
        if (default := ports[name].default) is not None:
            changes[name].append((np.array([time]), np.reshape(default, (1, -1))))

    events = protocol.events
    for epoch, onset, offset in zip(protocol.epochs, events.starts, events.stops, strict=True):
        for name in () if epoch.hold else sorted(active - epoch.inputs.keys()):
            reset_input(name, onset)
        for name, value in epoch.inputs.items():
            if not isinstance(value, Trace):
                changes[name].append((np.array([onset]), value.reshape(1, -1)))
                active.add(name)
                continue
            if value.start > 0:
                reset_input(name, onset)
            samples = value.during((0, epoch.duration))
            if sample_count := samples.values.shape[-1]:
                changes[name].append((onset + samples.times, samples.values.reshape(-1, sample_count).T))
                active.add(name)
            if onset + value.window[1] < offset - TIME_RESOLUTION:
                reset_input(name, onset + value.window[1])
    inputs = {name: join_changes(pieces) for name, pieces in changes.items()}
    return Timeline(protocol, protocol.start, float(events.stops[-1]), inputs, frozenset(active))


def join_changes(pieces: list[tuple[np.ndarray, np.ndarray]]) -> InputSeries:
    """Join pieces of times and values. A piece with one column is widened to the others."""
    width = max(values.shape[1] for _, values in pieces)
    return InputSeries(
        np.concatenate([times for times, _ in pieces]),
        np.concatenate([np.broadcast_to(values, (len(values), width)) for _, values in pieces]),
    )
