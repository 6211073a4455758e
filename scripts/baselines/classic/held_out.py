"""Four classic networks that are kept out of tuning, so that they estimate the speed on unseen scripts.

The functions have the interface of those in tuning.py.
"""

from itertools import pairwise

import brian2 as b2
import column
import numpy as np
from brian2 import Hz, ms, mV, pA, second


def simulate_potjans_diesmann(duration_scale):
    """Potjans and Diesmann 2014 with a tenth of the cells, and normally distributed weights and delays.

    The connection probabilities and the background are the paper's. The recurrent weights are multiplied by
    the square root of 10, which preserves the input variance.
    """
    cells = b2.NeuronGroup(
        int(column.SIZES.sum()),
        """
        dv/dt = (-65*mV - v)/(10*ms) + I/(250*pF) : volt (unless refractory)
        dI/dt = -I/(0.5*ms) : amp
        population : integer (constant)
        """,
        "exact",
        threshold="v > -50*mV",
        reset="v = -65*mV",
        refractory=2 * ms,
    )
    cells.v = "-58*mV + 10*mV*randn()"
    cells.population = column.POPULATION_INDICES
    sources, targets = column.draw_synapses()
    synapses = b2.Synapses(cells, cells, "w : amp (constant)", on_pre="I += w")
    synapses.connect(i=sources, j=targets)
    synapses.w = "sqrt(10)*87.8*pA*(1 + 0.1*randn())*(1 - 5*(population_pre % 2))"
    synapses.w["population_pre == 2 and population_post == 0"] = "2*w"
    synapses.delay = "clip((1.5*ms + 0.75*ms*randn())/(1 + population_pre % 2), 0.1*ms, 10*ms)"
    backgrounds = [
        b2.PoissonInput(cells[start:stop], "I", int(input_count), 8 * Hz, 87.8 * pA)
        for (start, stop), input_count in zip(pairwise(column.BOUNDS), column.BACKGROUND_COUNTS, strict=True)
    ]
    spikes = b2.SpikeMonitor(cells)
    b2.Network(cells, synapses, backgrounds, spikes).run(duration_scale * 0.5 * second)
    return spikes.num_spikes, np.mean(cells.v / mV)


def simulate_synfire(duration_scale):
    """Diesmann, Gewaltig and Aertsen 1999: ten pulse packets a second cross 20 noisy groups of 100 cells."""
    cells = b2.NeuronGroup(
        2000,
        """
        dv/dt = (-62*mV - v + x)/(10*ms) + 2.5*mV*sqrt(2/(10*ms))*xi : volt (unless refractory)
        dx/dt = (y - x)/(0.33*ms) : volt
        dy/dt = -y/(0.33*ms) : volt
        """,
        "euler",
        threshold="v > -55*mV",
        reset="v = -70*mV",
        refractory=1 * ms,
    )
    cells.v = "-70*mV + rand()*10*mV"
    packet_times_ms = np.random.default_rng(1).normal(50, 1, 100)
    packets = b2.SpikeGeneratorGroup(100, np.arange(100), packet_times_ms * ms, period=100 * ms)
    stimulation = b2.Synapses(packets, cells[:100], on_pre="y += 4.9*mV")
    stimulation.connect()
    chain = b2.Synapses(cells, cells, on_pre="y += 4.9*mV", delay=1 * ms)
    chain.connect(j="k for k in range((i//100 + 1)*100, (i//100 + 2)*100)", skip_if_invalid=True)
    spikes = b2.SpikeMonitor(cells)
    b2.Network(cells, packets, stimulation, chain, spikes).run(duration_scale * 6 * second)
    return spikes.num_spikes, np.mean(cells.v / mV)


def simulate_izhikevich_2006(duration_scale):
    """Izhikevich 2006: 1,000 cells with delays of 1 to 20 ms, and STDP that is applied once a second."""
    b2.defaultclock.dt = 0.5 * ms
    cells = b2.NeuronGroup(
        1000,
        """
        dv/dt = (0.04*v**2 + 5*v + 140 - u)/ms : 1
        du/dt = a*(0.2*v - u)/ms : 1
        a : 1 (constant)
        d : 1 (constant)
        """,
        "euler",
        threshold="v >= 30",
        reset="v = -65\nu += d",
    )
    cells.v, cells.u, cells.a, cells.d = -65, -13, "0.02 + 0.08*int(i >= 800)", "8 - 6*int(i >= 800)"
    excitation = b2.Synapses(
        cells[:800],
        cells,
        """
        w : 1
        change : 1
        dltp/dt = -ltp/(20*ms) : 1 (event-driven)
        dltd/dt = -ltd/(20*ms) : 1 (event-driven)
        """,
        on_pre="v += w\nltp = 0.1\nchange -= ltd",
        on_post="ltd = 0.12\nchange += ltp",
    )
    excitation.connect(j="k for k in sample(1000, size=100)")
    excitation.w, excitation.delay = 6, "(1 + floor(20*rand()))*ms"
    excitation.run_regularly("w = clip(w + 0.01 + change, 0, 10)\nchange *= 0.9", dt=1 * second)
    inhibition = b2.Synapses(cells[800:], cells[:800], on_pre="v -= 5", delay=1 * ms)
    inhibition.connect(j="k for k in sample(800, size=100)")
    thalamus = b2.PoissonInput(cells, "v", 1, 1 * Hz, 20)
    spikes = b2.SpikeMonitor(cells)
    b2.Network(cells, excitation, inhibition, thalamus, spikes).run(duration_scale * 60 * second)
    return spikes.num_spikes, np.mean(excitation.w[:])


def simulate_wang_buzsaki(duration_scale):
    """Wang and Buzsaki 1996: gamma in 1,000 interneurons, with delayed inhibition and added gap junctions."""
    b2.defaultclock.dt = 0.05 * ms
    cells = b2.NeuronGroup(
        1000,
        """
        dv/dt = (35*m**3*h*(55 - v) + 9*n**4*(-90 - v) + 0.1*(-65 - v) + g*(-75 - v) + gap + drive)/ms : 1
        m = alpha_m/(alpha_m + 4*exp(-(v + 60)/18)) : 1
        alpha_m = 1/exprel(-(v + 35)/10) : 1
        dh/dt = 5*(0.07*exp(-(v + 58)/20)*(1 - h) - h/(exp(-(v + 28)/10) + 1))/ms : 1
        dn/dt = 5*(0.1/exprel(-(v + 34)/10)*(1 - n) - 0.125*exp(-(v + 44)/80)*n)/ms : 1
        dg/dt = -g/(10*ms) : 1
        gap : 1
        drive : 1 (constant)
        """,
        "rk2",
        threshold="v > 0",
        refractory="v > 0",
    )
    cells.v, cells.h, cells.n, cells.drive = "-70 + 20*rand()", 0.8, 0.1, "1 + 0.03*randn()"
    inhibition = b2.Synapses(cells, cells, on_pre="g += 0.001", delay=1 * ms)
    inhibition.connect("i != j", p=0.1)
    junctions = b2.Synapses(cells, cells, "gap_post = 0.002*(v_pre - v_post) : 1 (summed)")
    junctions.connect(j="(i + k) % 1000 for k in range(-5, 6) if k != 0")
    spikes = b2.SpikeMonitor(cells)
    b2.Network(cells, inhibition, junctions, spikes).run(duration_scale * second)
    return spikes.num_spikes, np.mean(cells.v[:])
