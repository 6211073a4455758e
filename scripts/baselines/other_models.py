"""Six ordinary Brian2 models of different kinds, to which the device was not tuned.

Usage: other_models.py DEVICE DIRECTORY MODEL DURATION_SCALE, where a scale of 1 is the default duration.
Each prints a statistic by which two devices can be compared.
"""

import json
import sys

import brian2 as b2
import numpy as np
from brian2 import Hz, cm, ms, mV, nA, ohm, second, uF, um
from devices import select_device


def simulate_integrate_and_fire(duration_scale):
    """Benchmark 2 of Brette et al. 2007: current-based synapses."""
    equations = """
    dv/dt = (ge + gi - (v + 49*mV))/(20*ms) : volt (unless refractory)
    dge/dt = -ge/(5*ms) : volt
    dgi/dt = -gi/(10*ms) : volt
    """
    cells = b2.NeuronGroup(
        4000, equations, "exact", threshold="v > -50*mV", reset="v = -60*mV", refractory=5 * ms
    )
    cells.v = "-60*mV + rand()*10*mV"
    excitation = b2.Synapses(cells[:3200], cells, on_pre="ge += 1.62*mV")
    inhibition = b2.Synapses(cells[3200:], cells, on_pre="gi -= 9*mV")
    excitation.connect(p=0.02)
    inhibition.connect(p=0.02)
    spikes = b2.SpikeMonitor(cells)
    b2.run(duration_scale * 5 * second)
    return spikes.num_spikes


def simulate_stdp(duration_scale):
    """Song, Miller and Abbott 2000: competing inputs onto one cell."""
    inputs = b2.PoissonGroup(1000, 15 * Hz)
    equations = "dv/dt = (-ge*v - 74*mV - v)/(10*ms) : volt\ndge/dt = -ge/(5*ms) : 1"
    cell = b2.NeuronGroup(1, equations, "euler", threshold="v > -54*mV", reset="v = -60*mV")
    synapses = b2.Synapses(
        inputs,
        cell,
        "w : 1\nda/dt = -a/(20*ms) : 1 (event-driven)\ndb/dt = -b/(20*ms) : 1 (event-driven)",
        on_pre="ge += w\na += 1e-4\nw = clip(w + b, 0, 0.01)",
        on_post="b -= 1.05e-4\nw = clip(w + a, 0, 0.01)",
    )
    synapses.connect()
    synapses.w = "rand()*0.01"
    b2.run(duration_scale * 10 * second)
    return np.std(synapses.w[:])


def simulate_adaptive(duration_scale):
    """Brette and Gerstner 2005: adaptive exponential cells over a range of currents."""
    equations = """
    dv/dt = (30*nS*(-70.6*mV - v + 2*mV*exp((v + 50.4*mV)/(2*mV))) + I - w)/(281*pF) : volt
    dw/dt = (4*nS*(v + 70.6*mV) - w)/(144*ms) : amp
    I : amp (constant)
    """
    cells = b2.NeuronGroup(
        2000, equations, "euler", threshold="v > -40*mV", reset="v = -70.6*mV; w += 80.5*pA"
    )
    cells.v, cells.I = -70.6 * mV, "i*nA/1500"
    spikes = b2.SpikeMonitor(cells)
    b2.run(duration_scale * 2 * second)
    return spikes.num_spikes


def simulate_stochastic(duration_scale):
    """Brunel and Hakim 1999: noisy inhibitory cells with a fast population rhythm."""
    equations = "dv/dt = (25*mV - v + 1*mV*sqrt(20*ms)*xi)/(20*ms) : volt"
    cells = b2.NeuronGroup(
        5000, equations, "euler", threshold="v > 20*mV", reset="v = 10*mV", refractory=2 * ms
    )
    cells.v = 10 * mV
    synapses = b2.Synapses(cells, cells, on_pre="v -= 0.1*mV", delay=2 * ms)
    synapses.connect(p=0.2)
    spikes = b2.SpikeMonitor(cells)
    b2.run(duration_scale * second)
    return spikes.num_spikes


def simulate_gap_junctions(duration_scale):
    """Leaky cells with sparse electrical coupling."""
    equations = "dv/dt = (drive - v + gap)/(10*ms) : 1\ndrive : 1 (constant)\ngap : 1"
    cells = b2.NeuronGroup(1000, equations, "euler", threshold="v > 1", reset="v = 0")
    cells.v, cells.drive = "rand()", "1.05 + 0.2*rand()"
    junctions = b2.Synapses(cells, cells, "gap_post = 0.005*(v_pre - v_post) : 1 (summed)")
    junctions.connect("i != j", p=0.02)
    spikes = b2.SpikeMonitor(cells)
    b2.run(duration_scale * 2 * second)
    return spikes.num_spikes


def simulate_multi_compartment(duration_scale):
    """Hodgkin and Huxley 1952: a spike travels along a cable."""
    equations = """
    Im = (0.3*(10.613*mV - v) + 120*m**3*h*(115*mV - v) + 36*n**4*(-12*mV - v))*msiemens/cm**2 : amp/meter**2
    I : amp (point current)
    dm/dt = (1/exprel((25*mV - v)/(10*mV))*(1 - m) - 4*exp(-v/(18*mV))*m)/ms : 1
    dh/dt = (0.07*exp(-v/(20*mV))*(1 - h) - h/(exp((30*mV - v)/(10*mV)) + 1))/ms : 1
    dn/dt = (0.1/exprel((10*mV - v)/(10*mV))*(1 - n) - 0.125*exp(-v/(80*mV))*n)/ms : 1
    """
    b2.defaultclock.dt = 0.01 * ms
    cable = b2.Cylinder(length=10 * cm, diameter=476 * um, n=1000)
    axon = b2.SpatialNeuron(cable, equations, Cm=uF / cm**2, Ri=35.4 * ohm * cm, method="exponential_euler")
    axon.h, axon.m, axon.n = 0.6, 0.05, 0.32
    axon.I[0] = 2000 * nA
    trace = b2.StateMonitor(axon, "v", record=[500], dt=0.1 * ms)
    b2.run(duration_scale * 100 * ms)
    return np.std(trace.v_[0])


MODELS = {
    model.__name__.removeprefix("simulate_"): model
    for model in (
        simulate_integrate_and_fire,
        simulate_stdp,
        simulate_adaptive,
        simulate_stochastic,
        simulate_gap_junctions,
        simulate_multi_compartment,
    )
}

if __name__ == "__main__":
    select_device(sys.argv[1], sys.argv[2])
    print(json.dumps({"check": float(MODELS[sys.argv[3]](float(sys.argv[4])))}))
