"""``spiking spatial``"""

from pathlib import Path
from typing import Literal

from spiking.analysis.spatial.decoding import WINDOW_S
from spiking.analysis.spatial.rate_maps import BIN_CM, SMOOTHING_CM
from spiking.analysis.spatial.scores import DEFAULT_SHUFFLES
from spiking.cli import options
from spiking.io.storage.directory import get_default_directory
from spiking.io.storage.files import REPORT


def command(
    file: Path,
    /,
    *,
    path: Path | None = None,
    variable: options.Repeatable = None,
    column: options.Repeatable = None,
    condition: str | None = None,
    window: tuple[float, float] | None = None,
    time_unit: Literal["s", "ms", "us"] | None = None,
    sampling_rate: float | None = None,
    position_unit: Literal["m", "cm", "mm"] | None = None,
    pixels_per_cm: float | None = None,
    frame_rate: float | None = None,
    path_start: float | None = None,
    marker: str | None = None,
    bin_size: float = BIN_CM,
    smoothing: float = SMOOTHING_CM,
    min_speed: float = 0.0,
    layout: Literal["auto", "open", "track"] = "auto",
    decode: bool = False,
    decode_window: float = WINDOW_S,
    shuffles: int = DEFAULT_SHUFFLES,
    seed: int = 1,
    jobs: int | None = None,
    figures: options.Figures = "png",
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Score grid and place cells in a recording, and decode position from them.

    Parameters
    ----------
    file
        Spike times, in any format that `spiking analyze` reads. It may contain the path too, as a run
        directory does.
    path
        The animal's path, on the same clock: CSV, DeepLabCut, SLEAP, Bonsai, MAT, NPZ or NWB.
    variable
        The column or variable that holds the spikes, or a run's population. Repeatable.
    column
        ROLE=NAME, to say what a column of FILE holds: cell=cluster. path_time=NAME names the times of the
        path. Repeatable.
    condition
        The condition to score, if the files have a condition column. By default, the last.
    window
        The start and stop of the time to score, in seconds.
    time_unit
        Of times whose unit the files do not state.
    sampling_rate
        In Hz, for spike times given in samples.
    position_unit
        Of positions whose unit the file does not state.
    pixels_per_cm
        The scale of positions in pixels.
    frame_rate
        In Hz, for a path without times. Frame 0 is at time 0.
    path_start
        The time of the path's first sample, or of frame 0, on the spikes' clock, in seconds.
    marker
        The animal, body part, LED or NWB series to follow, if there are several: rat1.snout.
    bin_size
        The side of a map's bins, in cm.
    smoothing
        The standard deviation of the smoothing Gaussian, in cm.
    min_speed
        In cm/s. Path samples below this speed are excluded, with their spikes.
    layout
        An open field, or a linear track with maps for each running direction. By default, a straight and
        narrow path is a track.
    decode
        Decode position from all the cells, with five-fold cross-validation, into decoding.csv.
    decode_window
        The time over which decoding counts spikes, in seconds.
    shuffles
        The number of time shifts of each cell's spikes, which set its thresholds.
    seed
        The seed of the shifts.
    jobs
        The number of worker processes. By default, one for each core.
    """
    from spiking.workflows.score_spatial import CELLS_FILE, score_spatial

    output_directory = out or get_default_directory(f"spatial-{file.stem}")
    result = score_spatial(
        file,
        variables=variable or (),
        columns=options.parse_assignments("--column", column or (), "cell=cluster"),
        path=path,
        window=window,
        path_start=path_start,
        condition=condition,
        time_unit=time_unit,
        sampling_rate=sampling_rate,
        position_unit=position_unit,
        pixels_per_cm=pixels_per_cm,
        frame_rate=frame_rate,
        marker=marker,
        bin_size=bin_size,
        smoothing=smoothing,
        min_speed=min_speed,
        layout=layout,
        decode=decode,
        decode_window=decode_window,
        shuffles=shuffles,
        seed=seed,
        jobs=jobs,
        figures=figures,
        overwrite=overwrite,
        out=output_directory,
    )
    options.print_metrics(result.metrics)
    for note in result.notes:
        print(f"Note: {note}")
    print(f"\nCells:  {(output_directory / CELLS_FILE).absolute()}")
    print(f"Report: {(output_directory / REPORT).absolute()}")
