"""Measures where an experiment's rate form agrees with its spike counts."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, Literal

import numpy as np

from spiking.analysis.agreement import STATISTICS, Agreement, rate_agreement
from spiking.analysis.dynamics import VERDICTS, DynamicsAgreement, average_dynamics, measure_dynamics
from spiking.errors import validate_path
from spiking.experiment import COMPARED_FORMS, MIN_R_SQUARED, Counterpart, Response
from spiking.io.storage.atomic import write_atomically
from spiking.io.storage.files import SUMMARY
from spiking.io.storage.writing import write_json
from spiking.io.writers.csv import write_csv
from spiking.job import Job
from spiking.registry import describe_provenance
from spiking.result import NamedItems, convert_metrics, get_package_versions
from spiking.signals import Metrics

TABLE = "comparison.csv"
COLUMNS = ("stimulus", "population", "cell", "rate_model_hz", "spiking_hz")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Both forms' responses to the same stimuli, through the same weights."""

    job: Job[Any]
    rate: Response
    trials: Sequence[Response]
    """Of the spiking form."""
    alternatives: Mapping[str, Response]
    learning: Mapping[str, Sequence[Metrics]]
    """By form, what it learned on its own at each seed."""
    loop_s: Mapping[str, float]
    """By form, the CPU seconds that one pass over the stimuli spent in the simulation loop."""

    def __repr__(self) -> str:
        return f"<Comparison of {self.job.experiment.name}: R squared {self.overall.r_squared:.3f}>"

    @property
    def counterpart(self) -> Counterpart:
        assert self.job.experiment.counterpart
        return self.job.experiment.counterpart

    @cached_property
    def counts(self) -> dict[str, np.ndarray]:
        """By population, spikes per second as trials x stimuli x cells."""
        return {name: np.array([trial.rates[name] for trial in self.trials]) for name in self.rate.rates}

    @cached_property
    def spiking(self) -> Response:
        """The mean over trials. Its arrays are those of the first."""
        first = self.trials[0]
        courses = {
            name: replace(course, values=np.mean([trial.courses[name].values for trial in self.trials], 0))
            for name, course in first.courses.items()
        }
        metrics = {
            name: _average_defined([trial.metrics[name] for trial in self.trials]) for name in first.metrics
        }
        rates = {name: counts.mean(0) for name, counts in self.counts.items()}
        open_loop = {
            name: np.mean([trial.open_loop[name] for trial in self.trials], 0) for name in first.open_loop
        }
        return replace(first, rates=rates, courses=courses, metrics=metrics, open_loop=open_loop)

    @cached_property
    def overall(self) -> Agreement:
        return rate_agreement(self.rate.rates, self.counts)

    @cached_property
    def by_population(self) -> dict[str, Agreement]:
        """For each population that has an active cell."""
        values_by_name = {
            name: rate_agreement(rates, self.counts[name]) for name, rates in self.rate.rates.items()
        }
        return {name: fit for name, fit in values_by_name.items() if fit.responses}

    @cached_property
    def populations_below_target(self) -> list[str]:
        """The active populations whose lower bound of R squared is below ``MIN_R_SQUARED`` or undefined."""
        return [name for name, fit in self.by_population.items() if not _reaches_target(fit)]

    @cached_property
    def dynamics(self) -> dict[str, dict[tuple[str, str], DynamicsAgreement]]:
        """By rate model, and then by stimulus and population. The rate form's name is empty.

        It holds the models whose response has ``population_rates``.
        """
        observed = {}
        for stimulus in self.trials[0].population_rates:
            trials = [measure_dynamics(trial.population_rates[stimulus]) for trial in self.trials]
            observed[stimulus] = {
                name: average_dynamics([each[name] for each in trials]) for name in trials[0]
            }
        return {
            model: {
                (stimulus, name): DynamicsAgreement(predicted, observed[stimulus][name])
                for stimulus, rates in response.population_rates.items()
                for name, predicted in measure_dynamics(rates).items()
            }
            for model, response in {"": self.rate, **self.alternatives}.items()
            if response.population_rates
        }

    @cached_property
    def verdict(self) -> Literal["agrees", "means_only", "partial", "inconclusive", "rejected"]:
        """``partial`` if only the pooled lower bound is high enough; ``rejected`` if no bound is.

        It is ``means_only`` if every bound is, but the dynamics disagree.
        """
        fit = self.overall
        if _reaches_target(fit):
            if self.populations_below_target:
                return "partial"
            scores = self.dynamics.get("", {}).values()
            return "means_only" if any(score.is_disagreement for score in scores) else "agrees"
        upper_bound = np.fmax(fit.intervals["r_squared"][1], fit.r_squared)
        return "inconclusive" if upper_bound >= MIN_R_SQUARED else "rejected"

    @cached_property
    def metrics(self) -> Metrics:
        metrics: dict[str, Any] = {
            "verdict": self.verdict,
            "populations_below_target": ", ".join(self.populations_below_target) or "none",
            "trials": len(self.trials),
            "stimuli": len(self.rate.stimuli),
            **_list_statistics(self.overall),
        }
        predictions = {name: response.rates for name, response in self.alternatives.items()}
        if self.spiking.open_loop:
            predictions["open_loop"] = self.spiking.open_loop
        for name, rates in predictions.items():
            fit = rate_agreement(rates, self.counts)
            metrics |= {f"{name}.{statistic}": getattr(fit, statistic) for statistic in STATISTICS}
        for model, scores in self.dynamics.items():
            prefix = f"{model}.dynamics" if model else "dynamics"
            metrics |= _prefix_names(prefix, _summarize_dynamics(list(scores.values())))
        for form, response in zip(COMPARED_FORMS, (self.rate, self.spiking), strict=True):
            metrics |= _prefix_names(form, {**response.metrics, "loop_s": self.loop_s[form]})
        metrics["cost_ratio"] = self.loop_s["spiking"] / self.loop_s["rate"] if self.loop_s["rate"] else None
        for name, values in self.learned.items():
            metrics |= _prefix_names(f"learned.{name}", _compare_with_seed_spread(values))
        for name, fit in self.by_population.items():
            metrics |= _prefix_names(name, _list_statistics(fit))
        return NamedItems("metric", convert_metrics(metrics))

    @cached_property
    def learned(self) -> dict[str, np.ndarray]:
        """Each measure of learning, as ``COMPARED_FORMS`` x seeds."""
        return {
            name: np.array(
                [[values_by_name[name] for values_by_name in self.learning[form]] for form in COMPARED_FORMS],
                float,
            )
            for name in next(iter(self.learning["spiking"]), {})
        }

    def rows(self) -> Iterator[Sequence[object]]:
        """Yield the rows of ``comparison.csv``: every response that both forms observed, silent ones too."""
        for index, stimulus in enumerate(self.rate.stimuli):
            for population, rates in self.rate.rates.items():
                pairs = np.column_stack([rates[index], self.spiking.rates[population][index]]).round(6)
                for cell in np.flatnonzero(np.isfinite(pairs).all(1)).tolist():
                    yield stimulus, population, cell, *pairs[cell].tolist()

    def summary(self) -> dict[str, Any]:
        """Return the content of ``summary.json``."""
        summary = {
            "experiment": self.job.experiment.name,
            "seed": self.job.seed,
            "parameters": self.job.parameters.serialize_values(),
            "versions": {**get_package_versions(), "builds": self.job.builds},
            "timing": asdict(self.job.timing),
            "metrics": self.metrics,
        }
        dynamics = [
            {"model": model or "rate", "stimulus": stimulus, "population": name, "verdict": score.verdict}
            | {side: convert_metrics(values) for side, values in asdict(score).items()}
            for model, scores in self.dynamics.items()
            for (stimulus, name), score in scores.items()
        ]
        optional = {"edits": [str(edit) for edit in self.job.edits], "dynamics": dynamics}
        return summary | {key: entries for key, entries in optional.items() if entries}

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False, figures: str = "png") -> None:
        """Write ``comparison.csv``, ``summary.json`` and the report."""
        from spiking.plots.report import write_report
        from spiking.plots.reports.comparison import create_comparison_report

        report = replace(create_comparison_report(self), provenance=describe_provenance(self.job.experiment))
        with write_atomically(
            validate_path("folder", folder, "a directory"), overwrite=overwrite
        ) as staging_directory:
            write_csv(staging_directory / TABLE, COLUMNS, self.rows())
            write_report(report, self.summary(), staging_directory, figures)
            write_json(staging_directory / SUMMARY, self.summary())


def _reaches_target(fit: Agreement) -> bool:
    return fit.intervals["r_squared"][0] >= MIN_R_SQUARED


def _average_defined(values: Sequence[Any]) -> float | None:
    """Return the mean over the trials in which a measure was defined, or None unless most were."""
    defined = [float(value) for value in values if isinstance(value, Real) and np.isfinite(float(value))]
    return float(np.mean(defined)) if 2 * len(defined) > len(values) else None


def _prefix_names(prefix: str, metrics: Mapping[str, Any]) -> dict[str, Any]:
    return {f"{prefix}.{name}": value for name, value in metrics.items()}


def _list_statistics(fit: Agreement) -> dict[str, Any]:
    values_by_name: dict[str, Any] = {"responses": fit.responses}
    for name in STATISTICS:
        low, high = fit.intervals[name]
        values_by_name |= {name: getattr(fit, name), f"{name}_low": low, f"{name}_high": high}
    return values_by_name | {"ceiling": fit.ceiling, "floor_hz": fit.floor_hz}


def _summarize_dynamics(scores: Sequence[DynamicsAgreement]) -> dict[str, Any]:
    verdicts = [score.verdict for score in scores]
    return {
        "verdict": min(verdicts, key=VERDICTS.index),
        **{f"{verdict}_count": verdicts.count(verdict) for verdict in VERDICTS},
        **{
            name: np.fmax.reduce([getattr(score, name) for score in scores])
            for name in ("frequency_error", "depth_error", "lag_error_deg")
        },
    }


def _compare_with_seed_spread(values: np.ndarray) -> dict[str, Any]:
    rate, spiking = values.mean(1)
    spread = np.sqrt(values.var(1, ddof=1).mean()) if values.shape[1] > 1 else np.nan
    # The variance of identical values is rounding error, not exactly 0.
    if spread <= 1e-9 * np.abs(values).max():
        spread = 0.0
    gap = (rate - spiking) / spread if spread else np.nan
    return {"rate": rate, "spiking": spiking, "seed_spread": spread, "gap": gap}
