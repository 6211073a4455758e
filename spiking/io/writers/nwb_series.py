"""The rates, traces and inputs of a run as NWB series.

NWB's best practices take a series with more columns than samples to be transposed. Piecewise constant signals
are therefore sampled often enough, and any other such signal is written as a table.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from math import ceil
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
from hdmf.common import DynamicTable, VectorData
from pynwb import H5DataIO, NWBFile, TimeSeries
from pynwb.behavior import Position, SpatialSeries

from spiking.io.readers.nwb_series import UNIT_SYMBOLS
from spiking.io.writers.tables import get_recorded_cells, iterate_inputs
from spiking.network.timeline import join_changes
from spiking.result import Run
from spiking.signals import TIME_RESOLUTION, Rates, Trace

type Onsets = Mapping[str, float]
"""Where each condition's time 0 lies on the file's one clock."""

_MAX_RESAMPLED_COLUMNS = 1024
"""The size of a resampled signal is the square of its column count."""
_MAX_STEP_S = 50.0
"""NWB's best practices take a much lower sampling rate to be a period."""
_POSITION_UNITS = {symbol: name for name, symbol in UNIT_SYMBOLS.items() if symbol in ("m", "cm", "mm", "px")}


class _Samples(NamedTuple):
    name: str
    times: np.ndarray
    values: np.ndarray
    """Time is the first axis."""
    unit: str

    @property
    def is_wide(self) -> bool:
        return max(self.values.shape) > len(self.values)


def add_rates(nwb: NWBFile, run: Run, onsets: Onsets) -> None:
    traces = {c: {name: _sample_rates(rates) for name, rates in run[c].rates.items()} for c in onsets}
    if any(traces.values()):
        module = nwb.create_processing_module("rates", "Each cell's mean rate, throughout its window.")
        for samples in _iterate_samples(traces, onsets):
            module.add(_create_container(samples, "A column for each cell.", continuity="step"))


def add_traces(nwb: NWBFile, run: Run, onsets: Onsets) -> None:
    positions = []
    for samples in _iterate_samples({c: run[c].traces for c in onsets}, onsets):
        if samples.name.rpartition(".")[2] == "position":
            arguments = _get_series_arguments(samples) | {"unit": _POSITION_UNITS.get(samples.unit, "n.a.")}
            positions.append(
                SpatialSeries(
                    **arguments, description="The simulated path.", reference_frame="The arena's coordinates."
                )
            )
            continue
        cells = get_recorded_cells(run).get(samples.name)
        description = "A simulated trace." + f" Its columns are the cells {list(cells or ())}." * bool(cells)
        container = _create_container(samples, description)
        _add_table(nwb, "traces", container) if samples.is_wide else nwb.add_acquisition(container)
    if positions:
        nwb.create_processing_module("behavior", "The animal's path.").add(Position(positions))


def add_stimuli(nwb: NWBFile, run: Run, onsets: Onsets) -> None:
    """Every trial has the same inputs, so they are written once, on the first trial's clock."""
    if run.protocol is None:
        return
    pieces, stops, epoch_stops = defaultdict(list), defaultdict(list), run.protocol.events.stops
    for number, name, times, values in iterate_inputs(run.protocol):
        pieces[name].append((times, values))
        stops[name].append(np.append(times[1:], epoch_stops[number - 1]))
    description = "In SI units, while an epoch of the first trial sets it. See `events` for its end."
    for name, own_pieces in pieces.items():
        series = join_changes(own_pieces)
        factor = ceil(_get_min_sample_count(series.values.shape[1]) / len(series.times))
        times = np.linspace(series.times, np.concatenate(stops[name]), factor, endpoint=False).T.ravel()
        samples = _Samples(name, times + next(iter(onsets.values())), series.values.repeat(factor, 0), "")
        container = _create_container(samples, description)
        _add_table(nwb, "stimulus", container) if samples.is_wide else nwb.add_stimulus(container)


def _get_min_sample_count(column_count: int) -> int:
    return column_count if column_count <= _MAX_RESAMPLED_COLUMNS else 1


def _sample_rates(rates: Rates) -> Trace:
    """Return samples from one end of the window to the other, since readers take the ends from them."""
    start, stop = rates.window
    count = max(_get_min_sample_count(len(rates.values)), ceil((stop - start) / _MAX_STEP_S) + 1)
    values = np.broadcast_to(rates.values[:, None], (len(rates.values), count))
    return Trace(values, start, (stop - start) / (count - 1), rates.unit)


def _iterate_samples(traces: Mapping[str, Mapping[str, Trace]], onsets: Onsets) -> Iterator[_Samples]:
    """Yield one series for each name, or one for each condition where their shapes or units differ."""
    for name in dict.fromkeys(name for each in traces.values() for name in each):
        parts = {c: each[name] for c, each in traces.items() if name in each and each[name].values.size}
        if len({(part.values.shape[:-1], part.unit) for part in parts.values()}) == 1:
            yield _join_conditions(name, parts, onsets)
        else:
            yield from (_join_conditions(f"{c}.{name}", {c: part}, onsets) for c, part in parts.items())


def _join_conditions(name: str, parts: Mapping[str, Trace], onsets: Onsets) -> _Samples:
    return _Samples(
        name,
        np.concatenate([part.times + onsets[condition] for condition, part in parts.items()]),
        np.concatenate([np.moveaxis(part.values, -1, 0) for part in parts.values()]),
        next(iter(parts.values())).unit,
    )


def _get_series_arguments(samples: _Samples) -> dict[str, Any]:
    times = samples.times
    clock: dict[str, Any] = {"timestamps": times}
    if len(times) > 2 and np.ptp(np.diff(times)) <= TIME_RESOLUTION:
        rate = (len(times) - 1) / (times[-1] - times[0])
        clock = {"starting_time": times[0], "rate": float(f"{rate:.14g}")}
    # NWB forbids "/" and ":" in a name.
    return {
        "name": quote(samples.name, safe=" "),
        "data": samples.values,
        "unit": samples.unit or "n.a.",
        **clock,
    }


def _create_container(samples: _Samples, description: str, **options: str) -> TimeSeries | DynamicTable:
    arguments = _get_series_arguments(samples)
    if not samples.is_wide:
        if options.get("continuity") == "step":  # its rows repeat
            arguments["data"] = H5DataIO(samples.values, compression="gzip", chunks=(len(samples.values), 1))
        return TimeSeries(**arguments, **options, description=description)
    columns = [
        VectorData(name="timestamps", description="In seconds.", data=samples.times),
        VectorData(name="data", description=f"The unit is {arguments['unit']}", data=samples.values),
    ]
    return DynamicTable(name=arguments["name"], description=description, columns=columns)


def _add_table(nwb: NWBFile, module: str, table: DynamicTable) -> None:
    """Neo takes everything in ``acquisition`` and ``stimulus`` for a series, so tables go in a module."""
    if module not in nwb.processing:
        nwb.create_processing_module(module, "Signals with more columns than samples.")
    nwb.processing[module].add(table)
