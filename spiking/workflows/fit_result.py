"""A finished fit, and the files that it leaves."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from spiking.errors import validate_path
from spiking.io.storage.atomic import write_atomically
from spiking.io.storage.files import SUMMARY
from spiking.io.storage.writing import write_json, write_text
from spiking.io.writers.csv import write_csv
from spiking.registry import describe_provenance
from spiking.result import NamedItems, convert_metrics, get_package_versions
from spiking.signals import Metrics
from spiking.workflows.fit_problem import Target

if TYPE_CHECKING:
    import pandas as pd

    from spiking.workflows.fit import FitPlan

CONFIG_FILE, HISTORY_TABLE = "fit.toml", "fit.csv"


@dataclass(frozen=True, eq=False)
class Evaluation:
    """One set of values, run at several seeds."""

    generation: int
    values: Mapping[str, float]
    """Plain numbers of each free parameter's unit."""
    metrics: Sequence[Metrics]
    """For each seed. Empty where the run failed."""
    costs: Sequence[float]
    error: str | None
    """Why the first failed run failed."""

    @property
    def cost(self) -> float:
        return float(np.mean(self.costs))

    def get_values(self, metric: str) -> np.ndarray:
        """Return a metric at each seed, with NaN where it is undefined."""
        return np.array(
            [v if isinstance(v := run.get(metric), Real) else np.nan for run in self.metrics], float
        )

    def meets_targets(self, targets: Sequence[Target], tolerance: float) -> bool:
        """Return whether each metric is defined at every seed, and its mean is within ``tolerance``."""
        means = [float(self.get_values(target.metric).mean()) for target in targets]
        return all(
            np.isfinite(m) and t.compute_error(m) <= tolerance for t, m in zip(targets, means, strict=True)
        )


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A finished fit. ``spiking.run(name, **fit.parameters)`` runs the fitted model."""

    plan: FitPlan
    history: Sequence[Evaluation]
    """The starting values, and then every candidate."""
    best: Evaluation
    start_test: Evaluation
    """The starting values at the test seeds."""
    fitted_test: Evaluation
    run_count: int
    reused_count: int

    def __repr__(self) -> str:
        return f"<Fit of {self.plan.base.job.experiment.name}: {self.parameters}>"

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """The fitted values and any fixed overrides, as a user writes them."""
        fitted = {
            each.name: f"{value!r} {each.unit}" if each.unit else value
            for each, value in zip(self.plan.free, self.best.values.values(), strict=True)
        }
        return self.plan.base.job.parameters.get_overrides() | fitted

    @cached_property
    def metrics(self) -> Metrics:
        """The costs, and each target's metric: on the search's seeds, and on the test seeds."""
        plan, tests = self.plan, {"start": self.start_test, "test": self.fitted_test}
        metrics: dict[str, Any] = {f"fitted.{name}": value for name, value in self.best.values.items()}
        if plan.targets:
            metrics["targets_met"] = (
                "yes" if self.fitted_test.meets_targets(plan.targets, plan.tolerance) else "no"
            )
        for prefix, evaluation in {"search": self.best, **tests}.items():
            metrics[f"{prefix}.cost"] = evaluation.cost
            for target in plan.targets:
                values = evaluation.get_values(target.metric)
                metrics[f"{prefix}.{target.metric}"] = values.mean()
                if prefix == "test" and len(values) > 1:
                    metrics[f"test.{target.metric}.sd"] = values.std(ddof=1)
        metrics |= {"generations": self.history[-1].generation, "runs": self.run_count}
        return NamedItems("metric", convert_metrics(metrics))

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """Each candidate's generation, values, cost and mean of each target's metric."""
        return [
            {"generation": each.generation, **each.values, "cost": each.cost}
            | {f"mean.{t.metric}": float(each.get_values(t.metric).mean()) for t in self.plan.targets}
            | {"error": each.error}
            for each in self.history
        ]

    @property
    def table(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.rows)

    def describe_result(self) -> str:
        plan, fitted = self.plan, self.fitted_test
        sentences = [
            f"On {len(plan.test_seeds)} seeds that the search never saw, the cost is {fitted.cost:.3g}; at "
            f"the starting values it is {self.start_test.cost:.3g}."
        ]
        for target in plan.targets:
            values = fitted.get_values(target.metric)
            verdict = "meets" if fitted.meets_targets([target], plan.tolerance) else "MISSES"
            measured = (
                f"undefined on {np.isnan(values).sum()} seeds"
                if np.isnan(values).any()
                else f"{values.mean():.4g}"
            )
            sentences.append(
                f"{target.metric} is {measured}, which {verdict} the target of {target} within "
                f"{100 * plan.tolerance:g}%."
            )
        at_limits = [
            each.name for each in plan.free if not 0.01 < each.encode(self.best.values[each.name]) < 0.99
        ]
        if at_limits:
            sentences.append(f"At a limit of the search range: {', '.join(at_limits)}.")
        return " ".join(sentences)

    def summary(self) -> dict[str, Any]:
        """Return the content of ``summary.json``."""
        plan, job = self.plan, self.plan.base.job
        return {
            "experiment": job.experiment.name,
            "seed": None,
            "seeds": plan.base.grid.seeds,
            "test_seeds": plan.test_seeds,
            "form": job.form,
            "targets": {target.metric: str(target) for target in plan.targets},
            "parameters": job.parameters.resolve(self.parameters).serialize_values(),
            "versions": get_package_versions(),
            "timing": {"reused_runs": self.reused_count},
            "metrics": self.metrics,
            "identity": plan.key,
        }

    def save(
        self, directory: str | os.PathLike[str], *, overwrite: bool = False, figures: str = "png"
    ) -> None:
        """Write ``fit.toml`` for ``--config``, ``fit.csv``, ``summary.json`` and the report."""
        from spiking.plots.report import write_report
        from spiking.plots.reports.fit import create_fit_report

        report = replace(
            create_fit_report(self), provenance=describe_provenance(self.plan.base.job.experiment)
        )
        # A JSON string, number or boolean is valid TOML.
        lines = [
            " = ".join(json.dumps(part, ensure_ascii=False) for part in pair)
            for pair in self.parameters.items()
        ]
        with write_atomically(
            validate_path("directory", directory, "a directory"), overwrite=overwrite
        ) as staging:
            write_text(staging / CONFIG_FILE, "\n".join([*lines, ""]))
            write_csv(staging / HISTORY_TABLE, list(self.rows[0]), (list(row.values()) for row in self.rows))
            write_report(report, self.summary(), staging, figures)
            write_json(staging / SUMMARY, self.summary())
