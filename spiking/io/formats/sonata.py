"""SONATA spike files, extracellular reports and compartment reports."""

import h5py
import numpy as np

from spiking.io.formats.assembly import create_format
from spiking.io.formats.content import Cells, Content, SampleRun, Stream
from spiking.io.formats.source import Source
from spiking.io.readers.dataset import SECONDS_PER_UNIT, number_cells
from spiking.io.readers.variables import load_dataset
from spiking.io.tables.layout import split_name_and_unit


def _find_groups(root: h5py.File, *paths: str) -> dict[str, h5py.Group]:
    """Return the groups at ``paths`` and their subgroups, by name. Early versions have no populations."""
    parents = [root[path] for path in paths if isinstance(root.get(path), h5py.Group)]
    groups = [*parents, *(item for parent in parents for item in parent.values())]
    return {group.name.split("/")[-1]: group for group in groups if isinstance(group, h5py.Group)}


def _find_populations(root: h5py.File) -> dict[str, h5py.Group]:
    groups = _find_groups(root, "spikes").items()
    return {name: each for name, each in groups if "timestamps" in each and {"node_ids", "gids"} & {*each}}


def _find_reports(root: h5py.File) -> dict[str, h5py.Group]:
    return {
        name or "report": group
        for name, group in _find_groups(root, "/", "report").items()
        if "data" in group
        and ("mapping" in group or "channel_id" in group)
        and getattr(group.get("mapping/time" if "mapping" in group else "time"), "shape", ()) == (3,)
    }


def _get_unit(dataset: h5py.Dataset, default: str = "") -> str:
    unit = dataset.attrs.get("units", default)
    return split_name_and_unit(f"({unit.decode() if isinstance(unit, bytes) else unit})")[1]


def _read_seconds(dataset: h5py.Dataset, source: Source) -> np.ndarray:
    """The specification's time unit is ms, unless an attribute states another."""
    if (unit := _get_unit(dataset, source.clock.time_unit or "ms")) not in SECONDS_PER_UNIT:
        raise source.clock.create_error(
            f"{dataset.name} has the unit {unit!r}, which is no time. Correct it."
        )
    return source.clock.convert_to_seconds(load_dataset(dataset), unit, dataset.name)


def _create_stream(name: str, report: h5py.Group, source: Source) -> Stream:
    data, mapping = report["data"], report.get("mapping", report)
    start, stop, step = _read_seconds(mapping["time"], source).tolist()
    sample_count = round((stop - start) / step)
    # The specification puts the electrodes of an extracellular report first, and BMTK puts time first.
    is_channel_first = "channel_id" in report and data.shape[1] != len(report["channel_id"])
    stored_count, channel_count = data.shape[::-1] if is_channel_first else data.shape
    if abs(stored_count - sample_count) > 1:
        raise source.clock.create_error(
            f"{data.name} has {stored_count} samples, and its time axis has {sample_count}. Save it again."
        )

    def read_samples(first: int, last: int, channels: list[int]) -> np.ndarray:
        return (data[:, first:last].T if is_channel_first else data[first:last])[:, channels]

    ids = load_dataset(report["channel_id"]).tolist() if "channel_id" in report else range(channel_count)
    run = SampleRun(0, start, stored_count, read_samples)
    rate = float(f"{1 / step:.12g}")
    return Stream(name, rate, [f"ch{id_}" for id_ in ids], [_get_unit(data)] * channel_count, lambda: [run])


def _describe_sonata(source: Source) -> Content:
    root = h5py.File(source.path)  # it closes when the last reference to its datasets is released
    labels: list[str] = []
    groups, indices, times = [], [np.empty(0, int)], [np.empty(0)]
    for name, population in _find_populations(root).items():
        own_indices, ids = number_cells(
            load_dataset(population["gids" if "gids" in population else "node_ids"])
        )
        times.append(_read_seconds(population["timestamps"], source))
        if len(own_indices) != len(times[-1]):
            raise source.clock.create_error(
                f"{population.name} has {len(times[-1])} times and {len(own_indices)} ids. Save it again."
            )
        group = "" if population.name == "/spikes" else name
        indices.append(own_indices + len(labels))
        labels += [f"{group} {id_}".strip() for id_ in ids]
        groups += [group] * len(ids)
    cells = Cells(labels, groups, lambda k: (np.concatenate(indices), np.concatenate(times)))
    streams = [_create_stream(name, report, source) for name, report in _find_reports(root).items()]
    return Content(streams, cells, time_unit=source.clock.time_unit, is_simulated=True)


SONATA = create_format(
    "SONATA",
    lambda source: source.matches_hdf5(lambda root: _find_populations(root) or _find_reports(root)),
    _describe_sonata,
)
