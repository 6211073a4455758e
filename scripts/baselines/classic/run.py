"""Simulates one of twelve classic networks on a Brian2 device, and prints its result as JSON.

Usage: run.py DEVICE DIRECTORY NAME DURATION_SCALE, where a scale of 1 is the default duration.
"""

import json
import sys
from pathlib import Path

import held_out
import tuning

sys.path.append(str(Path(__file__).absolute().parents[1]))
from devices import select_device

NETWORKS = {
    name.removeprefix("simulate_").replace("_", "-"): function
    for module in (tuning, held_out)
    for name, function in vars(module).items()
    if name.startswith("simulate_")
}

if __name__ == "__main__":
    device, directory, name, duration_scale = sys.argv[1:]
    select_device(device, directory)
    spike_count, check = NETWORKS[name](float(duration_scale))
    print(json.dumps({"spikes": int(spike_count), "check": float(check)}))
