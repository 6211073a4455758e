"""What both forms' lowerings share: inputs by column, and each population's trace of rates."""

from collections.abc import Iterator, Mapping
from math import ceil

import numpy as np

from spiking.cells.description import Cell, Input
from spiking.network.timeline import Timeline
from spiking.signals import TIME_RESOLUTION, Spikes, Trace, Window
from spiking.simulation.session import Assignment

type Ports = Mapping[str, tuple[str, np.ndarray]]
"""By input, the array that it sets and the indices there, which are sorted by column."""


def list_inputs(cell: Cell) -> list[Input]:
    """Return the cell's inputs, and then the rates of the drives that an epoch can set."""
    return [
        *cell.inputs,
        *(
            Input(drive.name, "", "Hz", (0, drive.max_rate), float(np.mean(np.asarray(drive.rate))))
            for drive in cell.drives
            if drive.max_rate is not None
        ),
    ]


def iterate_assignments(ports: Ports, timeline: Timeline) -> Iterator[Assignment]:
    for name, series in timeline.inputs.items():
        array, indices = ports[name]
        column_count = series.values.shape[1]
        values = series.values.repeat(len(indices) // column_count if column_count > 1 else 1, axis=1)
        yield Assignment(array, indices, series.times, values)


def compute_bin_durations(window: Window, interval: float) -> np.ndarray:
    """Return the duration of each bin of ``window``. The last one may be shorter than ``interval``."""
    duration = window[1] - window[0]
    bin_count = ceil((duration - TIME_RESOLUTION) / interval)
    return np.minimum(interval, duration - interval * np.arange(bin_count))


def bin_column_rates(spikes: Spikes, column_count: int, interval: float) -> Trace:
    """Return the spikes per second of each column's cells, as columns x bins of ``interval`` seconds."""
    durations, column_size = compute_bin_durations(spikes.window, interval), spikes.size // column_count
    bins = ((spikes.times - spikes.window[0] + TIME_RESOLUTION) / interval).astype(int)
    indices = spikes.cells // column_size * np.int64(len(durations)) + bins
    counts = np.bincount(indices, minlength=column_count * len(durations)).reshape(column_count, -1)
    return Trace(counts / (column_size * durations), spikes.window[0], interval, "Hz", is_simulated=True)
