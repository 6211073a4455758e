"""Grossberg 2021, Figs. 15.3-15.13. The weight w is the book's z."""

import numpy as np

from networks.circuits.parts import Circuit, Layer, Projection, gate, instar
from networks.circuits.timing.parameters import Timing

NODE_COUNT = 80
GATED_SCALE, RESPONSE_SCALE = 20, 600
"""Both signals are small. These are the outputs for a value of 1."""
WEIGHTS_NAME = "response_R"
"""The name of the learning projection's weights."""

SPECTRUM = """
r : 1
CS : 1
dx/dt = r*(-A*x + (1 - B*x)*CS)/ms : 1
output = x**n/(b**n + x**n) : 1  # f(x)
"""

GATED = f"""
S : 1  # f(x_i)
{gate(A="C", B=1, tau="ms")}
output = {GATED_SCALE}*S*y : 1
"""

RESPONSE = f"""
US : 1
R : 1  # {GATED_SCALE} times the sum of f(x_i) y_i w_i
output = {RESPONSE_SCALE}*R/{GATED_SCALE} : 1
"""

LEARNING = instar(eta="E/ms", sampling=f"signal_pre/{GATED_SCALE}", pattern="US_post")


def compute_speeds(parameters: Timing) -> np.ndarray:
    return parameters.fastest / np.arange(1, NODE_COUNT + 1) ** parameters.spread


def circuit(parameters: Timing, weights: np.ndarray | None = None) -> Circuit:
    return Circuit(
        {
            "spectrum": Layer(NODE_COUNT, SPECTRUM, initial={"r": compute_speeds(parameters)}, record=["x"]),
            "gated": Layer(NODE_COUNT, GATED, initial={"y": 1}, record=["y"]),
            "response": Layer(1, RESPONSE),
        },
        [
            Projection("spectrum", "gated", "S", np.eye(NODE_COUNT)),
            Projection(
                "gated", "response", "R", np.zeros((1, NODE_COUNT)) if weights is None else weights, LEARNING
            ),
        ],
    )
