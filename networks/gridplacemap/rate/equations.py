"""The equations of the rate models. Each map cell has a rate ``r`` in Hz."""

from typing import Literal

from brian2 import BrianObject, Network, NeuronGroup, StateMonitor, second

from networks.gridplacemap.equations import MEMBRANE, SYNAPSE_FACTORS, create_stripe_group
from networks.gridplacemap.populations import LEVELS, MAP_SIZE
from spiking.analysis.spatial.trajectory import STEP
from spiking.device.dense import DenseSynapses, SumOfOthers

# The spiking cell, averaged over its noise. Under Poisson spikes, a gate that each spike holds open for the
# time `hold` has the mean g_steady, and the equation of x is exact.
MEAN_NMDA_GATE = """
dg/dt = (g_steady - g) * (k_g + r) : 1
g_steady = 1 - exp(-r * hold) * k_g / (k_g + r) : 1
hold : second (shared, constant)
k_g : Hz (constant)
"""
MEAN_TRACE = """
dx/dt = -x / tau_x + r * (1 - x) : 1
tau_x : second (shared, constant)
"""
# A firing cell stays near its threshold. The charge that flows in there leaves in spikes, each of which
# lowers the potential by `drop`.
MEAN_CELL = """
dr/dt = (clip(I / (Cm * drop), 0*Hz, inf*Hz) - r) / tau_r : Hz
V = V_threshold - margin : volt
G : 1
margin : volt (shared, constant)
drop : volt (shared, constant)
tau_r : second (shared, constant)
"""
# As with spikes, q rises before the step in which it acts.
MEAN_FIRING = "q += r * dt * (1 - q)"

# In the published rate models, E is sum_i w_ij input_i and I is the sum of the other cells' outputs.
COMPETITION = """
E : 1
I : 1
output : 1
r = full_rate * output : Hz
full_rate : Hz (shared, constant)
A : 1 (shared, constant)
alpha : 1 (shared, constant)
beta : 1 (constant)
Gamma : 1 (shared, constant)
"""
GRADED_STRIPE = """
output : 1
peak : 1 (constant)
"""

# Rate-based GridPlaceMap (Pilly and Grossberg 2012).
SHUNTING = "dV/dt = (-A * V + (1 - V) * alpha * E - (1 + V) * beta * I) / second : 1"
SHUNTING_OUTPUT = "output = clip(V - Gamma, 0, inf) / (1 - Gamma)"


def create_level(
    name: str,
    equations: str,
    firing: str,
    map_count: int,
    map_size: int,
    signal: str = "output",
    into: str = "I",
) -> list[BrianObject]:
    """Create maps whose cells all inhibit one another by ``signal``. The first object is the cells."""
    cells = NeuronGroup(map_count * map_size, equations + SYNAPSE_FACTORS, method="euler", name=name)
    cells.run_regularly(firing, name=f"{name}_firing")
    return [
        cells,
        SumOfOthers(cells, blocks=map_count, signal=signal, into=into, name=f"{name}_inhibition"),
        StateMonitor(cells, "r", record=True, dt=STEP * second, when="end", name=f"{name}_rates"),
    ]


def create_instar_synapses(
    source: NeuronGroup,
    cells: NeuronGroup,
    map_count: int,
    signal: str = "output",
    into: str = "E",
    trace: str = "output",
    factors_of: Literal["source", "target"] = "source",
) -> DenseSynapses:
    """Create inputs that learn by dw_ij/dt = lambda trace_j (trace_i - w_ij sum_k trace_k).

    Rates change smoothly, so their weighted sum is computed only twice in each sample of the path.
    """
    return DenseSynapses(
        source, cells, blocks=map_count, signal=signal, into=into, trace=trace, gate=trace,
        refresh=STEP / 2 * second, gain="gain", plastic="plastic", factors_of=factors_of,
        name=f"{cells.name}_inputs",
    )  # fmt: skip


def build_reduced_objects(stripe_count: int) -> Network:
    equations = MEAN_NMDA_GATE + MEAN_TRACE + SYNAPSE_FACTORS + "r : Hz\npeak : Hz (constant)"
    source = create_stripe_group(stripe_count, equations, "r = peak * S")
    network = Network(source)
    for level, maps in LEVELS.items():
        equations = MEAN_CELL + MEMBRANE + MEAN_TRACE + MEAN_NMDA_GATE * (level == "entorhinal")
        objects = create_level(level, equations, MEAN_FIRING, len(maps), MAP_SIZE, "q", "Q")
        network.add(objects, create_instar_synapses(source, objects[0], len(maps), "g", "G", "x"))
        source = objects[0]
    return network


def build_shunting_objects(stripe_count: int) -> Network:
    source = create_stripe_group(stripe_count, GRADED_STRIPE + SYNAPSE_FACTORS, "output = peak * S")
    network = Network(source)
    for level, maps in LEVELS.items():
        objects = create_level(level, SHUNTING + COMPETITION, SHUNTING_OUTPUT, len(maps), MAP_SIZE)
        network.add(objects, create_instar_synapses(source, objects[0], len(maps)))
        source = objects[0]
    return network
