"""Benchmark 3 of Brette et al. 2007 in ANNarchy, with the equations and method of brette_hh.py.

Usage: brette_hh_annarchy.py FLAGS DIRECTORY [SECONDS]. Units are mV, ms, nS and pF.
"""

import json
import sys
import time

import ANNarchy as ann
import numpy as np

# Constants are literals in the equations, and each rate is computed once per step: ANNarchy's fastest form.
# Its own refractory period would freeze the cell, so the time since the last spike is a variable.
neuron = ann.Neuron(
    equations="""
    alpha_m = 0.32*(-50.0 - v)/(exp((-50.0 - v)/4.0) - 1.0)
    beta_m = 0.28*(v + 23.0)/(exp((v + 23.0)/5.0) - 1.0)
    alpha_h = 0.128*exp((-46.0 - v)/18.0)
    beta_h = 4.0/(1.0 + exp((-23.0 - v)/5.0))
    alpha_n = 0.032*(-48.0 - v)/(exp((-48.0 - v)/5.0) - 1.0)
    beta_n = 0.5*exp((-53.0 - v)/40.0)
    steps_since_spike = steps_since_spike + 1.0 : init=100.0
    200.0*dv/dt = 10.0*(-60.0 - v) - g_exc*v + g_inh*(-80.0 - v) + 20000.0*m*m*m*h*(50.0 - v)
                  + 6000.0*n*n*n*n*(-90.0 - v) : exponential
    dm/dt = alpha_m*(1.0 - m) - beta_m*m : exponential
    dn/dt = alpha_n*(1.0 - n) - beta_n*n : exponential
    dh/dt = alpha_h*(1.0 - h) - beta_h*h : exponential
    5.0*dg_exc/dt = -g_exc : exponential
    10.0*dg_inh/dt = -g_inh : exponential
    """,
    spike="(v > -20.0) and (steps_since_spike > 29.5)",
    reset="steps_since_spike = 0.0",
)

start_time = time.process_time()
network = ann.Network(dt=0.1, seed=1)
cells = network.create(4000, neuron)
network.connect(cells[:3200], cells, "exc").fixed_probability(0.02, weights=6.0)
network.connect(cells[3200:], cells, "inh").fixed_probability(0.02, weights=67.0)
rng = np.random.default_rng(1)
cells.v, cells.g_exc, cells.g_inh = rng.normal([[-65], [40], [200]], [[5], [15], [120]], (3, 4000))
monitor = network.monitor(cells, "spike")
network.compile(directory=sys.argv[2], compiler_flags=sys.argv[1], silent=True)
setup_cpu_s = time.process_time() - start_time

start_time = time.process_time()
network.simulate(1000 * (float(sys.argv[3]) if len(sys.argv) > 3 else 1.0))
timing = {"loop_cpu_s": time.process_time() - start_time, "setup_cpu_s": setup_cpu_s}
print(json.dumps({**timing, "spikes": sum(map(len, monitor.get("spike").values()))}))
