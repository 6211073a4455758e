"""Grossberg 2021, Figs. 13.26-13.34. Node 0 of each layer is the ON channel, and node 1 the OFF channel."""

import numpy as np

from networks.circuits.dipole.parameters import Dipole
from networks.circuits.parts import Circuit, Layer, Projection, gate, others

PEAK_INPUT = 5
"""The input that fires an input cell at the peak rate."""

INPUTS = f"""
I : 1  # arousal, to both channels
J : 1  # the cue, to the ON channel alone
output = (I + J)/{PEAK_INPUT} : 1
"""

GATES = f"""
S : 1  # f(I + J), with f(w) = w
{gate()}
output = S*y : 1
"""

OPPONENTS = """
gated : 1  # S*y of this channel
opposed : 1  # S*y of the other
net = gated - opposed : 1
dx/dt = (net - x)/tau_opponent : 1
output = clip(x, 0, inf) : 1
"""


def circuit(parameters: Dipole) -> Circuit:
    resting_transmitter = parameters.A * parameters.B / (parameters.A + parameters.D * parameters.arousal)
    return Circuit(
        {
            "inputs": Layer(2, INPUTS, initial={"I": parameters.arousal}),
            "gates": Layer(2, GATES, initial={"y": resting_transmitter}, record=["y"]),
            "opponents": Layer(2, OPPONENTS, record=["net"]),
        },
        [
            Projection("inputs", "gates", "S", PEAK_INPUT * np.eye(2)),
            Projection("gates", "opponents", "gated", np.eye(2)),
            Projection("gates", "opponents", "opposed", others(2)),
        ],
    )
