"""Corrections to Neo's readers, where they differ from a format's specification."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from spiking.io.formats.content import DIGITAL_UNIT, Cells, Content, SampleRun, Stream, split_at_jumps
from spiking.io.formats.neo_adapter import Event, NeoAdapter, prefer_stream
from spiking.io.formats.source import Source

_GAP_TOLERANCE_MS = 1.0
"""Neo refuses a file with gaps unless it has a tolerance. A smaller jump is clock jitter."""


class SweepAdapter(NeoAdapter):
    has_sweeps = True

    def read_events(self, segment_index: int) -> list[Event]:
        """Return no events: Neo repeats all of a file's tags in each sweep."""
        return []


class SpikeGlxAdapter(NeoAdapter):
    def __init__(self, source: Source) -> None:
        super().__init__(source, "SpikeGLXRawIO", dirname=source.directory)
        self.stream_name = ""
        for (segment_index, name), info in self.reader.signals_info_dict.items():
            if Path(info["bin_file"]) == source.path.with_suffix(".bin"):
                self.segment_indices, self.stream_name = [segment_index], name

    def create_streams(self) -> list[Stream]:
        streams = [
            replace(stream, units=list(map(self._get_unit, stream.channel_names, stream.units, strict=True)))
            for stream in super().create_streams()
        ]
        return prefer_stream(streams, self.stream_name) if self.stream_name else streams

    def find_runs(self, segment_index: int, stream_index: int) -> list[SampleRun]:
        """Count from the first sample that is read, as spike sorters and SpikeGLX's own tools do."""
        origin = float(self.reader.get_signal_t_start(0, self.segment_indices[0], stream_index))
        return [
            replace(run, start=run.start - origin) for run in super().find_runs(segment_index, stream_index)
        ]

    def read_events(self, segment_index: int) -> list[Event]:
        """Return no events: Neo would load the whole digital channel, whose pulses are read lazily."""
        return []

    @staticmethod
    def _get_unit(channel_name: str, unit: str) -> str:
        return DIGITAL_UNIT if channel_name.startswith("XD") else unit


class IntanAdapter(NeoAdapter):
    def create_stream(self, stream_index: int) -> Stream:
        stream = super().create_stream(stream_index)
        return (
            replace(stream, units=[DIGITAL_UNIT] * len(stream.units)) if "digital" in stream.name else stream
        )


class OpenEphysBinaryAdapter(NeoAdapter):
    def __init__(self, source: Source) -> None:
        self.is_stream_file = source.path.name == "continuous.dat"
        directory = source.path.parents[2] if self.is_stream_file else source.directory
        super().__init__(source, "OpenEphysBinaryRawIO", dirname=directory)

    def create_streams(self) -> list[Stream]:
        streams = super().create_streams()
        names = [each.name for each in streams if each.name.split("#")[-1] == self.source.path.parent.name]
        return prefer_stream(streams, names[0]) if self.is_stream_file else streams

    def read_events(self, segment_index: int) -> list[Event]:
        """Take TTL times from sample numbers, the signals' clock. Neo divides those of GUI 0.5 twice."""
        events: list[Event] = []
        for info in self.reader._evt_streams[0][segment_index].values():
            samples = np.load(info.get("sample_numbers_npy") or info["timestamps_npy"], allow_pickle=False)
            starts = stops = samples / info["sample_rate"]
            labels = info["labels"].tolist()
            if "rising" in info:
                starts = starts[info["rising"]]
                stops = starts + info["durations"]
                lines = info.get("channel_states", info.get("states"))[info["rising"]]
                labels = [f"TTL {line}" for line in lines.tolist()]
            events += zip(labels, starts.tolist(), stops.tolist(), strict=True)
        return events


class OpenEphysLegacyAdapter(NeoAdapter):
    def __init__(self, source: Source) -> None:
        super().__init__(source, "OpenEphysRawIO", dirname=source.directory)

    def create_streams(self) -> list[Stream]:
        streams = super().create_streams()
        if self.source.suffix != ".continuous":
            return streams
        # A file is one channel. It becomes a stream of its own, and the default.
        name = re.findall(r"_([A-Za-z]+\d+)", self.source.path.stem)[-1]
        (stream,) = (each for each in streams if name in each.channel_names)
        index = stream.channel_names.index(name)

        def find_channel_runs() -> list[SampleRun]:
            return [replace(run, read=partial(_read_one_channel, run, index)) for run in stream.find_runs()]

        gain = float(np.asarray(stream.gains)[index])
        own = Stream(
            self.source.path.stem, stream.rate, [name], [stream.units[index]], find_channel_runs, gain
        )
        return prefer_stream([*streams, own], own.name)

    def find_runs(self, segment_index: int, stream_index: int) -> list[SampleRun]:
        """Split at pauses, which Neo fills with zeros."""
        stream_id = self.header["signal_streams"][stream_index]["id"]
        indices = np.flatnonzero(self.header["signal_channels"]["stream_id"] == stream_id)
        files = [self.reader._sigs_memmap[segment_index][index] for index in indices]
        timestamps, record_length = files[0]["timestamp"], files[0]["samples"].shape[1]
        rate = self.reader.get_signal_sampling_rate(stream_index)

        def read_samples(first_record: int, first: int, last: int, channels: list[int]) -> np.ndarray:
            records = slice(first_record + first // record_length, first_record + last // record_length + 1)
            if any((files[k]["timestamp"][records] != timestamps[records]).any() for k in channels):
                raise ValueError("the channels have different timestamps")
            samples = np.column_stack([files[k]["samples"][records].ravel() for k in channels])
            return samples[first % record_length :][: last - first]

        return [
            SampleRun(
                segment_index,
                float(timestamps[records.start] / rate),
                len(records) * record_length,
                partial(read_samples, records.start),
            )
            for records in split_at_jumps(timestamps, record_length, 0)
        ]

    def read_events(self, segment_index: int) -> list[Event]:
        """Keep only rising TTL edges. Neo gives both edges the same label."""
        if (records := self.reader._events_memmap.get(segment_index)) is None:
            return []
        records = records[(records["event_type"] == 3) & (records["event_id"] == 1)]
        times = (records["timestamp"] / self.reader._event_sampling_rate).tolist()
        return [(f"TTL {line + 1}", t, t) for line, t in zip(records["chan_id"].tolist(), times, strict=True)]


class NeuralynxAdapter(NeoAdapter):
    def __init__(self, source: Source) -> None:
        event_files = [file.name for file in source.directory.glob("*.nev", case_sensitive=False)]
        super().__init__(
            source,
            "NeuralynxRawIO",
            dirname=source.directory,
            include_filenames=None if source.path.is_dir() else sorted({source.path.name, *event_files}),
            keep_original_times=True,
            gap_tolerance_ms=_GAP_TOLERANCE_MS,
        )

    def create_stream(self, stream_index: int) -> Stream:
        """Rename the stream: Neo assigns the names in another order than the channels."""
        stream = super().create_stream(stream_index)
        return replace(stream, name=f"stream{stream_index}_{stream.rate:g}Hz")


class BlackrockAdapter(NeoAdapter):
    def __init__(self, source: Source) -> None:
        files = source.find_files("*.nev", "*.ns[1-6]")
        if len(names := sorted({file.stem for file in files})) > 1:
            raise source.clock.create_error(
                f"it has the recordings {', '.join(names)}. Give the file of one."
            )
        is_signal_file = source.matches("*.ns[1-6]") and source.path.is_file()
        super().__init__(
            source,
            "BlackrockRawIO",
            filename=files[0],
            nsx_to_load=int(source.suffix[-1]) if is_signal_file else None,
            gap_tolerance_ms=_GAP_TOLERANCE_MS,
        )

    def create_streams(self) -> list[Stream]:
        streams = super().create_streams()
        return prefer_stream(streams, "") if self.source.suffix == ".nev" else streams


class PlexonAdapter(NeoAdapter):
    def create_stream(self, stream_index: int) -> Stream:
        stream = super().create_stream(stream_index)
        return replace(stream, units=["mV"] * len(stream.units))

    def get_window(self, segment_index: int) -> tuple[float, float]:
        """Include the samples of the last data block."""
        stops = [stream.get_window(stream.find_runs()[-1])[1] for stream in self.create_streams()]
        return 0.0, max([super().get_window(segment_index)[1], *stops])

    def find_runs(self, segment_index: int, stream_index: int) -> list[SampleRun]:
        """Place data blocks by their timestamps. Neo assumes equal blocks from time 0, and drops the last."""
        reader, rate = self.reader, self.reader.get_signal_sampling_rate(stream_index)
        blocks = [reader._data_blocks[5][int(id_)] for id_ in self.get_channels(stream_index)["id"]]
        edges = [np.append(0, np.cumsum(each["size"] // 2)) for each in blocks]

        def read_channel(channel: int, first: int, last: int) -> np.ndarray:
            low, high = np.searchsorted(edges[channel], [first, last - 1], "right") - 1
            extents = blocks[channel][["pos", "size"]][low : high + 1].tolist()
            samples = np.concatenate([reader._memmap[pos : pos + size] for pos, size in extents]).view("<i2")
            return samples[first - edges[channel][low] :][: last - first]

        def read_samples(offset: int, first: int, last: int, channels: list[int]) -> np.ndarray:
            return np.column_stack([read_channel(k, offset + first, offset + last) for k in channels])

        starts, offsets = blocks[0]["timestamp"] / reader._global_ssampling_rate, edges[0].tolist()
        return [
            SampleRun(
                0,
                float(starts[group.start]),
                offsets[group.stop] - offsets[group.start],
                partial(read_samples, offsets[group.start]),
            )
            for group in split_at_jumps(starts, np.diff(offsets) / rate, 1 / rate)
        ]


class NeuroExplorerAdapter(NeoAdapter):
    def create_cells(self) -> Cells | None:
        """Exclude waveform variables, which repeat the spikes of the neurons."""
        if (cells := super().create_cells()) is None:
            return None
        groups = ["waveforms" if unit else "sorted" for unit in self.header["spike_channels"]["wf_units"]]
        return replace(cells, groups=groups, excluded_groups={"waveforms"} if "sorted" in groups else ())

    def find_runs(self, segment_index: int, stream_index: int) -> list[SampleRun]:
        """Place each fragment at its timestamp. Neo concatenates them."""
        (run,) = super().find_runs(segment_index, stream_index)
        variable = self.reader._entity_headers[int(self.get_channels(stream_index)["id"][0])]
        table = self.reader._memmap[int(variable["offset"]) :][: 8 * int(variable["n"])]
        timestamps, offsets = table.view("<i4").reshape(2, -1).tolist()

        def read_samples(offset: int, first: int, last: int, channels: list[int]) -> np.ndarray:
            return run.read(offset + first, offset + last, channels)

        return [
            SampleRun(
                0, timestamp / self.reader.global_header["freq"], end - offset, partial(read_samples, offset)
            )
            for timestamp, offset, end in zip(
                timestamps, offsets, [*offsets[1:], run.sample_count], strict=True
            )
        ]


class BrainVisionAdapter(NeoAdapter):
    def describe(self) -> Content:
        """Apply the resolution to floating-point samples too."""
        from neo.rawio.brainvisionrawio import read_brainvsion_soup

        content = super().describe()
        descriptions = read_brainvsion_soup(self.reader.filename)["Channel Infos"].values()
        fields = [[*description.split(","), "", "", ""] for description in descriptions]
        gains = np.array([float(each[2] or 1) for each in fields])
        stream = replace(content.streams[0], gains=gains, units=[each[3] or "uV" for each in fields])
        return replace(content, streams=[stream])

    def read_events(self, segment_index: int) -> list[Event]:
        """Subtract one sample, since marker positions count from 1."""
        step = 1 / self.reader.get_signal_sampling_rate(0)
        return [
            (label, start - step, stop - step) for label, start, stop in super().read_events(segment_index)
        ]


def _read_one_channel(run: SampleRun, index: int, first: int, last: int, channels: list[int]) -> np.ndarray:
    return run.read(first, last, [index] * len(channels))
