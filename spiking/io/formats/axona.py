"""Axona: Neo's tetrode and raw files, with the EEG files and Tint cuts that Neo does not read."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from spiking.io.formats.content import Cells, SampleRun, Stream, flatten_trains
from spiking.io.formats.neo_adapter import NeoAdapter, prefer_stream
from spiking.io.formats.source import Source
from spiking.io.tables.table import read_text

_DATA_START = b"data_start"
_MAX_HEADER_BYTES = 4096


def is_axona(source: Source) -> bool:
    if source.path.is_dir():
        return any(is_axona(replace(source, path=file)) for file in source.find_files("*.set"))
    return source.head.startswith(b"trial_date") or (
        source.suffix == ".bin" and source.head.startswith((b"ADU1", b"ADU2"))
    )


class AxonaAdapter(NeoAdapter):
    def __init__(self, source: Source) -> None:
        files = source.find_files("*.set") or [source.path.with_suffix(".set")]
        if len(files) > 1:
            raise source.clock.create_error(
                f"it has the recordings {', '.join(file.stem for file in files)}. Give the file of one."
            )
        self.settings_file = files[0]
        super().__init__(source, "AxonaRawIO", filename=self.settings_file)

    def create_streams(self) -> list[Stream]:
        streams = [replace(stream, name="bin") for stream in super().create_streams()]
        streams += [
            _read_eeg_stream(file)
            for file in sorted(self.settings_file.parent.iterdir())
            if file.stem == self.settings_file.stem and re.fullmatch(r"\.(eeg|egf)\d*", file.suffix)
        ]
        has_preference = self.source.path.is_file() and self.source.suffix != ".set"
        return prefer_stream(streams, self.source.suffix[1:]) if has_preference else streams

    def create_stream(self, stream_index: int) -> Stream:
        """Address the active tetrodes. Neo assumes that they are numbered consecutively."""
        hardware_indices = self.reader._get_active_channels()
        names = [f"{index // 4 + 1}{'abcd'[index % 4]}" for index in hardware_indices]
        gains = np.array(self.reader._get_channel_gain(), dtype=float)[hardware_indices]
        return replace(super().create_stream(stream_index), channel_names=names, gains=gains)

    def find_runs(self, segment_index: int, stream_index: int) -> list[SampleRun]:
        (run,) = super().find_runs(segment_index, stream_index)
        hardware_indices = self.reader._get_active_channels()
        return [replace(run, read=lambda first, last, k: run.read(first, last, hardware_indices[k].tolist()))]

    def create_cells(self) -> Cells | None:
        labels, groups, trains = [], [], []
        for index, tetrode in enumerate(self.header["spike_channels"]["id"].tolist()):
            if self.source.suffix[1:].isdigit() and self.source.suffix[1:] != tetrode:
                continue
            times = self.reader.rescale_spike_timestamp(self.reader.get_spike_timestamps(0, 0, index))
            clusters = self._read_clusters(tetrode, len(times))
            for cluster in np.unique(clusters).tolist():
                labels.append(f"t{tetrode}c{cluster}")
                groups.append("sorted" if cluster else "unsorted")
                trains.append(times[clusters == cluster])
        excluded_groups = {"unsorted"} if "sorted" in groups else set()
        return Cells(labels, groups, lambda k: flatten_trains(trains), [self.get_window(0)], excluded_groups)

    def _read_clusters(self, tetrode: str, spike_count: int) -> np.ndarray:
        file = self.settings_file.with_name(f"{self.settings_file.stem}_{tetrode}.cut")
        if not file.is_file():
            return np.zeros(spike_count, int)
        clusters = np.array(re.split(r"Exact_cut_for.*", read_text(file))[-1].split(), dtype=int)
        if len(clusters) != spike_count:
            raise self.source.clock.create_error(
                f"{file.name!r} has {len(clusters)} cluster numbers for {spike_count} spikes. Cut it again."
            )
        return clusters


def _read_eeg_stream(file: Path) -> Stream:
    data = np.memmap(file, np.uint8, "r")
    header = data[:_MAX_HEADER_BYTES].tobytes().partition(_DATA_START)[0]
    settings = dict(re.findall(r"^(\w+) +(\S+)", header.decode("cp1252"), re.M))
    sample_count = int(settings.get("num_EEG_samples") or settings["num_EGF_samples"])
    sample_bytes = int(settings["bytes_per_sample"])
    samples = data[len(header) + len(_DATA_START) :][: sample_count * sample_bytes].view(f"<i{sample_bytes}")
    run = SampleRun(
        0, 0.0, sample_count, lambda first, last, channels: samples[first:last, None][:, channels]
    )
    name = file.suffix[1:]
    return Stream(name, float(settings["sample_rate"]), [name], [""], lambda: [run])
