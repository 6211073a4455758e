"""A timeline in whole steps: when inputs change, presentations begin and the state is cleared."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from spiking.errors import InputError
from spiking.network.timeline import Timeline
from spiking.simulation.session import Assignment


@dataclass(frozen=True, eq=False)
class StepSeries:
    """A program's array takes the row ``values[k]`` before step ``steps[k]``."""

    steps: np.ndarray
    values: np.ndarray
    size: int = 1
    """Of the array."""


@dataclass(frozen=True, eq=False)
class Schedule:
    """Steps count from the start of the trial."""

    edges: np.ndarray
    """The first step of each presentation, and then the step after the last one."""
    reset_steps: np.ndarray
    inputs: Mapping[str, StepSeries]
    """By the name of the program's array."""

    def compute_tick_interval(self, first: int, stop: int) -> int:
        """Return the longest interval whose multiples from ``first`` include each change before ``stop``."""
        steps = np.concatenate([self.edges, *(series.steps for series in self.inputs.values())])
        return int(np.gcd.reduce(np.append(steps[(first < steps) & (steps < stop)], stop) - first))


def convert_to_steps(times: ArrayLike, origin: float, step: float) -> np.ndarray:
    return np.rint(np.subtract(times, origin) / step).astype(int)


def create_schedule(timeline: Timeline, origin: float, step: float, sizes: Mapping[str, int]) -> Schedule:
    """Start a presentation at each epoch, image and reset. ``origin`` is the trial's start in seconds."""
    events = timeline.protocol.events
    epoch_edges = convert_to_steps(np.append(events.starts, timeline.stop), origin, step)
    for index in np.flatnonzero(np.diff(epoch_edges) == 0)[:1]:
        raise InputError(
            f"An epoch with duration={timeline.protocol.epochs[index].duration * 1000:g} ms covers no step. "
            f"Give at least one step, {step * 1000:g} ms."
        )
    first, stop = epoch_edges[[0, -1]]
    inputs = {
        "retina.image" if name == "image" else name: StepSeries(
            convert_to_steps(series.times, origin, step), series.values, sizes[name]
        )
        for name, series in timeline.inputs.items()
    }
    reset_steps = np.zeros(int(first == 0), int)
    if reset := inputs.pop("reset", None):
        reset_steps = np.union1d(reset_steps, reset.steps[(reset.values[:, 0] > 0) & (reset.steps < stop)])
    image_steps = inputs["retina.image"].steps if "retina.image" in inputs else reset_steps
    return Schedule(np.unique(np.concatenate([epoch_edges, reset_steps, image_steps])), reset_steps, inputs)


def create_pulses(steps: np.ndarray, value: float = 1.0) -> StepSeries:
    """Return a series that is ``value`` in each of the ascending ``steps``, and 0 in the step after."""
    return StepSeries(np.c_[steps, steps + 1].ravel(), np.tile([[value], [0.0]], (len(steps), 1)))


def create_assignments(
    series_by_array: Mapping[str, StepSeries], first: int, stop: int, origin: float, step: float
) -> Iterable[Assignment]:
    """Yield the changes from step ``first`` to step ``stop``, inclusive. Applying one twice is harmless."""
    for array, series in series_by_array.items():
        rows = slice(*series.steps.searchsorted([first, stop + 1]))
        yield Assignment(
            array, np.arange(series.size), origin + series.steps[rows] * step, series.values[rows]
        )
