"""Runs an experiment in both forms, through the same weights."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from spiking.comparison import TABLE, Comparison
from spiking.errors import InputError, validate_path
from spiking.experiment import COMPARED_FORMS, Counterpart
from spiking.io.storage.directory import check_output_directory, lock_output_directory
from spiking.io.storage.files import SUMMARY, validate_figure_format
from spiking.job import Job
from spiking.parallel.executor import open_executor, resolve_worker_count, run_tasks
from spiking.parameters import validate_integer
from spiking.registry import list_experiments
from spiking.result import Run
from spiking.simulation.program import Timing
from spiking.workflows.prepare import Input, Location, ProtocolSource, Source, prepare_job, separate_options

MAX_TRIALS, MAX_LEARNING_SEEDS = 1000, 100


def compare(
    experiment: Source,
    *,
    seed: int = 1,
    trials: int | None = None,
    learning_seeds: int | None = None,
    jobs: int = 1,
    settings: Mapping[str, Any] | None = None,
    input: Input | None = None,
    start: Location | Run | None = None,
    protocol: ProtocolSource | None = None,
    out: Location | None = None,
    overwrite: bool = False,
    figures: str = "png",
    **parameters: Any,
) -> Comparison:
    """Compare a rate form with the spike counts of the spiking form, cell by cell.

    Parameters
    ----------
    experiment
        A name from ``spiking list``, a network from ``spiking.build_network``, or a composed ``Circuit``.
    trials
        The number of spiking trials to average.
    learning_seeds
        Each form also learns on its own at this many seeds.
    jobs
        The number of trials to run in parallel.
    settings
        Any parameter whose name is taken here, as in ``settings={"trials": 10}`` for the length of learning.
    protocol
        The stimuli, which a network or circuit needs. Each label is one stimulus, or each epoch if none has
        a label.
    seed, input, start, out, overwrite, figures, **parameters
        As for ``spiking.run``.
    """
    overrides = {**(settings or {}), **parameters}
    options = separate_options(experiment, overrides, protocol=protocol)
    job = prepare_job(experiment, overrides, seed=seed, input=input, start=start, **options)
    directory = None if out is None else validate_path("out", out, "a directory")
    return compare_job(job, trials, learning_seeds, jobs, directory, overwrite, figures)


def compare_job(
    job: Job[Any],
    trials: int | None = None,
    learning_seeds: int | None = None,
    jobs: int | None = 1,
    out: Path | None = None,
    overwrite: bool = False,
    figures: str = "png",
) -> Comparison:
    """Compare a prepared job. A count that is None takes the experiment's default."""
    counterpart = get_counterpart(job)
    trials = validate_integer("trials", counterpart.trials if trials is None else trials, 1, MAX_TRIALS)
    seeds = counterpart.learning_seeds if learning_seeds is None else learning_seeds
    seeds = validate_integer("learning_seeds", seeds, 0, MAX_LEARNING_SEEDS)
    if seeds and counterpart.learn is None:
        raise InputError(f"learning_seeds={seeds}: {job.experiment.name} learns nothing. Leave it out.")
    jobs = resolve_worker_count(jobs)
    validate_figure_format(figures)
    if out is None:
        return _simulate_forms(job, counterpart, trials, seeds, jobs)
    check_output_directory(
        out, [SUMMARY, TABLE], overwrite=overwrite, inputs=job.input_paths, figures=figures
    )
    with lock_output_directory(out):
        comparison = _simulate_forms(job, counterpart, trials, seeds, jobs)
        comparison.save(out, overwrite=overwrite, figures=figures)
    return comparison


def get_counterpart(job: Job[Any]) -> Counterpart:
    if job.experiment.counterpart is None:
        comparable = ", ".join(experiment.name for experiment in list_experiments() if experiment.counterpart)
        raise InputError(
            f"{job.experiment.name!r} has no comparison of rates with spikes. Choose from: {comparable}."
        )
    return job.experiment.counterpart


def _simulate_forms(
    job: Job[Any], counterpart: Counterpart, trials: int, seeds: int, jobs: int
) -> Comparison:
    spiking = replace(job, form="spiking")
    if counterpart.weights and not job.start:
        spiking.start = counterpart.weights(spiking)
    rate = replace(spiking, form="rate")
    tasks: dict[tuple[str, Any], tuple[Any, ...]] = {("rate", 0): (counterpart.respond, rate, 0)}
    tasks |= {("alternative", name): (respond, rate) for name, respond in counterpart.alternatives.items()}
    tasks |= {("spiking", trial): (counterpart.respond, spiking, trial) for trial in range(trials)}
    tasks |= {
        ("learning", (form, k)): (counterpart.learn, replace(job, form=form, seed=job.seed + k, start={}))
        for form in COMPARED_FORMS
        for k in range(seeds)
    }
    results, loop_s = {}, dict.fromkeys(COMPARED_FORMS, 0.0)
    with open_executor(jobs, max_workers=len(tasks)) as executor:
        outputs = run_tasks("Comparing", _run_timed, tasks, executor)
    for key, (result, timing, builds) in outputs.items():
        results[key] = result
        job.builds.update(builds)
        job.timing.build_s += timing.build_s
        job.timing.loop_s += timing.loop_s
        job.timing.cached &= timing.cached
        if key[0] in COMPARED_FORMS:
            loop_s[key[0]] += timing.loop_s
    return Comparison(
        spiking,
        results["rate", 0],
        [results["spiking", trial] for trial in range(trials)],
        {name: results["alternative", name] for name in counterpart.alternatives},
        {form: [results["learning", (form, k)] for k in range(seeds)] for form in COMPARED_FORMS},
        {"rate": loop_s["rate"], "spiking": loop_s["spiking"] / trials},
    )


def _run_timed(
    function: Callable[..., Any], job: Job[Any], *arguments: int
) -> tuple[Any, Timing, dict[str, str]]:
    own = replace(job, timing=Timing(), builds={})
    return function(own, *arguments), own.timing, own.builds
