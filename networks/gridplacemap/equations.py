"""Spiking GridPlaceMap (Pilly and Grossberg 2013), in the symbols and the order of the authors' code.

A time constant that an edit can change is stored for each cell as a rate, k = 1 / tau.
"""

from typing import Any

import numpy as np
from brian2 import (
    BrianObject,
    Clock,
    Network,
    NeuronGroup,
    SpikeMonitor,
    Synapses,
    defaultclock,
    linked_var,
    ms,
    second,
)

from networks.gridplacemap.populations import GRID_MAPS, MAP_SIZE
from spiking.analysis.spatial.trajectory import STEP
from spiking.device.dense import DenseSynapses, SumOfOthers

# A stripe cell is active where the displacement along its direction d is p cycles, modulo its spacing s.
STRIPE = """
S : 1
X : meter (shared)
Y : meter (shared)
s : meter (constant)
cos_d : 1 (constant)
sin_d : 1 (constant)
p : 1 (constant)
sigma : 1 (shared, constant)
"""
STRIPE_ACTIVITY = """
cycles = (X * cos_d + Y * sin_d) / s - p
S = exp(-(cycles - floor(cycles + 0.5))**2 / (2 * sigma**2))
"""

# The probability of a spike in a step is rate * dt. Euler's method multiplies the probabilities of silence
# in `survival`, so one random number for each spike replaces one for each step.
POISSON = """
dsurvival/dt = -peak * S * survival : 1
peak : Hz (constant)
"""

# The settings of the dense synapses that leave a cell, or in the Spectral Spacing model reach it.
SYNAPSE_FACTORS = """
gain : 1 (constant)
plastic : 1 (constant)
"""

# A cell's outgoing synapses share these gates, and a spike sets a and x to 1.
NMDA_GATES = """
da/dt = -k_a * a : 1                            # fast gate, which only opens g
dg/dt = -k_g * g + 1000*Hz * a * (1 - g) : 1    # NMDA gate
k_a : Hz (constant)
k_g : Hz (constant)
"""
TRACE = """
dx/dt = -x / tau_x : 1               # learning trace, before and after the synapse
tau_x : second (shared, constant)
"""

# G is sum_i w_ij g_i, and Q is the sum of the other cells' q.
MEMBRANE = """
I = gL * (-65*mV - V) + gN * B * G * (0*mV - V) + gG * Q * (-70*mV - V) + I_input : amp/meter**2
B = 3.708 / (1 + exp(-0.0174 * V/mV)) : 1
dq/dt = -k_q * q : 1                 # GABA gate
Q : 1
I_input : amp/meter**2
Cm : farad/meter**2 (shared, constant)
gL : siemens/meter**2 (shared, constant)
gN : siemens/meter**2 (shared, constant)
gG : siemens/meter**2 (constant)
V_threshold : volt (shared, constant)
k_q : Hz (constant)
"""

# G is integrated, so only the terms that do not simply decay at its rate k_G need to be summed. Unless an
# edit gives a level's inputs different decays, those are the few gates that are opening.
MAP_CELL = """
dV/dt = (I + I_added) / Cm : volt
dG/dt = -k_G * G + weighted_opening : 1
weighted_opening : Hz
I_added : amp/meter**2
k_G : Hz (shared, constant)
"""
OPENING_VARIABLES = """
opening : Hz
k_G_target : Hz (shared, constant)
"""
OPENING = "opening = 1000*Hz * a * (1 - g) + (k_G_target - k_g) * g"

# The synapses that edits add each have their own gates. In a GABA synapse, a obeys the equation of q.
ADDED_SYNAPSE = """
w_nmda : siemens/meter**2 (constant)
w_gaba : siemens/meter**2 (constant)
g_nmda_post = w_nmda * g : siemens/meter**2 (summed)
g_gaba_post = w_gaba * a : siemens/meter**2 (summed)
"""
ADDED_CONDUCTANCES = """
g_nmda : siemens/meter**2 {flags}
g_gaba : siemens/meter**2 {flags}
"""
ADDED_CURRENT = "I_added = g_nmda * B * (0*mV - V) + g_gaba * (-70*mV - V)"


def create_stripe_group(size: int, equations: str, update: str = "", **options: Any) -> NeuronGroup:
    """Create stripe cells with further ``equations``. ``update`` runs after each change of S."""
    defaultclock.dt = 2 * ms
    stripes = NeuronGroup(size, STRIPE + equations, method="euler", name="stripes", **options)
    stripes.run_regularly(STRIPE_ACTIVITY + update, dt=STEP * second, order=-1, name="stripe_activity")
    return stripes


def create_level(name: str, source: NeuronGroup, map_count: int, *, has_output: bool) -> list[BrianObject]:
    """Create maps whose cells compete for one part of ``source`` each. The first object is the cells.

    DenseSynapses learns by dw_ij/dt = lambda x_j (x_i - w_ij sum_k x_k).
    """
    output = NMDA_GATES + OPENING_VARIABLES + SYNAPSE_FACTORS
    cells = NeuronGroup(
        map_count * MAP_SIZE,
        MAP_CELL + MEMBRANE + TRACE + ADDED_CONDUCTANCES.format(flags="(linked)") + output * has_output,
        threshold="V >= V_threshold",
        reset="V = -60*mV; q = 1; x = 1" + "; a = 1" * has_output,
        method="euler",
        name=name,
    )
    inputs = DenseSynapses(
        source, cells, blocks=map_count, signal="opening", into="weighted_opening", trace="x", gate="x",
        gain="gain", plastic="plastic", name=f"{name}_inputs",
    )  # fmt: skip
    source.run_regularly(OPENING, name=f"{source.name}_opening")
    inhibition = SumOfOthers(cells, blocks=map_count, signal="q", into="Q", name=f"{name}_inhibition")
    return [cells, inputs, inhibition, SpikeMonitor(cells, name=f"{name}_spikes")]


def create_added_synapses(stripes: NeuronGroup, *levels: NeuronGroup) -> list[BrianObject]:
    """Create unwired synapses between any two cells, numbered through ``stripes`` and then ``levels``.

    They have their own clock, so that a network without any can skip them with a very long step.
    """
    clock, groups = Clock(defaultclock.dt, name="added_clock"), [stripes, *levels]
    starts = np.cumsum([0, *map(len, groups)])
    links = "".join(f"x_{group.name} : 1 (linked)\n" for group in groups)
    equations = f"{links}fired : 1\n{ADDED_CONDUCTANCES.format(flags='')}"
    cells = NeuronGroup(starts[-1], equations, clock=clock, order=-1, name="all_cells")
    spike_terms = []
    for group, start, stop in zip(groups, starts, starts[1:], strict=False):
        indices = np.clip(np.arange(len(cells)) - start, 0, len(group) - 1)
        setattr(cells, f"x_{group.name}", linked_var(group, "x", index=indices))
        spike_terms.append(f"int(i >= {start} and i < {stop} and x_{group.name} == 1)")
        if group is not stripes:
            for name in ("g_nmda", "g_gaba"):
                setattr(group, name, linked_var(cells, name, index=np.arange(start, stop)))
            group.run_regularly(
                ADDED_CURRENT, clock=clock, when="groups", order=-1, name=f"{group.name}_added"
            )
    cells.run_regularly(f"fired = {' + '.join(spike_terms)}", order=-1, name="all_cells_firing")
    gates = NMDA_GATES.replace(" : 1 ", " : 1 (clock-driven) ")
    synapses = Synapses(cells, cells, gates + ADDED_SYNAPSE, method="euler", clock=clock, name="added")
    synapses.run_regularly("a = clip(a + fired_pre, 0, 1)", order=0, name="added_spikes")
    return [cells, synapses]


def build_objects(stripe_count: int) -> Network:
    stripes = create_stripe_group(
        stripe_count,
        POISSON + NMDA_GATES + OPENING_VARIABLES + SYNAPSE_FACTORS + TRACE,
        threshold="survival < 1",
        reset="survival = 1 / (1 - rand()); a = 1; x = 1",
    )
    entorhinal = create_level("entorhinal", stripes, len(GRID_MAPS), has_output=True)
    hippocampal = create_level("hippocampal", entorhinal[0], 1, has_output=False)
    added = create_added_synapses(stripes, entorhinal[0], hippocampal[0])
    return Network(stripes, SpikeMonitor(stripes, name="stripes_spikes"), entorhinal, hippocampal, added)
