"""The workflow of ``spiking spatial``: read spikes and a path, score each cell, and write the report."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spiking.analysis.spatial.decoding import WINDOW_S, cross_validate_decoding
from spiking.analysis.spatial.rate_maps import BIN_CM, SMOOTHING_CM, Arena
from spiking.analysis.spatial.scores import DEFAULT_SHUFFLES, Scores, score_cells, validate_overlap
from spiking.analysis.spatial.track_scores import compute_track_metrics, score_track_cells
from spiking.analysis.spatial.tracks import Track, TrackArena
from spiking.analysis.spatial.trajectory import Trajectory
from spiking.errors import InputError, create_unknown_name_error, validate_path
from spiking.io.readers.dataset import Dataset
from spiking.io.readers.variables import ARRAY_SUFFIXES, read_variables
from spiking.io.recording import read_recording
from spiking.io.storage.atomic import write_atomically
from spiking.io.storage.directory import check_output_directory
from spiking.io.storage.files import SUMMARY
from spiking.io.storage.writing import write_json
from spiking.io.tracking import PathOptions, read_path
from spiking.io.writers.csv import write_csv
from spiking.parallel.executor import resolve_worker_count
from spiking.progress import track_progress
from spiking.result import NamedItems, convert_metrics, get_package_versions
from spiking.signals import Metrics, Spikes, Window

CELLS_FILE, DECODING_FILE = "cells.csv", "decoding.csv"
_LAYOUTS = ("auto", "open", "track")
_PATH_TIME_ROLE = "path_time"
_INFERRED_WINDOW_NOTE = "The file does not state when recording began"
_FIRST_COLUMNS = ("gridness", "spacing_cm", "information_bits", "kind")


@dataclass(frozen=True, eq=False)
class SpatialAnalysis:
    """The result of `score_spatial`.

    Attributes
    ----------
    metrics
        The ``metrics`` of ``summary.json``: the cell counts by kind, and the repairs of the path.
    table
        The content of ``cells.csv``, with a row for each cell. docs/spatial.md defines the columns.
    notes
        How the reader interpreted the spikes, and what it excluded.
    decoding
        The content of ``decoding.csv``, with a row for each time window; None without ``decode``.
    """

    metrics: Metrics
    table: pd.DataFrame
    notes: tuple[str, ...] = ()
    decoding: pd.DataFrame | None = None


def score_spatial(
    file: str | os.PathLike[str],
    *,
    path: str | os.PathLike[str] | None = None,
    variables: str | Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    condition: str | None = None,
    window: tuple[float, float] | None = None,
    time_unit: str | None = None,
    sampling_rate: float | None = None,
    position_unit: str | None = None,
    pixels_per_cm: float | None = None,
    frame_rate: float | None = None,
    path_start: float | None = None,
    marker: str | None = None,
    bin_size: float = BIN_CM,
    smoothing: float = SMOOTHING_CM,
    min_speed: float = 0.0,
    layout: str = "auto",
    decode: bool = False,
    decode_window: float = WINDOW_S,
    shuffles: int = DEFAULT_SHUFFLES,
    seed: int = 1,
    jobs: int | None = None,
    out: str | os.PathLike[str] | None = None,
    figures: str = "png",
    overwrite: bool = False,
) -> SpatialAnalysis:
    """Score grid and place cells in a recording, as ``spiking spatial`` does.

    Parameters
    ----------
    file
        Spike times, in any format that `analyze_recording` reads. It may contain the path too.
    path
        The animal's path, on the same clock: CSV, DeepLabCut, SLEAP, Bonsai, MAT, NPZ or NWB.
    variables
        The columns or variables that contain the spikes, or a run's populations.
    columns
        Names of columns of ``file`` by role, such as ``{"cell": "cluster"}``. The role ``path_time`` names
        the times of the path.
    condition
        The condition to score, if the files have several. By default, the last.
    window
        The start and stop of the time to score, in seconds.
    time_unit
        ``"s"``, ``"ms"`` or ``"us"``, for times whose unit the files do not state.
    sampling_rate
        In Hz, for spike times in samples.
    position_unit
        ``"m"``, ``"cm"`` or ``"mm"``, for positions whose unit the file does not state.
    pixels_per_cm
        The scale of positions in pixels.
    frame_rate
        In Hz, for a path without times. Frame 0 is at time 0.
    path_start
        The time of the path's first sample, or of frame 0, on the spikes' clock, in seconds.
    marker
        The animal, body part, LED or NWB series to track, if there are several: rat1.snout.
    bin_size
        The side of a map's bins, in cm.
    smoothing
        The standard deviation of the smoothing Gaussian, in cm.
    min_speed
        In cm/s. Path samples below this speed are excluded, with their spikes.
    layout
        ``"open"``, or ``"track"`` for one-dimensional maps in each running direction. With ``"auto"``, a
        straight and narrow path is a track.
    decode
        Whether to decode position from all the cells, with five-fold cross-validation.
    decode_window
        The time over which decoding counts spikes, in seconds.
    shuffles
        The number of time shifts of each cell's spikes, which set its thresholds.
    seed
        The seed of the shifts.
    jobs
        The number of worker processes. By default, one for each core.
    out
        The output directory for ``cells.csv``, ``summary.json`` and the report. With None, nothing is
        written.
    figures
        ``"svg"`` or ``"pdf"`` saves the report's figures in that format as well as PNG.
    overwrite
        Whether to replace a result that is already in ``out``.

    Returns
    -------
    SpatialAnalysis
        The summary metrics, and the table of scores.

    Raises
    ------
    InputError
        If a file is invalid or ambiguous, the spikes and the path share no time, or ``out`` cannot take
        the result.
    """
    file = validate_path("file", file, "a recording")
    path_file = file if path is None else validate_path("path", path, "a tracking file")
    variables = [variables] if isinstance(variables, str) else list(variables)
    if layout not in _LAYOUTS:
        raise create_unknown_name_error("layout", layout, _LAYOUTS)
    if decode_window != WINDOW_S and not decode:
        raise InputError(f"decode_window={decode_window:g} has no effect without decode (--decode). Add it.")
    if out is not None:
        out = validate_path("out", out, "a directory")
        names = [SUMMARY, CELLS_FILE, *[DECODING_FILE] * decode]
        check_output_directory(out, names, overwrite=overwrite, inputs=[file, path_file], figures=figures)
    jobs = resolve_worker_count(jobs)
    spike_columns = dict(columns or {})
    time_column = spike_columns.pop(_PATH_TIME_ROLE, None)
    read_options = {"sampling_rate": sampling_rate, "columns": spike_columns, "window": window}
    spikes, dataset = _read_spikes(file, variables, condition, time_unit, path is None, read_options)
    path_options = PathOptions(
        position_unit,
        pixels_per_cm,
        time_unit,
        frame_rate,
        marker,
        condition or dataset.condition or None,
        time_column,
        path_start,
    )
    full_path = read_path(path_file, path_options)
    if condition not in (None, dataset.condition) and f" on {condition!r}" not in full_path.source:
        raise create_unknown_name_error("condition", condition, filter(None, [dataset.condition]))
    # A window that was only inferred from the first and last spike says nothing about observation.
    notes = tuple(note for note in dataset.notes if not note.startswith(_INFERRED_WINDOW_NOTE))
    if len(notes) == len(dataset.notes) and dataset.observed is None:
        full_path = _crop_path(full_path, spikes.window)
    scored_path = _filter_by_speed(full_path, min_speed)
    if len(observed_path := scored_path.exclude_intervals(spikes.gaps)):  # or else score_cells raises
        scored_path = observed_path
    track, room_path = Track.from_positions(full_path.xy), scored_path
    if layout == "track" or (layout == "auto" and track.is_narrow):
        arena: Arena
        scored_path, arena = track.linearize(room_path, bin_size, smoothing)
    else:
        arena = Arena.from_positions(full_path.xy, bin_size, smoothing)
    decoding = None
    if decode:
        validate_overlap(spikes, scored_path)
        decoding = cross_validate_decoding(spikes, scored_path, arena, decode_window)
    with track_progress("Scoring") as advance:
        options: dict[str, Any] = {"shuffles": shuffles, "seed": seed, "jobs": jobs, "advance": advance}
        if isinstance(arena, TrackArena):
            scores = score_track_cells(spikes, scored_path, arena, **options)
        else:
            scores = score_cells(spikes, scored_path, arena, **options)
    labels = spikes.labels or tuple(map(str, range(spikes.size)))
    table = pd.DataFrame({"cell": labels} | {name: scores[name] for name in (*_FIRST_COLUMNS, *scores)})
    metrics = _compute_metrics(scores, spikes, scored_path, arena)
    if isinstance(arena, TrackArena):
        metrics |= compute_track_metrics(track)
    if decoding:
        metrics |= {f"decoding.{name}": value for name, value in decoding.compute_metrics().items()}
    decoding_table = pd.DataFrame(decoding.create_columns()) if decoding else None
    if out is not None:
        from spiking.plots.report import write_report
        from spiking.plots.reports.spatial import add_decoding, create_spatial_report, create_track_report

        summary = {
            "experiment": "spatial",
            "seed": int(seed),
            "parameters": {
                "file": file.name,
                "path": path_file.name,
                "condition": condition or dataset.condition or None,
                "columns": dict(columns or {}),
                "window": None if window is None else tuple(map(float, window)),
                "shuffles": int(shuffles),
                "bin_size": f"{bin_size:g} cm",
                "smoothing": f"{smoothing:g} cm",
                "min_speed": f"{min_speed:g} cm/s",
                "layout": layout,
                "decode_window": f"{decode_window:g} s" if decode else None,
            },
            "versions": get_package_versions(),
            "timing": {},
            "notes": notes,
            "metrics": metrics,
        }
        if isinstance(arena, TrackArena):
            report = create_track_report(scores, labels, spikes, scored_path, arena, track, room_path)
        else:
            report = create_spatial_report(scores, labels, spikes, scored_path, arena)
        with write_atomically(out, overwrite=overwrite) as stage:
            for name, content in ((CELLS_FILE, table), (DECODING_FILE, decoding_table)):
                if content is not None:
                    write_csv(stage / name, list(content), content.itertuples(index=False, name=None))
            write_report(
                add_decoding(report, decoding, metrics) if decoding else report, summary, stage, figures
            )
            write_json(stage / SUMMARY, summary)
    return SpatialAnalysis(NamedItems("metric", metrics), table, notes, decoding_table)


def _read_spikes(
    file: Path,
    variables: list[str],
    condition: str | None,
    time_unit: str | None,
    contains_path: bool,
    read_options: Mapping[str, Any],
) -> tuple[Spikes, Dataset]:
    """Return the spikes of one condition, and their dataset."""
    if file.suffix.lower() in ARRAY_SUFFIXES and file.suffix.lower() != ".npy":
        names = read_variables(file).keys()
        # The Moser laboratory's files store spike times, in seconds, under these names.
        moser_names = [name for name in names if name in ("ts", "cellTS")]
        if moser_names and names & {"x1", "posx", "cellTS"}:
            variables, time_unit = variables or moser_names, time_unit or "s"
        elif contains_path and not (variables or read_options["columns"]):  # excludes the path's own times
            variables = [name for name in names if re.search("spike|spk|^ts($|_)", name, re.I)]
    # A place cell is silent for most of a lap, so its spikes do not bound the trials.
    read_datasets = partial(
        read_recording, file, time_unit=time_unit, session_trials="ignore", **read_options
    )
    datasets = read_datasets(variables=variables)
    if condition and datasets[0].trials > 1 and not datasets[0].condition:  # one trial of a run
        datasets = read_datasets(variables=[*variables, condition])
    by_condition = {dataset.condition: dataset for dataset in datasets}
    if condition and len(datasets) > 1 and condition not in by_condition:
        raise create_unknown_name_error("condition", condition, by_condition)
    dataset = by_condition.get(condition or "", datasets[-1])
    if dataset.spikes is None or not dataset.spikes.size:
        raise InputError(
            f"{file.name!r} holds no spike times. Give the spikes as FILE, and the path with --path."
        )
    if dataset.trials > 1:
        raise InputError(
            f"{file.name!r} has {dataset.trials} trials with separate clocks, which one path cannot "
            "match. Give the spikes on the path's clock, or choose a run's trial with --condition."
        )
    return dataset.spikes, dataset


def _crop_path(path: Trajectory, window: Window) -> Trajectory:
    in_window = (path.times >= window[0]) & (path.times < window[1])
    return path.select_samples(in_window) if in_window.sum() > 1 else path  # score_cells reports a mismatch


def _filter_by_speed(path: Trajectory, min_speed: float) -> Trajectory:
    filtered_path = path.select_samples(path.compute_speed() >= min_speed)
    if not min_speed >= 0 or filtered_path.duration < 1:
        raise InputError(
            f"min_speed={min_speed:g} cm/s (--min-speed) leaves no path to score. Give 0, or a few cm/s."
        )
    return filtered_path


def _compute_metrics(scores: Scores, spikes: Spikes, path: Trajectory, arena: Arena) -> Metrics:
    arena = arena.merge_rows() if isinstance(arena, TrackArena) else arena
    metrics: dict[str, Any] = {
        "cells": spikes.size,
        "grid_cells": np.sum(scores["kind"] == "grid"),
        "place_cells": np.sum(scores["kind"] == "place"),
        "theta_cells": scores["theta_modulated"].sum(),
        "spikes_off_path": len(spikes) - scores["spikes"].sum(),
    }
    if spikes.size == 1:
        metrics |= {name: values[0] for name, values in scores.items()}
    path_metrics = {
        "source": path.source,
        "duration_s": path.duration,
        "coverage": arena.compute_coverage(path.xy),
    }
    metrics |= {f"path.{name}": value for name, value in (path_metrics | path.repairs).items()}
    return convert_metrics(metrics)
