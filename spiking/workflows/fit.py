"""Searches parameters for target metrics or a user's cost, by CMA-ES over several seeds."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from spiking.compilation.cache import compute_digest
from spiking.errors import InputError, SimulationError, create_unknown_name_error, validate_path
from spiking.io.storage.directory import check_output_directory, lock_output_directory
from spiking.io.storage.files import SUMMARY, validate_figure_format
from spiking.parallel.executor import open_executor
from spiking.parallel.tasks import Executor, Failure
from spiking.parameters import MAX_SEED, SCALE_PREFIX, validate_integer
from spiking.progress import track_progress
from spiking.result import Run
from spiking.signals import Metrics
from spiking.simulation.resources import compute_max_workers
from spiking.units import parse_share
from spiking.workflows.fit_problem import (
    FreeParameter,
    Interval,
    Target,
    parse_free_parameters,
    parse_targets,
)
from spiking.workflows.fit_result import CONFIG_FILE, HISTORY_TABLE, Evaluation, Fit
from spiking.workflows.prepare import Input, Location, ProtocolSource, Source
from spiking.workflows.sweep_grid import MAX_RUNS, create_point_grid
from spiking.workflows.sweep_plan import Plan, plan_sweep, validate_shared_input

if TYPE_CHECKING:
    import distributed

DEFAULT_SEEDS, DEFAULT_TEST_SEEDS = (101, 102, 103), (201, 202, 203, 204, 205)
DEFAULT_GENERATIONS, MAX_GENERATIONS = 20, 10_000
DEFAULT_TOLERANCE = "2%"
INITIAL_STEP = 0.2
"""CMA-ES's first standard deviation, as a share of each parameter's range."""
STOP_MARGIN = 0.25
"""The search stops within this share of the tolerance, which leaves room for other seeds."""
USER_COST = "user_cost"


@dataclass(frozen=True, eq=False)
class FitPlan:
    """A fit whose settings have all been checked. ``base`` is the starting point at the search's seeds."""

    base: Plan
    free: Sequence[FreeParameter]
    targets: Sequence[Target]
    test_seeds: list[int]
    generation_count: int
    tolerance: float

    @property
    def key(self) -> str:
        """Equal for two fits that differ at most in their generations, so that a fit can be extended."""
        return compute_digest(
            self.base.key, repr(self.free), repr(self.targets), self.test_seeds, self.tolerance
        )


def fit(
    experiment: Source,
    targets: Mapping[str, Interval] | None = None,
    free: str | Sequence[str] | Mapping[str, Interval | None] = (),
    *,
    cost: Callable[[Run], float] | None = None,
    seeds: Iterable[int] = DEFAULT_SEEDS,
    test_seeds: Iterable[int] = DEFAULT_TEST_SEEDS,
    generations: int = DEFAULT_GENERATIONS,
    tolerance: str | float = DEFAULT_TOLERANCE,
    jobs: int | None = None,
    scheduler: str | distributed.Client | distributed.deploy.Cluster | None = None,
    settings: Mapping[str, Any] | None = None,
    form: str | None = None,
    input: Input | None = None,
    start: Location | Run | None = None,
    protocol: ProtocolSource | None = None,
    out: Location | None = None,
    overwrite: bool = False,
    figures: str = "png",
    **parameters: Any,
) -> Fit:
    """Search parameters until metrics reach their targets, or a cost is lowest.

    Parameters
    ----------
    experiment
        As for ``spiking.sweep``.
    targets
        By metric, a value or a range, as in ``{"match.peak_hz": 45, "match.relay_hz": (30, None)}``.
    free
        The parameters or ``scale.*`` factors to search, or a mapping from each to its range. The default
        range is a quarter to four times the starting value.
    cost
        Takes each ``Run`` and returns a number to minimise. It is added to the cost of any targets.
    seeds
        Each candidate runs at all of these, and its cost is the mean.
    test_seeds
        Only the starting and the fitted values run at these, after the search.
    generations
        The most that the search takes.
    tolerance
        The relative error within which a target counts as met. The search stops within a quarter of it.
    settings
        Any fixed parameter whose name is taken here.
    out
        The directory for ``fit.toml``, ``fit.csv`` and the report. The same call resumes there.
    jobs, scheduler, form, input, start, protocol, overwrite, figures, **parameters
        As for ``spiking.sweep``. A free parameter's value is where the search starts.

    Returns
    -------
    Fit
        ``parameters`` holds the fitted values, and ``metrics`` the result on the test seeds.
    """
    sources = {"form": form, "input": input, "start": start, "protocol": protocol}
    plan = plan_fit(
        experiment,
        {**(settings or {}), **parameters},
        targets,
        free,
        cost,
        seeds,
        test_seeds,
        generations,
        tolerance,
        **sources,
    )
    directory = None if out is None else validate_path("out", out, "a directory")
    return run_fit(plan, jobs, scheduler, directory, overwrite=overwrite, figures=figures)


def plan_fit(
    source: Source,
    overrides: Mapping[str, Any],
    targets: Mapping[str, Interval] | None,
    free: str | Sequence[str] | Mapping[str, Interval | None],
    cost: Callable[[Run], float] | None,
    seeds: Iterable[int],
    test_seeds: Iterable[int],
    generations: int,
    tolerance: str | float,
    **sources: Any,
) -> FitPlan:
    if not targets and cost is None:
        raise InputError(
            "A fit needs a target, as in --target match.peak_hz=45, or in Python a cost function."
        )
    if cost is not None and not callable(cost):
        raise InputError(f"cost must be a function that takes a Run; got {cost!r:.60}.")
    base = plan_sweep(source, overrides, {}, seeds, measure=cost and partial(_measure_cost, cost), **sources)
    held_out = list(dict.fromkeys(validate_integer("test seed", seed, 0, MAX_SEED) for seed in test_seeds))
    if not held_out or set(held_out) & set(base.grid.seeds):
        raise InputError(
            f"test_seeds must be one or more seeds that the search does not use; got {held_out}."
        )
    plan = FitPlan(
        base,
        parse_free_parameters(base.job.parameters, free),
        parse_targets(targets or {}),
        held_out,
        validate_integer(
            "generations", generations, 1, min(MAX_GENERATIONS, MAX_RUNS // len(base.grid.seeds))
        ),
        parse_share("tolerance", tolerance),
    )
    for parameter in plan.free:
        if parameter.name.startswith(SCALE_PREFIX):  # refuses a selector that matches nothing
            base.job.build_network().scale({parameter.name.removeprefix(SCALE_PREFIX): 1})
        ends = [{parameter.name: parameter.decode(position)} for position in (0, 1)]
        for point in create_point_grid(base.job.parameters, ends, [0]).valid_points.values():
            validate_shared_input(base.job, sources["input"], parameter.name, point)
    return plan


def run_fit(
    plan: FitPlan, jobs: int | None, scheduler: Any, directory: Path | None, *, overwrite: bool, figures: str
) -> Fit:
    """Search, and save the result if there is a ``directory``. The runs that it holds are not repeated."""
    validate_figure_format(figures)
    if directory:
        with suppress(OSError, ValueError, KeyError, TypeError):
            overwrite |= json.loads((directory / SUMMARY).read_bytes())["identity"] == plan.key
        names, inputs = [SUMMARY, CONFIG_FILE, HISTORY_TABLE], plan.base.job.input_paths
        check_output_directory(directory, names, overwrite=overwrite, inputs=inputs, figures=figures)
    with (
        open_executor(jobs, scheduler, compute_max_workers(plan.base.run_bytes)) as executor,
        lock_output_directory(directory) if directory else nullcontext(),
    ):
        result = _search(plan, _Evaluator(plan, executor, directory))
        if directory:
            result.save(directory, overwrite=overwrite, figures=figures)
    return result


@dataclass
class _Evaluator:
    plan: FitPlan
    executor: Executor
    directory: Path | None
    results: dict[str, Any] = field(default_factory=dict)
    reused_count: int = 0

    def evaluate(
        self, points: Sequence[Mapping[str, float]], seeds: list[int], generation: int
    ) -> list[Evaluation]:
        base = self.plan.base
        sweep = replace(base, grid=create_point_grid(base.job.parameters, points, seeds))
        results, reused_count = sweep.execute("Fitting", self.executor, self.directory, self.results)
        self.results |= results
        self.reused_count += reused_count
        evaluations = []
        for point in points:
            key = tuple(point.values())
            refusal = Failure(str(sweep.grid.points[key]))
            runs = [
                self.results[file] if (file := sweep.files.get((key, seed))) else refusal for seed in seeds
            ]
            metrics: list[Metrics] = [{} if isinstance(run, Failure) else run["metrics"] for run in runs]
            error = next((run.cause for run in runs if isinstance(run, Failure)), None)
            evaluations.append(
                Evaluation(generation, dict(point), metrics, self._compute_costs(metrics), error)
            )
        return evaluations

    def _compute_costs(self, runs: Sequence[Mapping[str, Any]]) -> list[float]:
        """Return each run's sum of squared relative errors, plus the user's cost."""
        costs = [sum(t.compute_error(run.get(t.metric)) ** 2 for t in self.plan.targets) for run in runs]
        if self.plan.base.measure is None:
            return costs
        return [
            cost + (np.inf if run.get(USER_COST) is None else run[USER_COST])
            for cost, run in zip(costs, runs, strict=True)
        ]


def _search(plan: FitPlan, evaluator: _Evaluator) -> Fit:
    """The search is deterministic, so a resumed one replays its stored runs and continues."""
    import cma

    seeds, start = plan.base.grid.seeds, {parameter.name: parameter.start for parameter in plan.free}
    history = evaluator.evaluate([start], seeds, 0)
    _validate_start(history[0], plan.targets)
    # cma needs two dimensions, so a single parameter gets an unused second one.
    origin = [*(parameter.encode(parameter.start) for parameter in plan.free), *[0.5] * (len(plan.free) == 1)]
    rng = np.random.default_rng(0)
    options = {
        "bounds": [0, 1],
        "seed": np.nan,
        "randn": lambda *shape: rng.standard_normal(shape),
        "verbose": -9,
    }
    strategy = cma.CMAEvolutionStrategy(origin, INITIAL_STEP, options | {"tolx": 1e-4, "tolflatfitness": 5})
    has_only_targets = plan.base.measure is None

    def select_best() -> Evaluation:
        is_inside = all(each.low <= each.start <= each.high for each in plan.free)
        return min(history[0 if is_inside else 1 :] or history, key=lambda evaluation: evaluation.cost)

    with track_progress("Fitting") as report_progress:
        for generation in range(1, plan.generation_count + 1):
            is_solved = has_only_targets and select_best().meets_targets(
                plan.targets, STOP_MARGIN * plan.tolerance
            )
            if (is_solved and (generation > 1 or select_best().cost == 0)) or strategy.stop():
                break
            positions = strategy.ask()
            points = [
                {p.name: p.decode(x) for p, x in zip(plan.free, row, strict=False)} for row in positions
            ]
            history += (evaluations := evaluator.evaluate(points, seeds, generation))
            strategy.tell(positions, [min(evaluation.cost, 1e100) for evaluation in evaluations])
            report_progress(generation / plan.generation_count)
    best = select_best()
    start_test, fitted_test = evaluator.evaluate([start, best.values], plan.test_seeds, 0)
    return Fit(plan, history, best, start_test, fitted_test, len(evaluator.results), evaluator.reused_count)


def _validate_start(start: Evaluation, targets: Sequence[Target]) -> None:
    if not any(start.metrics):
        raise SimulationError(
            f"The run at the starting values failed, so there is nothing to fit: {start.error}"
        )
    metrics = {name: value for run in start.metrics for name, value in run.items()}
    for target in targets:
        if target.metric not in metrics:
            raise create_unknown_name_error("metric", target.metric, metrics)
        if isinstance(metrics[target.metric], str):
            raise InputError(f"The metric {target.metric!r} is text, so it cannot be a target.")


def _measure_cost(cost: Callable[[Run], float], run: Run) -> dict[str, float]:
    if not isinstance(value := cost(run), Real):
        raise InputError(f"cost must return a number; got {value!r:.60}.")
    return {USER_COST: float(value)}
