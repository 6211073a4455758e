"""Assignment of roles to columns: by ``--column``, then by name, then by contents that allow one reading."""

import numpy as np

from spiking.errors import InputError
from spiking.io.names import format_names
from spiking.io.readers.columns import ID_SUFFIX, TIME_PATTERN, TRIAL_PATTERN, Column
from spiking.io.readers.dataset import SECONDS_PER_UNIT, Clock, is_integral

type Roles = dict[str, list[Column]]
"""Columns by role. After `assign_roles`, ``"time"`` has only the time axis of sampled signals."""

KEY_ROLES = ("cell", "trial", "condition")
PATTERNS = {
    "ignore": r"row( index| number)?|unnamed 0",
    "cell": r"i|clu|(spike )?(cell|neuron|neurone|unit|cluster|sender|gid|node|train|population|pop|tetrode|"
    rf"channel|chan|ch|electrode|probe|shank|area|region|layer|well){ID_SUFFIX}",
    "trial": TRIAL_PATTERN,
    "condition": rf"(condition|session|trial type){ID_SUFFIX}",
    "counts": r"(.* )?(raster|(spike|binned) counts?)( .*)?|counts",
    "spikes": r"(.* )?(spike|spk) ?(t|ts|times?(?! index$)|time ?stamps?|samples?|trains?)( .*)?|"
    r"spikes?|spk|st",
    "time": TIME_PATTERN,
    "field": r"(.* )?(lfps?|eeg|ecog|meg|field|signal|voltage) ?\d*( .*)?|(ch|chan|channel|electrode) ?\d+",
}
_NUMBERED_CELL = r"(.* )?(cell|unit|neuron|train|spikes?) ?\d+[a-z]?"
_EVENT = r"(.* )?(rewards?|stim(ulus|uli)?|licks?|cues?|ttl|triggers?|trial|onsets?)( .*)?"
_PROPERTY = (
    r"(.* )?(amps?|amplitudes?|value|width|duration|depth|quality|remarks?|notes?|comments?|flag)( .*)?"
)


def assign_roles(
    columns: list[Column], stated: Roles, selected: list[Column], clock: Clock, is_table: bool
) -> Roles:
    """Return the columns by role. ``stated`` is from ``--column`` and ``selected`` from ``--variable``."""
    roles: Roles = {role: list(stated.get(role, ())) for role in (*PATTERNS, "")}
    stated_columns = [column for group in stated.values() for column in group]
    replaced_roles = {*stated, *["spikes"] * (is_table and "time" in stated)} - {"ignore", *KEY_ROLES}
    for column in columns:
        role = _get_role_by_name(column)
        is_candidate = not selected or column in selected or role in ("", "time", *KEY_ROLES)
        if is_candidate and column not in stated_columns and role not in replaced_roles:
            roles[role].append(column)
    unknown, chosen = roles.pop(""), selected + stated_columns
    data = [c for c in unknown if not c.is_empty and (c in selected or not selected)]
    times = roles["time"] or [c for c in data if c.unit in SECONDS_PER_UNIT and not c.is_named(_PROPERTY)]
    if is_table and not times and not all(c.is_train for c in data + roles["field"] + roles["counts"]):
        times = [c for c in data if c.is_even and _is_time_axis(c, data, roles, clock, is_table)]
    axes = [c for c in times if _is_time_axis(c, data, roles, clock, is_table)]
    roles["time"] = _choose_column(_prefer(axes, [not is_integral(c.preview) for c in axes]), "time", clock)
    if not (roles["spikes"] or (is_table and axes)):
        roles["spikes"] = [c for c in times if c not in axes and (c in chosen or not selected)]
    if not any(roles[role] for role in ("spikes", "time", "field", "counts")):
        _infer_spike_list(roles, data, unknown, chosen, clock)
    elif clock.time_unit and not (is_table or roles["spikes"]):  # trains of any name, beside a field
        roles["spikes"] = [c for c in data if (c.is_train and not c.is_even) or c.trains is not None]
    data = [c for c in data if c not in roles["spikes"] + times]
    if roles["spikes"]:
        _assign_spike_keys(roles, [c for c in unknown if c not in times], chosen, clock)
        data = [c for c in data if c in selected and c not in roles["cell"]]
    if is_table and roles["spikes"]:
        return roles | {"field": [], "counts": []}
    _assign_signals(roles, [c for c in data if c.is_numeric or c.table], chosen, clock, is_table)
    return roles


def _get_role_by_name(column: Column) -> str:
    """Return the role that a column's name gives and its contents permit, or ``""``."""
    role = next((role for role, pattern in PATTERNS.items() if column.is_named(pattern)), "")
    if not (column.is_numeric or column.table or column.source.dtype == object):
        return role if role in KEY_ROLES and column.is_vector else ""
    if role in KEY_ROLES:  # a column named "channel" may hold that channel's samples
        has_samples = column.is_numeric and not is_integral(np.nan_to_num(column.preview))
        is_key = column.is_vector and not (has_samples and 2 * column.distinct_count > len(column.preview))
        return role if is_key else ""
    if role in ("spikes", "time") or column.is_named(_NUMBERED_CELL):
        if column.is_counts:
            return "counts"
        if column.trains is not None or (not role and column.is_train):
            return "spikes"
        is_signal = column.time_unit == "samples" and column.is_numeric and (column.preview < 0).any()
        return role if column.is_vector and not is_signal else ""
    return role or "field" * (column.unit in ("V", "mV", "uV") and not column.is_named(_PROPERTY))


def _is_time_axis(times: Column, data: list[Column], roles: Roles, clock: Clock, is_table: bool) -> bool:
    """Return whether ``times`` are those of another column's samples, and not of spikes."""
    signals = roles["field"] + roles["counts"]
    cells = [] if roles["spikes"] else times.find_aligned(roles["cell"])
    companions = [c for c in signals + data if c is not times and times.shape[0] in c.shape]
    if any(c.distinct_count > 1 for c in cells):
        distinct, counts = np.unique(times.values, return_counts=True)
        if companions and counts.min() == counts.max() > 1 and Column("", distinct).is_even:
            raise clock.create_error(
                "every cell has the same evenly spaced times, so these are samples and not spikes. Save them "
                "with a time column and a column for each cell or channel."
            )
        return False
    if is_table and (roles["spikes"] or (signals and not cells)):
        return not roles["spikes"]
    return times.is_even and any(c.distinct_count > 1 or c in signals for c in companions)


def _infer_spike_list(
    roles: Roles, data: list[Column], unknown: list[Column], chosen: list[Column], clock: Clock
) -> None:
    """Assign the columns that can only be spike times and their cells, although no name says so."""
    data = [c for c in data if c.is_numeric or c.source.dtype == object]
    keys = roles["cell"] + roles["trial"]
    empty = [c for c in unknown if c.is_empty and not (chosen or c.is_named(_PROPERTY))]
    if empty and (keys or not all(c.is_train and not c.is_index_like for c in data)):
        raise _ask(
            empty, "lost times or samples, since it is empty. Fill it, or give --column ignore=NAME", clock
        )
    keys += [c for c in unknown if c.is_discrete and any(_is_key_of(c, o) for o in c.find_aligned(data))]
    data = [c for c in data if c not in keys and not c.is_counts]
    if len(data) > 1 and all(c.is_train and not c.is_index_like for c in data):
        roles["spikes"] = [c for c in unknown if c in data or c in empty]
        return
    candidates = [c for c in data if _could_be_spike_times(c, c.find_aligned(keys), roles, clock)]
    if len(data) == 1 and data[0].is_vector and not (candidates or clock.sampling_rate):
        advice = (
            "Give --sampling-rate in Hz for a signal, or --time-unit for times, sorted if some are negative"
        )
        raise _ask(data, f"a sampled signal or spike times. {advice}", clock)
    roles["spikes"] = _choose_column(candidates, "spikes", clock)
    for times in (c for c in roles["spikes"] if c.is_vector):
        cells = [c for c in times.find_aligned(keys) if c in unknown and c.distinct_count > 1]
        if not roles["cell"] and len(cells := [c for c in cells if not c.is_named(_PROPERTY)]) == 1:
            roles["cell"] = cells
        if times not in chosen and len(times.values) > 2 and is_integral(times.values):
            is_repeated = 2 * _count_rows([times, *times.find_aligned(keys)]) <= len(times.values)
            if is_repeated or not (keys or (times.is_train and not times.is_index_like)):
                raise _ask([times], "cell numbers whose times are missing. Give --column spikes=NAME", clock)


def _could_be_spike_times(column: Column, keys: list[Column], roles: Roles, clock: Clock) -> bool:
    if not column.is_vector or column.is_train:
        return column.is_train or column.trains is not None
    values = column.preview
    if clock.sampling_rate and not column.find_aligned(roles["cell"]):
        # Sample numbers of spikes are sorted within each cell, and a signal is not.
        return bool(keys and is_integral(values) and np.mean(values[1:] >= values[:-1]) > 0.75)
    return bool(keys or (clock.time_unit and np.mean(values < 0) < 0.05))


def _is_key_of(key: Column, column: Column) -> bool:
    """Return whether ``column`` has too many values to be a key to ``key`` in turn."""
    are_integers = key.is_numeric and column.is_numeric and is_integral(column.preview)
    return not are_integers or column.distinct_count >= 2 * key.distinct_count


def _assign_spike_keys(roles: Roles, unknown: list[Column], chosen: list[Column], clock: Clock) -> None:
    """Keep the keys that match the spikes, and ask about any other column that could change the reading."""
    spikes, keys = roles["spikes"], [c for role in KEY_ROLES for c in roles[role]]
    # Trains in columns are padded or numbered, unlike start_s and stop_s.
    are_trains = any(c in chosen or not c.table or c.is_named(r".*\d") or c.is_padded for c in spikes)
    are_trains &= all(c.is_vector and not (c.is_named(TIME_PATTERN) or c.find_aligned(keys)) for c in spikes)
    if not are_trains:
        roles["spikes"] = spikes = _choose_column(spikes, "spikes", clock)
    events = [c for c in spikes if c.is_named(_EVENT) and not (c in chosen or c.is_named(PATTERNS["spikes"]))]
    if 0 < len(events) < len(spikes):
        raise _ask(events, "a cell or the times of events. Give --column ignore=NAME or spikes=NAME", clock)
    times, is_list = spikes[0], len(spikes) == 1 and spikes[0].is_vector
    cell_lists = [c for c in roles["cell"] if c.distinct_count < c.shape[0]]
    # Concatenated trains have a vector of offsets, which ends at the number of spikes.
    shorter = [c for c in unknown if c.shape < times.shape and c.is_train and is_integral(c.values)]
    cell_lists += [c for c in shorter if c.values[-1:].tolist() == [times.shape[0]]]
    if is_list and cell_lists and not times.find_aligned(roles["cell"]):
        raise clock.create_error(
            f"{format_names([*cell_lists, times])} differ in length. Save a cell for each spike."
        )
    roles |= {role: times.find_aligned(roles[role]) * is_list for role in KEY_ROLES}
    counts = [c for c in roles["counts"] if c not in chosen]
    others = [c for c in times.find_aligned(unknown + counts) * is_list if c not in keys]
    is_named = times in chosen or times.is_named(PATTERNS["spikes"])
    if is_list and times.is_even and not (is_named or roles["cell"]):
        steps = np.diff(times.preview.astype(float))
        if any(c.is_empty for c in others) or np.isclose(steps, np.median(steps), 1e-3, 0).mean() > 0.9:
            advice = "For spike times, give --column spikes=NAME"
            raise _ask([times], f"the time axis of a field whose column is empty or lost. {advice}", clock)
    properties = [c for c in others if c.is_empty or (c.is_named(_PROPERTY) and not c.is_named(_EVENT))]
    others = [c for c in others if c in chosen or c not in properties]
    groupings = [c for c in others if _could_divide_spikes(c, times.find_aligned(keys))]
    roles["cell"] += [c for c in groupings if c in chosen or (c.is_named(ID_SUFFIX) and not roles["cell"])]
    if groupings := [c for c in groupings if c not in roles["cell"]]:
        advice = "Give --column cell=NAME, trial=NAME, condition=NAME or ignore=NAME"
        raise _ask(groupings, f"cells, trials or conditions. {advice}", clock)
    signals = [c for c in others if c.is_numeric and not (c.is_discrete or c.is_even)]
    arrays = [c for c in unknown + roles["field"] if c.is_numeric and max(c.shape) > times.shape[0]]
    if arrays and is_list and times.shape[0] <= 3 and not is_named:  # such as (start, stop, step)
        advice = "Give --column spikes=NAME, or ignore=NAME and --sampling-rate"
        raise _ask([times], f"spike times or the time range of {arrays[0]!r}. {advice}", clock)
    if signals and not (roles["cell"] or is_named):
        advice = f"Give --column field=NAME or spikes={times.name!r}"
        raise _ask(signals, f"a field or a property of each spike. {advice}", clock)


def _could_divide_spikes(column: Column, keys: list[Column]) -> bool:
    """Return whether a column has groups of rows, and is not merely a property of each cell or trial."""
    min_group_size = 10 if not column.is_discrete else 2 if keys else 1
    has_groups = 1 < column.distinct_count <= len(column.preview) / min_group_size
    return has_groups and all(_count_rows([key, column]) > key.distinct_count for key in keys)


def _assign_signals(
    roles: Roles, data: list[Column], chosen: list[Column], clock: Clock, is_table: bool
) -> None:
    """Add the unknown columns to the field or the counts, unless names identify those."""
    fields = [c for c in data if not c.is_counts and (c in chosen or not (c.is_even or roles["field"]))]
    fields = _prefer(fields, [c.is_numeric for c in fields])
    fields = _prefer(fields, [c in chosen or c.is_named("data|v|vm|v m") for c in fields])
    has_keys = not all(c.is_discrete for c in fields)  # unsigned samples would be discrete in every column
    suspects = [c for c in fields if c.is_index_like or (has_keys and c.is_discrete and c.distinct_count > 1)]
    roles["field"] += fields
    roles["counts"] += [
        c for c in data if c.is_counts and (c in chosen or c.is_named("n") or not roles["field"])
    ]
    signals = roles["field"] + roles["counts"]
    if not roles["spikes"]:
        suspects += [c for s in signals[:1] for c in s.find_aligned(roles["cell"]) if c.distinct_count > 1]
    if not (roles["spikes"] or roles["time"] or roles["trial"]):  # numbered blocks of samples
        suspects += [c for c in data if c.is_discrete and c.is_train and c not in suspects + signals]
    if suspects := [c for c in suspects if c not in chosen]:
        advice = "Give --column field=NAME, counts=NAME, trial=NAME or ignore=NAME"
        raise _ask(suspects, f"samples, counts, trials, or cells whose times are missing. {advice}", clock)
    if not (signals or roles["spikes"]):
        raise clock.create_error("no column has times or samples. Give --column spikes=NAME or field=NAME.")
    for group in (roles["field"], roles["counts"]):
        if len(group) > 1 and not (is_table or all(c in chosen or c.is_named(r".*\d") for c in group)):
            raise _ask(group, "the signal. Choose with --variable", clock)


def _choose_column(candidates: list[Column], role: str, clock: Clock) -> list[Column]:
    """Return at most one candidate, preferring one with a time unit in its name."""
    candidates = _prefer(candidates, [c.unit in SECONDS_PER_UNIT for c in candidates])
    if len(candidates) > 1:
        raise _ask(candidates, f"the {role} column. Choose with --column {role}=NAME", clock)
    return candidates


def _prefer(columns: list[Column], is_preferred: list[bool]) -> list[Column]:
    return [column for column, preferred in zip(columns, is_preferred, strict=True) if preferred] or columns


def _count_rows(columns: list[Column]) -> int:
    """Return the number of distinct combinations of the columns' values."""
    return len(set(zip(*(column.preview.tolist() for column in columns), strict=True)))


def _ask(columns: list[Column], question: str, clock: Clock) -> InputError:
    subject = "any of " * (len(columns) > 1) + format_names(columns)
    return clock.create_error(f"its layout is not clear: {subject} could be {question}.")
