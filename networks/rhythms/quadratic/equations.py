"""The two rate models of quadratic cells. A node is one population."""

from brian2 import Clock, Network, NeuronGroup, StateMonitor, Synapses, ms

NODE = """
dspike_count/dt = R : 1
I = eta + coupling : 1
eta : 1
coupling : 1
Delta : 1 (constant)
tau : second (constant)
"""
RATE_MODELS = {
    # U is the mean voltage, through which spikes synchronise.
    "exact": """
dR/dt = (Delta/(pi*tau) + 2*R*U)/tau : Hz
dU/dt = (U**2 - (pi*tau*R)**2 + I)/tau : 1
""",
    # F is the exact steady rate, so both models have the same fixed points.
    "wilson-cowan": """
dR/dt = (F - R)/tau : Hz
F = sqrt(I + sqrt(I**2 + Delta**2))/(sqrt(2)*pi*tau) : Hz
""",
}
SYNAPSE = """
ds/dt = (R_pre - s)/tau_d : Hz (clock-driven)
coupling_post = J*tau_post*s : 1 (summed)
J : 1 (constant)
tau_d : second (constant)
"""


def build_objects(rate_model: str, node_count: int) -> Network:
    """Return the unwired objects."""
    nodes = NeuronGroup(node_count, RATE_MODELS[rate_model] + NODE, method="rk2", name="nodes")
    return Network(
        nodes,
        Synapses(nodes, nodes, SYNAPSE, method="euler", name="projections"),
        StateMonitor(nodes, "spike_count", True, clock=Clock(ms, name="bins"), name="counts"),
    )
