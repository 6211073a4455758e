"""Validated, frozen parameters that state their unit, range, meaning and origin."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, Literal, Self, get_args, get_origin

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PrivateAttr,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic.fields import FieldInfo

from spiking.errors import InputError, create_unknown_name_error
from spiking.units import convert_quantity, get_si_factor, parse_number, parse_value

type Range = tuple[float, float]
MAX_SEED = 2**63 - 1
SCALE_PREFIX, MAX_SCALE_FACTOR = "scale.", 1e6
_OPTIONS = ("seed", "seeds", "form", "input", "from", "out", "jobs", "record", "protocol")


@dataclass(frozen=True)
class ParameterMetadata:
    """A parameter's unit, meaning, origin and range. ``within`` includes both ends."""

    unit: str
    meaning: str
    origin: Literal["published", "calibrated", "chosen"]
    note: str
    within: Range | None
    was: Any = None


def published(value: Any, unit: str, meaning: str, *, source: str, within: Range | None = None) -> Any:
    """Declare a value read in ``source``. ``unit`` is empty for a pure number or a choice."""
    return _create_field(value, ParameterMetadata(unit, meaning, "published", source, within))


def calibrated(
    value: Any, unit: str, meaning: str, *, reason: str, was: Any = None, within: Range | None = None
) -> Any:
    """Declare a value that was tuned. ``was`` is the published value, where there is one."""
    note = reason if was is None else f"Published: {f'{was} {unit}'.strip()}. {reason}"
    return _create_field(value, ParameterMetadata(unit, meaning, "calibrated", note, within, was))


def chosen(value: Any, unit: str, meaning: str, *, within: Range | None = None) -> Any:
    """Declare a value that no source gives and no result was tuned by."""
    return _create_field(value, ParameterMetadata(unit, meaning, "chosen", "", within))


def _create_field(value: Any, metadata: ParameterMetadata) -> FieldInfo:
    field: Any = Field(value)
    field.metadata.append(metadata)
    return field


def validate_integer(name: str, value: Any, minimum: int, maximum: int) -> int:
    """Return an option such as a seed or a count. Raises InputError unless it is in the range."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not minimum <= int(value) <= maximum:
        raise InputError(f"{name}={value!r}: it should be a whole number from {minimum} to {maximum}.")
    return int(value)


def parse_integer_list(name: str, text: str, max_count: int) -> list[int]:
    """Parse text such as ``"1-3,7"``, which is 1, 2, 3 and 7. Repeats are dropped."""
    integers: list[int] = []
    for part in text.split(","):
        ends = re.fullmatch(r"\s*(\d{1,18})\s*(?:-\s*(\d{1,18})\s*)?", part)
        span = range(int(ends[1]), int(ends[2] or ends[1]) + 1) if ends else range(0)
        if not span:
            raise InputError(f"{name} {text!r} is not a list of integers. Write 1-10 or 1,2,5.")
        if len(integers) + len(span) > max_count:
            raise InputError(f"{name} {text!r} is past the limit of {max_count} values. Ask for fewer.")
        integers += span
    return list(dict.fromkeys(integers))


def parse_scale_factor(name: str, value: Any) -> float:
    factor = parse_value(f"{SCALE_PREFIX}{name}", value, "")
    if not 0 <= factor <= MAX_SCALE_FACTOR:
        raise InputError(f"{SCALE_PREFIX}{name}={value!r}: give a factor from 0 to {MAX_SCALE_FACTOR:g}.")
    return factor


def flatten_names(values: Mapping[str, Any]) -> dict[str, Any]:
    """Join nested keys with dots, since TOML reads ``scale.gaba.decay = 2`` as nested tables."""
    flat: dict[str, Any] = {}
    for name, value in values.items():
        nested = flatten_names(value) if isinstance(value, Mapping) else {"": value}
        flat |= {f"{name}.{key}" if key else name: item for key, item in nested.items()}
    return flat


def flatten_scale_factors(overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Turn ``scale={"gaba.decay": 2}`` into ``"scale.gaba.decay": 2``."""
    flat = dict(overrides)
    if isinstance(flat.get("scale"), Mapping):
        flat.update(flatten_names({"scale": flat.pop("scale")}))
    return flat


class Parameters(BaseModel):
    """The base of each experiment's parameters. A field holds a plain number of its declared unit."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    bundles: ClassVar[Mapping[tuple[str, str], Mapping[str, Any]]] = {}
    """The other values that a choice such as ``("size", "full")`` brings, unless they are given too."""

    unperturbed: ClassVar[frozenset[str]] = frozenset({"dt", "duration"})
    """Settings of the protocol and the integration, which ``--perturb`` leaves alone unless it names them."""

    size: Literal["quick", "full"] = chosen("quick", "", "The short or the full-scale run, if they differ.")

    _scale_factors: dict[str, float] = PrivateAttr(default_factory=dict)

    @property
    def scale_factors(self) -> Mapping[str, float]:
        """The ``scale.SELECTOR.ATTRIBUTE`` values that were given, as ``Network.scale`` takes them."""
        return self._scale_factors

    def get_value(self, name: str) -> Any:
        """Return a field or a ``scale.*`` factor."""
        is_factor = name.startswith(SCALE_PREFIX)
        return self._scale_factors[name.removeprefix(SCALE_PREFIX)] if is_factor else getattr(self, name)

    @classmethod
    def get_metadata(cls, name: str) -> ParameterMetadata:
        if name.startswith(SCALE_PREFIX):
            return ParameterMetadata("", "A factor on projections.", "chosen", "", (0, MAX_SCALE_FACTOR))
        return next(item for item in cls.model_fields[name].metadata if isinstance(item, ParameterMetadata))

    @classmethod
    def get_published_values(cls) -> dict[str, str]:
        """Return the published value of each calibrated parameter that has one, as a user would write it."""
        descriptions = {name: cls.get_metadata(name) for name in cls.model_fields}
        return {name: f"{a.was} {a.unit}".strip() for name, a in descriptions.items() if a.was is not None}

    @classmethod
    def resolve(cls, overrides: Mapping[str, Any] | None = None) -> Self:
        """Return the defaults with ``overrides``, which are written with units. Raises InputError."""
        overrides = flatten_scale_factors(overrides or {})
        names = sorted(
            name.removeprefix(SCALE_PREFIX) for name in overrides if str(name).startswith(SCALE_PREFIX)
        )
        factors = {name: parse_scale_factor(name, overrides.pop(SCALE_PREFIX + name)) for name in names}
        for name in overrides:
            if name not in cls.model_fields:
                if name in _OPTIONS:
                    raise InputError(f"{name!r} is not a model's parameter. See --help for its own option.")
                raise create_unknown_name_error("parameter", name, cls.model_fields)
        values: dict[str, Any] = {}
        for (name, choice), bundle in cls.bundles.items():
            if str(overrides.get(name, cls.model_fields[name].default)) == choice:
                values |= bundle
        values |= overrides
        try:
            parameters = cls(**values)
        except ValidationError as error:
            problem = error.errors()[0]
            cause = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
            setting = "".join(f"{name}={values.get(str(name))!r}: " for name in problem["loc"][:1])
            raise InputError(f"{setting}{cause.rstrip('.?')}{'?' if cause[-1] == '?' else '.'}") from None
        parameters._scale_factors = factors
        return parameters

    @field_validator("*", mode="before")
    @classmethod
    def _convert_unit(cls, value: Any, info: ValidationInfo) -> Any:
        name = str(info.field_name)
        is_number = cls.model_fields[name].annotation in (int, float)
        if is_number and isinstance(value, bool):
            raise ValueError("it should be a number")
        if unit := cls.get_metadata(name).unit:
            if np.ndim(value):
                raise ValueError("it should be a single value")
            return convert_quantity(value, unit)
        if hasattr(value, "dim"):
            raise ValueError("it takes no unit")
        return parse_number(value) if is_number and isinstance(value, str) else value

    @field_validator("*", mode="after")
    @classmethod
    def _validate_range(cls, value: Any, info: ValidationInfo) -> Any:
        name = str(info.field_name)
        within = cls.get_metadata(name).within
        if within is not None and not within[0] <= value <= within[1]:
            raise ValueError(f"it is past the limit; give a value from {cls.format_range(name)}")
        return value

    @classmethod
    def format_range(cls, name: str) -> str:
        """Return a parameter's range or choices as text."""
        metadata, annotation = cls.get_metadata(name), cls.model_fields[name].annotation
        if metadata.within is not None:
            return f"{metadata.within[0]:.10g} to {metadata.within[1]:.10g} {metadata.unit}".strip()
        return ", ".join(map(str, get_args(annotation))) if get_origin(annotation) is Literal else ""

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Reject unknown names: pydantic accepts them, so a misspelt control would run the intact model."""
        fields = type(self).model_fields
        for name in (update or {}).keys() - fields.keys():
            raise create_unknown_name_error("parameter", name, fields)
        return super().model_copy(update=update, deep=deep)

    def result_bytes(self) -> float:
        """Estimate the size of a run: 12 bytes for each spike, and 8 for each sample or weight.

        A model overrides this, so that a run too large for the machine is refused before it starts.
        """
        return 0

    def si(self, name: str) -> float:
        """Return a parameter in SI units, as a compiled program takes it."""
        return getattr(self, name) * get_si_factor(self.get_metadata(name).unit)

    def serialize_values(self) -> dict[str, Any]:
        """Return every value with its unit; ``resolve`` reads this back exactly."""
        return {
            name: f"{float(value)!r}".removesuffix(".0") + f" {unit}"
            if (unit := self.get_metadata(name).unit)
            else value
            for name, value in self.model_dump(mode="json").items()
        } | {SCALE_PREFIX + name: factor for name, factor in self._scale_factors.items()}

    def get_overrides(self) -> dict[str, Any]:
        """Return the values that differ from the defaults, except those that follow from a bundle."""
        values, defaults = self.serialize_values(), self.resolve().serialize_values()
        choices = {name: values[name] for name, _ in self.bundles}
        baseline = defaults
        with suppress(InputError):  # the choices may be valid only together with other changes
            baseline = self.resolve(choices).serialize_values() | {name: defaults[name] for name in choices}
        return {name: value for name, value in values.items() if value != baseline.get(name)}

    @classmethod
    def iterate_rows(cls) -> Iterator[tuple[str, str, str, str, str]]:
        """Yield the name, default, range, meaning and origin of each parameter."""
        for name, value in cls.resolve().serialize_values().items():
            metadata = cls.get_metadata(name)
            origin = f"{metadata.origin}: {metadata.note}" if metadata.note else metadata.origin
            yield name, str(value), cls.format_range(name), metadata.meaning, origin
