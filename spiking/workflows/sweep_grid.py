"""The points of a sweep: every combination of the varied parameters' values, checked before any runs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice, product
from math import prod
from typing import Any

import numpy as np

from spiking.errors import InputError
from spiking.parameters import MAX_SEED, Parameters, flatten_scale_factors, validate_integer
from spiking.units import parse_value, split_quantity

MAX_RUNS = 100_000


@dataclass(frozen=True)
class Grid:
    axes: dict[str, list[Any]]
    """Each varied parameter's values, as plain numbers of its unit or as text."""
    units: dict[str, str]
    """Of those that have one."""
    seeds: list[int]
    points: dict[tuple[Any, ...], Parameters | InputError]
    """By a value of each axis. A combination that the model refuses has its reason."""

    @property
    def valid_points(self) -> dict[tuple[Any, ...], Parameters]:
        return {values: point for values, point in self.points.items() if isinstance(point, Parameters)}

    def iterate_samples(self) -> Iterator[tuple[str, Parameters]]:
        """Yield, for each further value of each axis, the axis and a valid point that has it.

        Where it can be, that point is the first one with only this value changed.
        """
        valid = self.valid_points
        for k, name in enumerate(self.axes):
            earliest = {values[k]: point for values, point in reversed(valid.items())}
            del earliest[next(iter(valid))[k]]
            yield from ((name, point) for point in earliest.values())

    def get_fixed_values(self) -> dict[str, Any]:
        """Return the parameters that are the same at every point, as a user writes them."""
        first, *others = (point.serialize_values() for point in self.valid_points.values())
        return {
            name: value
            for name, value in first.items()
            if name not in self.axes and all(other[name] == value for other in others)
        }


def create_point_grid(
    parameters: Parameters, points: Sequence[Mapping[str, float]], seeds: list[int]
) -> Grid:
    """Return a grid of listed points. Each changes the same parameters, to plain numbers of their units."""
    base, names = parameters.serialize_values(), list(points[0])
    units = {name: unit for name in names if (unit := parameters.get_metadata(name).unit)}
    resolved: dict[tuple[Any, ...], Parameters | InputError] = {}
    for point in points:
        changes = {
            name: f"{value!r} {units[name]}" if name in units else value for name, value in point.items()
        }
        try:
            resolved[tuple(point.values())] = parameters.resolve(base | changes)
        except InputError as error:
            resolved[tuple(point.values())] = error
    return Grid({name: [point[name] for point in points] for name in names}, units, seeds, resolved)


def create_grid(
    parameters: type[Parameters],
    overrides: Mapping[str, Any],
    vary: Mapping[str, Any],
    seeds: Iterable[int],
    inherited: Mapping[str, Any],
    check_size: Callable[[Parameters], object],
) -> Grid:
    """Resolve every combination over ``inherited``. A value that fails in all of them is refused."""
    if not isinstance(vary, Mapping):
        raise InputError(f"vary={vary!r}: it should map names to values, as in {{'duration': ['1s', '2s']}}.")
    vary = flatten_scale_factors(vary)
    for name in vary.keys() & overrides.keys():
        raise InputError(f"{name!r} is both set and varied. Leave one out.")
    requested = {
        name: _list_values(name, _parse_values(name, values) if isinstance(values, str) else values)
        for name, values in vary.items()
    }
    seeds = [validate_integer("seed", seed, 0, MAX_SEED) for seed in _list_values("seeds", seeds)]
    seeds = list(dict.fromkeys(seeds))
    if (run_count := prod(map(len, requested.values())) * len(seeds)) > MAX_RUNS:
        raise InputError(
            f"This sweep has {run_count:,} runs, past the limit of {MAX_RUNS:,}. Give fewer values or seeds."
        )

    points: dict[tuple[int, ...], Parameters | InputError] = {}
    resolved: dict[str, dict[int, Any]] = {name: {} for name in requested}
    for indices in product(*(range(len(values)) for values in requested.values())):
        selection = dict(zip(requested, indices, strict=True))
        try:
            point = parameters.resolve(
                {**inherited, **overrides, **{n: requested[n][k] for n, k in selection.items()}}
            )
            check_size(point)
        except InputError as error:
            points[indices] = error
            continue
        points[indices] = point
        for name, index in selection.items():
            resolved[name][index] = point.get_value(name)
    for indices, result in points.items():
        is_unresolved = any(
            index not in resolved[name] for name, index in zip(requested, indices, strict=True)
        )
        if isinstance(result, InputError) and (not indices or is_unresolved):
            raise result

    return Grid(
        axes={
            name: list(dict.fromkeys(values[k] for k in sorted(values))) for name, values in resolved.items()
        },
        units={name: unit for name in requested if (unit := parameters.get_metadata(name).unit)},
        seeds=seeds,
        points={
            tuple(resolved[name][k] for name, k in zip(requested, indices, strict=True)): result
            for indices, result in points.items()
        },
    )


def _parse_values(name: str, text: str) -> Iterator[str]:
    """Yield the items of a comma-separated list, with each range ``START:STOP:STEP`` expanded."""
    for item in text.split(","):
        parts = [split_quantity(part) for part in item.split(":")]
        quantities = [part for part in parts if part]
        if len(parts) == 1 or len(quantities) < len(parts):
            yield item
        elif len(parts) == 3:
            yield from _expand_range(f"{name}={item.strip()!r}", quantities)
        else:
            raise InputError(f"{name}={item.strip()!r}: write a range as START:STOP:STEP, such as 0:1:0.25.")


def _expand_range(setting: str, quantities: list[tuple[Decimal, str]]) -> Iterator[str]:
    """Include the stop if a step lands on it. A number without a unit has the first unit that is given."""
    unit = next((unit for _, unit in quantities if unit), "")
    start, stop, step = (
        Decimal(repr(parse_value(setting, f"{number} {own}", unit))) if own and own != unit else number
        for number, own in quantities
    )
    if not step or (stop - start) / step < 0:
        raise InputError(f"{setting}: the step must lead from the start to the stop.")
    for index in range(min(int((stop - start) / step), MAX_RUNS) + 1):
        yield f"{(start + index * step).normalize():f} {unit}".strip()


def _list_values(name: str, values: Any) -> list[Any]:
    listed = list(islice(values, MAX_RUNS + 1)) if np.iterable(values) else []
    if not listed or isinstance(values, str):
        raise InputError(f"{name}={values!r}: it should be a list of one or more values.")
    if len(listed) > MAX_RUNS:
        raise InputError(f"{name} has more values than the limit of {MAX_RUNS:,} runs. Give fewer.")
    return [value.strip() if isinstance(value, str) else value for value in listed]
