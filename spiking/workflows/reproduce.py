"""Runs what a set of claims needs, in parallel and resumably, and judges them."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache as memoize
from functools import partial
from pathlib import Path
from typing import Any

from spiking.claims import Claim, ClaimResult, Setup
from spiking.compilation.cache import compute_digest
from spiking.compilation.sources import Dependencies
from spiking.errors import InputError, create_unknown_name_error, validate_path
from spiking.io.storage.atomic import remove_unmodified_file, write_atomically
from spiking.io.storage.directory import check_output_directory, lock_output_directory
from spiking.io.storage.files import CHECKPOINT, CLAIMS_FILE, RUN_FILE, SUMMARY
from spiking.io.storage.writing import write_json, write_text
from spiking.parallel.executor import open_executor, resolve_worker_count, run_unfinished, verify_code
from spiking.parallel.tasks import Failure
from spiking.parameters import MAX_SEED, Parameters, validate_integer
from spiking.plots.reports.claims import format_claims_page
from spiking.registry import find_experiment, find_model, list_model_names
from spiking.result import NamedItems, get_package_versions
from spiking.signals import Metrics
from spiking.simulation.keys import compute_code_digest, find_function_dependencies
from spiking.simulation.resources import compute_max_workers
from spiking.workflows.compare import compare_job
from spiking.workflows.perturbation import draw_calibrated_values
from spiking.workflows.prepare import Location, prepare_job
from spiking.workflows.run import execute_job

PAGE = "claims.md"

type Claims = Mapping[tuple[str, str], Claim]
"""By model and id."""


def reproduce(
    model: str | None = None,
    *,
    out: Location,
    seeds: Iterable[int] | None = None,
    only: str = "*",
    jobs: int | None = None,
    overwrite: bool = False,
) -> list[ClaimResult]:
    """Evaluate claims over seeds, and add them to the table in ``out``. The same call resumes.

    Parameters
    ----------
    model
        One model's name. By default, all.
    out
        The directory for ``claims.md``, ``claims.json`` and the runs.
    seeds
        By default, each claim's own.
    only
        A claim's id, or a pattern such as ``"smart.match*"``.
    jobs
        The number of parallel runs. By default, one for each core.
    overwrite
        Replace the table, instead of adding to it.

    Returns
    -------
    list of dict
        Each selected claim's entry in ``claims.json``.
    """
    selected, directory = select_claims(model, only, seeds), validate_path("out", out, "a directory")
    may_replace = overwrite or (directory / CLAIMS_FILE).exists()
    check_output_directory(directory, [CLAIMS_FILE, PAGE], overwrite=may_replace)
    with lock_output_directory(directory):
        claims = _merge_with_table(selected, directory) if may_replace and not overwrite else selected
        code = {name: _compute_model_digest(name) for name in {name for name, _ in claims}}
        evaluated = _evaluate_claims(list(claims.values()), directory / "runs", resolve_worker_count(jobs))
        results: dict[tuple[str, str], ClaimResult] = {}
        by_title = defaultdict(list)
        for (model_name, claim_id), result in zip(claims, evaluated, strict=True):
            results[model_name, claim_id] = result | {"model": model_name, "code": code[model_name]}
            by_title[find_model(model_name).title or model_name].append(result)
        with write_atomically(directory, overwrite=may_replace, in_result=False) as staging_directory:
            write_text(staging_directory / PAGE, format_claims_page(by_title, get_package_versions()))
            write_json(staging_directory / CLAIMS_FILE, list(results.values()))
    return [results[key] for key in selected]


def select_claims(model: str | None, only: str = "*", seeds: Iterable[int] | None = None) -> Claims:
    """Return the claims of one model or of all whose id matches ``only``. ``seeds`` replace their own."""
    claims = _list_claims([model] if model else list_model_names())
    selected = {key: claim for key, claim in claims.items() if fnmatchcase(claim.id, only)}
    if not selected:
        raise create_unknown_name_error("claim", only, [claim.id for claim in claims.values()])
    seeds = [validate_integer("seed", seed, 0, MAX_SEED) for seed in seeds or ()]
    return {key: replace(claim, seeds=seeds or claim.seeds) for key, claim in selected.items()}


def find_setup_dependencies(name: str, is_comparison: bool = False) -> Dependencies:
    """Return the code that simulates and measures an experiment, in every form."""
    experiment = find_experiment(name)
    functions: list[Callable[..., object] | None] = [
        *experiment.forms.values(),
        experiment.parameters,
        experiment.network,
        experiment.measure,
    ]
    unreferenced: list[Callable[..., object]] = [experiment.report]
    if is_comparison and (counterpart := experiment.counterpart):
        functions += [
            compare_job,
            counterpart.respond,
            counterpart.weights,
            *counterpart.alternatives.values(),
        ]
        unreferenced += [counterpart.panels] if counterpart.panels else []
    return find_function_dependencies(functions, unreferenced)


def _list_claims(models: Iterable[str]) -> Claims:
    return {(model, claim.id): claim for model in models for claim in find_model(model).claims}


def _compute_model_digest(model: str) -> str:
    setups = [setup for claim in find_model(model).claims for _, setup, _ in _iterate_runs(claim)]
    kinds = sorted({(setup.experiment, bool(setup.compared_over)) for setup in setups})
    return compute_digest([compute_code_digest(find_setup_dependencies(*kind)) for kind in kinds])


def _merge_with_table(selected: Claims, directory: Path) -> Claims:
    """Return the selected claims and those in the directory's table, unless a result there would be lost."""

    def create_error(content: str) -> InputError:
        return InputError(
            f"{str(directory)!r} already holds {content}. Choose another directory, or replace its table "
            "with --overwrite, which repeats only the runs that have changed."
        )

    table = json.loads((directory / CLAIMS_FILE).read_bytes())
    stored = {(row["model"], row["id"]): (row["seeds"], row["code"]) for row in table}
    models = [name for name in list_model_names() if any(name == model for model, _ in [*selected, *stored])]
    registered, code = _list_claims(models), {model: _compute_model_digest(model) for model in models}
    for (model, name), (seeds, stored_code) in stored.items():
        if (model, name) not in registered or stored_code != code[model]:
            raise create_error(f"a verdict on {name} from other code")
        if (model, name) in selected and list(selected[model, name].seeds) != seeds:
            raise create_error(f"a verdict on {name} from other seeds")
    retained = {key: replace(registered[key], seeds=seeds) for key, (seeds, _) in stored.items()}
    return {
        key: selected.get(key) or retained[key] for key in registered if key in selected or key in retained
    }


def _evaluate_claims(claims: Sequence[Claim], store: Path, jobs: int) -> list[ClaimResult]:
    """Return each claim's result. Finished runs are stored in ``store``, and reused from there.

    A run that fails leaves its claims failing, with the cause under ``errors``.
    """
    find_cached_experiment = memoize(find_experiment)

    @memoize
    def compute_digests(name: str, is_comparison: bool) -> tuple[str, str]:
        code = find_setup_dependencies(name, is_comparison)
        return code.compute_source_digest(), compute_code_digest(code)

    def resolve_parameters(setup: Setup) -> Parameters:
        return find_cached_experiment(setup.experiment).parameters.resolve(setup.given)

    def get_run_name(setup: Setup, seed: int) -> str:
        start = setup.start and get_run_name(setup.start, seed)
        settings = resolve_parameters(setup).serialize_values(), setup.form, setup.compared_over, start
        _, code_digest = compute_digests(setup.experiment, bool(setup.compared_over))
        return f"{setup.experiment}-{seed}-{compute_digest(*settings, setup.perturbation, code_digest)[:12]}"

    def get_task_key(setup: Setup, seed: int) -> str:
        return f"{get_run_name(setup, seed)}/{SUMMARY}"

    generations: dict[int, dict[str, Any]] = defaultdict(dict)
    for claim in claims:
        for generation, setup, seed in _iterate_runs(claim):
            start = setup.start and store / get_run_name(setup.start, seed)
            source_digest, _ = compute_digests(setup.experiment, bool(setup.compared_over))
            task = setup, seed, source_digest, start, store / get_run_name(setup, seed)
            generations[generation][get_task_key(setup, seed)] = task
    results: dict[str, Any] = {}
    for generation, tasks in sorted(generations.items()):
        label = f"Reproducing ({generation + 1} of {len(generations)})"
        max_workers = compute_max_workers(
            resolve_parameters(setup).result_bytes() for setup, *_ in tasks.values()
        )
        with open_executor(jobs, max_workers=min(max_workers, len(tasks))) as executor:
            results |= run_unfinished(label, _run_setup, tasks, store, executor)[0]

    def get_metrics(setup: Setup, seed: int) -> Metrics | None:
        result = results[get_task_key(setup, seed)]
        return None if isinstance(result, Failure) else NamedItems("metric", result["metrics"])

    def list_errors(claim: Claim) -> list[str]:
        causes = (
            f"{setup.experiment} with {dict(setup.given)} at seed {seed}: {result.cause}"
            for _, setup, seed in _iterate_runs(claim)
            if isinstance(result := results[get_task_key(setup, seed)], Failure)
        )
        return list(dict.fromkeys(causes))

    return [claim.evaluate(get_metrics, claim.seeds) | {"errors": list_errors(claim)} for claim in claims]


def _iterate_runs(claim: Claim) -> Iterator[tuple[int, Setup, int]]:
    """Yield each run's number of predecessors, its setup and its seed."""
    for check in [*claim.checks, claim.control]:
        for setup in check.runs:
            for generation, ancestor in enumerate(_list_lineage(setup)):
                yield from ((generation, ancestor, seed) for seed in claim.seeds)


def _list_lineage(setup: Setup | None) -> list[Setup]:
    return [*_list_lineage(setup.start), setup] if setup else []


def _run_setup(
    setup: Setup, seed: int, source_digest: str, start: Path | None, directory: Path
) -> dict[str, Any]:
    given = setup.given
    if setup.perturbation:
        parameters = find_experiment(setup.experiment).parameters.resolve(given)
        given = draw_calibrated_values(parameters, setup.perturbation, seed)
    job = prepare_job(setup.experiment, given, seed=seed, form=setup.form, start=start)
    verify_code(
        setup.experiment,
        partial(find_setup_dependencies, setup.experiment, bool(setup.compared_over)),
        source_digest,
    )
    if setup.compared_over:
        return compare_job(job, setup.compared_over, 0).summary()
    check_output_directory(directory, [SUMMARY, RUN_FILE], overwrite=True)
    result = execute_job(replace(job, checkpoint_directory=directory))
    if result.weights:  # a later claim may start from them
        result.save(directory, overwrite=True)
    remove_unmodified_file(directory / CHECKPOINT)
    return result.summary()
