"""Simulates a classic network with NEST's own models on one thread, and prints JSON.

Usage: run_nest.py NAME DURATION_SCALE. Units are mV, ms, nS and pF.
"""

import json
import sys
import time

import nest


def connect(sources, targets, probability, **synapse):
    # A fixed in-degree is several times as fast to draw as NEST's Bernoulli rule, and has the same mean.
    nest.Connect(
        sources, targets, {"rule": "fixed_indegree", "indegree": round(probability * len(sources))}, synapse
    )


def create_brunel():
    constants = {"tau_m": 20.0, "t_ref": 2.0, "E_L": 0.0, "V_reset": 10.0, "V_m": 0.0, "V_th": 20.0}
    cells = nest.Create("iaf_psc_delta", 12_500, constants)
    connect(cells[:10_000], cells, 0.1, synapse_model="static_synapse_hpc", weight=0.1, delay=1.5)
    connect(cells[10_000:], cells, 0.1, synapse_model="static_synapse_hpc", weight=-0.5, delay=1.5)
    background = nest.Create("poisson_generator", params={"rate": 20_000.0})
    nest.Connect(background, cells, syn_spec={"weight": 0.1, "delay": 1.5})
    return cells, 500


def create_vogels_2011():
    """NEST's conductance-based cell has its own adaptive solver."""
    constants = {"C_m": 200.0, "g_L": 10.0, "E_L": -60.0, "V_th": -50.0, "V_reset": -60.0, "t_ref": 5.0}
    constants |= {"E_in": -80.0, "tau_syn_ex": 5.0, "tau_syn_in": 10.0, "I_e": 200.0, "tau_minus": 20.0}
    cells = nest.Create("iaf_cond_exp", 10_000, constants | {"V_m": nest.random.uniform(-60.0, -50.0)})
    connect(cells[:8000], cells, 0.02, synapse_model="static_synapse_hpc", weight=0.3, delay=0.1)
    connect(cells[8000:], cells[8000:], 0.02, synapse_model="static_synapse_hpc", weight=-3.0, delay=0.1)
    rule = {"synapse_model": "vogels_sprekeler_synapse", "tau": 20.0, "eta": 0.01, "alpha": 0.12}
    connect(cells[8000:], cells[:8000], 0.02, weight=-1e-10, Wmax=-100.0, delay=0.1, **rule)
    return cells, 1000


if __name__ == "__main__":
    start_s = time.process_time()
    nest.set(resolution=0.1, rng_seed=1, local_num_threads=1)
    cells, duration_ms = {"brunel": create_brunel, "vogels-2011": create_vogels_2011}[sys.argv[1]]()
    recorder = nest.Create("spike_recorder")
    nest.Connect(cells, recorder)
    nest.Prepare()
    loop_start_s = time.process_time()
    nest.Run(round(duration_ms * float(sys.argv[2]), 1))
    timing = {"loop_cpu_s": time.process_time() - loop_start_s, "setup_cpu_s": loop_start_s - start_s}
    print(json.dumps({**timing, "spikes": recorder.n_events}))
