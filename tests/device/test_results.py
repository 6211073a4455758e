"""The tuned device against Brian2's NumPy target, which shares none of its C++."""

import brian2 as b2
import numpy as np
from brian2 import ms

HODGKIN_HUXLEY = """
dv/dt = (0.1*(-65*mV - v) + 100*m**3*h*(50*mV - v) + 80*n**4*(-100*mV - v) + drive + kick + gap)/ms : volt
dm/dt = (1.28/exprel((-54*mV - v)/(4*mV))*(1 - m) - 1.4/exprel((v + 27*mV)/(5*mV))*m)/ms : 1
dh/dt = (0.128*exp((-50*mV - v)/(18*mV))*(1 - h) - 4/(1 + exp((-27*mV - v)/(5*mV)))*h)/ms : 1
dn/dt = (0.16/exprel((-52*mV - v)/(5*mV))*(1 - n) - 0.5*exp((-57*mV - v)/(40*mV))*n)/ms : 1
dkick/dt = -kick/(3*ms) : volt (unless refractory)
drive : volt (constant)
gap : volt
"""


def define_mixed_network():
    """Run each loop of the state updates and sums, with sizes that are not multiples of a block size."""
    cells = b2.NeuronGroup(
        1031, HODGKIN_HUXLEY, threshold="v > -20*mV", refractory=3 * ms, method="exponential_euler"
    )
    cells.v, cells.h, cells.drive = "-54*mV + (i % 3)*mV", 1, "i*mV/200"  # some start where exprel is 0/0
    chemical = b2.Synapses(cells, cells, on_pre="kick += 0.1*mV", delay=1 * ms)
    chemical.connect(j="(7*i + 1) % N_post")
    electrical = b2.Synapses(cells[:30], cells[10:50], "gap_post = 0.001*(v_pre - v_post) : volt (summed)")
    electrical.connect()

    pool = b2.NeuronGroup(40, "one : 1\nscattered : 1\nback : 1\nx : 1\nnear : 1\nincremented : 1")
    pool.x = "i"
    equations = "dk/dt = (v_pre/mV - k*x_post)/(50*ms) : 1 (clock-driven)\none_post = k : 1 (summed)"
    one_to_one = b2.Synapses(cells[100:140], pool, equations, method="euler")
    one_to_one.connect(j="i")
    scattered = b2.Synapses(cells, pool, "scattered_post = m_pre : 1 (summed)")
    scattered.connect(j="(i*i) % 40")
    onto_source = b2.Synapses(pool, cells[:50], "back_pre = x_pre*n_post : 1 (summed)")
    onto_source.connect()

    line = b2.NeuronGroup(37, "x : 1")
    line.x = "1 + i"
    line.x[20] = np.inf  # inside a tile, but without a synapse
    neighbours = b2.Synapses(line, pool[3:], "w : 1\nnear_post = w*x_pre*x_post : 1 (summed)")
    neighbours.connect("abs(i - j) < 4 and i != 20 and j < 30")
    neighbours.connect(i=5, j=5)  # a duplicate synapse
    neighbours.w = "i + j/100"
    sparse = b2.Synapses(line[:3], pool, "incremented_post = x_pre : 1 (summed)")
    sparse.connect(j="i")
    pool.run_regularly(
        "incremented += 1", when="end"
    )  # each step's sum must overwrite this, even without a synapse

    spikes = b2.SpikeMonitor(cells)
    network = b2.Network(b2.collect())
    network.run(8 * ms)
    one_to_one.connect(i=[0, 5], j=[5, 0])  # invalidates the segment table
    neighbours.w, pool.near = "i - j/100", 1
    network.run(4 * ms)
    return lambda: {
        "cells": spikes.i[:],
        "times": spikes.t_[:],
        "v": cells.v_[:],
        **pool.get_states(["one", "scattered", "back", "near", "incremented"]),
    }


def test_mixed_network_matches_numpy(simulate):
    expected = simulate(define_mixed_network, "numpy")
    b2.prefs.devices.cpp_standalone.openmp_threads = 2
    actual = simulate(define_mixed_network)
    assert len(expected["cells"]) > 1000
    for name, values in expected.items():
        np.testing.assert_allclose(actual[name], values, rtol=1e-8, atol=1e-12, err_msg=name)
