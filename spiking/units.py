"""Values that carry units, such as ``500ms`` or ``0.1 mS/cm2``."""

import re
from decimal import Decimal
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np

from spiking.errors import InputError

# Powers of metre, kilogram, second, ampere and degree, and the size in SI units.
_UNITS = {
    ("s", "sec", "second", "seconds"): ((0, 0, 1, 0, 0), 1),
    ("min",): ((0, 0, 1, 0, 0), 60),
    ("Hz", "hz"): ((0, 0, -1, 0, 0), 1),
    ("m",): ((1, 0, 0, 0, 0), 1),
    ("A",): ((0, 0, 0, 1, 0), 1),
    ("V",): ((2, 1, -3, -1, 0), 1),
    ("S",): ((-2, -1, 3, 2, 0), 1),
    ("F",): ((-2, -1, 4, 2, 0), 1),
    ("deg", "°"): ((0, 0, 0, 0, 1), 1),
}
_BY_SYMBOL = {symbol: unit for symbols, unit in _UNITS.items() for symbol in symbols}
_PREFIXES = {"": 0, "k": 3, "c": -2, "m": -3, "u": -6, "µ": -6, "μ": -6, "n": -9, "p": -12}
_FACTOR = re.compile(f"({'|'.join(_PREFIXES)})({'|'.join(_BY_SYMBOL)})" + r"\^?([23])?")
_VALUE = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?)\s*\*?\s*(.*)")


def convert_quantity(value: Any, unit: str) -> float:
    """Return text with a unit, or a Brian2 quantity, as a number of ``unit``. Raises ValueError."""
    expected, expected_size = _parse_unit(unit)
    if hasattr(value, "dim"):
        number = Decimal(repr(float(value)))
        actual, size = _get_powers(value.dim), Decimal(1)
    else:
        parts = _VALUE.fullmatch(str(value).strip())
        if parts is None or parts[2].startswith(","):
            raise ValueError(f"write a number with a decimal point and then its unit, such as 1.5{unit}")
        number = Decimal(parts[1])
        if not parts[2]:
            if number == 0:
                return 0.0
            raise ValueError(f"it needs a unit, such as '{parts[1]} {unit}'")
        try:
            actual, size = _parse_unit(parts[2])
        except ValueError:
            raise ValueError(f"{parts[2]!r} is not a known unit; use {unit} or a multiple of it") from None
    if actual != expected:
        raise ValueError(f"it has the wrong kind of unit; use {unit} or a multiple of it")
    return float(number * size / expected_size)


def convert_array(values: Any, unit: str, stated_unit: str = "") -> np.ndarray:
    """Return read-only numbers of the SI ``unit``. Bare ones are in ``stated_unit``, or else already SI."""
    if isinstance(values, str):
        values, stated_unit = convert_quantity(values, unit) if unit else parse_number(values), ""
    elif isinstance(values, list | tuple) and any(isinstance(v, str) or _has_unit(v) for v in values):
        values = [convert_array(value, unit) for value in values]
    factor = 1.0
    if hasattr(values, "dim"):  # Brian2
        validate_dimension(values.dim, unit)
    elif hasattr(values, "dimensionality"):  # Neo's quantities
        factor = convert_quantity(f"1 {values.dimensionality.string}", unit)
    elif stated_unit and stated_unit != unit:
        factor = convert_quantity(f"1 {stated_unit}", unit)
    array = np.asarray(values, float)
    array = array.view() if factor == 1 else np.asarray(array * factor)
    array.flags.writeable = False
    return array


def parse_share(name: str, value: Any) -> float:
    """Return ``"10%"`` or ``0.1`` as a share between 0 and 1."""
    is_percentage = isinstance(value, str) and value.strip().endswith("%")
    share = parse_value(name, value.strip()[:-1], "") / 100 if is_percentage else parse_value(name, value, "")
    if not 0 < share < 1:
        raise InputError(f"{name}={value!r}: give a percentage between 0% and 100%, such as 10%.")
    return share


def validate_dimension(dimension: Any, unit: str) -> None:
    """Raise ValueError unless a Brian2 dimension is that of ``unit``, or is dimensionless."""
    if not dimension.is_dimensionless and _get_powers(dimension) != _parse_unit(unit)[0]:
        raise ValueError(f"it has the wrong kind of unit; use {unit or 'no unit'}")


def _get_powers(dimension: Any) -> tuple[int, ...]:
    return (*(dimension.get_dimension(name) for name in ("m", "kg", "s", "A")), 0)


def parse_value(name: str, value: Any, unit: str) -> float:
    """Return the argument ``name`` as a finite number of ``unit``, which a bare number is taken to be in."""
    try:
        if isinstance(value, Real) and not isinstance(value, bool):
            number = float(value)
        elif np.ndim(value) == 0 and (isinstance(value, str) or hasattr(value, "dim")):
            number = convert_quantity(value, unit) if unit else parse_number(str(value))
        else:
            raise ValueError("it must be one number" + " or text with a unit" * bool(unit))
        if not np.isfinite(number):
            raise ValueError("it must be finite")
    except (ValueError, OverflowError) as error:
        raise InputError(f"{name}={value!r:.60}: {error}.") from None
    return float(number)


def _has_unit(value: Any) -> bool:
    return hasattr(value, "dimensionality") or (hasattr(value, "dim") and not value.dim.is_dimensionless)


def parse_number(text: str) -> int | float:
    """Parse text such as ``0.5`` or ``1e4``. Raises ValueError with the cause."""
    parts = _VALUE.fullmatch(text.strip())
    if parts is None or parts[2]:
        raise ValueError("write a number without a unit, and with a point for any decimals")
    number = Decimal(parts[1])
    return int(number) if number == int(number) else float(number)


def split_quantity(text: str) -> tuple[Decimal, str] | None:
    """Return the number and the unit of text such as ``"2 ms"``, or None if it starts with no number."""
    parts = _VALUE.fullmatch(text.strip())
    return (Decimal(parts[1]), parts[2]) if parts else None


def get_si_factor(unit: str) -> float:
    """Return the size of one ``unit`` in SI units, which compiled programs use."""
    return float(_parse_unit(unit)[1])


@lru_cache(maxsize=256)
def _parse_unit(unit: str) -> tuple[tuple[int, ...], Decimal]:
    powers, size = np.zeros(5, dtype=int), Decimal(1)
    for position, text in enumerate(part.strip() for part in unit.split("/")):
        if position == 0 and text in ("", "1"):
            continue
        factor = _FACTOR.fullmatch(text)
        if factor is None:
            raise ValueError(f"{unit!r} is not a known unit")
        dimension, base = _BY_SYMBOL[factor[2]]
        power = int(factor[3] or 1) * (-1 if position else 1)
        powers += np.multiply(dimension, power)
        size *= (base * Decimal(10) ** _PREFIXES[factor[1]]) ** power
    return tuple(powers.tolist()), size
