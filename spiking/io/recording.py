"""Spikes and fields from users' files. docs/formats.md and docs/recordings.md list the formats."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from spiking.analysis.inputs import validate_positive
from spiking.errors import InputError, create_unknown_name_error
from spiking.io.formats.acquisition import ACQUISITION_FORMATS
from spiking.io.formats.edf import EDF
from spiking.io.formats.nest import NEST
from spiking.io.formats.neuroscope import NEUROSCOPE
from spiking.io.formats.phy import PHY
from spiking.io.formats.run import RUN
from spiking.io.formats.sonata import SONATA
from spiking.io.formats.source import Format, Source
from spiking.io.formats.toolboxes import CELLEXPLORER, FIELDTRIP
from spiking.io.formats.unsupported import reject_unsupported
from spiking.io.readers.dataset import SECONDS_PER_UNIT, Clock, Dataset, Selection, SessionTrials
from spiking.io.readers.generic import read_generic_datasets
from spiking.io.readers.nwb import read_nwb_datasets
from spiking.io.readers.windows import crop_dataset
from spiking.signals import Window


def read_recording(
    file: str | os.PathLike[str],
    *,
    time_unit: str | None = None,
    sampling_rate: float | None = None,
    variables: Sequence[str] = (),
    window: Window | None = None,
    columns: Mapping[str, str] | None = None,
    axes: Sequence[str] = (),
    channels: Sequence[int] = (),
    session_trials: SessionTrials = "strict",
) -> list[Dataset]:
    """Read the spikes and the field of a file, with times in seconds.

    Parameters
    ----------
    file
        A table, an array file, a saved run, or a file or directory in a known format.
    time_unit
        ``"s"``, ``"ms"`` or ``"us"``, if the file does not state the unit of its times.
    sampling_rate
        In Hz, of a field or of spike times in samples, if the file does not state it.
    variables
        The columns, variables, streams, channels, conditions or groups of cells to read.
    window
        Start and stop in seconds: when the spikes were observed, or the part to read. Where trials have
        separate clocks, it applies to each trial.
    columns
        Column or variable names by role, such as ``{"trial": "epoch"}``.
    axes
        The role of each array axis, such as ``("trial", "channel", "time")``.
    channels
        The indices of the field's channels to read, from 0. By default, all.
    session_trials
        For a spike list whose trials share a clock. ``"strict"`` bounds each trial by its spikes and rejects
        trials that have too few, ``"estimate"`` accepts those, and ``"ignore"`` excludes only the time of
        other conditions.

    Returns
    -------
    list of Dataset
        One dataset for each condition. Most files have one.

    Raises
    ------
    InputError
        If the file is invalid or ambiguous, or neither it nor the options give a required unit.
    """
    path = Path(file)
    if time_unit and time_unit not in SECONDS_PER_UNIT:
        raise create_unknown_name_error("time unit", time_unit, SECONDS_PER_UNIT)
    if window is not None and not -np.inf < window[0] < window[1] < np.inf:
        raise InputError(
            f"The window {window[0]:g} to {window[1]:g} s is not valid. Give a finite start and a later stop."
        )
    rate = (
        None if sampling_rate is None else validate_positive("sampling_rate (--sampling-rate)", sampling_rate)
    )
    clock = Clock(path.absolute().name, time_unit or "", rate, window, session_trials)
    selection = Selection(tuple(variables), columns or {}, tuple(axes), tuple(channels))
    if not path.exists():
        raise InputError(f"{str(path)!r} does not exist. Check the path.")
    source = Source(path.absolute(), clock, selection)
    for known_format in _FORMATS:
        if known_format.is_match(source):
            return known_format.read(source)
    reject_unsupported(source)
    return _read_and_crop(read_generic_datasets, source)


def _read_and_crop(read: Callable[[Path, Clock, Selection], list[Dataset]], source: Source) -> list[Dataset]:
    datasets = read(source.path, source.clock, source.selection)
    # The reader has already applied the window to each trial that has its own clock.
    return [each if each.trials > 1 else crop_dataset(each, source.clock) for each in datasets]


def _is_nwb(source: Source) -> bool:
    has_suffix = source.suffix == ".nwb" and not source.path.is_dir()
    return has_suffix or source.matches_hdf5(lambda root: "nwb_version" in root.attrs)


# The first match is read. A sorter's directory may also contain the acquisition system's files.
_FORMATS = (
    RUN,
    Format("NWB", _is_nwb, partial(_read_and_crop, read_nwb_datasets)),
    PHY,
    NEUROSCOPE,
    CELLEXPLORER,
    FIELDTRIP,
    SONATA,
    NEST,
    EDF,
    *ACQUISITION_FORMATS,
)
