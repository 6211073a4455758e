"""Grossberg 2021, Figs. 4.28, 4.29 and 10.5-10.18.

Each layer has a node for each orientation, row and column of a sheet whose edges wrap round.
"""

import numpy as np

from networks.circuits.parts import Circuit, Layer, Projection, shunting

SIDE = 22
SHAPE = (2, SIDE, SIDE)
HORIZONTAL, VERTICAL = 0, 1
RADIUS = 4
"""The range of a connection, in nodes. Long-range kernels have this width, and the surround half of it."""

LAYER_6 = f"""
contrast : 1
feedback : 1  # from layer 2/3
{shunting(A=1, B=1, C=0, excitation="contrast + feedback", inhibition=0)}
output = x : 1
"""

LAYER_4 = f"""
contrast : 1
centre : 1  # from layer 6
surround : 1
excitation = contrast*(1 + on_centre*centre) : 1  # layer 6 can raise a response, but not start one
{shunting(A=1, B=1, C=0, inhibition="off_surround*surround")}
output = x : 1
"""

LAYER_23 = f"""
direct : 1  # from layer 4
flanks : 1  # from collinear nodes on both sides
interneurons : 1
{shunting(A=1, B=1, C=1, excitation="2*direct + collinear*flanks", inhibition="interneurons")}
output = 2*clip(x - threshold, 0, inf) : 1
"""

INTERNEURONS = """
flank : 1  # from collinear nodes on one side
opposite : 1  # the interneuron of the other side
dx/dt = (-x + collinear*flank - mutual*x*opposite)/tau_inhibitory : 1
output = x : 1
"""


def _expand_kernel(kernel: np.ndarray) -> np.ndarray:
    """Return weights within each orientation, from a horizontal node's kernel by (row, column) offset."""
    row, column = np.indices((SIDE, SIDE)).reshape(2, -1)
    row_offset, column_offset = (row - row[:, None]) % SIDE, (column - column[:, None]) % SIDE
    zeros = np.zeros((SIDE**2, SIDE**2))
    return np.block([[kernel[row_offset, column_offset], zeros], [zeros, kernel[column_offset, row_offset]]])


def create_kernels() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the weights of the surround, of the flank behind a node, and of the flank ahead of it."""
    row_offset, column_offset = (np.indices((SIDE, SIDE)) + SIDE // 2) % SIDE - SIDE // 2
    distance = np.hypot(row_offset, column_offset)
    is_in_range = (distance > 0) & (distance <= RADIUS + 0.5)
    surround, long_range = (
        is_in_range * np.exp(-0.5 * (distance / width) ** 2) for width in (RADIUS / 2, RADIUS)
    )
    ahead = _expand_kernel(long_range * (row_offset == 0) * (column_offset > 0))
    return _expand_kernel(surround), ahead.T, ahead


def circuit() -> Circuit:
    surround, behind, ahead = create_kernels()
    node_count = len(surround)
    identity, zeros = np.eye(node_count), np.zeros((node_count, node_count))
    return Circuit(
        {
            "layer6": Layer(node_count, LAYER_6),
            "layer4": Layer(node_count, LAYER_4),
            "layer23": Layer(node_count, LAYER_23),
            "inhibitory": Layer(2 * node_count, INTERNEURONS),
        },
        [
            Projection("layer6", "layer4", "centre", identity),
            Projection("layer6", "layer4", "surround", surround),
            Projection("layer4", "layer23", "direct", identity),
            Projection("layer23", "layer6", "feedback", identity),
            Projection("layer23", "layer23", "flanks", behind + ahead),
            Projection("layer23", "inhibitory", "flank", np.vstack([behind, ahead])),
            Projection(
                "inhibitory", "inhibitory", "opposite", np.block([[zeros, identity], [identity, zeros]])
            ),
            Projection("inhibitory", "layer23", "interneurons", np.hstack([identity, identity])),
        ],
    )
