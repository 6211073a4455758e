"""A Brian2 network compiled once, then run with any seed, duration, state and wiring."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from spiking.compilation import cache
from spiking.compilation.dependencies import get_search_paths
from spiking.compilation.manifest import MANIFEST, get_file_stamp
from spiking.compilation.toolchain import get_toolchain
from spiking.errors import BuildError
from spiking.io.storage.writing import compute_sha256, report_storage_errors
from spiking.progress import track_progress
from spiking.simulation.session import Session


@dataclass
class Timing:
    """Wall seconds of building, CPU seconds of the simulation loop, and whether nothing was compiled."""

    build_s: float = 0.0
    loop_s: float = 0.0
    cached: bool = True


@dataclass(frozen=True)
class Program:
    directory: Path
    manifest: dict[str, Any]
    timing: Timing = field(default_factory=Timing)

    def run(
        self,
        duration: float,
        seed: int | Sequence[int],
        inputs: Mapping[str, ArrayLike],
        outputs: Sequence[str],
    ) -> dict[str, np.ndarray]:
        """Run for ``duration`` seconds from time 0, and return the arrays named in ``outputs``.

        Arrays are named ``object.variable`` and are in SI units; one value fills an array. Besides state,
        ``inputs`` may hold ``defaultclock.dt``, a pathway's ``NAME_pre.delay``, a TimedArray's
        ``NAME.values`` (at its compiled size; past its end the last value holds, as in Brian2), and a
        SpikeGeneratorGroup's ``neuron_index`` and ``_timebins`` (sorted, of any length). Giving a Synapses'
        ``i`` and ``j`` sets its wiring; its other variables then start at zero, and ``N_incoming`` and
        ``N_outgoing`` are not kept up.
        """
        with closing(Session(self)) as session:
            return session.run(duration, seed, inputs, outputs)


def load_program(
    builder: str, structure: Mapping[str, Any] | None = None, timing: Timing | None = None
) -> Program:
    """Return the compiled ``brian2.Network`` that ``"module:function"`` makes from ``structure``.

    The function runs in a process of its own, and only when it, or a module that it imports, has changed.
    So the caller's Brian2 state is never touched, and a cached program never imports Brian2.
    """
    timing = timing or Timing()
    started = time.perf_counter()
    package = find_spec(builder.partition(":")[0].partition(".")[0])
    identity = builder, structure, package and package.origin, __file__, version("brian2")
    key = cache.compute_digest(*identity, get_toolchain().identity, get_search_paths())
    directory = _find_current_entry(key)
    if directory is None:
        with cache.lock_entry("programs", key), track_progress("Compiling"):
            directory = _find_current_entry(key)
            if directory is None:
                built = _generate_program(builder, structure or {})
                timing.cached &= built["cached"]
                cache.write_index("programs", key, built)
                directory = cache.get_root() / "programs" / built["entry"]
    timing.build_s += time.perf_counter() - started
    return Program(directory, json.loads((directory / MANIFEST).read_text()), timing)


def _find_current_entry(key: str) -> Path | None:
    built = cache.read_index("programs", key)
    try:
        directory = cache.get_root() / "programs" / built["entry"]
        is_current = all(
            compute_sha256(Path(path)) == digest for path, digest in built["sources"].items()
        ) and all(get_file_stamp(path) == stamp for path, stamp in built["dependencies"].items())
    except OSError, KeyError, TypeError:
        return None
    return directory if is_current and cache.is_intact(directory) else None


def _generate_program(builder: str, structure: Mapping[str, Any]) -> dict[str, Any]:
    search_path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    with (
        report_storage_errors(tempfile.gettempdir()),
        tempfile.TemporaryDirectory(prefix="spiking-") as scratch,
    ):
        process = subprocess.run(
            [sys.executable, "-m", "spiking.simulation.launcher", builder],
            input=json.dumps(structure),
            cwd=scratch,
            env={
                **os.environ,
                "PYTHONHASHSEED": "0",  # Brian2 iterates over sets, whose order would change the C++
                "PYTHONPATH": search_path,
                "SPIKING_CACHE": str(cache.get_root()),
                "TMPDIR": scratch,
            },
            capture_output=True,
            text=True,
        )
    if process.returncode:
        error = BuildError(f"{builder} did not build: {(process.stdout or process.stderr).strip()[-600:]}")
        error.add_note(process.stderr)
        raise error
    return json.loads(process.stdout.splitlines()[-1])
