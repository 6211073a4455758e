"""Grossberg 2021, Figs. 2.23-2.32."""

import numpy as np

from networks.circuits.parts import Circuit, Layer, Projection, others, shunting

NODE_COUNT = 5
PEAK_INPUT = 50
"""The input that fires an input cell at the peak rate."""

INPUTS = f"""
I : 1
output = I/{PEAK_INPUT} : 1
"""

FIELD = f"""
{shunting()}
excitation : 1  # I_i, the on-centre
inhibition : 1  # the sum of I_k over k != i, the off-surround
output = clip(x, 0, inf) : 1
"""


def circuit() -> Circuit:
    return Circuit(
        {"inputs": Layer(NODE_COUNT, INPUTS), "field": Layer(NODE_COUNT, FIELD)},
        [
            Projection("inputs", "field", "excitation", PEAK_INPUT * np.eye(NODE_COUNT)),
            Projection("inputs", "field", "inhibition", PEAK_INPUT * others(NODE_COUNT)),
        ],
    )
