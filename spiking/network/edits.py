"""Changes to a network's projections, as data that a run can store and apply again."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from spiking.errors import InputError, UnknownNameError, create_unknown_name_error
from spiking.network.connectivity import Connectivity, parse_connectivity, shuffle_sources
from spiking.network.description import Population, Projection
from spiking.parameters import parse_scale_factor
from spiking.units import parse_value

if TYPE_CHECKING:
    from scipy.sparse import csr_array

TIME_ATTRIBUTES = ("delay", "rise", "decay")
SCALABLE_ATTRIBUTES = ("weight", *TIME_ATTRIBUTES)
ATTRIBUTES = (*SCALABLE_ATTRIBUTES, "connectivity", "receptor", "site", "plastic")
MAX_TIME_S = 100.0

type Populations = Mapping[str, Population]
type Projections = Mapping[str, Projection]


@dataclass(frozen=True, eq=False)
class Edit:
    """One call of a ``Network``'s editing methods."""

    kind: Literal["scale", "remove", "add", "replace", "shuffle"]
    selector: str
    values: Mapping[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        values = {n: v if isinstance(v, str | int | float) else "(array)" for n, v in self.values.items()}
        return " ".join([self.kind, self.selector, *(f"{name}={value}" for name, value in values.items())])


def select_projections(projections: Iterable[Projection], selector: str) -> list[Projection]:
    """Return the projections whose receptor, ``source:target`` or name matches the glob ``selector``."""
    keys = {
        projection: (projection.receptor, projection.pathway, projection.name) for projection in projections
    }
    if not isinstance(selector, str):
        raise InputError(f"A selector is a receptor, 'source:target' or a glob; got {selector!r}.")
    if matches := [each for each, own in keys.items() if any(fnmatchcase(key, selector) for key in own)]:
        return matches
    candidates = dict.fromkeys(own[index] for index in range(3) for own in keys.values())
    raise create_unknown_name_error("receptor or projection", selector, candidates)


def filter_scale_factors(factors: Mapping[str, float], projections: Projections) -> dict[str, float]:
    """Return the factors of ``Network.scale`` that apply to at least one of ``projections``."""
    applicable = {}
    for key, factor in factors.items():
        selector, _, attribute = key.rpartition(".")
        with suppress(UnknownNameError):
            selected = select_projections(projections.values(), selector)
            if any(getattr(projection, attribute) is not None for projection in selected):
                applicable[key] = factor
    return applicable


def apply_edit(
    edit: Edit, populations: Populations, projections: Projections, originals: Projections
) -> tuple[list[Projection], Edit]:
    """Return the edited projections, in their order, and the edit with its values parsed and copied."""
    if edit.kind == "add":
        added = _create_projection(edit, populations, projections, originals)
        return [*projections.values(), added], _record_values(edit, added)
    selected = select_projections(projections.values(), edit.selector)
    match edit.kind:
        case "remove":
            return [projection for projection in projections.values() if projection not in selected], edit
        case "scale":
            factors = {n: parse_scale_factor(f"{edit.selector}.{n}", v) for n, v in edit.values.items()}
            edit = replace(edit, values=factors)
            edited = _scale_projections(edit, selected)
        case "replace":
            edited = [_replace_values(projection, edit.values, populations) for projection in selected]
            edit = _record_values(edit, edited[0])
        case "shuffle":
            edited = [
                _shuffle_projection(projection, index, populations, **edit.values)
                for index, projection in enumerate(selected)
            ]
    return list({**projections, **{projection.name: projection for projection in edited}}.values()), edit


def _record_values(edit: Edit, edited: Projection) -> Edit:
    """Take the values from the result, except names such as ``"all"``, which suit any projection."""
    values = {
        name: value if isinstance(value, str) else getattr(edited, name)
        for name, value in edit.values.items()
    }
    return replace(edit, values=values)


def _scale_projections(edit: Edit, selected: list[Projection]) -> list[Projection]:
    [(attribute, factor)] = edit.values.items()
    if attribute not in SCALABLE_ATTRIBUTES:
        raise InputError(
            f"Cannot scale '{edit.selector}.{attribute}'. End the name with one of: "
            f"{', '.join(SCALABLE_ATTRIBUTES)}."
        )
    scalable = [projection for projection in selected if getattr(projection, attribute) is not None]
    if not scalable:
        raise InputError(
            f"Cannot scale '{edit.selector}.{attribute}': those projections have no {attribute}."
        )
    return [
        _validate_times(replace(projection, **{attribute: getattr(projection, attribute) * factor}))
        for projection in scalable
    ]


def _replace_values(
    projection: Projection, values: Mapping[str, Any], populations: Populations
) -> Projection:
    changes: dict[str, Any] = {}
    for name, value in values.items():
        if name not in ATTRIBUTES:
            raise create_unknown_name_error("attribute of a projection", name, ATTRIBUTES)
        if name in TIME_ATTRIBUTES and getattr(projection, name) is None:
            raise InputError(f"{name}={value!r}: the projection {projection.name!r} has no {name}.")
        if name == "plastic" and value and not projection.plastic:
            raise InputError(f"plastic={value!r}: the model has no learning law for {projection.name!r}.")
        if name == "connectivity":
            shape = populations[projection.source].size, populations[projection.target].size
            value = parse_connectivity(value, shape)
        elif name in SCALABLE_ATTRIBUTES:
            value = parse_value(name, value, projection.unit if name == "weight" else "s")
        changes[name] = bool(value) if name == "plastic" else value
    edited = replace(projection, **changes)
    receptors = populations[edited.target].receptors
    if edited.receptor not in receptors:
        raise create_unknown_name_error(f"receptor of {edited.target}", edited.receptor, receptors)
    if edited.site not in (sites := receptors[edited.receptor]):
        raise create_unknown_name_error(f"{edited.receptor} site of {edited.target}", edited.site, sites)
    return _validate_times(edited)


def _validate_times(projection: Projection) -> Projection:
    for name in TIME_ATTRIBUTES:
        time = getattr(projection, name)
        if time is not None and not (0 < time <= MAX_TIME_S or (name == "delay" and time == 0)):
            raise InputError(
                f"The {name} of {projection.name!r} would be {time:g} s. It must be "
                f"{'from 0' if name == 'delay' else 'above 0, up'} to {MAX_TIME_S:g} s."
            )
    return projection


def _create_projection(
    edit: Edit, populations: Populations, projections: Projections, originals: Projections
) -> Projection:
    """Take the values that the edit omits from the most similar projection with the same receptor."""
    source, _, target = edit.selector.partition(":")
    receptor, sizes = edit.values["receptor"], (populations[source].size, populations[target].size)
    receptors = populations[target].receptors
    if receptor not in receptors:
        raise create_unknown_name_error(f"receptor of {target}", receptor, receptors)
    template = max(
        [*projections.values(), *originals.values()],  # an edit may have removed all of this receptor
        key=lambda each: (each.receptor == receptor, each.target == target, each.source == source),
        default=Projection(source, target, receptor, Connectivity([])),
    )
    tags = {each.tag for each in projections.values() if each.pathway == edit.selector}
    projection = replace(
        template,
        source=source,
        target=target,
        site=template.site if template.site in receptors[receptor] else receptors[receptor][0],
        connectivity=parse_connectivity("one-to-one" if sizes[0] == sizes[1] else "all", sizes),
        plastic=False,
        tag=next(tag for number in count(1) if (tag := f"added-{number}") not in tags) if tags else "",
        source_cells=None,
        details=None,
    )
    return _replace_values(projection, edit.values, populations)


def _shuffle_projection(
    projection: Projection, index: int, populations: Populations, seed: list[int], keep_distance: bool
) -> Projection:
    positions = None
    if keep_distance:
        sources, targets = populations[projection.source].positions, populations[projection.target].positions
        if sources is None or targets is None:
            raise InputError(f"keep_distance=True: the cells of {projection.name!r} have no positions.")
        positions = sources, targets
    stream = [*seed, index] if index else seed
    return replace(
        projection, connectivity=Connectivity(partial(_shuffle_matrix, projection, stream, positions))
    )


def _shuffle_matrix(
    projection: Projection, seed: list[int], positions: tuple[np.ndarray, np.ndarray] | None
) -> csr_array:
    from scipy.sparse import vstack

    matrix, rng = projection.matrix, np.random.default_rng(seed)
    if (cells := projection.source_cells) is None:
        return shuffle_sources(matrix, rng, positions)
    rows = slice(cells.start, cells.stop)
    shuffled = shuffle_sources(matrix[rows], rng, positions and (positions[0][rows], positions[1]))
    return vstack([matrix[: cells.start], shuffled, matrix[cells.stop :]], format="csr")
