"""Errors that the command line shows as one line, without a traceback."""

import os
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class SpikingError(Exception):
    """A failure whose message names the cause and the remedy."""


class InputError(SpikingError, ValueError):
    """A value, name or file from the user cannot be used."""


class UnknownNameError(InputError, KeyError):
    """A name that is not among the known ones. The message suggests the nearest."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would put the message in quotes


class BuildError(SpikingError, RuntimeError):
    """There is no working compiler, or the generated code did not compile."""


class SimulationError(SpikingError, RuntimeError):
    """A compiled run stopped early, lost an input or left non-finite state."""


def validate_path(name: str, value: object, content: str) -> Path:
    """Return the argument ``name`` as a path. ``content`` describes what the path should point to."""
    if not isinstance(value, str | os.PathLike):
        raise InputError(
            f"{name} must be the path of {content}; got an object of type {type(value).__name__}."
        )
    return Path(value)


def create_unknown_name_error(kind: str, name: object, known: Iterable[str]) -> UnknownNameError:
    """Return the error for a misspelt name, which suggests the nearest of ``known``."""
    choices = list(known)
    by_lower_case = {choice.lower(): choice for choice in choices}
    if nearest := get_close_matches(str(name).lower(), by_lower_case, n=1):
        return UnknownNameError(f"Unknown {kind} {name!r}. Did you mean {by_lower_case[nearest[0]]!r}?")
    listed = ", ".join(choices[:12]) + (", ..." if len(choices) > 12 else "")
    advice = f"Choose from: {listed}." if choices else "There is none to choose from."
    return UnknownNameError(f"Unknown {kind} {name!r}. {advice}")
