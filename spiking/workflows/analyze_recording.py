"""The workflow of ``spiking analyze``: read a recording, measure it, and write the report."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from spiking.analysis.spectral.spectra import BANDS, Band, get_band_edges
from spiking.analysis.trials.cutting import validate_trial_window
from spiking.errors import InputError, validate_path
from spiking.io.events import read_events
from spiking.io.readers.dataset import Dataset
from spiking.io.recording import read_recording
from spiking.io.storage.atomic import write_atomically
from spiking.io.storage.directory import check_output_directory
from spiking.io.storage.files import SUMMARY
from spiking.io.storage.writing import report_write_errors, write_json
from spiking.parameters import parse_integer_list
from spiking.result import NamedItems, convert_metrics, get_package_versions
from spiking.signals import Epochs, Metrics, Window
from spiking.workflows.recording_trials import TrialOptions, cut_datasets, describe_trials

if TYPE_CHECKING:
    from spiking.analysis.overview import Overview
    from spiking.analysis.trials.responses import TrialAnalysis

_PER_CONDITION_METRICS = ("peak_hz", "band", "cells", "spikes", "mean_rate_hz")
_MAX_CHANNELS = 100_000
_TRIAL_ARRAYS_FILE = "trials.npz"


@dataclass(frozen=True, eq=False)
class RecordingAnalysis:
    """The result of `analyze_recording`.

    Attributes
    ----------
    metrics
        The ``metrics`` of ``summary.json``. A value that cannot be measured is None.
    conclusion
        A sentence that states the main rhythm, or the reason that there is none.
    notes
        How the file was interpreted.
    trials
        The curves and maps of the event-related measures, or None if the recording has no trials.
    """

    metrics: Metrics
    conclusion: str
    notes: tuple[str, ...]
    trials: TrialAnalysis | None = None


def analyze_recording(
    file: str | os.PathLike[str],
    *,
    time_unit: str | None = None,
    sampling_rate: float | None = None,
    variables: str | Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    axes: str | Sequence[str] = (),
    channels: str | Sequence[int] = (),
    window: Window | None = None,
    events: str | os.PathLike[str] | Epochs | None = None,
    trial_window: Window | None = None,
    baseline: Window | None = None,
    labels: str | Sequence[str] = (),
    bands: Mapping[str, Band] | None = None,
    out: str | os.PathLike[str] | None = None,
    figures: str = "png",
    overwrite: bool = False,
) -> RecordingAnalysis:
    """Measure rhythm and synchrony in spikes or a field recording, as ``spiking analyze`` does.

    Parameters
    ----------
    file
        Text, NPY, NPZ, MAT or NWB, a Phy or Kilosort directory, or a saved run.
    time_unit
        ``"s"``, ``"ms"`` or ``"us"``, if the file does not state the unit of its times.
    sampling_rate
        In Hz, of a field or of spike times in samples, if the file does not state it.
    variables
        The columns, variables, series, conditions or populations to analyse.
    columns
        Column or variable names by role, such as ``{"trial": "epoch"}``.
    axes
        The role of each array axis, such as ``"trial,channel,time"``.
    channels
        The indices of the field's channels to read, from 0, such as ``range(8)`` or ``"0-7,12"``.
    window
        Start and stop in seconds: when the spikes were observed, or the part to analyse.
    events
        A table of onsets, perhaps with stops and labels, or ``Epochs``, around which trials are cut. By
        default, the file's own labelled epochs or trials, if it has any.
    trial_window
        Start and stop in seconds from each onset. By default -0.5 to 1, or as much as fits between events.
    baseline
        Start and stop in seconds from each onset. By default, the time before it.
    labels
        The event labels or conditions whose trials to use. Two are contrasted, first minus second.
    bands
        Bands in Hz that replace or extend the defaults, such as ``{"gamma": (40, 100)}``.
    out
        The output directory for ``summary.json`` and the report. With None, nothing is written.
    figures
        ``"svg"`` or ``"pdf"`` saves the report's figures in that format as well as PNG.
    overwrite
        Whether to replace a result that is already in ``out``.

    Returns
    -------
    RecordingAnalysis
        All metrics of the first condition, and the rhythm and counts of each condition.

    Raises
    ------
    InputError
        If the file is invalid or ambiguous, or ``out`` cannot take the result.
    """
    file = validate_path("file", file, "a recording")
    file_name = file.absolute().name
    variables = [variables] if isinstance(variables, str) else list(variables)
    columns = dict(columns or {})
    axes = [role.strip() for role in axes.split(",")] if isinstance(axes, str) else list(axes)
    channels = _parse_channels(channels)
    overrides = {name: get_band_edges(band) for name, band in (bands or {}).items()}
    bands = overrides | {name: band for name, band in BANDS.items() if name not in overrides}
    events_file = None if isinstance(events, Epochs | None) else validate_path("events", events, "a table")
    trial_options = TrialOptions(
        events if isinstance(events, Epochs | None) else read_events(events, time_unit=time_unit),
        None
        if trial_window is None
        else validate_trial_window("trial_window (--trial-window)", trial_window),
        None if baseline is None else validate_trial_window("baseline (--baseline)", baseline),
        (labels,) if isinstance(labels, str) else tuple(dict.fromkeys(map(str, labels))),
    )
    if out is not None:
        out = validate_path("out", out, "a directory")
        inputs = [file, events_file] if events_file else [file]
        check_output_directory(out, [SUMMARY], overwrite=overwrite, inputs=inputs, figures=figures)
    datasets = read_recording(
        file,
        time_unit=time_unit,
        sampling_rate=sampling_rate,
        variables=variables,
        window=window,
        columns=columns,
        axes=axes,
        channels=channels,
        session_trials="strict" if events is None else "estimate",
    )
    datasets, trial_analysis = _analyze_trials(datasets, trial_options, window, bands)
    dataset, measures, metrics = _measure_datasets(datasets, bands)
    conclusion = measures.format_conclusion()
    if trial_analysis:
        from spiking.analysis.trials import summary as trial_summary

        metrics |= convert_metrics(trial_summary.compute_trial_metrics(trial_analysis, channels))
        conclusion += f" {trial_summary.format_trial_conclusion(trial_analysis)}"
    if out is not None:
        from spiking.plots.report import write_report
        from spiking.plots.reports.analysis import create_analysis_report

        summary = {
            "experiment": "analyze",
            "seed": None,
            "parameters": {
                "file": file_name,
                "time_unit": time_unit,
                "sampling_rate": None if sampling_rate is None else float(sampling_rate),
                "variables": variables,
                "columns": columns,
                "axes": axes,
                "channels": channels,
                "window": None if window is None else tuple(map(float, window)),
                "events": events_file.name if events_file else None if events is None else "Epochs",
                "trial_window": trial_options.window,
                "baseline": trial_options.baseline,
                "labels": trial_options.labels,
                "bands": bands,
            },
            "versions": get_package_versions(),
            "timing": {},
            "notes": dataset.notes,
            "metrics": metrics,
        }
        report = create_analysis_report(file_name, conclusion, dataset, measures, trial_analysis)
        with write_atomically(out, overwrite=overwrite) as stage:
            write_report(report, summary, stage, figures)
            if trial_analysis:
                with report_write_errors(stage / _TRIAL_ARRAYS_FILE) as path:
                    np.savez(path, allow_pickle=False, **trial_summary.collect_trial_arrays(trial_analysis))
            write_json(stage / SUMMARY, summary)
    return RecordingAnalysis(NamedItems("metric", metrics), conclusion, dataset.notes, trial_analysis)


def _parse_channels(channels: str | Sequence[int]) -> list[int]:
    text = channels if isinstance(channels, str) else ",".join(map(str, channels))
    return parse_integer_list("channels (--channels)", text, _MAX_CHANNELS) if text else []


def _analyze_trials(
    datasets: list[Dataset], options: TrialOptions, window: Window | None, bands: Mapping[str, Band]
) -> tuple[list[Dataset], TrialAnalysis | None]:
    """Return the datasets with their trials and notes, and the event-related measures."""
    try:
        datasets, trials = cut_datasets(datasets, options, window)
        if trials is None:
            return datasets, None
        from spiking.analysis.trials.responses import analyze_trials

        contrast = (options.labels[0], options.labels[1]) if len(options.labels) == 2 else None
        analysis = analyze_trials(trials, baseline=options.baseline, contrast=contrast, bands=bands)
        notes = describe_trials(trials)
    except InputError as error:
        if options.is_set:
            raise
        # The file's own trials must not prevent the measures that need none.
        analysis, notes = None, [f"The event-related measures were skipped. {error}"]
    return [replace(datasets[0], notes=(*datasets[0].notes, *notes)), *datasets[1:]], analysis


def _measure_datasets(
    datasets: Sequence[Dataset], bands: Mapping[str, Band]
) -> tuple[Dataset, Overview, Metrics]:
    """Return the first condition's dataset, its overview, and the metrics of all conditions."""
    # This import takes a second, so it follows the validation of the file.
    from spiking.analysis.overview import compute_main_metrics, overview

    first = datasets[0]
    measures = overview(first.spikes, first.field, bands=bands, trials=first.trials)
    metrics = dict(measures.metrics)
    if first.spikes is not None and first.observed is not None:
        metrics["mean_rate_hz"] = len(first.spikes) / (max(first.spikes.size, 1) * first.observed)
    if len(datasets) > 1:
        metrics["condition"] = first.condition
        first = first.with_notes(
            f"This is condition {first.condition!r} of {len(datasets)}; --variable selects another."
        )
        for dataset in datasets:
            main_metrics, _, _ = compute_main_metrics(
                dataset.spikes, dataset.field, bands=bands, trials=dataset.trials
            )
            metrics |= {f"{dataset.condition}.{name}": main_metrics[name] for name in _PER_CONDITION_METRICS}
    return first, measures, convert_metrics(metrics)
