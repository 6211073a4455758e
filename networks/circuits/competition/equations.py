"""Grossberg 2021, Figs. 1.7-1.9."""

import numpy as np

from networks.circuits.parts import Circuit, Layer, Projection, others, shunting

NODE_COUNT = 8
SHAPES = ("linear", "slower", "faster", "sigmoid")

FIELD = f"""
{shunting(C=0)}
excitation : 1  # f(x_i)
inhibition : 1  # the sum of f(x_k) over k != i
linear = x : 1
slower = 2*K*x/(K + x) : 1
faster = x**2/K : 1
sigmoid = clip(x**2/knee, 0, clip(x, 0, 1)) : 1  # quadratic, then linear, then flat
shape : 1  # which of them is f
output = (int(shape == 0)*linear + int(shape == 1)*slower
          + int(shape == 2)*faster + int(shape == 3)*sigmoid) : 1
"""


def circuit() -> Circuit:
    return Circuit(
        {"field": Layer(NODE_COUNT, FIELD, record=["x"])},
        [
            Projection("field", "field", "excitation", np.eye(NODE_COUNT)),
            Projection("field", "field", "inhibition", others(NODE_COUNT)),
        ],
    )
