"""Formats the measurements of run.py as results/benchmarks.md, and compares them with the speed targets."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path
from statistics import geometric_mean, median

from comparing import STOCK, TUNED
from suite import HELD_OUT_NETWORKS, NETWORKS, PEER_SCRIPTS, TUNING_NETWORKS

from spiking.compilation.toolchain import get_toolchain

OUTSIDE_LOOP = "`spiking run smart.match-mismatch`, cached, outside the loop"
SMALL_NETWORK = "Hodgkin-Huxley, 400 cells"


def compute_speedup(results, name):
    """Return the median loop time of the simulator ``name`` over ours."""
    return median(results[name]["loops_s"]) / median(results[TUNED]["loops_s"])


def list_speedup_targets(measurements):
    """Yield the label, the measured speed-up and the minimum of each target that has measurements."""
    stock_speedups = {
        name: compute_speedup(measurements[name], STOCK)
        for name in [*NETWORKS, "smart"]
        if name in measurements
    }
    for name, minimum in [("brunel", 4), ("vogels-2011", 3)]:
        if name in stock_speedups:
            yield f"{NETWORKS[name].title}, against stock", stock_speedups[name], minimum
    for label, networks in [
        ("All twelve classic networks", NETWORKS),
        ("The eight used for tuning", TUNING_NETWORKS),
        ("The four held out", HELD_OUT_NETWORKS),
    ]:
        if networks.keys() <= stock_speedups.keys():
            yield (
                f"{label}: geometric mean against stock",
                geometric_mean(map(stock_speedups.get, networks)),
                4,
            )
            worst = min(networks, key=stock_speedups.get)
            yield f"{label}: the worst (`{worst}`)", stock_speedups[worst], 2
    for name, network in NETWORKS.items():
        results = measurements.get(name, {})
        if speedups := {peer: compute_speedup(results, peer) for peer in PEER_SCRIPTS if peer in results}:
            peer = min(speedups, key=speedups.get)
            label = f"{network.title}, against the fastest peer ({peer})"
            yield label, speedups[peer], 5 if name == "brunel" else 2
    if "smart" in stock_speedups:
        yield "SMART, one area, against stock", stock_speedups["smart"], 12
    for label, (serial_s, parallel_s) in measurements.get("threads", {}).items():
        yield f"Two threads against one: {label}", serial_s / parallel_s, 1 if label == SMALL_NETWORK else 1.7


def format_target_rows(measurements):
    for label, speedup, minimum in list_speedup_targets(measurements):
        yield [label, f"{speedup:.3g}x", f"{minimum:g}x", "met" if speedup >= minimum else "**missed**"]
    if (seconds := measurements.get("start-up", {}).get(OUTSIDE_LOOP)) is not None:
        yield [OUTSIDE_LOOP, f"{seconds:.2f} s", "2.5 s", "met" if seconds <= 2.5 else "**missed**"]


def format_workload_rows(workload, title, results):
    for name, result in results.items():
        setups_s = result.get("setups_s")
        loop, cold = f"{median(result['loops_s']):.3g}", f"{result['cold_s']:.3g}"
        if name != TUNED:
            loop += f" (**{compute_speedup(results, name):.3g}x**)"
            cold += f" ({result['cold_s'] / results[TUNED]['cold_s']:.2g}x)"
        yield [
            title if name == TUNED else "",
            name,
            loop,
            f"{median(setups_s):.2g}" if setups_s else "",
            cold,
            f"{result['warm_s']:.3g}",
            f"{result['peak_mb']:.0f}",
            result["accuracy"],
        ]
    if network := NETWORKS.get(workload):
        absent_peers = [peer.split(",")[0] for peer in PEER_SCRIPTS if peer not in network.peers]
        if absent_peers:
            yield ["", ", ".join(absent_peers), *[""] * 5, network.note]


def format_table(header, body):
    rows = list(body)
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows] if rows)


def format_page(measurements, titles):
    """Return the page, with the workloads in the order of ``titles``, which maps their names to titles."""
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    workload_rows = (
        row
        for name, title in titles.items()
        if name in measurements
        for row in format_workload_rows(name, title, measurements[name])
    )
    thread_rows = (
        [label, f"{serial_s:.3g}", f"{parallel_s:.3g}"]
        for label, (serial_s, parallel_s) in measurements.get("threads", {}).items()
    )
    return "\n".join(
        [
            "# Benchmarks\n",
            "Written by `scripts/benchmarks/run.py`; [the method](../docs/device.md#speed) is in the manual.",
            "Times are CPU seconds, and brackets hold the ratio to ours.\n",
            f"{processor[1]}, {os.cpu_count()} cores, compiler {get_toolchain().version},",
            f"Python {platform.python_version()}, Brian2 {version('brian2')}.\n",
            format_table(["Comparison", "Measured", "Target", "Status"], format_target_rows(measurements)),
            format_table(
                ["Workload", "Simulator", "Loop", "Set-up", "Cold build", "Warm start", "Peak MB", "Check"],
                workload_rows,
            ),
            format_table(
                ["Start-up", "Seconds"],
                ([name, f"{seconds:.2f}"] for name, seconds in measurements.get("start-up", {}).items()),
            ),
            format_table(["Network", "Loop wall seconds on one thread", "On two"], thread_rows),
        ]
    )
