"""GRIDSmap as Zilli implemented it (ModelDB 144006), in the symbols of the Spectral Spacing model."""

from brian2 import Clock, Network, NeuronGroup, Synapses, linked_var, second

from networks.gridplacemap.equations import create_stripe_group
from networks.gridplacemap.gridsmap.parameters import MAP_COUNT, MAP_SIZE
from networks.gridplacemap.rate.equations import create_level
from spiking.analysis.spatial.trajectory import STEP

# The gate z scales the input E as well as the self-excitation. I is the sum of the other cells' outputs.
CELL = """
dV/dt = 10*Hz * (-A * V + (1 - V) * f * z - (1.5 + V) * beta * I) : 1
dz/dt = 10*Hz * eta * ((1 - z) - gamma * z * f**2) : 1
f = gain * E + alpha * V**2 : 1
r = full_rate * output : Hz
output : 1
E : 1 (linked)
I : 1
full_rate : Hz (shared, constant)
A : 1 (shared, constant)
alpha : 1 (shared, constant)
beta : 1 (constant)
gamma : 1 (shared, constant)
eta : 1 (shared, constant)
"""
OUTPUT = "output = V**2"

# The sums over a cell's synapses change only as fast as the position, so they have the synapses' clock.
DENDRITE = """
E : 1
w_total : 1
S_total : 1
output : 1 (linked)
"""
SYNAPSE = """
dw/dt = learning_rate * output_post * (S_pre * (2 - w_total_post) - w * S_others) : 1 (clock-driven)
S_others = S_total_post - S_pre : 1
E_post = w * S_pre : 1 (summed)
w_total_post = w : 1 (summed)
S_total_post = S_pre : 1 (summed)
learning_rate : Hz (shared, constant)
"""


def build_objects(stripe_count: int) -> Network:
    stripes, clock = create_stripe_group(stripe_count, ""), Clock(STEP * second, name="synapse_clock")
    cells, *others = create_level("entorhinal", CELL, OUTPUT, MAP_COUNT, MAP_SIZE)
    dendrites = NeuronGroup(len(cells), DENDRITE, clock=clock, order=-1, name="dendrites")
    cells.E, dendrites.output = linked_var(dendrites, "E"), linked_var(cells, "output")
    synapses = Synapses(stripes, dendrites, SYNAPSE, method="euler", clock=clock, name="entorhinal_inputs")
    return Network(stripes, cells, others, dendrites, synapses)
