"""Measures the wall time of `spiking sweep` with one worker and with two, and compares their rows.

    python scripts/benchmarks/sweep.py [SEEDS]

It needs two idle cores. The model is compiled before timing starts.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import spiking

EXPERIMENT = "smart.match-mismatch"


def time_sweep(worker_count, seed_count, output_directory):
    command = [Path(sys.executable).with_name("spiking"), "sweep", EXPERIMENT, "--vary", "overlap=1,3"]
    start_time = time.perf_counter()
    options = ["--seeds", f"1-{seed_count}", "--jobs", str(worker_count), "--out", output_directory]
    subprocess.run([*command, *options], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start_time, (output_directory / "sweep.csv").read_text()


def main(seed_count=5):
    spiking.run(EXPERIMENT, duration="10 ms")
    with tempfile.TemporaryDirectory() as temporary_directory:
        (serial_s, serial_csv), (parallel_s, parallel_csv) = (
            time_sweep(worker_count, seed_count, Path(temporary_directory, str(worker_count)))
            for worker_count in (1, 2)
        )
    result = {
        "runs": 2 * seed_count,
        "one_worker_s": serial_s,
        "two_workers_s": parallel_s,
        "speedup": serial_s / parallel_s,
    }
    print(json.dumps(result | {"identical_rows": serial_csv == parallel_csv}, indent=2))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
