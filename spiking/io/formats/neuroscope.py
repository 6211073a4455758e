"""NeuroScope and Klusters: ``.res`` and ``.clu`` files, signal files through Neo, and ``.evt`` files."""

import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from spiking.io.formats.assembly import create_format
from spiking.io.formats.content import Cells, Content, Stream
from spiking.io.formats.neo_adapter import NeoAdapter, prefer_stream
from spiking.io.formats.source import Source
from spiking.io.readers.dataset import create_epochs, number_cells
from spiking.io.tables.table import read_text

_SPIKE_FILE = re.compile(r"(?P<base>.+?)(\.(res|clu)\.(?P<last>\d+)|\.(?P<first>\d+)\.(res|clu))")
_SIGNAL_SUFFIXES = (".lfp", ".eeg", ".dat")
_GROUPS = {"0": "noise", "1": "mua"}
_DEFAULT_LFP_RATE = 1250.0


def _find_parameter_files(source: Source) -> list[Path]:
    if source.path.is_dir():
        files = source.find_files("*.xml")
    else:
        files = [source.path.with_suffix(".xml")] * (source.suffix in (*_SIGNAL_SUFFIXES, ".xml"))
    return [file for file in files if b"<acquisitionSystem" in replace(source, path=file).head]


def _is_neuroscope(source: Source) -> bool:
    return bool(_SPIKE_FILE.fullmatch(source.path.name) or _find_parameter_files(source))


def _describe_neuroscope(source: Source) -> Content:
    spike_match = _SPIKE_FILE.fullmatch(source.path.name)
    bases = [spike_match["base"]] if spike_match else [file.stem for file in _find_parameter_files(source)]
    if len(bases) > 1:
        raise source.clock.create_error(f"it has the recordings {', '.join(bases)}. Give the file of one.")
    parameter_file = source.directory / f"{bases[0]}.xml"
    files = sorted(file for file in source.directory.iterdir() if file.name.startswith(f"{bases[0]}."))
    streams, rate = [], None
    if parameter_file.is_file():
        parameters = ElementTree.parse(parameter_file)
        rate = float(parameters.findtext("acquisitionSystem/samplingRate", ""))
        lfp_rate = float(parameters.findtext("fieldPotentials/lfpSamplingRate") or _DEFAULT_LFP_RATE)
        # Neo gives every file the wideband rate.
        streams = [
            _create_stream(source, file, rate if file.suffix == ".dat" else lfp_rate)
            for file in files
            if file.stem == bases[0] and file.suffix in _SIGNAL_SUFFIXES
        ]
    if source.path.is_file() and source.suffix != ".xml":
        streams = prefer_stream(streams, source.suffix[1:])
    spike_files = {
        int(match["first"] or match["last"]): file
        for file in ([source.path] if spike_match else files)
        if (match := _SPIKE_FILE.fullmatch(file.name)) and match["base"] == bases[0]
    }
    cells = None
    if spike_files:
        cells = _read_cells(spike_files, rate or source.clock.get_rate(source.path.name), source)
        cells = replace(cells, windows=[each.get_window(each.find_runs()[0]) for each in streams[:1]])
    events = create_epochs(
        (label.strip() or file.name, float(time) / 1000, float(time) / 1000)
        for file in files
        if ".evt" in file.suffixes
        for time, label in re.findall(r"^[ \t]*(\S+)(.*)", read_text(file), re.M)
    )
    return Content(streams, cells, lambda segment_index: events)


def _create_stream(source: Source, file: Path, rate: float) -> Stream:
    stream = NeoAdapter(source, "NeuroScopeRawIO", filename=file).create_stream(0)
    return replace(stream, name=file.suffix[1:], rate=rate)


def _read_cells(spike_files: dict[int, Path], rate: float, source: Source) -> Cells:
    """Cluster 0 holds artefacts and cluster 1 multi-unit activity. A ``.clu`` file starts with a count."""
    labels: list[str] = []
    groups, indices, times = [], [], []
    for number, file in sorted(spike_files.items()):
        times_file, cluster_file = (
            file.with_name(re.sub(r"\.(res|clu)(?=(\.\d+)?$)", suffix, file.name))
            for suffix in (".res", ".clu")
        )
        samples = _read_integers(times_file)
        is_sorted = cluster_file.is_file()
        clusters = _read_integers(cluster_file)[1:] if is_sorted else np.zeros(len(samples), int)
        if len(clusters) != len(samples):
            raise source.clock.create_error(
                f"{times_file.name!r} has {len(samples)} spikes, and {cluster_file.name!r} has "
                f"{len(clusters)} cluster numbers after its first line. Save both again."
            )
        own_indices, ids = number_cells(clusters)
        indices.append(own_indices + len(labels))
        times.append(samples / rate)
        labels += [f"{number}.{id_}" for id_ in ids]
        groups += [_GROUPS.get(id_, "sorted") if is_sorted else "unsorted" for id_ in ids]
    excluded_groups = {"noise", "mua", "unsorted"} if "sorted" in groups else {"noise"}
    spikes = np.concatenate(indices), np.concatenate(times)
    return Cells(labels, groups, lambda segment_index: spikes, (), excluded_groups, rate)


def _read_integers(file: Path) -> np.ndarray:
    return np.fromstring(read_text(file).strip(), dtype=np.int64, sep=" ")


NEUROSCOPE = create_format("NeuroScope", _is_neuroscope, _describe_neuroscope)
