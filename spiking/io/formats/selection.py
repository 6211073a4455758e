"""The stream, channels and cells that ``--variable`` and ``--channels`` select."""

from collections import Counter
from dataclasses import dataclass

from spiking.errors import create_unknown_name_error
from spiking.io.formats.content import DIGITAL_UNIT, Cells, Content, Stream
from spiking.io.formats.source import Source
from spiking.io.names import join_names
from spiking.io.tables.layout import split_name_and_unit


@dataclass(frozen=True, eq=False)
class ChannelGroup:
    """Channels of one stream that share a unit, and so can form a field."""

    name: str
    stream: Stream
    indices: list[int]
    unit: str

    @property
    def channel_names(self) -> list[str]:
        return [self.stream.channel_names[index] for index in self.indices]

    def describe(self) -> str:
        return f"{self.name!r} ({join_names(self.channel_names, 3)} at {self.stream.rate:g} Hz)"


def select_content(content: Content, source: Source) -> tuple[ChannelGroup | None, list[int], list[str]]:
    """Return the field's channels, the indices of the cells, and notes on what was and was not read."""
    groups = [group for stream in content.streams for group in _split_by_unit(stream)]
    cells, names = content.cells, source.selection.variables
    cell_names = [cells.name, *cells.groups, *cells.labels] if cells and cells.labels else []
    field_names = [each.name for each in groups] + [name for each in groups for name in each.channel_names]
    for name in names:
        if name not in cell_names and name not in field_names:
            choices = dict.fromkeys(filter(None, [*field_names[: len(groups)], *cell_names, *field_names]))
            raise create_unknown_name_error("stream, channel, cell group or cell", name, choices)
    if not groups and not cell_names:
        raise source.clock.create_error("it contains no signals and no spikes. Give another file.")
    selected_cell_names = [name for name in names if name in cell_names] if names else cell_names[:1]
    selected_field_names = [name for name in names if name not in cell_names]
    cell_indices: list[int] = []
    notes: list[str] = []
    if cells and selected_cell_names:
        cell_indices, notes = _select_cells(cells, selected_cell_names, source)
    group = None
    if selected_field_names or not names:
        group = _select_group(groups, selected_field_names, source, "".join(cell_names[:1]))
    if group:
        unread_names = [each.name for each in groups if each is not group]
        group = _select_channels(group, selected_field_names, source)
        notes.append(f"Read {len(group.indices)} channel(s) of {group.describe()} as the field.")
    elif source.selection.channels:
        raise source.clock.create_error("--channels needs a field, and only spikes are read. Remove it.")
    else:
        unread_names = [each.name for each in groups]
    if unread_names:
        notes.append(f"Not read: {join_names(unread_names)}. --variable selects a stream.")
    return group, cell_indices, notes


def _split_by_unit(stream: Stream) -> list[ChannelGroup]:
    units = [split_name_and_unit(f"({unit})")[1] for unit in stream.units]
    has_mixed_units = len(set(units) - {DIGITAL_UNIT}) > 1
    groups = []
    for unit in dict.fromkeys(units):
        has_suffix = has_mixed_units or (unit == DIGITAL_UNIT and len(set(units)) > 1)
        name = f"{stream.name}.{unit or 'unitless'}" if has_suffix else stream.name
        groups.append(ChannelGroup(name, stream, [k for k, own in enumerate(units) if own == unit], unit))
    return groups


def _select_group(
    groups: list[ChannelGroup], names: list[str], source: Source, cells_name: str
) -> ChannelGroup | None:
    if names:
        candidates = [each for each in groups if {each.name, *each.channel_names}.issuperset(names)]
        if not candidates:
            raise source.clock.create_error(
                f"--variable {join_names(names)} are not in one stream. Choose channels that share a "
                "sampling rate and a unit."
            )
        candidates = [each for each in candidates if each.name in names] or candidates
    else:
        analog_groups = [each for each in groups if each.unit != DIGITAL_UNIT]
        candidates = [each for each in analog_groups if not each.stream.is_auxiliary]
        if not candidates and not cells_name:
            candidates = analog_groups or groups
    if len(candidates) > 1:
        raise source.clock.create_error(
            f"it has {len(candidates)} streams: {join_names([each.describe() for each in candidates])}. "
            "Choose a stream or its channels with --variable."
            + f" --variable {cells_name} selects the spikes."
            * bool(cells_name)
        )
    return candidates[0] if candidates else None


def _select_channels(group: ChannelGroup, names: list[str], source: Source) -> ChannelGroup:
    channel_names = set(names) - {group.name}
    indices = [
        k for k in group.indices if not channel_names or group.stream.channel_names[k] in channel_names
    ]
    if channels := source.selection.channels:
        source.clock.check_channels(channels, len(indices), repr(group.name))
        indices = [indices[channel] for channel in channels]
    return ChannelGroup(group.name, group.stream, indices, group.unit)


def _select_cells(cells: Cells, names: list[str], source: Source) -> tuple[list[int], list[str]]:
    def is_selected(label: str, group: str) -> bool:
        is_default = cells.name in names and group not in cells.excluded_groups
        return is_default or label in names or group in names

    def format_counts(groups: Counter[str]) -> str:
        return join_names([f"{count} {group or 'unlabelled'}" for group, count in groups.items()])

    indices = [k for k, pair in enumerate(zip(cells.labels, cells.groups, strict=True)) if is_selected(*pair)]
    selected_groups = Counter(cells.groups[index] for index in indices)
    excluded_groups = Counter(cells.groups) - selected_groups
    if not indices:
        raise source.clock.create_error(
            f"its only clusters are {format_counts(excluded_groups)}. --variable reads a group by name."
        )
    note = f"Read {len(indices)} cell(s)" + f": {format_counts(selected_groups)}" * any(cells.groups) + "."
    if excluded_groups:
        note += f" Excluded {format_counts(excluded_groups)}."
    return indices, [note + " --variable selects a group." * (len(set(cells.groups)) > 1)]
