"""Time and memory of every measure, command and experiment, at one size and at ten times that.

OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 python scripts/benchmarks/scaling.py [SECTION or PATTERN ...]

It measures the sections of results/scaling.md that are named (longer, wider, commands, experiments) and the
rows that match a pattern, such as "sttc*" or "smart.*". Without an argument it measures everything.
"""

import platform
import re
import sys
import tempfile
from fnmatch import fnmatchcase
from pathlib import Path

import workloads
from calls import format_markdown_table, measure_cpu_time, measure_peak_memory
from measuring import measure_command
from workloads import CELLS, MAP_CELLS, RATE_HZ, SECONDS

from spiking.compilation import cache

RESULT_PATH = Path(__file__).parents[2] / "results" / "scaling.md"

COMMANDS = [
    "analyze spikes.csv",
    "analyze few.csv",
    "analyze many.csv",
    "analyze lfp.npy --sampling-rate 1000",
    "analyze saved --variable e --variable lfp",
    "spatial grid_cells.csv --path path.csv --jobs 1",
    "export saved --to csv",
    "export saved --to nwb",
]

# The parameter that sets the size, its two values, and any other settings.
EXPERIMENTS = {
    "circuits.shunting": ("duration", "0.3s", "3s"),
    "circuits.competition": ("duration", "0.3s", "3s"),
    "circuits.dipole": ("duration", "1s", "10s"),
    "circuits.art": ("trials", 1, 10),
    "circuits.working-memory": ("duration", "50ms", "500ms"),
    "circuits.timing": ("trials", 1, 10),
    "circuits.bipole": ("duration", "50ms", "500ms"),
    "circuits.attention": ("duration", "0.1s", "1s"),
    "gridplacemap.learn": ("duration", "60s", "600s", "trials=1"),
    "gridplacemap.spectral-spacing": ("duration", "60s", "600s", "trials=1"),
    "gridplacemap.septum": ("duration", "60s", "600s", "trials=1", "recovery_trials=1"),
    "pglissom.train": ("trials", 500, 5000),
    "pglissom.connections": ("trials", 500, 5000),
    "pglissom.integration": ("trials", 2, 20),
    "pglissom.detection": ("trials", 2, 20),
    "pglissom.segmentation": ("trials", 2, 20),
    "pglissom.completion": ("trials", 2, 20),
    "pglissom.hemifields": ("trials", 2, 20),
    "pglissom.synchrony": ("trials", 2, 20),
    "smart.match-mismatch": ("duration", "0.3s", "3s", "conditions=match"),
    "smart.learning": ("duration", "0.1s", "1s"),
    "smart.search": ("duration", "0.1s", "1s"),
    "smart.stability": ("presentations", "4", "40"),
    "smart.vigilance": ("duration", "0.15s", "1.5s"),
    "smart.two-areas": ("duration", "0.1s", "1s"),
    "smart.laminar": ("duration", "0.1s", "1s"),
    "smart.cells": ("duration", "0.1s", "1s"),
}

# Runs the command line. It records the CPU time at which spiking.run would have returned, and its own peak
# memory, since the value that Linux reports to a parent includes the parent's.
INSTRUMENTED_CLI = """
import json, os, re, resource, sys
from spiking.cli.app import main

record = {}
if sys.argv[1] == "run":
    from spiking.workflows import run as runner

    def execute_job(job, execute_job=runner.execute_job):
        run = execute_job(job)
        record.update(run.timing, python_s=sum(os.times()[:4]))
        return run

    runner.execute_job = execute_job
status = main(sys.argv[1:])
own_kb = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
record["peak_mb"] = max(own_kb, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) / 1024
print(json.dumps(record))
sys.exit(status)
"""


def run_command(arguments, directory):
    if not (directory / "cache").is_symlink():
        cache.get_root().mkdir(parents=True, exist_ok=True)
        (directory / "cache").symlink_to(cache.get_root())
    with tempfile.TemporaryDirectory() as output_directory:
        usage = measure_command(
            [sys.executable, "-c", INSTRUMENTED_CLI, *arguments, "--out", output_directory], directory
        )
    return usage.output | {"cpu_s": usage.cpu_s}


def format_seconds(value):
    return f"{value:.1f}" if value >= 1 else f"{value:.2g}" if value >= 0.001 else "<0.001"


def format_cells(times, memories):
    growth = f"{times[1] / times[0]:.1f}×" if times[0] >= 0.001 else ""
    return [*map(format_seconds, times), growth, *(f"{peak:.0f}" for peak in memories)]


def benchmark_measure(name, input_sets):
    function, get_arguments = (workloads.LONGER | workloads.WIDER)[name]
    argument_lists = [list(get_arguments(inputs)) for inputs in input_sets]
    memories = [
        measure_peak_memory(function, *arguments) for arguments in argument_lists
    ]  # first, so that imports are not timed
    return format_cells(
        [measure_cpu_time(function, *arguments, time_budget_s=0.2)[0] for arguments in argument_lists],
        memories,
    )


def format_command_cells(usages):
    return format_cells(*([usage[name] for usage in usages] for name in ("cpu_s", "peak_mb")))


def benchmark_command(name, input_sets):
    def build_arguments(inputs):
        return [
            inputs.file(argument) if argument in workloads.FILES else argument for argument in name.split()
        ]

    return format_command_cells(
        [run_command(build_arguments(inputs), inputs.folder) for inputs in input_sets]
    )


def benchmark_experiment(name, input_sets):
    parameter_name, small, large, *fixed_settings = EXPERIMENTS[name]

    def measure_experiment(value):
        arguments = [
            "run",
            name,
            *(f"--set={setting}" for setting in (f"{parameter_name}={value}", *fixed_settings)),
        ]
        usage = run_command(arguments, input_sets[0].folder)
        return usage if usage["cached"] else run_command(arguments, input_sets[0].folder)

    usages = [measure_experiment(small), measure_experiment(large)]
    if usages[0]["loop_s"] > usages[1]["loop_s"]:  # it trained a network, which is now cached
        usages[0] = measure_experiment(small)
    return [
        ", ".join([f"{parameter_name} {small} and {large}", *fixed_settings]),
        *format_command_cells(usages),
        *(" / ".join(format_seconds(usage[key]) for usage in usages) for key in ("python_s", "loop_s")),
    ]


COLUMNS = ["CPU s", "At 10×", "Growth", "MB", "MB at 10×"]
SECTIONS = {
    "longer": (
        f"""## Measures, on a recording ten times as long

{CELLS} cells at {RATE_HZ} Hz with a 40 Hz rhythm, or a field at 1 kHz, for {SECONDS} s. A field has four
channels where the measure takes several. Memory is the peak that the call allocates. Growth above 10×
comes from arrays that no longer fit the processor's cache.""",
        ["Function", *COLUMNS],
        workloads.LONGER,
        benchmark_measure,
    ),
    "wider": (
        f"""## Measures, on ten times the cells

The same {CELLS} cells; {MAP_CELLS} grid cells in a 1 m box for {SECONDS} s; or an orientation map of 100 by
100. In the first three rows, ten times the cells make 100 times the pairs.""",
        ["Function", *COLUMNS],
        workloads.WIDER,
        benchmark_measure,
    ),
    "commands": (
        """## Commands

The same inputs as files. `few.csv` holds the 8 cells; `many.csv` and `grid_cells.csv` grow in cells. Times
include imports, reading and the report. Memory is the process's peak.""",
        ["`spiking`", *COLUMNS],
        COMMANDS,
        benchmark_command,
    ),
    "experiments": (
        """## Experiments

`spiking run` with its model already compiled. The costly ones start from far less than their default, which
`spiking show` gives. "In Python" is the part that `spiking.run` does too: imports, set-up, simulation and
measures. The rest is saving and the report. "Loop" is the simulation loop alone, with any settling time,
which does not grow. PGLISSOM's viewing experiments use their default network, already trained.""",
        ["Experiment", "Settings", *COLUMNS, "In Python", "Loop"],
        EXPERIMENTS,
        benchmark_experiment,
    ),
}


def write_results(rows):
    sections = [
        f"""# Time and memory at ten times the size

Generated by `scripts/benchmarks/scaling.py` on one {platform.machine()} core, in CPU seconds. Give it a
row's name, or a section's (`longer`, `wider`, `commands`, `experiments`), to redo that alone. A growth near
10× is in proportion to the job; less means that a fixed cost counts."""
    ]
    for text, header, names, _ in SECTIONS.values():
        sections += [
            text,
            format_markdown_table(header, ([f"`{name}`", *rows[name]] for name in names if name in rows)),
        ]
    RESULT_PATH.write_text("\n\n".join(sections) + "\n", encoding="utf-8")


def main(patterns):
    previous_text = RESULT_PATH.read_text(encoding="utf-8") if RESULT_PATH.exists() else ""
    rows = {
        name: cells.split(" | ")
        for name, cells in re.findall(r"^\| `(.*?)` \| (.*) \|$", previous_text, re.M)
    }
    with tempfile.TemporaryDirectory() as small_directory, tempfile.TemporaryDirectory() as large_directory:
        input_sets = workloads.Inputs(1, Path(small_directory)), workloads.Inputs(10, Path(large_directory))
        for section, (_, _, names, benchmark_row) in SECTIONS.items():
            for name in names:
                if section in patterns or any(fnmatchcase(name, pattern) for pattern in patterns):
                    rows[name] = benchmark_row(name, input_sets)
                    print(name, *rows[name], sep="  ", flush=True)
                    write_results(rows)


if __name__ == "__main__":
    main(sys.argv[1:] or ["*"])
