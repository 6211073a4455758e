"""Lookup of hierarchical names, such as ``processing/ecephys/LFP`` or ``rat1.snout``."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations

_MAX_LISTED_NAMES = 24


def match_name(requested: str, names: Sequence[Sequence[str]]) -> list[int]:
    """Return the indices of the best matches among ``names``, each given as its components.

    A match is a run of whole components, never a substring. The whole name takes precedence over its end, and
    that over an inner run. Case and punctuation are ignored only if nothing matches exactly.
    """
    normalizers: list[Callable[[str], str]] = [lambda text: text.strip("/").replace("/", "."), _fold_name]
    for normalize in normalizers:
        matches = [
            ((stop < len(parts), start > 0 or stop < len(parts)), index)
            for index, parts in enumerate(names)
            for start, stop in combinations(range(len(parts) + 1), 2)
            if normalize(".".join(parts[start:stop])) == normalize(requested)
        ]
        if matches:
            best_rank = min(matches)[0]
            return sorted({index for rank, index in matches if rank == best_rank})
    return []


def join_names(names: Sequence[str], max_count: int = _MAX_LISTED_NAMES) -> str:
    """Return the first ``max_count`` names for a message, and the number of the others."""
    return ", ".join(names[:max_count]) + f" and {len(names) - max_count} more" * (len(names) > max_count)


def format_names(names: Iterable[object], max_count: int = _MAX_LISTED_NAMES) -> str:
    """Return what `join_names` does, with each name quoted."""
    return join_names([repr(name) for name in names], max_count)


def _fold_name(name: str) -> str:
    return "".join(re.findall(r"[^\W_]+", name.casefold()))
