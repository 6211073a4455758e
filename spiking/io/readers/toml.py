"""Reads a user's TOML file."""

import tomllib
from pathlib import Path
from typing import Any

from spiking.errors import InputError


def read_toml(path: Path, max_megabytes: int, content_description: str) -> dict[str, Any]:
    with path.open("rb") as file:
        content = file.read(max_megabytes * 10**6 + 1)
    if len(content) > max_megabytes * 10**6:
        raise InputError(
            f"{str(path)!r} is past the limit of {max_megabytes} MB. Give a TOML file of "
            f"{content_description}."
        )
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{str(path)!r} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        advice = 'Put a value with a unit in quotes: duration = "500 ms".'
        raise InputError(f"{str(path)!r} is not valid TOML: {error}. {advice}") from None
