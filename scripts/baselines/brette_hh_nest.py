"""Benchmark 3 of Brette et al. 2007 in NEST, whose model of this cell has its own adaptive solver.

Usage: brette_hh_nest.py [SECONDS]. Units are mV, ms, nS and pF.
"""

import json
import sys
import time

import nest

start_time = time.process_time()
nest.set(resolution=0.1, rng_seed=1, local_num_threads=1)
constants = {"g_Na": 20000.0, "g_K": 6000.0, "g_L": 10.0, "C_m": 200.0, "V_T": -63.0, "t_ref": 3.0}
cells = nest.Create("hh_cond_exp_traub", 4000, constants | {"V_m": nest.random.normal(-65.0, 5.0)})
for sources, weight in [(cells[:3200], 6.0), (cells[3200:], -67.0)]:
    nest.Connect(sources, cells, {"rule": "pairwise_bernoulli", "p": 0.02}, {"weight": weight, "delay": 0.1})
# NEST cannot set a cell's conductances, so one spike initialises them.
initializer = nest.Create("spike_generator", params={"spike_times": [0.1]})
nest.Connect(initializer, cells, syn_spec={"weight": nest.math.max(nest.random.normal(40.0, 15.0), 0.0)})
nest.Connect(initializer, cells, syn_spec={"weight": nest.math.min(nest.random.normal(-200.0, 120.0), 0.0)})
recorder = nest.Create("spike_recorder")
nest.Connect(cells, recorder)

nest.Prepare()
setup_cpu_s = time.process_time() - start_time
start_time = time.process_time()
nest.Run(1000 * (float(sys.argv[1]) if len(sys.argv) > 1 else 1.0))
timing = {"loop_cpu_s": time.process_time() - start_time, "setup_cpu_s": setup_cpu_s}
print(json.dumps({**timing, "spikes": recorder.n_events}))
