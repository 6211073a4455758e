"""A sweep's checked settings, the key of each of its runs, and the task that a worker does."""

import hashlib
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from numbers import Real
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from spiking.compilation.cache import compute_digest
from spiking.errors import InputError
from spiking.experiment import Experiment
from spiking.job import Job
from spiking.parallel.executor import run_unfinished, verify_code
from spiking.parallel.tasks import Executor, WorkerError
from spiking.parameters import Parameters
from spiking.result import Run, convert_metrics
from spiking.signals import Metrics
from spiking.simulation.keys import compute_data_digest
from spiking.simulation.resources import estimate_resources
from spiking.workflows.perturbation import Perturbation, create_perturbation
from spiking.workflows.prepare import (
    Input,
    Location,
    ProtocolSource,
    Record,
    Source,
    create_job,
    estimate_result_bytes,
    prepare_job,
    read_input,
    resolve_source,
)
from spiking.workflows.protocol import USER_MODEL, create_protocol_experiment
from spiking.workflows.run import execute_job
from spiking.workflows.sweep_grid import Grid, create_grid

type Measure = Callable[[Run], float | Mapping[str, float | str | None]]

_SHARED_FIELDS = ("input", "start", "edits", "recorders", "protocol", "network_seed")


@dataclass(frozen=True, eq=False)
class Plan:
    """A sweep whose settings have all been checked."""

    job: Job[Any]
    """Holds what every run shares: all but the parameters and the seed."""
    grid: Grid
    measure: Measure | None = None
    keeps_runs: bool = False
    perturbation: Perturbation | None = None

    @cached_property
    def files(self) -> dict[tuple[tuple[Any, ...], int], str]:
        """By point and seed, the file name of a run's stored measures, which holds the run's key."""
        job = self.job
        setup_key = job.compute_setup_key(job.find_dependencies(job.experiment.measure, self.measure))
        # A user's own functions and circuits may have no source file.
        own_objects = [each for each in (self.measure, self._is_composed and job.experiment.network) if each]
        own_digests = [hashlib.sha256(cloudpickle.dumps(each)).hexdigest() for each in own_objects]
        keys = {
            values: compute_digest(setup_key, own_digests, point.serialize_values())
            for values, point in self.grid.valid_points.items()
        }
        return {
            (values, seed): f"{key}-{seed}.json" for values, key in keys.items() for seed in self.grid.seeds
        }

    @cached_property
    def key(self) -> str:
        return compute_digest(list(self.grid.axes.items()), list(self.files.values()), self.keeps_runs)

    @cached_property
    def run_bytes(self) -> list[float]:
        """The estimated size of each point's result. A protocol's is taken at the first point."""
        points = self.grid.valid_points.values()
        if self.job.protocol:
            return [estimate_result_bytes(self.job)] * len(points)
        return [point.result_bytes() for point in points]

    @property
    def total_run_bytes(self) -> float:
        return sum(self.run_bytes) * len(self.grid.seeds)

    @property
    def _is_composed(self) -> bool:
        return bool(self.job.protocol) and self.job.experiment.name.startswith(f"{USER_MODEL}.")

    def execute(
        self,
        label: str,
        executor: Executor,
        directory: Path | None,
        known: Container[str] = (),
        **options: Any,
    ) -> tuple[dict[str, Any], int]:
        """Run each point whose file is not ``known`` or stored in ``directory``. See ``run_unfinished``."""
        values = {key: point.serialize_values() for key, point in self.grid.valid_points.items()}
        tasks = {file: (values[key], seed) for (key, seed), file in self.files.items() if file not in known}
        store = directory and directory / "points"
        return run_unfinished(label, self._create_task(), tasks, store, executor, **options)

    def _create_task(self) -> Callable[[dict[str, Any], int], dict[str, Any]]:
        """Return the function that runs one point at one seed. It holds data only, and no user's file."""
        job = self.job
        return partial(
            _run_point,
            job.experiment if self._is_composed else job.experiment.name,
            job.find_dependencies(job.experiment.measure).compute_source_digest(),
            job.form,
            {name: getattr(job, name) for name in _SHARED_FIELDS},
            self.measure,
            self.keeps_runs,
        )


def plan_sweep(
    source: Source,
    overrides: Mapping[str, Any],
    vary: Mapping[str, Any],
    seeds: Iterable[int],
    *,
    form: str | None,
    input: Input | None,
    start: Location | Run | None,
    protocol: ProtocolSource | None = None,
    record: Record | None = None,
    measure: Measure | None = None,
    keep_spikes: bool | None = None,
    perturb: str | float | None = None,
    samples: int | None = None,
    free: str | Sequence[str] | None = None,
    claims: str | None = None,
) -> Plan:
    if measure is not None and not callable(measure):
        raise InputError(f"measure must be a function that takes a Run; got {measure!r:.60}.")
    if record and not (measure or keep_spikes):
        raise InputError(
            "A sweep keeps only metrics, so the recorded traces would be lost. Add --keep-spikes."
        )
    if perturb is None and any(value is not None for value in (samples, free, claims)):
        raise InputError("--samples, --free and --claims apply to --perturb. Add it, as in --perturb 10%.")
    if perturb is not None and vary:
        raise InputError("--perturb and --vary cannot be combined. Run a sweep for each.")
    origin, inherited, own_overrides = resolve_source(source, overrides)

    def check_size(point: Parameters) -> None:
        if protocol is None:
            estimate_resources(point)

    grid = create_grid(origin.experiment.parameters, own_overrides, vary, seeds, inherited, check_size)
    first_point = next(iter(grid.valid_points.values()))
    job = prepare_job(
        source,
        {"parameters": first_point},
        form=form,
        input=input,
        start=start,
        protocol=protocol,
        record=record,
    )
    perturbation = None
    if perturb is not None:
        perturbation = create_perturbation(job, perturb, samples, free, claims, len(grid.seeds))
        grid = perturbation.create_grid(job.parameters, grid.seeds)
    probes = perturbation.iterate_samples(job.parameters) if perturbation else grid.iterate_samples()
    for axis, point in probes if input is not None else ():
        validate_shared_input(job, input, axis, point)
    return Plan(job, grid, measure, bool(keep_spikes), perturbation)


def validate_shared_input(job: Job[Any], input: Input | None, name: str, point: Parameters) -> None:
    """Refuse to vary a parameter that changes how ``input`` is read, since all runs share it."""
    if input is not None and (
        compute_data_digest(read_input(job.experiment, input, point)) != compute_data_digest(job.input)
    ):
        raise InputError(
            f"{name!r} changes how {f'{input!s:.200}'!r} is read, and all runs share one input. "
            "Run the command for each of its values."
        )


def _run_point(
    experiment: str | Experiment,
    source_digest: str,
    form: str,
    shared_fields: Mapping[str, Any],
    measure: Measure | None,
    keeps_run: bool,
    parameters: dict[str, Any],
    seed: int,
) -> dict[str, Any]:
    try:
        job = replace(create_job(experiment, parameters, seed=seed, form=form), **shared_fields)
    except InputError as error:
        raise WorkerError(f"{experiment} cannot run there. {error}") from error
    if job.protocol:
        job.experiment = create_protocol_experiment(job.experiment, form)
    verify_code(job.experiment.name, partial(job.find_dependencies, job.experiment.measure), source_digest)
    estimate_result_bytes(job)
    run = execute_job(job)
    metrics = dict(run.metrics) | (_apply_measure(measure, run) if measure else {})
    return {"metrics": metrics, "timing": run.timing, "builds": run.versions["builds"]} | (
        {"run": run} if keeps_run else {}
    )


def _apply_measure(measure: Measure, run: Run) -> Metrics:
    """A single number is named after the function, or ``measure`` if that has no name."""
    result = measure(run)
    name = getattr(measure, "__name__", "")
    values = result if isinstance(result, Mapping) else {name if name.isidentifier() else "measure": result}
    for column, value in values.items():
        if not isinstance(column, str) or not isinstance(value, Real | np.bool | str | None):
            raise InputError(
                f"measure must return a number, or a dictionary of them; got {column}={value!r:.60}."
            )
        if column in run.metrics:
            raise InputError(f"measure returned {column!r}, which is already a metric. Use another name.")
    return convert_metrics(values)
