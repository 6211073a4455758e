"""Times each workload on this device and on other simulators, and writes results/benchmarks.md.

Workloads that are not named keep their measurements in results/benchmarks.json. Two processes may run at once
on different workloads, except `threads`, which needs two idle cores.
"""

import argparse
import json
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

import gridplacemap
import pglissom
from comparing import REFERENCE, ROOT, STOCK, TUNED, Simulator, compare_simulators, measure_binary
from filelock import FileLock
from measuring import measure_command
from page import OUTSIDE_LOOP, SMALL_NETWORK, compute_speedup, format_page
from suite import ANNARCHY, HELD_OUT_NETWORKS, NEST, NETWORKS, PEER_SCRIPTS

BASELINES = ROOT / "scripts" / "baselines"
OTHER_MODELS = ("integrate_and_fire", "stdp", "adaptive", "stochastic", "gap_junctions", "multi_compartment")
OPTIONAL_WORKLOADS = {"smart-per-population"}
"""These run only when they are named. The stock build of this one takes over four minutes."""


def create_brian_simulator(device, script, *arguments, sources=()):
    return Simulator(
        lambda scale: [sys.executable, BASELINES / script, device, "project", *arguments, scale],
        [BASELINES / script, BASELINES / "devices.py", *sources],
    )


def create_device_simulators(script, *arguments, sources=()):
    return {
        name: create_brian_simulator(device, script, *arguments, sources=sources)
        for name, device in [(TUNED, "spiking"), (STOCK, "cpp_standalone")]
    }


def create_peer_simulator(peers_python, script, *arguments):
    return Simulator(lambda scale: [peers_python, BASELINES / script, *arguments, scale])


def add_accuracy(results, format_accuracy):
    return {
        name: result | {"accuracy": format_accuracy(result["printed"])} for name, result in results.items()
    }


def format_spike_count(output):
    return f"{output['spikes']:,} spikes" + (f"; {output['check']:.7g}" if "check" in output else "")


def create_classic_simulators(name, peers_python):
    modules = ["held_out.py", "column.py"] if name in HELD_OUT_NETWORKS else ["tuning.py"]
    simulators = create_device_simulators(
        "classic/run.py", name, sources=[BASELINES / "classic" / module for module in modules]
    )
    for peer in NETWORKS[name].peers if peers_python else ():
        simulators[peer] = create_peer_simulator(peers_python, f"peers/{PEER_SCRIPTS[peer]}", name)
    return simulators


def benchmark_classic_network(name, peers_python, compare):
    return add_accuracy(compare(create_classic_simulators(name, peers_python)), format_spike_count)


def benchmark_hodgkin_huxley(peers_python, compare):
    simulators = create_device_simulators("brette_hh.py")
    if peers_python:
        for name, flags in [("ANNarchy", "default"), (ANNARCHY, "-march=native -O3 -ffast-math")]:
            simulators[name] = create_peer_simulator(peers_python, "brette_hh_annarchy.py", flags, "project")
        simulators[NEST] = create_peer_simulator(peers_python, "brette_hh_nest.py")
    return add_accuracy(compare(simulators), format_spike_count)


def format_smart_spike_counts(output):
    total = sum(count for name, count in output.items() if not name.endswith("_s"))
    return f"{total:,} spikes, {output['v1.relay']} in the relay"


def benchmark_smart(variant, compare, include_textbook=False):
    sources = sorted((ROOT / "networks" / "smart").rglob("*.py"))
    simulators = create_device_simulators("smart_merged.py", variant, sources=sources)
    if include_textbook:
        simulators[STOCK] = create_brian_simulator("cpp_standalone", "smart_textbook.py", sources=sources)
    return add_accuracy(compare(simulators), format_smart_spike_counts)


def benchmark_other_model(name, compare):
    return add_accuracy(
        compare(create_device_simulators("other_models.py", name)), lambda output: f"{output['check']:.7g}"
    )


def list_workloads(peers_python):
    """Return each workload's title and benchmark function, by name. It takes the comparing function."""
    return {
        **{
            name: (network.title, partial(benchmark_classic_network, name, peers_python))
            for name, network in NETWORKS.items()
        },
        "hodgkin-huxley": (
            "Brette 2007 Hodgkin-Huxley, 1 s",
            partial(benchmark_hodgkin_huxley, peers_python),
        ),
        "smart": ("SMART, one area, 1 s", partial(benchmark_smart, "one-area")),
        "smart-per-population": (
            "SMART, one area, 1 s, stock with an object per population",
            partial(benchmark_smart, "one-area", include_textbook=True),
        ),
        "smart-learning": ("SMART with plasticity, 1 s", partial(benchmark_smart, "learning")),
        "smart-two-areas": ("SMART, two areas, 1 s", partial(benchmark_smart, "two-areas")),
        **{model.__name__: (model.TITLE, model.run_workload) for model in (gridplacemap, pglissom)},
        **{
            f"small-{name.replace('_', '-')}": (
                f"Small model: {name.replace('_', ' ')}",
                partial(benchmark_other_model, name),
            )
            for name in OTHER_MODELS
        },
    }


STOP_AT_SIMULATION = """
import os, spiking.compilation.process
spiking.compilation.process.BinaryProcess.__init__ = lambda *arguments, **options: os._exit(0)
from spiking.cli.app import main
main(["run", "smart.match-mismatch"])
"""
PRINT_LOOP_TIME = """
import json, sys, tempfile
from spiking.cli.app import main
from spiking.workflows import run as runner

def execute_job(job, execute_job=runner.execute_job):
    run = execute_job(job)
    print("\\n" + json.dumps({"loop_s": run.timing["loop_s"]}))
    return run

runner.execute_job = execute_job
with tempfile.TemporaryDirectory() as output_directory:
    sys.exit(main(["run", "smart.match-mismatch", "--out", output_directory]))
"""


def benchmark_start_up(checkout):
    """Return the CPU time of each command, less its simulation loop. The first round fills the cache."""
    commands = {
        "`import brian2`": [sys.executable, "-c", "import brian2"],
        "`spiking --help`": [Path(sys.executable).with_name("spiking"), "--help"],
        "`spiking run`, cached, until it simulates": [sys.executable, "-c", STOP_AT_SIMULATION],
        OUTSIDE_LOOP: [sys.executable, "-c", PRINT_LOOP_TIME],
    }
    seconds = {name: [] for name in commands}
    with tempfile.TemporaryDirectory() as directory:
        for _ in range(4):
            for name, command in commands.items():
                usage = measure_command(command, Path(directory), {"PYTHONPATH": str(checkout)})
                seconds[name].append(usage.cpu_s - usage.output.get("loop_s", 0))
    return {name: median(times[1:]) for name, times in seconds.items()}


THREAD_ARGUMENTS = {  # the Hodgkin-Huxley sizes have equal numbers of cell updates
    "Brunel 2000": ["classic/run.py", "brunel", 1],
    "Vogels-Abbott 2005": ["classic/run.py", "vogels-abbott", 1],
    "Hodgkin-Huxley, 40,000 cells": ["brette_hh.py", 0.1, 40_000],
    "Hodgkin-Huxley, 4,000 cells": ["brette_hh.py", 1, 4000],
    SMALL_NETWORK: ["brette_hh.py", 10, 400],
}


def measure_threads(script, *arguments):
    """Return the loop's wall time on one thread and on two."""
    command = [sys.executable, BASELINES / script, "spiking", "project", *arguments]
    with tempfile.TemporaryDirectory() as serial, tempfile.TemporaryDirectory() as parallel:
        directories = Path(serial), Path(parallel)
        Path(parallel, "brian_preferences").write_text("devices.cpp_standalone.openmp_threads = 2")
        outputs = [
            measure_command(command, directory, {"PYTHONPATH": str(ROOT)}).output for directory in directories
        ]
        if outputs[0]["spikes"] != outputs[1]["spikes"]:
            print(f"The spike count of {arguments} depends on the thread count: {outputs}.", flush=True)
        rounds = [[measure_binary(directory).output for directory in directories] for _ in range(5)]
    if median(serial["loop_cpu_s"] / serial["loop_wall_s"] for serial, _ in rounds) < 0.9:
        sys.exit("Threads were not measured, since they need two idle cores.")
    return [median(timing["loop_wall_s"] for timing in timings) for timings in zip(*rounds, strict=True)]


def store_result(path, name, result, titles):
    """Add ``result`` to the JSON file ``path`` and rewrite its page, under a lock on the file."""
    with FileLock(Path(tempfile.gettempdir(), "spiking-benchmarks.lock")):
        measurements = (json.loads(path.read_text()) if path.exists() else {}) | {name: result}
        path.write_text(json.dumps(measurements, indent=1) + "\n")
        path.with_suffix(".md").write_text(format_page(measurements, titles))


def measure_workload(name, workloads, builds_directory, reference):
    """Return the measurements to store. Those of the checkout ``reference`` are only printed."""
    if name == "threads":
        return {label: measure_threads(*arguments) for label, arguments in THREAD_ARGUMENTS.items()}
    if name == "start-up":
        if reference:
            print(f"start-up on {reference}: {benchmark_start_up(reference)}", flush=True)
        return benchmark_start_up(ROOT)
    results = workloads[name][1](
        partial(compare_simulators, directory=builds_directory / name, reference=reference)
    )
    if reference:
        speedup = compute_speedup(results, REFERENCE)
        print(f"{name}: {speedup:.3g} times as fast as {reference}{' (SLOWER)' * (speedup < 1)}", flush=True)
        del results[REFERENCE]
    return results


def parse_absolute_path(text):
    return Path(
        text
    ).absolute()  # resolving a virtual environment's symbolic link would leave the environment


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_path = partial(parser.add_argument, type=parse_absolute_path)
    add_path("--peers", metavar="PYTHON", help="the Python of an environment with ANNarchy, NEST and PyGeNN")
    add_path("--builds", metavar="DIRECTORY", help="keep the other simulators' builds here, and reuse them")
    add_path("--reference", metavar="CHECKOUT", help="also time this checkout, and print the ratio to it")
    add_path("--out", metavar="JSON", default=ROOT / "results" / "benchmarks.json", help="the file to update")
    parser.add_argument("names", nargs="*", metavar="WORKLOAD")
    arguments = parser.parse_args()
    workloads = list_workloads(arguments.peers)
    available_names = [*workloads, "start-up", "threads"]
    if unknown_names := set(arguments.names) - set(available_names):
        parser.error(f"there is no workload {min(unknown_names)!r}; choose from {', '.join(available_names)}")
    titles = {name: title for name, (title, _) in workloads.items()}
    with tempfile.TemporaryDirectory() as temporary_directory:
        builds_directory = arguments.builds or Path(temporary_directory)
        for name in arguments.names or [name for name in available_names if name not in OPTIONAL_WORKLOADS]:
            result = measure_workload(name, workloads, builds_directory, arguments.reference)
            store_result(arguments.out, name, result, titles)
            print(f"Measured {name}.", flush=True)


if __name__ == "__main__":
    main()
