"""What a model implements so that its ``Network`` can run: the translation to a compiled program's arrays."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from spiking.network import FieldRecorder, Network, StateRecorder
from spiking.network.timeline import Timeline
from spiking.result import Arrays, Recording
from spiking.simulation.session import Probe

if TYPE_CHECKING:
    import brian2

    from spiking.simulation.simulator import Trial


@dataclass(frozen=True, eq=False)
class Measurement:
    """How a recorder's trace follows from stored arrays."""

    probes: Sequence[Probe]
    compute: Callable[..., np.ndarray] = np.asarray
    """Takes each probe's samples as rows x time, and returns the trace's values in SI units."""


class Lowering(ABC):
    """One network as the arrays of one compiled program. A subclass sets the three attributes below."""

    builder: str
    """``"module:function"``, which returns the unwired ``brian2.Network``."""
    structure: Mapping[str, Any]
    """The builder's keywords. Each distinct structure is compiled, so no edit should change it."""
    arrays: Mapping[str, ArrayLike]
    """Wiring, constants and initial state, as ``Program.run`` takes them."""

    def __init__(self, network: Network) -> None:
        self.network = network

    @abstractmethod
    def run(self, trial: Trial, timeline: Timeline) -> None:
        """Present ``timeline`` by calls of ``trial.advance``, and keep outputs with ``trial.append``.

        A closed-loop trial calls this again with the next timeline.
        """

    @abstractmethod
    def collect(self, trial: Trial) -> Recording:
        """Return the spikes or rates of ``trial.window``. The trial adds its epochs and recorders."""

    @abstractmethod
    def lower_recorder(self, recorder: StateRecorder) -> Measurement:
        """Return how to sample a variable that the recorder's population lists."""

    def lower_field_recorder(self, recorder: FieldRecorder) -> Measurement:
        """Return how to sample an area that ``network.field_areas`` lists."""
        raise NotImplementedError

    def get_weights(self, trial: Trial) -> Arrays:
        """Return what the trial has learned, as ``Outcome.weights`` holds it."""
        return {}

    def to_brian2(self) -> brian2.Network:
        """Call the builder in this process, and apply ``arrays`` to its objects."""
        from spiking.device.wiring import apply_arrays

        objects = resolve_name(self.builder)(**self.structure)
        apply_arrays(objects, self.arrays)
        return objects


class ArrayPacker:
    """Collects the variables of merged Brian2 groups, one population or projection at a time."""

    def __init__(self) -> None:
        self._pieces: dict[str, list[np.ndarray]] = defaultdict(list)

    def append(self, group: str, shape: int | tuple[int, ...], **variables: ArrayLike) -> None:
        """Add elements to ``group``. Each variable's values are broadcast to ``shape``, and flattened."""
        for name, values in variables.items():
            self._pieces[f"{group}.{name}"].append(np.broadcast_to(values, shape).reshape(-1))

    def concatenate(self) -> Arrays:
        return {name: np.concatenate(pieces) for name, pieces in self._pieces.items()}
