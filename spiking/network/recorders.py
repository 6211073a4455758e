"""What to sample during a simulation, beside the spikes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from spiking.errors import InputError, create_unknown_name_error
from spiking.parameters import parse_integer_list
from spiking.units import parse_value

if TYPE_CHECKING:
    from spiking.network.network import Network

DEFAULT_STATE_INTERVAL_S, DEFAULT_FIELD_INTERVAL_S = 1e-4, 1e-3
FIELD_VARIABLE = "lfp"
MAX_CELL_COUNT = 1_000_000
_SPECIFICATION = re.compile(
    r"(?P<owner>[^:@]+)\.(?P<variable>\w+)(?::(?P<cells>[^@]+))?(?:@(?P<interval>.+))?"
)


@dataclass(frozen=True, init=False)
class StateRecorder:
    """Samples a state variable or synaptic current. Its trace is cells x time, in SI units.

    Parameters
    ----------
    population
        A name in ``network.populations``.
    variable
        One of that population's ``variables``. The trace is named ``"POPULATION.VARIABLE"``.
    cells
        Indices within the population, in the order of the trace's rows. By default, all.
    interval
        The time between samples. By default 0.1 ms, or the model's time step if that is longer.
    """

    population: str
    variable: str
    cells: tuple[int, ...] | None = None
    interval: float | None = None

    def __init__(
        self,
        population: str,
        variable: str,
        cells: ArrayLike | None = None,
        interval: float | str | None = None,
    ) -> None:
        indices = None if cells is None else np.atleast_1d(cells)
        if indices is not None and (indices.dtype.kind not in "iu" or indices.ndim > 1 or not indices.size):
            raise InputError(f"cells must be one or more integer indices; got cells={cells!r:.60}.")
        vars(self).update(
            population=population,
            variable=variable,
            cells=None if indices is None else tuple(indices.tolist()),
            interval=None if interval is None else parse_value("interval", interval, "s"),
        )

    @property
    def name(self) -> str:
        return f"{self.population}.{self.variable}"

    def resolve(self, network: Network) -> Self:
        """Return a copy that is checked against ``network``, with its defaults filled in."""
        population = network.populations[self.population]
        if self.variable not in population.variables:
            raise create_unknown_name_error(
                f"variable of {population.name}", self.variable, population.variables
            )
        cells = self.cells or tuple(range(population.size))
        for cell in (min(cells), max(cells)):
            if not 0 <= cell < population.size:
                raise InputError(
                    f"Cannot record cell {cell} of {self.name}: its cells are 0 to {population.size - 1}."
                )
        return replace(self, cells=cells, interval=_resolve_interval(self, network, DEFAULT_STATE_INTERVAL_S))


@dataclass(frozen=True, init=False)
class FieldRecorder:
    """Samples the local field potential of an area. Its trace is contacts x time, in volts.

    Parameters
    ----------
    area
        One of ``network.field_areas``. The trace is named ``"AREA.lfp"``.
    interval
        The time between samples, by default 1 ms. Each sample is the mean over its interval.
    """

    area: str
    interval: float | None = None

    def __init__(self, area: str, interval: float | str | None = None) -> None:
        vars(self).update(
            area=area, interval=None if interval is None else parse_value("interval", interval, "s")
        )

    @property
    def name(self) -> str:
        return f"{self.area}.{FIELD_VARIABLE}"

    def resolve(self, network: Network) -> Self:
        """Return a copy that is checked against ``network``, with its defaults filled in."""
        if self.area not in network.field_areas:
            raise create_unknown_name_error("area with a field potential", self.area, network.field_areas)
        return replace(self, interval=_resolve_interval(self, network, DEFAULT_FIELD_INTERVAL_S))


type Recorder = StateRecorder | FieldRecorder


def parse_recorders(record: Iterable[Recorder | str] | Recorder | str) -> tuple[Recorder, ...]:
    """Accept recorders, and text such as ``v1.l5.v_soma``, ``v1.l5.v_soma:0-9,40@1ms`` or ``v1.lfp``."""
    items = record if isinstance(record, Iterable) and not isinstance(record, str) else [record]
    recorders = tuple(
        item if isinstance(item, StateRecorder | FieldRecorder) else _parse_text(item) for item in items
    )
    names = [recorder.name for recorder in recorders]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"{name!r} is recorded twice. Give one recorder with all its cells.")
    return recorders


def _parse_text(text: str) -> Recorder:
    parts = _SPECIFICATION.fullmatch(text.strip()) if isinstance(text, str) else None
    if parts is None:
        raise InputError(
            f"Cannot record {text!r}. Write POPULATION.VARIABLE, optionally followed by :CELLS and "
            "@INTERVAL, as in v1.l5.v_soma:0-9,40@1ms."
        )
    if parts["variable"] == FIELD_VARIABLE and not parts["cells"]:
        return FieldRecorder(parts["owner"], parts["interval"])
    cells = parse_integer_list("cells", parts["cells"], MAX_CELL_COUNT) if parts["cells"] else None
    return StateRecorder(parts["owner"], parts["variable"], cells, parts["interval"])


def _resolve_interval(recorder: Recorder, network: Network, default: float) -> float:
    if recorder.interval is None:
        return max(default, network.time_step)
    if recorder.interval < network.time_step * (1 - 1e-9):
        raise InputError(
            f"The interval of {recorder.name} is {recorder.interval * 1000:g} ms. It must be at least the "
            f"time step, {network.time_step * 1000:g} ms."
        )
    return recorder.interval
