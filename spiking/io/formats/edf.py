"""EDF, EDF+ and BDF through edfio. Neo's reader needs pyedflib, which has no wheel for Python 3.14."""

from collections import defaultdict
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from spiking.io.formats.assembly import create_format
from spiking.io.formats.content import DIGITAL_UNIT, Content, SampleRun, Stream, split_at_jumps
from spiking.io.formats.source import Source
from spiking.io.readers.dataset import create_epochs

if TYPE_CHECKING:
    from edfio import Bdf, BdfSignal, Edf, EdfSignal

_BDF_MAGIC = b"\xffBIOSEMI"
_MAX_BDF_BYTES = 500_000_000
"""edfio maps EDF files into memory, but loads all of a BDF file."""


def _is_edf(source: Source) -> bool:
    """The version field is also valid text, so the header's length must match its signal count."""
    header_bytes, signal_count = source.head[184:192].strip(), source.head[252:256].strip()
    return (
        source.head.startswith((b"0       ", _BDF_MAGIC))
        and header_bytes.isdigit()
        and signal_count.isdigit()
        and int(header_bytes) == 256 * (int(signal_count) + 1)
    )


def _describe_edf(source: Source) -> Content:
    import edfio

    is_bdf = source.head.startswith(_BDF_MAGIC)
    if is_bdf and (size := source.path.stat().st_size) > _MAX_BDF_BYTES:
        raise source.clock.create_error(
            f"it has {size:,} bytes, and the limit for BDF is {_MAX_BDF_BYTES:,}. Convert it to EDF."
        )
    file = (edfio.read_bdf if is_bdf else edfio.read_edf)(source.path, header_encoding="latin-1")
    signals_by_rate = defaultdict(list)
    for signal in file.signals:
        signals_by_rate[signal.sampling_frequency].append(signal)
    streams = [
        Stream(
            f"{rate:g}Hz",
            rate,
            [signal.label for signal in signals],
            [DIGITAL_UNIT if each.label == "Status" else each.physical_dimension for each in signals],
            partial(_find_runs, file, signals),
        )
        for rate, signals in signals_by_rate.items()
    ]
    events = [(text, onset, onset + (duration or 0)) for onset, duration, text in file.annotations]
    events += [
        event for signal in file.signals if signal.label == "Status" for event in _find_triggers(signal)
    ]
    return Content(streams, read_events=lambda segment_index: create_epochs(events))


def _find_triggers(status: EdfSignal | BdfSignal) -> list[tuple[str, float, float]]:
    """Return BioSemi's trigger codes, which are the low 16 bits of the status channel."""
    codes = status.digital.astype(np.uint16)
    edges = [*(np.flatnonzero(codes[1:] != codes[:-1]) + 1).tolist(), len(codes)]
    rate = status.sampling_frequency
    return [
        (f"Status {codes[first]}", first / rate, last / rate)
        for first, last in pairwise(edges)
        if codes[first]
    ]


def _find_runs(file: Edf | Bdf, signals: list[EdfSignal | BdfSignal]) -> list[SampleRun]:
    rate, record_length = signals[0].sampling_frequency, signals[0].samples_per_data_record
    starts = np.arange(file.num_data_records) * file.data_record_duration
    if file.reserved.endswith("+D"):  # each record's first annotation is its start time
        records = file._timekeeping_signal.digital.reshape(file.num_data_records, -1)
        starts = np.array([float(record.tobytes().partition(b"\x14")[0]) for record in records])
        starts -= starts[0]

    def read_samples(offset: int, first: int, last: int, channels: list[int]) -> np.ndarray:
        start, stop = (offset + first) / rate, (offset + last) / rate
        return np.column_stack([signals[channel].get_data_slice(start, stop) for channel in channels])

    return [
        SampleRun(
            0,
            float(starts[group.start]),
            len(group) * record_length,
            partial(read_samples, group.start * record_length),
        )
        for group in split_at_jumps(starts, file.data_record_duration, 0.5 / rate)
    ]


EDF = create_format("EDF", _is_edf, _describe_edf)
