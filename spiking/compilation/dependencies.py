"""The headers that a build includes, as the compiler lists them."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from spiking.compilation import cache
from spiking.compilation.toolchain import get_toolchain
from spiking.io.storage.writing import compute_sha256

_SEARCH_PATH_VARIABLES = ("CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH")


def get_search_paths() -> list[str | None]:
    """Return the environment's additions to the compiler's search paths."""
    return [os.environ.get(name) for name in _SEARCH_PATH_VARIABLES]


def compute_header_digests(
    sources: Sequence[str], flags: Sequence[str], project: Path, *, rescan: bool
) -> dict[str, str | None]:
    """Return the digest of each header that ``sources`` include, by a path relative to ``project``.

    The compiler's last list is reused while its files are unchanged. Only ``rescan`` detects a new file
    that shadows one of them.
    """
    toolchain = get_toolchain()
    key = cache.compute_digest(toolchain.identity, list(sources), list(flags), get_search_paths())
    stored_digests = cache.read_index("binaries", key)
    if not rescan and stored_digests and _compute_digests(stored_digests, project) == stored_digests:
        return stored_digests
    arguments = [*flags, "-M", "-MT", "unit", "-xc++", "-"]
    rules = [toolchain.run(arguments, project, source=source) for source in sources]
    digests = _compute_digests((path for rule in rules for path in parse_make_rule(rule)), project)
    if digests != stored_digests:
        cache.write_index("binaries", key, digests)
    return digests


def parse_make_rule(rule: str) -> list[str]:
    """Return the prerequisites of a rule from ``-M``, which escapes spaces, ``#`` and ``$``."""
    words = re.findall(r"(?:\\ |[^ \n])+", rule.partition(":")[2].replace("\\\n", " "))
    return [re.sub(r"\\([ #])|\$(\$)", r"\1\2", word) for word in words]


def _compute_digests(paths: Iterable[str], project: Path) -> dict[str, str | None]:
    files = {path: project / path for path in paths}
    return {path: compute_sha256(file) if file.is_file() else None for path, file in files.items()}
