"""SMART's match condition with the package's own equations, on any device.

Usage: smart_merged.py DEVICE DIRECTORY one-area|learning|two-areas SECONDS
"""

import json
import sys

import brian2 as b2
import numpy as np
from devices import select_device

import spiking
from networks.smart.inputs import compute_input_arrays, create_expectation
from networks.smart.stimuli import create_bar
from networks.smart.wiring import get_cell_indices

EXPERIMENTS = {
    "one-area": "smart.match-mismatch",
    "learning": "smart.vigilance",
    "two-areas": "smart.two-areas",
}

device, directory, variant, seconds = sys.argv[1:]
select_device(device, directory)
network = spiking.build_network(EXPERIMENTS[variant])
objects = network.to_brian2()

# 50 ms of rest and 30 ms of the expectation precede the image.
expectation = create_expectation(network.job)
schedule = [{}] * 5 + [expectation] * 3 + [{"image": create_bar(), **expectation}]
rows = [compute_input_arrays(network, inputs) for inputs in schedule]
units = {"g_input": b2.siemens / b2.meter**2, "E_input": b2.volt, "I_inject": b2.amp / b2.meter**2}
tables = {
    f"{name}_table": b2.TimedArray(np.array([row[f"cells.{name}"] for row in rows]) * unit, dt=10 * b2.ms)
    for name, unit in units.items()
}
assignments = "\n".join(f"{name} = {name}_table(t, i)" for name in units)
objects["cells"].run_regularly(assignments, dt=10 * b2.ms, when="end", name="inputs")
objects.run(float(seconds) * b2.second, namespace=tables)

counts = np.asarray(objects["spikes"].count)
print(json.dumps({name: int(counts[cells].sum()) for name, cells in get_cell_indices(network).items()}))
