"""Eight classic networks as ordinary Brian2 scripts. The device is profiled and tuned on these.

Each function simulates ``duration_scale`` times its default duration, and returns the spike count and a
statistic of the final state.
"""

import brian2 as b2
import numpy as np
from brian2 import Hz, cm, ms, mV, nA, nF, nS, ohm, second, uF, um


def simulate_brunel(duration_scale):
    """Brunel 2000, figure 8C: asynchronous irregular firing at g = 5 and twice the threshold input rate."""
    cells = b2.NeuronGroup(
        12_500,
        "dv/dt = -v/(20*ms) : volt (unless refractory)",
        "exact",
        threshold="v > 20*mV",
        reset="v = 10*mV",
        refractory=2 * ms,
    )
    excitation = b2.Synapses(cells[:10_000], cells, on_pre="v += 0.1*mV", delay=1.5 * ms)
    inhibition = b2.Synapses(cells[10_000:], cells, on_pre="v -= 0.5*mV", delay=1.5 * ms)
    excitation.connect(p=0.1)
    inhibition.connect(p=0.1)
    background = b2.PoissonInput(cells, "v", 1000, 20 * Hz, 0.1 * mV)
    spikes = b2.SpikeMonitor(cells)
    b2.Network(cells, excitation, inhibition, background, spikes).run(duration_scale * 0.5 * second)
    return spikes.num_spikes, np.mean(cells.v / mV)


CONDUCTANCE_EQUATIONS = """
dv/dt = (10*nS*(-60*mV - v) - ge*v + gi*(-80*mV - v) + 200*pA)/(200*pF) : volt (unless refractory)
dge/dt = -ge/(5*ms) : siemens
dgi/dt = -gi/(10*ms) : siemens
"""


def create_conductance_cells(cell_count):
    """Return the cells of Vogels and Abbott 2005, with a constant current that sustains their activity."""
    cells = b2.NeuronGroup(
        cell_count,
        CONDUCTANCE_EQUATIONS,
        "euler",
        threshold="v > -50*mV",
        reset="v = -60*mV",
        refractory=5 * ms,
    )
    cells.v = "-60*mV + rand()*10*mV"
    return cells


def simulate_vogels_2011(duration_scale):
    """Vogels et al. 2011: inhibitory plasticity, from zero weights, balances a recurrent network."""
    cells = create_conductance_cells(10_000)
    excitatory, inhibitory = cells[:8000], cells[8000:]
    excitation = b2.Synapses(excitatory, cells, on_pre="ge += 0.3*nS")
    mutual_inhibition = b2.Synapses(inhibitory, inhibitory, on_pre="gi += 3*nS")
    plastic_inhibition = b2.Synapses(
        inhibitory,
        excitatory,
        """
        w : 1
        dx_source/dt = -x_source/(20*ms) : 1 (event-driven)
        dx_target/dt = -x_target/(20*ms) : 1 (event-driven)
        """,
        on_pre="x_source += 1\nw = clip(w + eta*(x_target - alpha), 0, 100)\ngi += w*nS",
        on_post="x_target += 1\nw = clip(w + eta*x_source, 0, 100)",
        namespace={"eta": 0.01, "alpha": 0.12},
    )
    projections = [excitation, mutual_inhibition, plastic_inhibition]
    for projection in projections:
        projection.connect(p=0.02)
    spikes = b2.SpikeMonitor(cells)
    b2.Network(cells, projections, spikes).run(duration_scale * second)
    return spikes.num_spikes, np.mean(plastic_inhibition.w[:])


def simulate_vogels_abbott(duration_scale):
    """Vogels and Abbott 2005, which is benchmark 1 of Brette et al. 2007: conductance-based synapses."""
    cells = create_conductance_cells(4000)
    excitation = b2.Synapses(cells[:3200], cells, on_pre="ge += 6*nS")
    inhibition = b2.Synapses(cells[3200:], cells, on_pre="gi += 67*nS")
    excitation.connect(p=0.02)
    inhibition.connect(p=0.02)
    spikes = b2.SpikeMonitor(cells)
    b2.Network(cells, excitation, inhibition, spikes).run(duration_scale * 10 * second)
    return spikes.num_spikes, np.mean(cells.v / mV)


CORTICAL_EQUATIONS = """
dv/dt = (-g_leak*(v + 70*mV) - I_ampa - I_nmda - I_gaba)/C : volt (unless refractory)
I_ampa = (g_external*s_external + g_ampa*s_ampa)*v : amp
I_nmda = g_nmda*s_nmda_total*v/(1 + exp(-0.062*v/mV)/3.57) : amp
I_gaba = g_gaba*s_gaba*(v + 70*mV) : amp
ds_external/dt = -s_external/(2*ms) : 1
ds_ampa/dt = -s_ampa/(2*ms) : 1
ds_gaba/dt = -s_gaba/tau_gaba : 1
s_nmda_total : 1
"""
NMDA_EQUATIONS = """
ds_nmda/dt = -s_nmda/(100*ms) + x*(1 - s_nmda)/(2*ms) : 1 {flags}
dx/dt = -x/(2*ms) : 1 {flags}
"""


def create_cortical_cells(cell_count, equations, refractory, conductances_ns, reset="", **constants):
    """Return cells of Brunel and Wang 2001 and Wang 2002, given their five conductances in nS."""
    names = ("g_leak", "g_external", "g_ampa", "g_nmda", "g_gaba")
    cells = b2.NeuronGroup(
        cell_count,
        equations,
        "euler",
        threshold="v > -50*mV",
        reset=f"v = -55*mV\n{reset}",
        refractory=refractory,
        namespace={name: value * nS for name, value in zip(names, conductances_ns, strict=True)} | constants,
    )
    cells.v = "-55*mV + rand()*5*mV"
    return cells


def simulate_wang_2002(duration_scale):
    """Wang 2002: a decision between two pools of 240 cells. NMDA gating is summed over each pool."""
    pyramidal = create_cortical_cells(
        1600,
        CORTICAL_EQUATIONS + NMDA_EQUATIONS.format(flags="") + "pool : integer (constant)",
        2 * ms,
        (25, 2.1, 0.05, 0.165, 1.3),
        reset="x += 1",
        C=0.5 * nF,
        tau_gaba=5 * ms,
    )
    interneurons = create_cortical_cells(
        400, CORTICAL_EQUATIONS, 1 * ms, (20, 1.62, 0.04, 0.13, 1.0), C=0.2 * nF, tau_gaba=5 * ms
    )
    pyramidal.pool = "int(i >= 240) + int(i >= 480)"
    pools = b2.NeuronGroup(3, "s_pool : 1\npool : integer (constant)")
    pools.pool = "i"
    pooling = b2.Synapses(pyramidal, pools, "s_pool_post = s_nmda_pre : 1 (summed)")
    pooling.connect(j="pool_pre")

    recurrent_ampa = b2.Synapses(pyramidal, pyramidal, "w : 1", on_pre="s_ampa += w", delay=0.5 * ms)
    recurrent_nmda = b2.Synapses(pools, pyramidal, "w : 1\ns_nmda_total_post = w*s_pool_pre : 1 (summed)")
    unweighted = [
        b2.Synapses(pyramidal, interneurons, on_pre="s_ampa += 1", delay=0.5 * ms),
        b2.Synapses(pools, interneurons, "s_nmda_total_post = s_pool_pre : 1 (summed)"),
        b2.Synapses(interneurons, pyramidal, on_pre="s_gaba += 1", delay=0.5 * ms),
        b2.Synapses(interneurons, interneurons, on_pre="s_gaba += 1", delay=0.5 * ms),
    ]
    for projection in [recurrent_ampa, recurrent_nmda, *unweighted]:
        projection.connect()
    for projection in (recurrent_ampa, recurrent_nmda):
        projection.w = 1
        projection.w["pool_post < 2"] = 1 - 0.15 * 0.7 / 0.85
        projection.w["pool_post < 2 and pool_pre == pool_post"] = 1.7

    backgrounds = [
        b2.PoissonInput(cells, "s_external", 1000, 2.4 * Hz, 1) for cells in (pyramidal, interneurons)
    ]
    # A coherence of 25.6% favours the first pool.
    stimulus = b2.PoissonGroup(480, "int(t > 500*ms and t < 1500*ms)*(29.76 + 20.48*int(i < 240))*Hz")
    stimulation = b2.Synapses(stimulus, pyramidal, on_pre="s_external += 1")
    stimulation.connect(j="i")
    spikes = b2.SpikeMonitor(pyramidal)
    rates = [b2.PopulationRateMonitor(pool) for pool in (pyramidal[:240], pyramidal[240:480])]
    b2.Network(
        [pyramidal, interneurons, pools, pooling, recurrent_ampa, recurrent_nmda, *unweighted],
        [*backgrounds, stimulus, stimulation, spikes, *rates],
    ).run(duration_scale * 2 * second)
    return spikes.num_spikes, np.mean(pyramidal.s_nmda[:])


def simulate_brunel_wang_2001(duration_scale):
    """Brunel and Wang 2001: a cue to one of five pools of 80 cells. Each synapse integrates NMDA gating."""
    pyramidal = create_cortical_cells(
        800, CORTICAL_EQUATIONS, 2 * ms, (25, 2.08, 0.104, 0.327, 1.25), C=0.5 * nF, tau_gaba=10 * ms
    )
    interneurons = create_cortical_cells(
        200, CORTICAL_EQUATIONS, 1 * ms, (20, 1.62, 0.081, 0.258, 0.973), C=0.2 * nF, tau_gaba=10 * ms
    )
    equations = "w : 1\ns_nmda_total_post = w*s_nmda : 1 (summed)" + NMDA_EQUATIONS.format(
        flags="(clock-driven)"
    )
    excitation, inhibition, inputs = [], [], []
    for cells in (pyramidal, interneurons):
        excitation.append(b2.Synapses(pyramidal, cells, equations, "s_ampa += w\nx += 1", method="euler"))
        inhibition.append(b2.Synapses(interneurons, cells, on_pre="s_gaba += 1"))
        excitation[-1].connect()
        inhibition[-1].connect()
        excitation[-1].w = 1
        inputs.append(b2.PoissonInput(cells, "s_external", 800, 3 * Hz, 1))
    excitation[0].w["j < 400"] = 1 - 0.1 * 1.1 / 0.9
    excitation[0].w["j < 400 and i//80 == j//80"] = 2.1
    inputs.append(b2.PoissonInput(pyramidal[:80], "s_external", 80, 5 * Hz, 1))
    spikes = b2.SpikeMonitor(pyramidal)
    b2.Network(pyramidal, interneurons, excitation, inhibition, inputs, spikes).run(duration_scale * 60 * ms)
    return spikes.num_spikes, np.mean(pyramidal.s_nmda_total[:])


def simulate_stdp(duration_scale):
    """Song, Miller and Abbott 2000: 1,000 Poisson inputs compete for one cell."""
    inputs = b2.PoissonGroup(1000, 15 * Hz)
    equations = "dv/dt = (-74*mV - v - ge*v)/(10*ms) : volt\ndge/dt = -ge/(5*ms) : 1"
    cell = b2.NeuronGroup(1, equations, "euler", threshold="v > -54*mV", reset="v = -60*mV")
    cell.v = -60 * mV
    synapses = b2.Synapses(
        inputs,
        cell,
        "w : 1\ndP/dt = -P/(20*ms) : 1 (event-driven)\ndM/dt = -M/(20*ms) : 1 (event-driven)",
        on_pre="ge += w\nP += 1e-4\nw = clip(w + M, 0, 0.01)",
        on_post="M -= 1.05e-4\nw = clip(w + P, 0, 0.01)",
    )
    synapses.connect()
    synapses.w = "rand()*0.01"
    spikes = b2.SpikeMonitor(cell)
    b2.Network(inputs, cell, synapses, spikes).run(duration_scale * 20 * second)
    return spikes.num_spikes, np.std(synapses.w[:])


def simulate_short_term_plasticity(duration_scale):
    """Tsodyks and Markram 1997 in a recurrent network, with the mean U, D and F of Maass et al. 2002."""
    cells = create_conductance_cells(4000)
    excitatory, inhibitory = cells[:3200], cells[3200:]
    projections = []
    for source, target, conductance, weight, utilization, depression, facilitation in [
        (excitatory, excitatory, "ge", 3 * nS, 0.5, 1100 * ms, 50 * ms),
        (excitatory, inhibitory, "ge", 1 * nS, 0.05, 125 * ms, 1200 * ms),
        (inhibitory, excitatory, "gi", 20 * nS, 0.25, 700 * ms, 20 * ms),
        (inhibitory, inhibitory, "gi", 20 * nS, 0.32, 144 * ms, 60 * ms),
    ]:
        projection = b2.Synapses(
            source,
            target,
            "du/dt = -u/F : 1 (event-driven)\ndx/dt = (1 - x)/D : 1 (event-driven)",
            on_pre=f"u += U*(1 - u)\n{conductance} += A*u*x\nx -= u*x",
            delay=1 * ms,
            namespace={"A": weight, "U": utilization, "D": depression, "F": facilitation},
        )
        projection.connect(p=0.05)
        projection.x = 1
        projections.append(projection)
    spikes = b2.SpikeMonitor(cells)
    b2.Network(cells, projections, spikes).run(duration_scale * 2 * second)
    return spikes.num_spikes, np.mean(projections[0].x[:])


def add_dendrites(parent, diameter, depth):
    """Attach a binary tree of ``depth`` levels whose diameters follow Rall's 3/2 power rule."""
    for name in ("L", "R"):
        parent[name] = b2.Cylinder(length=80 * um, diameter=diameter, n=10)
        if depth > 1:
            add_dendrites(parent[name], diameter / 2 ** (2 / 3), depth - 1)


def simulate_compartmental(duration_scale):
    """A soma, an axon and 30 dendritic branches with the channels of Hodgkin and Huxley 1952."""
    equations = """
    Im = g_leak*(10.613*mV - v) + g_na*m**3*h*(115*mV - v) + g_k*n**4*(-12*mV - v) : amp/meter**2
    I : amp (point current)
    dm/dt = (1/exprel((25*mV - v)/(10*mV))*(1 - m) - 4*exp(-v/(18*mV))*m)/ms : 1
    dh/dt = (0.07*exp(-v/(20*mV))*(1 - h) - h/(exp((30*mV - v)/(10*mV)) + 1))/ms : 1
    dn/dt = (0.1/exprel((10*mV - v)/(10*mV))*(1 - n) - 0.125*exp(-v/(80*mV))*n)/ms : 1
    g_leak : siemens/meter**2 (constant)
    g_na : siemens/meter**2 (constant)
    g_k : siemens/meter**2 (constant)
    """
    b2.defaultclock.dt = 0.025 * ms
    morphology = b2.Soma(30 * um)
    morphology.axon = b2.Cylinder(length=1000 * um, diameter=1 * um, n=100)
    add_dendrites(morphology, 3 * um, 4)
    cell = b2.SpatialNeuron(
        morphology,
        equations,
        Cm=uF / cm**2,
        Ri=100 * ohm * cm,
        method="exponential_euler",
        threshold="v > 50*mV",
        refractory="v > 50*mV",
        threshold_location=morphology.axon[90],
    )
    cell.h, cell.m, cell.n = 0.6, 0.05, 0.32
    cell.g_leak = "0.3*msiemens/cm**2"
    cell.g_na = "(60 + 60*int(i <= 100))*msiemens/cm**2"
    cell.g_k = "(18 + 18*int(i <= 100))*msiemens/cm**2"
    cell.I[0] = 1 * nA
    trace = b2.StateMonitor(cell, "v", record=[0, 100, 400], dt=0.1 * ms)
    spikes = b2.SpikeMonitor(cell)
    b2.Network(cell, trace, spikes).run(duration_scale * 2 * second)
    return spikes.num_spikes, np.std(trace.v / mV)
