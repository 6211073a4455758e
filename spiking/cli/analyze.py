"""``spiking analyze``"""

import re
from pathlib import Path
from typing import Literal

from spiking.cli import options
from spiking.errors import InputError
from spiking.io.storage.directory import get_default_directory
from spiking.io.storage.files import REPORT


def command(
    file: Path,
    /,
    *,
    time_unit: Literal["s", "ms", "us"] | None = None,
    sampling_rate: float | None = None,
    variable: options.Repeatable = None,
    column: options.Repeatable = None,
    axes: str | None = None,
    channels: str | None = None,
    window: tuple[float, float] | None = None,
    events: Path | None = None,
    trial_window: tuple[float, float] | None = None,
    baseline: tuple[float, float] | None = None,
    label: options.Repeatable = None,
    band: options.Repeatable = None,
    out: options.Out = None,
    figures: options.Figures = "png",
    overwrite: options.Overwrite = False,
) -> None:
    """Measure rhythm and synchrony in spikes or a field recording.

    Parameters
    ----------
    file
        Text, NPY, NPZ, MAT or NWB, a Phy or Kilosort directory, or a saved run.
    time_unit
        The unit of the times, where the file does not name it.
    sampling_rate
        In Hz, of a field or of spike times given in samples, where the file does not give it.
    variable
        A column, variable, series, condition or population to analyse. Repeatable.
    column
        ROLE=NAME, to say what a column or variable holds: trial=epoch. Repeatable.
    axes
        The role of each axis of an array: trial,channel,time.
    channels
        The indices of the field's channels to read, from 0: 0-7,12.
    window
        START STOP in seconds: when the spikes were observed, or the part to analyse.
    events
        A table of onsets, perhaps with stops and labels, around which trials are cut.
    trial_window
        START STOP in seconds from each onset. By default -0.5 1, or as much as fits between the events.
    baseline
        START STOP in seconds from each onset. By default, the time before it.
    label
        An event label or condition whose trials to use. Repeatable; two are contrasted, first minus second.
    band
        NAME=LOW-HIGH in Hz, to change or add a band: gamma=40-100. Repeatable.
    """
    from spiking.workflows.analyze_recording import analyze_recording

    output_directory = out or get_default_directory(f"analyze-{file.absolute().stem}")
    result = analyze_recording(
        file,
        time_unit=time_unit,
        sampling_rate=sampling_rate,
        variables=variable or (),
        columns=options.parse_assignments("--column", column or (), "trial=epoch"),
        axes=axes or (),
        channels=channels or (),
        window=window,
        events=events,
        trial_window=trial_window,
        baseline=baseline,
        labels=label or (),
        bands=dict(map(_parse_band, band or ())),
        out=output_directory,
        figures=figures,
        overwrite=overwrite,
    )
    options.print_metrics(result.metrics)
    print("", result.conclusion, *result.notes, f"Report: {(output_directory / REPORT).absolute()}", sep="\n")


def _parse_band(text: str) -> tuple[str, tuple[float, float]]:
    parts = re.fullmatch(r"\s*(\w+)\s*=\s*(\d*\.?\d+)\s*-\s*(\d*\.?\d+)\s*(hz)?\s*", text.lower())
    if not parts or not 0 < float(parts[2]) < float(parts[3]):
        raise InputError(f"--band {text!r} is not a band. Write NAME=LOW-HIGH in Hz, such as gamma=40-100.")
    return parts[1], (float(parts[2]), float(parts[3]))
