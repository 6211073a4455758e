"""The spiking pool, and the graded signal that replaces it in the rate form. Nothing else differs.

The cells of a node all get the same synapses. So their dendrites, which obey the layer's equations, are
equal and are computed once, as is the conductance that their spikes leave in every cell that they reach.
"""

import numpy as np
from brian2 import BrianObject, NeuronGroup, SpikeMonitor, Synapses, linked_var

GRADED_AXON = """
dspikes/dt = peak_rate*signal : 1  # cumulative, per cell
signal : 1
peak_rate : Hz (shared, constant)
"""

SPIKING_AXON = """
dsignal/dt = -step_decay*signal/dt : 1
step_decay = speed*dt/tau_synapse : 1 (constant over dt)
spikes : 1
drive : 1  # the node's output, which only its own cells receive
speed : 1 (constant)  # 1, unless an edit changes the decay of this node's projections
tau_synapse : second (shared, constant)
"""

SOMA = """
dv/dt = peak_rate*drive : 1
drive : 1 (linked)
peak_rate : Hz (shared, constant)
irregularity : 1 (shared, constant)
"""
THRESHOLD = "v >= 1"
# A cell emits floor(v) spikes in one step, so its rate does not saturate at 1/dt.
RESET = "v -= floor(v) + irregularity*sqrt(12*floor(v))*(rand() - 0.5)"
ON_SPIKE = """
signal_post += speed_post*floor(v_pre)/(pool*peak_rate_pre*tau_synapse_post)
spikes_post += floor(v_pre)/pool
"""


def create_axons(node_count: int, is_spiking: bool) -> NeuronGroup:
    """Return the group that holds each node's signal and spike count."""
    # Under Euler's method, the steps of a spike's conductance add up to exactly its integral.
    return NeuronGroup(node_count, SPIKING_AXON if is_spiking else GRADED_AXON, method="euler", name="axons")


def create_pools(axons: NeuronGroup, pool: int, recorded: int) -> list[BrianObject]:
    """Return ``pool`` integrate-and-fire cells for each node. Cell k belongs to node ``k % len(axons)``."""
    node_indices = np.tile(np.arange(len(axons)), pool)
    cells = NeuronGroup(
        len(node_indices), SOMA, threshold=THRESHOLD, reset=RESET, method="euler", name="cells"
    )
    recorded_cells = cells[: recorded * len(axons)]  # Brian2 cannot take a subgroup once the link is made
    cells.drive = linked_var(axons, "drive", index=node_indices)
    terminals = Synapses(cells, axons, on_pre=ON_SPIKE, namespace={"pool": pool}, name="terminals")
    terminals.connect(i=np.arange(len(node_indices)), j=node_indices)
    return [cells, terminals, SpikeMonitor(recorded_cells, "v", name="fired")]
