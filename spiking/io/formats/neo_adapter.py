"""The adapter over Neo's rawio layer, which reads headers first and samples on demand."""

import re
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from spiking.io.formats.assembly import iterate_chunks
from spiking.io.formats.content import DIGITAL_UNIT, Cells, Content, SampleRun, Stream, flatten_trains
from spiking.io.formats.source import Source
from spiking.io.readers.dataset import create_epochs
from spiking.io.readers.windows import find_sample_range
from spiking.signals import Epochs, Window

if TYPE_CHECKING:
    from neo.rawio.baserawio import BaseRawIO

type Event = tuple[str, float, float]

_AUXILIARY_STREAM = re.compile(
    r"sync|aux|adc|supply|nidq|obx|stim|dc amp|ecu|controller|analog ?(in|out)", re.I
)
_SEGMENT_MARGIN = 1e-4
"""In seconds. Neo truncates a segment's edges to clock ticks, which would exclude its last spike."""


class NeoAdapter:
    """Describes what one of Neo's readers finds. A subclass corrects that reader where it is inexact."""

    has_sweeps = False
    """Whether each segment is a trial whose time zero is its first sample."""

    def __init__(self, source: Source, reader_name: str, /, **arguments: object) -> None:
        import neo.rawio

        self.source = source
        self.reader: BaseRawIO = getattr(neo.rawio, reader_name)(**arguments)
        self.reader.parse_header()
        if (block_count := self.reader.block_count()) > 1:
            raise source.clock.create_error(
                f"it has {block_count} experiments with separate clocks. Give the directory of one."
            )
        self.header: dict[str, Any] = self.reader.header
        self.segment_indices = list(range(self.reader.segment_count(0)))

    def describe(self) -> Content:
        streams = self.create_streams()
        return Content(streams, self.create_cells(), partial(self._read_epochs, streams))

    def create_streams(self) -> list[Stream]:
        return [self.create_stream(index) for index in range(self.reader.signal_streams_count())]

    def get_channels(self, stream_index: int) -> np.ndarray:
        channels = self.header["signal_channels"]
        return channels[channels["stream_id"] == self.header["signal_streams"][stream_index]["id"]]

    def create_stream(self, stream_index: int) -> Stream:
        name, channels = (
            str(self.header["signal_streams"][stream_index]["name"]),
            self.get_channels(stream_index),
        )
        return Stream(
            name,
            self.reader.get_signal_sampling_rate(stream_index),
            channels["name"].tolist(),
            channels["units"].tolist(),
            lambda: [run for k in self.segment_indices for run in self.find_runs(k, stream_index)],
            channels["gain"],
            channels["offset"],
            bool(_AUXILIARY_STREAM.search(name)),
        )

    def find_runs(self, segment_index: int, stream_index: int) -> list[SampleRun]:
        def read_samples(first: int, last: int, channels: list[int]) -> np.ndarray:
            return self.reader.get_analogsignal_chunk(0, segment_index, first, last, stream_index, channels)

        start = self.reader.get_signal_t_start(0, segment_index, stream_index)
        sample_count = int(self.reader.get_signal_size(0, segment_index, stream_index))
        return [
            SampleRun(segment_index, 0.0 if self.has_sweeps else float(start), sample_count, read_samples)
        ]

    def get_window(self, segment_index: int) -> Window:
        start, stop = (
            self.reader.segment_t_start(0, segment_index),
            self.reader.segment_t_stop(0, segment_index),
        )
        return float(start), float(stop)

    def create_cells(self) -> Cells | None:
        units = self.header["spike_channels"]
        if not len(units):
            return None
        # Neo ends a unit's name or id with its sort code. Code 0 is unsorted, and 255 is invalidated.
        labels = [
            name if "#" in name or "#" not in id_ else id_ for name, id_ in units[["name", "id"]].tolist()
        ]
        groups = [
            {"0": "unsorted", "255": "noise"}.get(label.rpartition("#")[2], "sorted") for label in labels
        ]
        return Cells(
            labels,
            groups,
            lambda k: flatten_trains([self.read_train(k, index) for index in range(len(units))]),
            [self.get_window(index) for index in self.segment_indices],
            {"noise", "unsorted"} if "sorted" in groups else {"noise"},
        )

    def read_train(self, segment_index: int, unit_index: int) -> np.ndarray:
        start, stop = self.get_window(segment_index)
        timestamps = self.reader.get_spike_timestamps(
            0, segment_index, unit_index, start - _SEGMENT_MARGIN, stop + _SEGMENT_MARGIN
        )
        return self.reader.rescale_spike_timestamp(timestamps, "float64")

    def read_events(self, segment_index: int) -> list[Event]:
        events: list[Event] = []
        for index, name in enumerate(self.header["event_channels"]["name"].tolist()):
            timestamps, durations, labels = self.reader.get_event_timestamps(0, segment_index, index)
            if timestamps is None or not len(timestamps):
                continue
            starts = stops = self.reader.rescale_event_timestamp(timestamps, "float64", index)
            if durations is not None:
                stops = starts + self.reader.rescale_epoch_duration(durations, "float64", index)
            texts = [str(label).strip() for label in labels] if labels is not None else [""] * len(starts)
            if set(texts) <= {"", "0"}:
                texts = [name] * len(texts)
            # A bare number is a value on that channel, and other channels may use the same number.
            texts = [f"{name} {text}".strip() if text.isdigit() or not text else text for text in texts]
            events += zip(texts, starts.tolist(), stops.tolist(), strict=True)
        return events

    def _read_epochs(self, streams: list[Stream], segment_index: int) -> Epochs:
        pulses = [
            pulse
            for stream in streams
            if DIGITAL_UNIT in stream.units
            for run in stream.find_runs()
            if run.segment_index == segment_index
            for pulse in _find_pulses(stream, run, self.source.clock.window)
        ]
        return create_epochs([*self.read_events(segment_index), *pulses])


def prefer_stream(streams: list[Stream], name: str) -> list[Stream]:
    """Make the stream of the file that the user gave the default."""
    return [replace(stream, is_auxiliary=stream.name != name) for stream in streams]


def _find_pulses(stream: Stream, run: SampleRun, window: Window | None) -> list[Event]:
    """Return the pulses that rise inside ``window`` on each digital line, labelled ``CHANNEL.BIT``."""
    indices = find_sample_range(run.start, run.sample_count, stream.rate, window)
    channels = [index for index, unit in enumerate(stream.units) if unit == DIGITAL_UNIT]
    change_indices, words = [], []
    for first, last in iterate_chunks(stream, max(indices.start - 1, 0), indices.stop):
        chunk = run.read(first, last, channels).astype(np.uint16)
        rows = np.flatnonzero(np.append(True, (chunk[1:] != chunk[:-1]).any(axis=1)))
        change_indices.append(first + rows)
        words.append(chunk[rows])
    if not words:
        return []
    times = run.start + np.concatenate([*change_indices, [indices.stop]]) / stream.rate
    pulses: list[Event] = []
    for channel, word in zip(channels, np.concatenate(words).T, strict=True):
        for bit in range(int(word.max()).bit_length()):
            edges = np.flatnonzero(np.diff((word >> bit) & 1, prepend=0, append=0)).reshape(-1, 2)
            label = f"{stream.channel_names[channel]}.{bit}"
            pulses += [(label, start, stop) for start, stop in times[edges[edges[:, 0] > 0]].tolist()]
    return pulses
