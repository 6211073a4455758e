"""Spiking GridPlaceMap as a Brian2 textbook would write it: an ODE on each synapse, and summed variables.

    python scripts/baselines/gridplacemap.py INPUT.npz OUTPUT.npz SECONDS

It runs on the stock ``cpp_standalone`` device, in ``project``, and shares no code with the package.
The input holds the stripe cells' spikes (``cells``, ``times``) and the starting weights. Replaying those
spikes means that this baseline does not simulate the stripe cells.
"""

import sys

import brian2 as b2
import numpy as np
from brian2 import Hz, cm, ms, msiemens, mV, second, ufarad
from devices import select_device

CONSTANTS = {
    "Cm": 1 * ufarad / cm**2,
    "gL": 0.0005 * msiemens / cm**2,
    "gN": 0.025 * msiemens / cm**2,
    "gG": 0.0125 * msiemens / cm**2,
    "rate": 0.001 * Hz,
}
GATES = """
da/dt = -a / (5*ms) : 1
dg/dt = -g / (50*ms) + 1000*Hz * a * (1 - g) : 1
dx/dt = -x / (50*ms) : 1
"""
CELL = """
dV/dt = (gL * (-65*mV - V) + gN * B * G * (0*mV - V) + gG * Q * (-70*mV - V)) / Cm : volt
B = 3.708 / (1 + exp(-0.0174 * V/mV)) : 1
dq/dt = -q / (10*ms) : 1
G : 1
Q : 1
all_x : 1
"""
PLASTIC = """
dw/dt = rate * x_post * (x_pre - w * all_x_post) : 1 (clock-driven)
G_post = w * g_pre : 1 (summed)
all_x_post = x_pre : 1 (summed)
"""


def create_level(source, weights):
    map_count, input_count, size = weights.shape
    # Within a step: the sums, then the weights, and last the cells with their gates.
    cells = b2.NeuronGroup(
        map_count * size, CELL + GATES, threshold="V >= -50*mV", reset="V = -60*mV; a = 1; q = 1; x = 1",
        method="euler", order=2,
    )  # fmt: skip
    cells.V = -65 * mV
    plastic = b2.Synapses(source, cells, PLASTIC, method="euler", order=1)
    for updater in plastic.summed_updaters.values():
        updater.order = 0
    plastic.connect(f"i // {input_count} == j // {size}")
    plastic.w = weights.ravel()
    inhibition = b2.Synapses(cells, cells, "Q_post = q_pre : 1 (summed)")
    inhibition.connect(f"i != j and i // {size} == j // {size}")
    return cells, plastic, inhibition, b2.SpikeMonitor(cells)


def main(input_path, output_path, seconds):
    inputs = np.load(input_path)
    select_device("cpp_standalone", "project")
    b2.defaultclock.dt = 2 * ms
    stripe_count = inputs["entorhinal"][..., 0].size
    replay = b2.SpikeGeneratorGroup(stripe_count, inputs["cells"], inputs["times"] * second)
    stripes = b2.NeuronGroup(stripe_count, GATES, method="euler", order=2)
    link = b2.Synapses(replay, stripes, on_pre="a_post = 1; x_post = 1")
    link.connect(j="i")
    levels = {"entorhinal": create_level(stripes, inputs["entorhinal"])}
    levels["hippocampal"] = create_level(levels["entorhinal"][0], inputs["hippocampal"])
    b2.Network(replay, stripes, link, *levels.values()).run(float(seconds) * second, namespace=CONSTANTS)

    results = {}
    for name, (_, plastic, _, monitor) in levels.items():
        results |= {name: plastic.w[:].reshape(inputs[name].shape), f"{name}.spikes": monitor.num_spikes}
    np.savez(output_path, **results)


if __name__ == "__main__":
    main(*sys.argv[1:])
