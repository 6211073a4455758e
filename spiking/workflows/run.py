"""From a ``Job`` to a measured ``Run`` and its output directory."""

from contextlib import suppress
from copy import deepcopy
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from spiking.compilation.toolchain import get_toolchain
from spiking.errors import InputError, validate_path
from spiking.io.storage.atomic import remove_unmodified_file, write_atomically
from spiking.io.storage.directory import (
    DirectoryInUseError,
    check_output_directory,
    generate_default_directories,
    lock_output_directory,
)
from spiking.io.storage.files import CHECKPOINT, RUN_FILE, SUMMARY
from spiking.io.storage.manifest import Manifest
from spiking.job import Job
from spiking.registry import describe_provenance
from spiking.result import Run, get_package_versions
from spiking.simulation.resources import check_disk, estimate_result_resources
from spiking.workflows.prepare import (
    Input,
    Location,
    ProtocolSource,
    Record,
    estimate_result_bytes,
    prepare_job,
    separate_options,
)


def run(
    experiment: str,
    *,
    seed: int = 1,
    form: str | None = None,
    input: Input | None = None,
    start: Location | Run | None = None,
    protocol: ProtocolSource | None = None,
    record: Record | None = None,
    out: Location | None = None,
    overwrite: bool = False,
    figures: str = "png",
    **parameters: Any,
) -> Run:
    """Run an experiment.

    Parameters
    ----------
    experiment
        A name from ``spiking list``.
    seed
        Decides all that is random.
    form
        ``"spiking"`` or ``"rate"``. By default, the experiment's first.
    input
        Your own image or path, as a file, an array or a ``Trace``.
    start
        An earlier run whose learned weights to begin with.
    protocol
        Replaces the experiment's conditions with one trial of this protocol. See ``spiking.simulate``.
    record
        Recorders of state variables and field potentials, or their text, such as ``"v1.l5.v_soma:40"``.
    out
        The directory for the run and its report. An interrupted learning run resumes there.
    overwrite
        Replace a result that is already in ``out``.
    figures
        ``"svg"`` or ``"pdf"`` saves the report's figures in that format too.
    **parameters
        The experiment's parameters, with units, as in ``duration="500ms"``. ``scale={"gaba.decay": 1.5}``
        scales projections as ``Network.scale`` does.

    Returns
    -------
    Run
        The recordings by condition, the metrics and any learned weights.
    """
    options = separate_options(experiment, parameters, protocol=protocol, record=record)
    job = prepare_job(experiment, parameters, seed=seed, form=form, input=input, start=start, **options)
    return run_job(job, out, overwrite=overwrite, figures=figures)


def run_job(job: Job[Any], out: Location | None, *, overwrite: bool = False, figures: str = "png") -> Run:
    """Execute a job, and save it if ``out`` is given."""
    if out is None:
        return execute_job(job)
    return execute_and_save(
        job, validate_path("out", out, "a directory"), overwrite=overwrite, figures=figures
    )


def execute_job(job: Job[Any]) -> Run:
    """Simulate and measure."""
    # A model may learn in place, but the run must keep what it started from.
    outcome = job.experiment.forms[job.form](
        replace(job, input=deepcopy(job.input), start=deepcopy(job.start))
    )
    for recorder in job.recorders:
        if not any(recorder.name in recording.traces for recording in outcome.conditions.values()):
            raise InputError(
                f"No condition of {job.experiment.name} records {recorder.name!r}. Use a protocol."
            )
    unmeasured = Run(
        experiment=job.experiment.name,
        seed=job.seed,
        form=job.form,
        parameters=job.parameters.serialize_values(),
        conditions=outcome.conditions,
        weights=outcome.weights,
        start=job.start,
        input=job.input,
        versions={
            **get_package_versions(),
            "compiler": get_toolchain().version,
            "threads": 1,
            "builds": job.builds,
        },
        timing=asdict(job.timing),
        protocol=job.protocol,
        edits=job.edits,
        recorders=job.recorders,
        network_seed=job.network_seed,
    )
    return replace(unmeasured, metrics=job.experiment.measure(unmeasured, job.parameters))


def execute_and_save(job: Job[Any], directory: Path, *, overwrite: bool = False, figures: str = "png") -> Run:
    """Simulate with checkpoints in ``directory``, then write the run and its report there."""
    check_output_directory(
        directory, [SUMMARY, RUN_FILE], overwrite=overwrite, inputs=job.input_paths, figures=figures
    )
    with lock_output_directory(directory):
        check_disk(directory, estimate_result_resources(estimate_result_bytes(job)).disk)
        if (
            not overwrite
            and Manifest(directory).is_unmodified(CHECKPOINT)
            and not job.owns_checkpoint(directory)
        ):
            raise InputError(
                f"{str(directory)!r} holds an unfinished run with other settings or other code. Repeat its "
                "command to resume it, choose another output directory, or replace it with --overwrite."
            )
        result = execute_job(replace(job, checkpoint_directory=directory))
        from spiking.io.storage.runfile import write_run
        from spiking.plots.report import write_report
        from spiking.plots.reports.protocol import add_user_settings

        report = job.experiment.report(result, job.parameters)
        report = replace(report, provenance=describe_provenance(job.experiment))
        report = add_user_settings(report, result, job.parameters)
        with write_atomically(directory, overwrite=overwrite) as staging_directory:
            write_run(result, staging_directory)
            write_report(report, result.summary(), staging_directory, figures)
        remove_unmodified_file(directory / CHECKPOINT)
    return result


def execute_in_default_directory(job: Job[Any], figures: str) -> tuple[Path, Run]:
    """Use the first directory under ``runs`` that is free, or that holds a checkpoint of this job."""
    for directory in generate_default_directories(job.experiment.name):
        if not (directory / CHECKPOINT).exists() or job.owns_checkpoint(directory):
            with suppress(DirectoryInUseError):
                return directory, execute_and_save(job, directory, figures=figures)
    raise AssertionError
