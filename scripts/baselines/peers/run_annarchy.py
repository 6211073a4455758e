"""Simulates a classic network in ANNarchy with fast-math, built in ``project``, and prints JSON.

Usage: run_annarchy.py NAME DURATION_SCALE. Units are mV, ms, nS and pF.
Constants are literals, and state that all synapses of a cell share is kept in it: ANNarchy's fastest form.
"""

import json
import math
import sys
import time

import ANNarchy as ann
import numpy as np
from scipy.sparse import csr_matrix
from scipy.stats import poisson

rng = np.random.default_rng(1)


def create_brunel(network):
    # Comparing one uniform number with the distribution function is vectorised, and Binomial is not.
    count = " + ".join(f"ite(u > {bound:.15f}, 1.0, 0.0)" for bound in poisson.cdf(range(14), 2))
    neuron = ann.Neuron(
        equations=f"u = Uniform(0.0, 1.0)\nv = (v + g_exc + 0.1*({count}))*{math.exp(-0.1 / 20)}",
        spike="v > 20.0",
        reset="v = 10.0",
        refractory=2.0,
    )
    cells = network.create(12_500, neuron)
    network.connect(cells[:10_000], cells, "exc").fixed_probability(0.1, weights=0.1, delays=1.5)
    network.connect(cells[10_000:], cells, "exc").fixed_probability(0.1, weights=-0.5, delays=1.5)
    return cells, 500


def create_conductance_cells(network, count, equations="", reset=""):
    neuron = ann.Neuron(
        equations=f"""
        v += (10.0*(-60.0 - v) - g_exc*v + g_inh*(-80.0 - v) + 200.0)*0.0005
        g_exc = 0.98*g_exc
        g_inh = 0.99*g_inh
        {equations}
        """,
        spike="v > -50.0",
        reset=f"v = -60.0\n{reset}",
        refractory=4.9,
    )
    cells = network.create(count, neuron)
    cells.v = rng.uniform(-60, -50, count)
    return cells


def create_vogels_2011(network):
    # Only variables whose names start with g_ are updated in the refractory period.
    cells = create_conductance_cells(
        network, 10_000, f"g_trace = {math.exp(-0.1 / 20)}*g_trace", "g_trace += 1.0"
    )
    plastic = ann.Synapse(
        pre_spike="w = clip(w + 0.01*(post.g_trace - 0.12), 0.0, 100.0)\ng_target += w",
        post_spike="w = clip(w + 0.01*pre.g_trace, 0.0, 100.0)",
    )
    network.connect(cells[:8000], cells, "exc").fixed_probability(0.02, weights=0.3)
    network.connect(cells[8000:], cells[8000:], "inh").fixed_probability(0.02, weights=3.0)
    network.connect(cells[8000:], cells[:8000], "inh", plastic).fixed_probability(0.02, weights=0.0)
    return cells, 1000


def create_vogels_abbott(network):
    cells = create_conductance_cells(network, 4000)
    network.connect(cells[:3200], cells, "exc").fixed_probability(0.02, weights=6.0)
    network.connect(cells[3200:], cells, "inh").fixed_probability(0.02, weights=67.0)
    return cells, 10_000


WANG_BUZSAKI_STAGE = """
alpha_m{stage} = -0.1*({v} + 35.0)/(exp(-0.1*({v} + 35.0)) - 1.0)
alpha_n{stage} = -0.01*({v} + 34.0)/(exp(-0.1*({v} + 34.0)) - 1.0)
m{stage} = alpha_m{stage}/(alpha_m{stage} + 4.0*exp(-({v} + 60.0)/18.0))
v{stage} = v2 + {step}*(35.0*m{stage}*m{stage}*m{stage}*{h}*(55.0 - {v}) + 0.1*(-65.0 - {v}) + g_gap + drive \
+ 9.0*{n}*{n}*{n}*{n}*(-90.0 - {v}) + {decay}*g_inh*(-75.0 - {v}))
h{stage} = h2 + {step}*5.0*(0.07*exp(-({v} + 58.0)/20.0)*(1.0 - {h}) - {h}/(exp(-0.1*({v} + 28.0)) + 1.0))
n{stage} = n2 + {step}*5.0*(alpha_n{stage}*(1.0 - {n}) - 0.125*exp(-({v} + 44.0)/80.0)*{n})
"""


def create_wang_buzsaki(network):
    """The midpoint method is written out, so that each stage computes each rate once."""
    stages = [
        WANG_BUZSAKI_STAGE.format(stage=1, step=0.025, decay=1.0, v="v2", h="h2", n="n2"),
        WANG_BUZSAKI_STAGE.format(stage=2, step=0.05, decay=0.9975, v="v1", h="h1", n="n1"),
    ]
    neuron = ann.Neuron(
        parameters="drive = 1.0",
        equations=f"previous = v2\n{''.join(stages)}\ng_inh = {1 - 0.005 * 0.9975}*g_inh",
        spike="(v2 > 0.0) and (previous <= 0.0)",
    )
    cells = network.create(1000, neuron)
    cells.v2, cells.h2, cells.n2 = rng.uniform(-70, -50, 1000), 0.8, 0.1
    cells.drive = rng.normal(1, 0.03, 1000)
    network.connect(cells, cells, "inh").fixed_probability(0.1, weights=0.001, delays=1.0)
    distances = np.abs((np.subtract.outer(range(1000), range(1000)) + 500) % 1000 - 500)
    junctions = network.connect(cells, cells, "gap", ann.Synapse(psp="w*(pre.v2 - post.v2)"))
    junctions.from_sparse(csr_matrix(0.002 * ((distances > 0) & (distances <= 5))))
    return cells, 1000


if __name__ == "__main__":
    start_s = time.process_time()
    network = ann.Network(dt=0.05 if sys.argv[1] == "wang-buzsaki" else 0.1, seed=1)
    cells, duration_ms = globals()[f"create_{sys.argv[1].replace('-', '_')}"](network)
    monitor = network.monitor(cells, "spike")
    network.compile(directory="project", compiler_flags="-march=native -O3 -ffast-math", silent=True)
    loop_start_s = time.process_time()  # the compiler is another process, so its time is not in the set-up
    network.simulate(duration_ms * float(sys.argv[2]))
    timing = {"loop_cpu_s": time.process_time() - loop_start_s, "setup_cpu_s": loop_start_s - start_s}
    print(json.dumps({**timing, "spikes": sum(map(len, monitor.get("spike").values()))}))
