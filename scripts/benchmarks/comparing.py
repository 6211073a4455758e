"""Builds a workload on several simulators, in directories that can be reused, and times their loops."""

import hashlib
import json
import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from measuring import measure_command

ROOT = Path(__file__).absolute().parents[2]
TUNED, STOCK, REFERENCE = "resonant-spikes", "stock Brian2", "reference checkout"
ROUND_COUNT = 3
SINGLE_ROUND_S = 10
"""A loop that takes longer than this is timed once."""
NEGLIGIBLE_SCALE = 0.001


@dataclass(frozen=True)
class Simulator:
    create_command: Callable[[float], Sequence[object]]
    """Return the command for a fraction of the workload's duration. It prints ``loop_cpu_s`` in JSON."""
    binary_sources: Sequence[Path] = ()
    """For a script that builds a Brian2 binary in ``project``, the files that define the network.

    The binary is rerun without the script, and is rebuilt when one of these files changes.
    """
    checkout: Path = ROOT
    """The directory from which ``spiking`` and ``networks`` are imported."""


class Build:
    """One simulator's build of one workload, with the measurements that its directory stores."""

    def __init__(self, simulator: Simulator, directory: Path, reuse: bool):
        """Build in ``directory``, unless ``reuse`` is set and it holds a build of the same sources."""
        self.simulator, self.directory = simulator, directory
        self.record_path = directory / "build.json"
        self.timings: list[dict] = []
        digest = hashlib.sha256(
            f"{version('brian2')} {simulator.checkout == ROOT or simulator.checkout}".encode()
        )
        for path in simulator.binary_sources:
            digest.update(path.read_bytes())
        self.record = json.loads(self.record_path.read_text()) if reuse and self.record_path.exists() else {}
        if self.record.get("digest") != digest.hexdigest():
            shutil.rmtree(directory, ignore_errors=True)
            directory.mkdir(parents=True)
            cold_s, usage = self.measure_start()
            self.record = {"digest": digest.hexdigest(), "cold_s": cold_s, "printed": usage.output}
            self.save_record()

    def save_record(self):
        self.record_path.write_text(json.dumps(self.record))

    def measure_script(self, scale):
        variables = {"PYTHONPATH": str(self.simulator.checkout)}
        return measure_command(self.simulator.create_command(scale), self.directory, variables)

    def measure_start(self):
        """Return the script's CPU time without its loop, and its resource usage."""
        if not self.simulator.binary_sources:
            usage = self.measure_script(NEGLIGIBLE_SCALE)
            return usage.cpu_s, usage
        usage = self.measure_script(1.0)  # another duration would need another compilation
        return usage.cpu_s - usage.output["loop_cpu_s"], usage

    def measure_loop(self):
        """Time the loop once. The first call after a cold build also measures the warm start."""
        usage = None
        if "warm_s" not in self.record:
            self.record["warm_s"], usage = self.measure_start()
            self.record["peak_mb"] = usage.peak_mb
            self.save_record()
        if not self.simulator.binary_sources:
            usage = self.measure_script(1.0)
            self.record["printed"] = usage.output
        elif usage is None:
            usage = measure_binary(self.directory)
        self.record["peak_mb"] = max(self.record["peak_mb"], usage.peak_mb)
        self.timings.append(usage.output)

    def get_result(self):
        return {key: value for key, value in self.record.items() if key != "digest"} | {
            "loops_s": [timing["loop_cpu_s"] for timing in self.timings],
            "setups_s": [timing["setup_cpu_s"] for timing in self.timings if "setup_cpu_s" in timing],
        }


def measure_binary(directory):
    """Rerun the Brian2 binary that a script built in ``directory``."""
    return measure_command(["./main", "--results_dir", "results/"], directory / "project")


def create_builds(simulators: dict[str, Simulator], directory: Path) -> dict[str, Build]:
    """Return a build for each simulator. Only this package's is never reused."""
    return {
        name: Build(simulator, directory / re.sub(r"\W+", "-", name.lower()), reuse=name != TUNED)
        for name, simulator in simulators.items()
    }


def compare_simulators(
    simulators: dict[str, Simulator], directory: Path, reference: Path | None = None
) -> dict[str, dict]:
    """Return each simulator's build times, loop times and memory. Their loop measurements are interleaved.

    The builds are kept in ``directory``. ``reference`` is a second checkout to time beside this one.
    """
    if reference:  # it runs first, so that this checkout writes the output files that a workload reads
        simulators = {REFERENCE: replace(simulators[TUNED], checkout=reference)} | simulators
    builds = create_builds(simulators, directory)
    for _ in range(ROUND_COUNT):
        for build in builds.values():
            if not build.timings or build.timings[0]["loop_cpu_s"] <= SINGLE_ROUND_S:
                build.measure_loop()
    return {name: build.get_result() for name, build in builds.items()}
