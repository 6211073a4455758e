"""How often each claim's checks hold on perturbed parameters, and which parameters matter."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property, partial
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from spiking.analysis.sensitivity import SIGNIFICANCE_LEVEL, Sensitivity, compute_sensitivity
from spiking.claims import Check, Setup
from spiking.parallel.tasks import Executor, Failure
from spiking.result import Arrays, NamedItems, Table
from spiking.signals import Metrics
from spiking.workflows.prepare import create_job
from spiking.workflows.sweep_grid import create_point_grid
from spiking.workflows.sweep_plan import Plan

if TYPE_CHECKING:
    from spiking.workflows.sweep import Sweep

CHECKS_TABLE, SENSITIVITY_TABLE = "checks.csv", "sensitivity.csv"


@dataclass(frozen=True)
class CheckRate:
    """One check of one claim, over the draws. A draw whose run failed counts as not holding."""

    claim: str
    measure: str
    criterion: str
    held: int
    draws: int
    undefined: int
    """The draws on which the value could not be measured."""
    low: float
    """With ``high``, the 95% interval of the share that holds (Wilson)."""
    high: float


@dataclass(frozen=True, eq=False)
class Robustness:
    share: float
    names: Sequence[str]
    """The parameters that were drawn."""
    factors: np.ndarray
    """Draws x ``names``."""
    checks: Sequence[CheckRate]
    claims: Mapping[str, int]
    """The draws on which all of a claim's evaluated checks hold together."""
    skipped_checks: Mapping[str, int]
    """By claim, the checks that need a comparison, their own draw or another experiment."""
    outcomes: Mapping[str, np.ndarray]
    """Each numeric metric and each check's value on each draw, as the mean over seeds."""

    @cached_property
    def sensitivities(self) -> dict[str, Sensitivity]:
        """Of each outcome that varies."""
        results = {name: compute_sensitivity(self.factors, values) for name, values in self.outcomes.items()}
        return {name: result for name, result in results.items() if np.isfinite(result.p_values).any()}

    @cached_property
    def influential_parameters(self) -> dict[str, int]:
        """For how many outcomes each parameter is significant, from the most. Others are left out."""
        counts = Counter(
            self.names[index]
            for result in self.sensitivities.values()
            for index in np.flatnonzero(result.is_significant).tolist()
        )
        return dict(counts.most_common())

    @property
    def metrics(self) -> Metrics:
        draw_count = len(self.factors)
        shares = {f"{claim}.holds": count / draw_count for claim, count in self.claims.items()}
        return {"draws": draw_count, "perturbed_parameters": len(self.names), **shares}

    def create_tables(self) -> dict[str, Table]:
        rows = [
            (outcome, *values)
            for outcome, result in self.sensitivities.items()
            for values in zip(self.names, *(array.tolist() for array in asdict(result).values()), strict=True)
        ]
        return {
            CHECKS_TABLE: (
                [field.name for field in fields(CheckRate)],
                [list(asdict(c).values()) for c in self.checks],
            ),
            SENSITIVITY_TABLE: (("outcome", "parameter", "first_order", "correlation", "p_value"), rows),
        }

    def describe_parameters(self) -> str:
        if not self.sensitivities:
            return "Too few draws vary in their outcomes to say which parameters matter."
        listed = ", ".join(
            f"{name} ({count})" for name, count in list(self.influential_parameters.items())[:10]
        )
        return (
            f"Parameters that matter, with the number of the {len(self.sensitivities)} outcomes that each "
            "affects "
            f"at p < {SIGNIFICANCE_LEVEL:g}: {listed or 'none'}. By chance, one outcome in 20 names one."
        )

    def __str__(self) -> str:
        lines = [f"{c.held:>4} of {c.draws}  {c.claim}: {c.measure}, {c.criterion}" for c in self.checks]
        if self.skipped_checks:
            lines.append(
                f"Not evaluated, since they need a comparison, their own draw or another experiment: "
                f"{sum(self.skipped_checks.values())} checks of {', '.join(self.skipped_checks)}."
            )
        header = [f"Checks that hold with {len(self.names)} parameters drawn within {100 * self.share:g}%:"]
        return "\n".join([*header * bool(self.checks), *lines, self.describe_parameters()])


def measure_robustness(sweep: Sweep, executor: Executor, directory: Path | None) -> Robustness:
    """Run what the claims' checks need on each draw of a finished sweep, and evaluate them."""
    from scipy.stats import binomtest

    plan, perturbation = sweep.plan, sweep.plan.perturbation
    assert perturbation
    seeds, draw_count = plan.grid.seeds, len(perturbation.factors)
    runner = _SetupRunner(plan, dict(sweep.results), executor, directory)
    outcomes, rates, claims, skipped = dict(_iterate_metric_means(sweep)), [], {}, Counter[str]()
    for claim in perturbation.claims:
        passes = []
        for number, check in enumerate(claim.checks, 1):
            if not _can_evaluate(check, plan.job.experiment.name):
                skipped[claim.id] += 1
                continue
            results = [
                check.evaluate(partial(runner.get_metrics, draw), seeds, claim.min_share)
                for draw in range(draw_count)
            ]
            values = outcomes[f"{claim.id}#{number}"] = np.array(
                [result["value"] for result in results], float
            )
            passes.append([result["passed"] for result in results])
            interval = binomtest(sum(passes[-1]), draw_count).proportion_ci(method="wilson")
            counts = sum(passes[-1]), draw_count, int(np.isnan(values).sum())
            rates.append(
                CheckRate(claim.id, check.what, results[0]["criterion"], *counts, *map(float, interval))
            )
        if passes:
            claims[claim.id] = int(np.all(passes, axis=0).sum())
    return Robustness(
        perturbation.share, perturbation.names, perturbation.factors, rates, claims, skipped, outcomes
    )


class _SetupRunner:
    """Runs a claim's setup on every draw, when its metrics are first asked for.

    A setup's own values win over the sweep's, and each draw multiplies them by its factors. The weights that
    a setup starts from are learned without perturbation.
    """

    def __init__(
        self, plan: Plan, results: dict[str, Any], executor: Executor, directory: Path | None
    ) -> None:
        self._plan, self._results, self._executor, self._directory = plan, results, executor, directory
        self._files: dict[tuple[str, int], list[str | None]] = {}

    def get_metrics(self, draw: int, setup: Setup, seed: int) -> Metrics | None:
        if (key := (repr(setup), seed)) not in self._files:
            self._files[key] = self._run_setup(setup, seed)
        file = self._files[key][draw]
        if file is None or isinstance(self._results[file], Failure):
            return None
        return NamedItems("metric", self._results[file]["metrics"])

    def _run_setup(self, setup: Setup, seed: int) -> list[str | None]:
        """Return the file of each draw's result, or None where the model refuses the draw."""
        base, perturbation = self._plan.job, self._plan.perturbation
        assert perturbation
        job = create_job(
            base.experiment, base.parameters.get_overrides() | dict(setup.given), form=setup.form
        )
        job.start = base.start or _load_start_weights(setup, seed)
        points = perturbation.draw_points(job.parameters)
        plan = Plan(job, create_point_grid(job.parameters, points, [seed]))
        if plan.grid.valid_points:
            self._results |= plan.execute("Checking claims", self._executor, self._directory, self._results)[
                0
            ]
        return [plan.files.get((tuple(point.values()), seed)) for point in points]


def _load_start_weights(setup: Setup, seed: int) -> Arrays:
    if (start := setup.start) is None:
        return {}
    job = create_job(start.experiment, start.given, seed=seed, form=start.form)
    return replace(job, start=_load_start_weights(start, seed)).load_weights()


def _can_evaluate(check: Check, experiment: str) -> bool:
    return all(
        setup.experiment == experiment and not (setup.compared_over or setup.perturbation)
        for setup in check.runs
    )


def _iterate_metric_means(sweep: Sweep) -> Iterator[tuple[str, np.ndarray]]:
    """Draws that a range's limit made equal share one row."""
    plan = sweep.plan
    assert plan.perturbation
    row_indices = {key: index for index, key in enumerate(plan.grid.points)}
    order = [
        row_indices[tuple(point.values())] for point in plan.perturbation.draw_points(plan.job.parameters)
    ]
    for column in sweep.metrics:
        values = np.array(
            [row[column] if isinstance(row[column], Real) else np.nan for row in sweep.rows], float
        )
        if np.isfinite(values).any():
            yield (
                column,
                np.ma.masked_invalid(values.reshape(len(row_indices), -1)).mean(1).filled(np.nan)[order],
            )
