"""Runs an experiment over a grid of parameters and seeds, on this machine or a cluster."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spiking.compilation.cache import compute_digest
from spiking.errors import InputError, SimulationError, create_unknown_name_error, validate_path
from spiking.io.storage.atomic import write_atomically
from spiking.io.storage.directory import check_output_directory, lock_output_directory
from spiking.io.storage.files import RUN_FILE, SUMMARY, validate_figure_format
from spiking.io.storage.writing import write_json
from spiking.io.writers.csv import write_csv
from spiking.parallel.executor import open_executor
from spiking.parallel.tasks import Failure
from spiking.registry import describe_provenance
from spiking.result import Run, get_package_versions
from spiking.simulation.resources import check_disk, compute_max_workers, estimate_result_resources
from spiking.workflows.prepare import Input, Location, ProtocolSource, Record, Source, separate_options
from spiking.workflows.robustness import CHECKS_TABLE, SENSITIVITY_TABLE, Robustness, measure_robustness
from spiking.workflows.sweep_plan import Measure, Plan, plan_sweep

if TYPE_CHECKING:
    import distributed
    import pandas as pd

TABLE = "sweep.csv"
_ROW_BYTES = 12_000  # a run's stored measures and its row


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    """A finished sweep. ``table`` has one row for each run."""

    plan: Plan
    results: Mapping[str, Any]
    reused: int
    """How many runs an earlier command had already finished."""
    _runs: Mapping[str, Run | Path]
    robustness: Robustness | None = None
    """With ``perturb``: how often each check holds, and which parameters matter."""

    def get_run(self, row_index: int) -> Run:
        """Return the whole run of one row of ``table``. The sweep must have had ``keep_spikes=True``."""
        if not self.plan.keeps_runs:
            raise InputError("This sweep kept only its metrics. Repeat it with keep_spikes=True.")
        row = self.rows[row_index]
        if row["error"] is not None:
            raise InputError(f"Row {row_index} has no run: {row['error']}")
        from spiking.io.storage.runfile import load

        run = self._runs[self.plan.files[tuple(row[name] for name in self.plan.grid.axes), row["seed"]]]
        return load(run) if isinstance(run, Path) else run

    def __repr__(self) -> str:
        return f"<Sweep of {self.plan.job.experiment.name}: {len(self.rows)} runs, {len(self.errors)} failed>"

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """The varied parameters, the seed, the metrics, the parameters' units, and why a run failed."""
        grid, rows = self.plan.grid, []
        has_saved_runs = any(isinstance(run, Path) for run in self._runs.values())
        units = {f"{name}.unit": unit for name, unit in grid.units.items()}
        for values, point in grid.points.items():
            for seed in grid.seeds:
                is_refused = isinstance(point, InputError)
                result = Failure(str(point)) if is_refused else self.results[self.plan.files[values, seed]]
                metrics, error = (
                    ({}, result.cause) if isinstance(result, Failure) else (result["metrics"], None)
                )
                measured = {column: metrics.get(name) for column, name in self.metrics.items()}
                varied = dict(zip(grid.axes, values, strict=True))
                path = None if error else _get_run_path(self.plan.files[values, seed])
                location = {"run.path": path} if has_saved_runs else {}
                rows.append(varied | {"seed": seed} | measured | units | location | {"error": error})
        return rows

    @property
    def table(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.rows)

    @property
    def errors(self) -> list[str]:
        return [row["error"] for row in self.rows if row["error"] is not None]

    @cached_property
    def metrics(self) -> dict[str, str]:
        """The metrics' names, by column. One that shares another column's name gains a prefix."""
        reserved_names = {*self.plan.grid.axes, "seed", "error"}
        names = (name for result in self._finished for name in result["metrics"])
        return {f"measured.{name}" if name in reserved_names else name: name for name in names}

    @cached_property
    def _finished(self) -> list[dict[str, Any]]:
        results = (self.results[file] for file in self.plan.files.values())
        return [result for result in results if not isinstance(result, Failure)]

    def summary(self) -> dict[str, Any]:
        """Return the content of ``summary.json``. Times are sums over the runs."""
        job, grid = self.plan.job, self.plan.grid
        timings = [result["timing"] for result in self._finished]
        builds = {key: flags for result in self._finished for key, flags in result["builds"].items()}
        varied = {
            name: f"{min(values)} to {max(values)}" if self.robustness else ", ".join(map(str, values))
            for name, values in grid.axes.items()
        }
        return {
            "experiment": job.experiment.name,
            "seed": None,
            "seeds": grid.seeds,
            "form": job.form,
            "parameters": {
                name: f"{text} {grid.units.get(name, '')}".strip() for name, text in varied.items()
            }
            | grid.get_fixed_values(),
            "versions": {**get_package_versions(), "builds": builds},
            "timing": {
                **{name: sum(timing[name] for timing in timings) for name in ("build_s", "loop_s")},
                "cached": all(timing["cached"] for timing in timings),
                "reused_runs": self.reused,
            },
            "metrics": {"runs": len(self.rows), "failed_runs": len(self.errors)}
            | (self.robustness.metrics if self.robustness else {}),
        } | ({"edits": [str(edit) for edit in job.edits]} if job.edits else {})

    def save(
        self,
        folder: str | os.PathLike[str],
        *,
        plot: str | Sequence[str] = (),
        figures: str = "png",
        overwrite: bool = False,
    ) -> None:
        """Write ``sweep.csv``, ``summary.json`` and the report. ``plot`` names metrics, or patterns."""
        from spiking.plots.report import write_report
        from spiking.plots.reports.robustness import create_robustness_report
        from spiking.plots.reports.sweep import create_sweep_report

        summary = self.summary() | {"identity": _compute_output_key(self.plan, plot, figures)}
        create_report = create_robustness_report if self.robustness else create_sweep_report
        report = create_report(self, self._select_columns(plot))
        report = replace(report, provenance=describe_provenance(self.plan.job.experiment))
        with write_atomically(
            validate_path("folder", folder, "a directory"), overwrite=overwrite
        ) as staging_directory:
            write_csv(
                staging_directory / TABLE, list(self.rows[0]), (list(row.values()) for row in self.rows)
            )
            for name, (header, rows) in self.robustness.create_tables().items() if self.robustness else ():
                write_csv(staging_directory / name, header, rows)
            write_report(report, summary, staging_directory, figures)
            write_json(staging_directory / SUMMARY, summary)

    def _select_columns(self, patterns: str | Sequence[str]) -> list[str]:
        columns: list[str] = []
        for pattern in [patterns] if isinstance(patterns, str) else patterns:
            if not (matches := [column for column in self.metrics if fnmatchcase(column, pattern)]):
                raise create_unknown_name_error("metric to plot", pattern, self.metrics)
            columns += matches
        return list(dict.fromkeys(columns))


def sweep(
    experiment: Source,
    vary: Mapping[str, Iterable[Any]] | None = None,
    *,
    seeds: Iterable[int] = (1,),
    jobs: int | None = None,
    scheduler: str | distributed.Client | distributed.deploy.Cluster | None = None,
    form: str | None = None,
    input: Input | None = None,
    start: Location | Run | None = None,
    protocol: ProtocolSource | None = None,
    record: Record | None = None,
    measure: Measure | None = None,
    keep_spikes: bool | None = None,
    perturb: str | float | None = None,
    samples: int | None = None,
    free: str | Sequence[str] | None = None,
    claims: str | None = None,
    plot: str | Sequence[str] = (),
    figures: str = "png",
    out: Location | None = None,
    overwrite: bool = False,
    **parameters: Any,
) -> Sweep:
    """Run each combination of parameter values at each seed.

    Parameters
    ----------
    experiment
        A name from ``spiking list``, a network from ``spiking.build_network``, or a composed ``Circuit``.
        The last two need a ``protocol``. A network keeps its edits and its own seed at every point.
    vary
        The values of each parameter or ``scale.*`` factor, as a list or as text such as ``"0:1:0.25"``.
    jobs
        The number of parallel runs. By default, one for each core.
    scheduler
        Sends the runs to Dask instead: an address, a cluster or a client.
    measure
        Takes each ``Run``, and returns a number or a dictionary of them, which become columns of the table.
    keep_spikes
        Keep every run whole, for ``Sweep.get_run``. With ``out`` they are saved under ``runs``.
    perturb
        In place of ``vary``: draw the parameters within this share of their values, as in ``"10%"``.
    samples
        The number of draws, by default 64.
    free
        The parameters to draw, as names, patterns or an origin such as ``"calibrated"``. By default, all that
        are continuous, except the settings of the protocol and the integration.
    claims
        The claims whose checks to evaluate on each draw, as a pattern. By default all; ``""`` is none.
    plot
        The metrics to draw, or patterns. By default, those that change most.
    out
        The directory for the table and report. The same call then resumes an interrupted sweep.
    form, input, start, protocol, record, figures, overwrite, **parameters
        As for ``spiking.run``.

    Returns
    -------
    Sweep
        A run that fails has its cause in the table's ``error`` column.
    """
    options = separate_options(
        experiment,
        parameters,
        protocol=protocol,
        record=record,
        measure=measure,
        keep_spikes=keep_spikes,
        perturb=perturb,
        samples=samples,
        free=free,
        claims=claims,
    )
    plan = plan_sweep(
        experiment, parameters, vary or {}, seeds, form=form, input=input, start=start, **options
    )
    if out is None:
        return run_sweep(plan, jobs, scheduler)
    directory = validate_path("out", out, "a directory")
    return run_and_save_sweep(
        plan, directory, jobs, scheduler, plot=plot, figures=figures, overwrite=overwrite
    )


def run_sweep(plan: Plan, jobs: int | None, scheduler: Any, directory: Path | None = None) -> Sweep:
    """Run the points that ``directory`` does not yet hold."""
    if plan.keeps_runs and directory is None:
        estimate_result_resources(plan.total_run_bytes, "Give out= to keep the runs on disk")
    runs: dict[str, Run | Path] = {}

    def keep_run(file: str, result: dict[str, Any]) -> None:
        if "run" in result and directory:
            result.pop("run").save(directory / _get_run_path(file), overwrite=True)
        elif "run" in result:
            runs[file] = result.pop("run")

    if plan.keeps_runs and directory:
        runs |= {file: directory / _get_run_path(file) for file in plan.files.values()}
    missing = {
        file for file, path in runs.items() if isinstance(path, Path) and not (path / RUN_FILE).exists()
    }
    max_workers = min(compute_max_workers(plan.run_bytes), len(plan.files))
    with open_executor(jobs, scheduler, max_workers) as executor:
        results, reused = plan.execute(
            "Sweeping", executor, directory, on_result=keep_run, stale_keys=missing
        )
        finished = Sweep(plan, results, reused, runs)
        if len(finished.errors) == len(finished.rows):
            raise SimulationError(f"Every run of the sweep failed. The first: {finished.errors[0]}")
        if plan.perturbation:
            finished = replace(finished, robustness=measure_robustness(finished, executor, directory))
    return finished


def run_and_save_sweep(
    plan: Plan,
    directory: Path,
    jobs: int | None,
    scheduler: Any,
    *,
    plot: str | Sequence[str],
    figures: str,
    overwrite: bool,
) -> Sweep:
    """Run into ``directory``. If it holds this same sweep, only the runs that failed are repeated."""
    validate_figure_format(figures)
    previous_failure_count = None
    with suppress(OSError, ValueError, KeyError, TypeError):
        previous = json.loads((directory / SUMMARY).read_bytes())
        if previous["identity"] == _compute_output_key(plan, plot, figures):
            previous_failure_count = previous["metrics"]["failed_runs"]
    may_replace = overwrite or previous_failure_count is not None
    is_current = not overwrite and previous_failure_count is not None and (directory / TABLE).exists()
    if not is_current or previous_failure_count or plan.perturbation:
        inputs = plan.job.input_paths
        check_output_directory(
            directory,
            [SUMMARY, TABLE, *[CHECKS_TABLE, SENSITIVITY_TABLE] * bool(plan.perturbation)],
            overwrite=may_replace,
            inputs=inputs,
            figures=figures,
        )
    with lock_output_directory(directory):
        check_disk(directory, _ROW_BYTES * len(plan.files) + plan.keeps_runs * plan.total_run_bytes)
        finished = run_sweep(plan, jobs, scheduler, directory)
        if not is_current or len(finished.errors) != previous_failure_count or finished.robustness:
            finished.save(directory, plot=plot, figures=figures, overwrite=may_replace)
    return finished


def _compute_output_key(plan: Plan, plot: str | Sequence[str], figures: str) -> str:
    return compute_digest(plan.key, plot, figures)


def _get_run_path(file: str) -> str:
    return f"runs/{file.removesuffix('.json')}"
