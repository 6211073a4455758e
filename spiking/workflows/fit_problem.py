"""What a fit searches, and what it minimises."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf, isfinite
from numbers import Real
from typing import Any

import numpy as np

from spiking.errors import InputError, create_unknown_name_error
from spiking.parameters import SCALE_PREFIX, Parameters
from spiking.units import parse_value, split_quantity
from spiking.workflows.perturbation import get_free_value

DEFAULT_RANGE_FACTOR = 4
SIGNIFICANT_DIGITS = 4
UNDEFINED_ERROR = 10.0
"""The relative error of a metric that could not be measured, and the largest that any metric counts for."""

type Interval = str | float | Sequence[str | float | None]
"""``"LOW:HIGH"``, or a pair."""


@dataclass(frozen=True)
class Target:
    metric: str
    low: float
    high: float

    def __str__(self) -> str:
        if self.low == self.high:
            return f"{self.low:g}"
        if isfinite(self.low) and isfinite(self.high):
            return f"{self.low:g} to {self.high:g}"
        return f"at least {self.low:g}" if isfinite(self.low) else f"at most {self.high:g}"

    def compute_error(self, value: object) -> float:
        """Return the distance from the target, relative to its nearest end. Absolute if that end is 0."""
        if not isinstance(value, Real):
            return UNDEFINED_ERROR
        nearest = min(max(float(value), self.low), self.high)
        error = abs(float(value) - nearest) / (abs(nearest) or 1)
        # Above 1 it saturates smoothly, so that a far value still beats an undefined one and shows the way.
        return error if error <= 1 else UNDEFINED_ERROR * error / (error + UNDEFINED_ERROR - 1)


@dataclass(frozen=True)
class FreeParameter:
    """Its range maps to 0 to 1, logarithmically if it is positive."""

    name: str
    start: float
    low: float
    high: float
    unit: str
    is_integer: bool

    def encode(self, value: float) -> float:
        transform = np.log if self.low > 0 else np.asarray
        return float(np.interp(transform(max(value, self.low)), transform([self.low, self.high]), [0, 1]))

    def decode(self, position: float) -> float:
        span = self.high - self.low
        value = self.low * (self.high / self.low) ** position if self.low > 0 else self.low + position * span
        if self.is_integer:
            return int(np.clip(round(value), np.ceil(self.low), np.floor(self.high)))
        return min(max(float(f"{value:.{SIGNIFICANT_DIGITS}g}"), self.low), self.high)


def parse_targets(targets: Mapping[str, Interval]) -> list[Target]:
    if not isinstance(targets, Mapping):
        raise InputError(
            f"targets must map metrics to values, as in {{'match.peak_hz': 45}}; got {targets!r}."
        )
    return [Target(metric, *_parse_interval(metric, value, "")) for metric, value in targets.items()]


def parse_free_parameters(
    parameters: Parameters, free: str | Sequence[str] | Mapping[str, Interval | None]
) -> list[FreeParameter]:
    intervals = (
        free if isinstance(free, Mapping) else dict.fromkeys([free] if isinstance(free, str) else free)
    )
    if not intervals:
        raise InputError("Name at least one parameter to search, with --free.")
    return [_parse_free_parameter(parameters, name, interval) for name, interval in intervals.items()]


def _parse_free_parameter(parameters: Parameters, name: str, interval: Interval | None) -> FreeParameter:
    fields = type(parameters).model_fields
    numeric = [name for name, field in fields.items() if field.annotation in (int, float)]
    if name not in numeric and not str(name).startswith(SCALE_PREFIX):
        raise create_unknown_name_error("numeric parameter", name, numeric)
    metadata, start = parameters.get_metadata(name), get_free_value(parameters, name)
    minimum, maximum = metadata.within or (-inf, inf)
    if interval is not None:
        low, high = _parse_interval(name, interval, metadata.unit)
        if any(isfinite(end) and not minimum <= end <= maximum for end in (low, high)):
            raise InputError(
                f"{name}={interval!r}: it is past the limits of {minimum:g} to {maximum:g} {metadata.unit}."
            )
    else:
        low, high = (
            sorted([start / DEFAULT_RANGE_FACTOR, start * DEFAULT_RANGE_FACTOR]) if start else (-inf, inf)
        )
    low, high = max(low, minimum), min(high, maximum)
    if not (low < high and isfinite(high - low)):
        raise InputError(f"{name} needs a range to search. Write {name}=LOW:HIGH.")
    return FreeParameter(
        name, start, low, high, metadata.unit, name in fields and fields[name].annotation is int
    )


def _parse_interval(name: str, value: Any, unit: str) -> tuple[float, float]:
    """One value is both ends, and an empty end is open. A unit on the upper end serves both."""
    ends = value.split(":") if isinstance(value, str) else list(value) if np.ndim(value) else [value]
    if len(ends) > 2 or all(end is None or str(end).strip() == "" for end in ends):
        raise InputError(f"{name}={value!r}: give a value, or a range such as 30:70.")
    if (
        isinstance(value, str)
        and (low_end := split_quantity(ends[0]))
        and (high_end := split_quantity(ends[-1]))
    ):
        ends[0] = f"{low_end[0]} {low_end[1] or high_end[1]}"
    low, high = (
        open_end if end is None or str(end).strip() == "" else parse_value(name, end, unit)
        for end, open_end in ((ends[0], -inf), (ends[-1], inf))
    )
    if low > high:
        raise InputError(f"{name}={value!r}: the lower end must come first.")
    return low, high
