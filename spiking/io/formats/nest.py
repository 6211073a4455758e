"""NEST's spike files whose names do not give the time unit: NEST 2's ``.gdf``, and times in steps."""

import re

import numpy as np

from spiking.io.formats.assembly import create_format
from spiking.io.formats.content import Cells, Content
from spiking.io.formats.source import Source
from spiking.io.readers.dataset import is_integral, number_cells
from spiking.io.tables.table import read_table

_GDF_ROW = re.compile(rb"\s*\d+[ \t]+(\d+[ \t]+[-+.\de]+|[-+.\de]+)[ \t]*(\r?\n|$)")
_STEP_HEADER = re.compile(rb"^sender\s+time_step\s+time_offset[ \t]*\r?$", re.M)


def _is_nest(source: Source) -> bool:
    return bool((source.suffix == ".gdf" and _GDF_ROW.match(source.head)) or _STEP_HEADER.search(source.head))


def _describe_nest(source: Source) -> Content:
    clock, table = source.clock, read_table(source.path)
    indices, labels = number_cells(table.read_numbers(0))
    times, rate, unit = table.read_numbers(1), clock.sampling_rate, "ms"
    # NEST writes milliseconds with decimals, and steps without.
    if table.width == 2 and (not is_integral(times) or re.match(rb"\s*\d+\s+\d+\.", source.head)):
        times = times / 1000
    elif table.width == 2 and clock.time_unit:
        times, unit = clock.convert_to_seconds(times, "", "column 2"), clock.time_unit
    elif rate is None:
        raise clock.create_error(
            "its times are whole numbers, which NEST writes for steps. Give --sampling-rate in steps per "
            "second, such as 10000 for a resolution of 0.1 ms."
            + " If they are milliseconds, give --time-unit ms."
            * (table.width == 2)
        )
    else:
        offsets_ms = table.read_numbers(2) if table.width > 2 else np.zeros(1)
        times, unit = times / rate - offsets_ms / 1000, ""
    cells = Cells(labels, [""] * len(labels), lambda segment_index: (indices, times), sampling_rate=rate)
    return Content(cells=cells, time_unit=unit, is_simulated=True)


NEST = create_format("NEST", _is_nest, _describe_nest)
