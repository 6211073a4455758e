"""A claim is one finding, with a criterion and a control that removes the effect."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, Literal

from spiking.errors import create_unknown_name_error
from spiking.signals import Metrics

type ClaimResult = dict[str, Any]
"""A claim's entry in ``claims.json``."""

type ClaimKind = Literal["verification", "fitted", "predicted"]
KIND_DESCRIPTIONS: Mapping[str | None, str] = {
    "predicted": "Neither the result nor its control took part in calibration",
    "fitted": "The result, or its control, took part in calibration",
    "verification": "Tests the code against a closed form, an identity or another implementation",
    None: "The claim declares no kind",
}

_RELATIONS = {"at least": operator.ge, "above": operator.gt, "at most": operator.le, "below": operator.lt}


@dataclass(frozen=True)
class Criterion:
    limits: tuple[tuple[str, float], ...]

    def is_met_by(self, value: float | None) -> bool:
        return value is not None and all(
            _RELATIONS[relation](value, limit) for relation, limit in self.limits
        )

    def __str__(self) -> str:
        if len(self.limits) == 2 and self.limits[0][1] == self.limits[1][1]:
            return f"exactly {self.limits[0][1]:g}"
        return " and ".join(f"{relation} {limit:g}" for relation, limit in self.limits)


def at_least(limit: float) -> Criterion:
    """Return the criterion that a value is at least ``limit``."""
    return Criterion((("at least", limit),))


def above(limit: float) -> Criterion:
    """Return the criterion that a value is above ``limit``."""
    return Criterion((("above", limit),))


def at_most(limit: float) -> Criterion:
    """Return the criterion that a value is at most ``limit``."""
    return Criterion((("at most", limit),))


def below(limit: float) -> Criterion:
    """Return the criterion that a value is below ``limit``."""
    return Criterion((("below", limit),))


def between(low: float, high: float) -> Criterion:
    """Return the criterion that a value is from ``low`` to ``high``, inclusive."""
    return Criterion((("at least", low), ("at most", high)))


@dataclass(frozen=True)
class Setup:
    """A run without its seed. Claims that name equal setups share the run."""

    experiment: str
    given: Mapping[str, Any] = field(default_factory=dict)
    form: str | None = None
    start: Setup | None = None
    """The run, at the same seed, whose learned weights this one starts from."""
    compared_over: int = 0
    """If not 0, the metrics are those of ``spiking compare`` with this many trials."""
    perturbation: float = 0
    """Each calibrated parameter is multiplied by a factor within this share of 1, drawn from the seed."""

    def but(self, **given: Any) -> Setup:
        """Return a copy with these parameters changed."""
        return replace(self, given={**self.given, **given})


type Measured = Callable[[Setup, int], Metrics | None]
"""Gives the metrics of a setup at a seed, or None if that run failed."""


@dataclass(frozen=True)
class Check:
    """One number for each seed, and the criterion that each must meet."""

    what: str
    """The number in words, with its unit."""
    setups: Setup | Sequence[Setup]
    value: str | Callable[..., Any]
    """A metric's name, or a function of each setup's metrics in turn."""
    criterion: Criterion
    on_mean: bool = False
    """Judge the mean over seeds, not each seed."""

    @property
    def runs(self) -> Sequence[Setup]:
        return [self.setups] if isinstance(self.setups, Setup) else self.setups

    def evaluate(self, metrics: Measured, seeds: Sequence[int], min_share: float = 1) -> dict[str, Any]:
        """Return the check's entry in ``claims.json``. It must hold on ``min_share`` of the seeds."""
        values = [self._compute_value([metrics(setup, seed) for setup in self.runs]) for seed in seeds]
        defined_values = [value for value in values if value is not None]
        mean = fmean(defined_values) if len(defined_values) == len(values) else None
        is_met = [self.criterion.is_met_by(value) for value in values]
        scope = "on each seed" if min_share == 1 else f"on {min_share:.0%} of the seeds"
        return {
            "measure": self.what,
            "value": mean,
            "values": values,
            "seeds_met": sum(is_met),
            "criterion": f"{self.criterion}, {'in the mean' if self.on_mean else scope}",
            "passed": self.criterion.is_met_by(mean) if self.on_mean else fmean(is_met) >= min_share,
        }

    def _compute_value(self, metrics: Sequence[Any]) -> float | None:
        if None in metrics:
            return None
        try:
            value: Any = metrics[0][self.value] if isinstance(self.value, str) else self.value(*metrics)
            return float(value) if math.isfinite(value) else None
        except TypeError, ZeroDivisionError:  # arithmetic on a measure that was undefined
            return None


@dataclass(frozen=True)
class Claim:
    """One finding: its statement and source, the checks that test it, and a control."""

    id: str
    statement: str
    source: str
    checks: Sequence[Check]
    """All must hold. The first gives the claim's value."""
    control: Check
    """The manipulation that removes the effect, with the criterion for its being gone."""
    seeds: Sequence[int] = range(1, 11)
    """Used unless others are asked for. Calibration uses seeds from 101 up."""
    published: str | None = None
    kind: ClaimKind | None = None
    """What a pass is evidence of: see ``KIND_DESCRIPTIONS``."""
    min_share: float = 1
    """The share of the seeds on which all checks must hold together, and on which the control must."""

    def __post_init__(self) -> None:
        if self.kind not in KIND_DESCRIPTIONS:
            raise create_unknown_name_error(
                f"kind of claim {self.id}", self.kind, filter(None, KIND_DESCRIPTIONS)
            )

    def evaluate(self, metrics: Measured, seeds: Sequence[int]) -> ClaimResult:
        checks = [check.evaluate(metrics, seeds, self.min_share) for check in self.checks]
        control = self.control.evaluate(metrics, seeds, self.min_share)
        is_met = [
            all(
                check.on_mean or check.criterion.is_met_by(result["values"][index])
                for check, result in zip(self.checks, checks, strict=True)
            )
            for index in range(len(seeds))
        ]
        return {
            "id": self.id,
            "kind": self.kind,
            "statement": self.statement,
            "source": self.source,
            "published": self.published,
            "value": checks[0]["value"],
            "criterion": f"{checks[0]['measure']}: {checks[0]['criterion']}",
            "seeds": list(seeds),
            "seeds_met": sum(is_met),
            "passed": fmean(is_met) >= self.min_share and all(each["passed"] for each in [*checks, control]),
            "checks": checks,
            "control": control,
        }
