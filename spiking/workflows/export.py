"""Writes a run as CSV or NWB."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from spiking.errors import InputError, SpikingError, create_unknown_name_error, validate_path
from spiking.io.storage.atomic import write_atomically
from spiking.io.storage.directory import check_output_directory
from spiking.io.storage.runfile import load
from spiking.io.writers.csv import write_csv
from spiking.io.writers.tables import create_run_tables, get_condition_windows
from spiking.registry import find_experiment, list_model_names
from spiking.result import Run
from spiking.workflows.prepare import Location

type Writers = dict[str, Callable[[Path], None]]
"""By file name, the function that writes that file."""


def export(
    run: Location | Run,
    to: Literal["csv", "nwb"] = "csv",
    *,
    out: Location | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Write a run in another format.

    Parameters
    ----------
    run
        A run, or its directory.
    to
        The format.
    out
        The directory for the files. By default, that of the saved run.
    overwrite
        Replace an earlier export.

    Returns
    -------
    list of Path
        The files that were written.
    """
    if to not in _WRITER_FACTORIES:
        raise create_unknown_name_error("export format", to, _WRITER_FACTORIES)
    inputs = [] if isinstance(run, Run) else [validate_path("run", run, "a saved run, or a Run")]
    result = run if isinstance(run, Run) else load(run)
    run_directory = next((path if path.is_dir() else path.parent for path in inputs), None)
    directory = validate_path("out", out or run_directory, "a directory")
    if not (writers := _WRITER_FACTORIES[to](result)):
        raise InputError(f"{str(run)!r} holds nothing to export as {to}. Read it with spiking.load.")
    check_output_directory(directory, writers, overwrite=overwrite, inputs=inputs)
    in_result = run_directory is not None and directory.resolve() == run_directory.resolve()
    with write_atomically(directory, overwrite=overwrite, in_result=in_result) as staging_directory:
        for name, write in writers.items():
            write(staging_directory / name)
    return [directory / name for name in sorted(writers)]


def _create_csv_writers(run: Run) -> Writers:
    tables = create_run_tables(run)
    # A model's own tables describe its own conditions, which a user's protocol replaces.
    has_model_tables = run.protocol is None and run.experiment.partition(".")[0] in list_model_names()
    if has_model_tables and (create_tables := find_experiment(run.experiment).tables):
        tables |= create_tables(run)
    return {name: partial(write_csv, header=header, rows=rows) for name, (header, rows) in tables.items()}


def _create_nwb_writers(run: Run) -> Writers:
    if find_spec("pynwb") is None:
        raise SpikingError("Writing NWB needs pynwb, which is not installed. Run: pip install pynwb")
    from spiking.io.writers.nwb import write_nwb

    return {"run.nwb": partial(write_nwb, run)} if get_condition_windows(run) else {}


_WRITER_FACTORIES = {"csv": _create_csv_writers, "nwb": _create_nwb_writers}
