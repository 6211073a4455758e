"""The Spectral Spacing model (Grossberg and Pilly 2012), and our spiking construction of it."""

from brian2 import Network, NeuronGroup, SpikeMonitor

from networks.gridplacemap.equations import POISSON, SYNAPSE_FACTORS, TRACE, create_stripe_group
from networks.gridplacemap.populations import SPECTRAL_GROUP_SIZE
from networks.gridplacemap.rate.equations import (
    COMPETITION,
    GRADED_STRIPE,
    create_instar_synapses,
    create_level,
)
from spiking.device.dense import DenseSynapses, SumOfOthers

# mu is the response rate, and z a gate that habituates.
MEMBRANE = """
dV/dt = 10*Hz * mu * (-A * V + (1 - V) * (E + f * z) - (0.5 + V) * beta * I) : 1
dz/dt = 10*Hz * eta * ((1 - z) - gamma * z * f**2) : 1
f = alpha * clip(V, 0, inf)**2 : 1
mu : 1
gamma : 1 (shared, constant)
eta : 1 (shared, constant)
"""
GRADED_OUTPUT = "output = clip(V - Gamma, 0, inf)**2"

# In the spiking form, MEMBRANE is a dendrite. It charges a leaky integrate-and-fire soma U, whose spikes
# raise the GABA gate q and the learning trace x. I is the sum of the other cells' q.
SPIKING_CELL = """
dU/dt = (V - U) / tau_U : 1
dE/dt = -k_E * E + weighted_pulses / tau_E : 1
dq/dt = -k_q * q : 1
weighted_pulses : 1
I : 1
A : 1 (shared, constant)
alpha : 1 (shared, constant)
beta : 1 (constant)
U_threshold : 1 (shared, constant)
area : second (shared, constant)
tau_U : second (shared, constant)
tau_E : second (shared, constant)
tau_q : second (shared, constant)
k_E : Hz (constant)    # 1 / tau_E, unless an edit changes the decay
k_q : Hz (constant)    # likewise 1 / tau_q
"""
CELL_RESET = "U = 0; q += area / tau_q; x += area / tau_x"

# A stripe cell's spike is a pulse that lasts one step. The means of pulse and x are the rate form's input.
SPIKING_STRIPE = """
pulse : 1
area : second (shared, constant)
"""
STRIPE_RESET = "survival = 1 / (1 - rand()); pulse = area / dt; x += area / tau_x"


def build_rate_objects(stripe_count: int, group_count: int) -> Network:
    """Every cell receives all the stripe cells, and competes within its own group."""
    source = create_stripe_group(stripe_count, GRADED_STRIPE, "output = peak * S")
    objects = create_level(
        "entorhinal", MEMBRANE + COMPETITION, GRADED_OUTPUT, group_count, SPECTRAL_GROUP_SIZE
    )
    return Network(source, objects, create_instar_synapses(source, objects[0], 1, factors_of="target"))


def build_spiking_objects(stripe_count: int, group_count: int) -> Network:
    """DenseSynapses learns by dw_ij/dt = lambda x_j (x_i - w_ij sum_k x_k)."""
    stripes = create_stripe_group(
        stripe_count, POISSON + SPIKING_STRIPE + TRACE, threshold="survival < 1", reset=STRIPE_RESET
    )
    stripes.run_regularly("pulse = 0", when="before_thresholds", name="stripe_pulse_end")
    cells = NeuronGroup(
        group_count * SPECTRAL_GROUP_SIZE, MEMBRANE + SPIKING_CELL + TRACE + SYNAPSE_FACTORS,
        threshold="U >= U_threshold", reset=CELL_RESET, method="euler", name="entorhinal",
    )  # fmt: skip
    inputs = DenseSynapses(
        stripes, cells, signal="pulse", into="weighted_pulses", trace="x", gate="x", gain="gain",
        plastic="plastic", factors_of="target", name="entorhinal_inputs",
    )  # fmt: skip
    inhibition = SumOfOthers(cells, blocks=group_count, signal="q", into="I", name="entorhinal_inhibition")
    monitors = [SpikeMonitor(group, name=f"{group.name}_spikes") for group in (stripes, cells)]
    return Network(stripes, cells, inputs, inhibition, monitors)
