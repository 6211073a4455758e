"""Measures the time and memory of benchmark commands. Times are CPU seconds, summed over processes."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

# A process inherits its parent's peak memory, so a small parent starts each command.
LAUNCHER_SCRIPT = """
import os, sys
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\\n{usage.ru_utime + usage.ru_stime} {usage.ru_maxrss / 1024}")
sys.exit(status != 0)
"""


@dataclass
class ResourceUsage:
    cpu_s: float
    peak_mb: float
    output: dict
    """The union of the JSON objects that the command printed, one to a line."""


def measure_command(
    command: Sequence[object], directory: Path, variables: Mapping[str, str] | None = None
) -> ResourceUsage:
    """Run ``command`` in ``directory``, which also holds the build cache, with environment ``variables``."""
    path = f"{Path(str(command[0])).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {"SPIKING_CACHE": str(directory / "cache"), "PATH": path, "OMP_NUM_THREADS": "1"}
    with tempfile.TemporaryFile("w+") as output:
        status = subprocess.call(
            [sys.executable, "-S", "-c", LAUNCHER_SCRIPT, *map(str, command)],
            cwd=directory,
            env={**os.environ, **environment, **(variables or {})},
            stdout=output,
            stderr=output,
        )
        output.seek(0)
        lines = output.read().splitlines()
    if status:
        raise RuntimeError("\n".join([f"{command} failed:", *lines[-20:]]))
    records = [json.loads(line) for line in lines if line.startswith('{"')]
    cpu_s, peak_mb = map(float, lines[-1].split())
    return ResourceUsage(cpu_s, peak_mb, {key: value for record in records for key, value in record.items()})
