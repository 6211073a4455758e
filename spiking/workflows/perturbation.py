"""Draws parameters around their values, as a Latin hypercube."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from spiking.claims import Claim
from spiking.errors import InputError, create_unknown_name_error
from spiking.job import Job
from spiking.parameters import SCALE_PREFIX, Parameters, validate_integer
from spiking.registry import find_model, list_model_names
from spiking.units import parse_share
from spiking.workflows.sweep_grid import MAX_RUNS, Grid, create_point_grid

DEFAULT_SAMPLE_COUNT = 64
SIGNIFICANT_DIGITS = 6


@dataclass(frozen=True, eq=False)
class Perturbation:
    share: float
    names: Sequence[str]
    factors: np.ndarray
    """Draws x ``names``, from ``1 - share`` to ``1 + share``."""
    claims: Sequence[Claim]
    """Those that have a check on this experiment."""

    def draw_points(self, parameters: Parameters) -> list[dict[str, float]]:
        """Return each draw's values around ``parameters``, limited to their ranges."""
        limits = np.array([parameters.get_metadata(name).within or (-np.inf, np.inf) for name in self.names])
        values = self.factors * [get_free_value(parameters, name) for name in self.names]
        rounded = np.vectorize(lambda value: float(f"{value:.{SIGNIFICANT_DIGITS}g}"))(values)
        return [dict(zip(self.names, row, strict=True)) for row in rounded.clip(*limits.T).tolist()]

    def iterate_samples(self, parameters: Parameters) -> Iterator[tuple[str, Parameters]]:
        """Yield each name, with ``parameters`` in which it alone has the value of the first draw."""
        for name, value in self.draw_points(parameters)[0].items():
            for point in create_point_grid(parameters, [{name: value}], []).valid_points.values():
                yield name, point

    def create_grid(self, parameters: Parameters, seeds: list[int]) -> Grid:
        grid = create_point_grid(parameters, self.draw_points(parameters), seeds)
        if not grid.valid_points:
            raise InputError(
                f"Every draw is refused. Choose parameters with --free. {next(iter(grid.points.values()))}"
            )
        return grid


def create_perturbation(
    job: Job[Any],
    share: str | float,
    sample_count: int | None,
    free: str | Sequence[str] | None,
    claims: str | None,
    seed_count: int,
) -> Perturbation:
    from SALib.sample import latin

    fraction = parse_share("perturb", share)
    sample_count = DEFAULT_SAMPLE_COUNT if sample_count is None else sample_count
    sample_count = validate_integer("samples", sample_count, 1, MAX_RUNS // seed_count)
    names = _select_parameters(job.parameters, [free] if isinstance(free, str) else free)
    for name in names:
        if name.startswith(SCALE_PREFIX):  # refuses a selector that matches nothing
            job.build_network().scale({name.removeprefix(SCALE_PREFIX): 1})
    problem = {"num_vars": len(names), "names": names, "bounds": [[1 - fraction, 1 + fraction]] * len(names)}
    factors = latin.sample(problem, sample_count, seed=np.random.default_rng(0))
    return Perturbation(fraction, names, factors, _select_claims(job, claims))


def draw_calibrated_values(parameters: Parameters, share: float, seed: int) -> dict[str, Any]:
    """Return ``parameters`` as overrides, with each calibrated one drawn uniformly within ``share``."""
    names = _select_parameters(parameters, ["calibrated"])
    factors = np.random.default_rng(seed).uniform(1 - share, 1 + share, (1, len(names)))
    [point] = Perturbation(share, names, factors, ()).draw_points(parameters)
    return parameters.model_copy(update=point).serialize_values()


def get_free_value(parameters: Parameters, name: str) -> float:
    """Return a parameter's value. A ``scale.*`` factor that was not given is 1."""
    if name.startswith(SCALE_PREFIX):
        return parameters.scale_factors.get(name.removeprefix(SCALE_PREFIX), 1.0)
    return getattr(parameters, name)


def _select_parameters(parameters: Parameters, patterns: Sequence[str] | None) -> list[str]:
    fields = type(parameters).model_fields
    candidates = [
        name for name, field in fields.items() if field.annotation is float and getattr(parameters, name)
    ]
    if patterns is None:
        factors = [SCALE_PREFIX + name for name, factor in parameters.scale_factors.items() if factor]
        names = [name for name in candidates if name not in parameters.unperturbed] + factors
    else:
        names = [name for pattern in patterns for name in _match_parameters(parameters, pattern, candidates)]
    if not names:
        raise InputError("There is no continuous, non-zero parameter to draw. Name one with --free.")
    return list(dict.fromkeys(names))


def _match_parameters(parameters: Parameters, pattern: str, candidates: Sequence[str]) -> list[str]:
    if pattern in candidates or pattern.startswith(SCALE_PREFIX):
        return [pattern]
    if pattern in type(parameters).model_fields:
        raise InputError(f"Cannot draw {pattern!r} around its value: it is 0, or is not continuous.")
    matches = [
        name
        for name in candidates
        if fnmatchcase(name, pattern)
        or (parameters.get_metadata(name).origin == pattern and name not in parameters.unperturbed)
    ]
    if not matches:
        raise create_unknown_name_error("parameter to draw", pattern, candidates)
    return matches


def _select_claims(job: Job[Any], pattern: str | None) -> list[Claim]:
    """No claim is about a user's own protocol, input or edited network."""
    name = job.experiment.name
    model, is_packaged = name.partition(".")[0], not (job.protocol or job.input or job.edits)
    claims = [
        claim
        for claim in (find_model(model).claims if is_packaged and model in list_model_names() else ())
        if any(setup.experiment == name for check in claim.checks for setup in check.runs)
    ]
    selected = [claim for claim in claims if pattern is None or fnmatchcase(claim.id, pattern)]
    if pattern and not selected:
        raise create_unknown_name_error("claim of these runs", pattern, [claim.id for claim in claims])
    return selected
