"""A sensory ring of directions at each of a row of positions, and one ring of working memory."""

import numpy as np

from networks.circuits.attention.parameters import Attention
from networks.circuits.parts import Circuit, Layer, Projection, shunting

POSITION_COUNT, DIRECTION_COUNT = 21, 16
CENTRE = POSITION_COUNT // 2
RESPONSE_SCALE = 0.25
"""The output for a response R of 1."""

MEMORY = f"""
cue : 1
recurrent : 1  # from nodes of similar direction
inhibition : 1
{shunting(A=1, B=1, C=0, excitation="cue + recurrent")}
output = clip((x - 0.2)/0.2, 0, 1) : 1
"""

DRIVE = """
E : 1  # the stimulus drive
spotlight : 1
bias : 1  # from the memory ring
A = 1 + spatial_gain*spotlight + feature_gain*bias : 1  # the attention field
output = A*E : 1
"""

INHIBITORY = """
pooled : 1
dx/dt = (pooled - x)/(2*ms) : 1
output = x : 1
"""

SENSORY = f"""
AE : 1
S : 1  # s * (A E), the suppressive drive
dR/dt = (AE - (sigma + S)*R)/(sigma*tau) : 1
output = {RESPONSE_SCALE}*R : 1
"""


def create_ring_profile(direction: float | np.ndarray, width: float) -> np.ndarray:
    """Return a Gaussian of height 1 on the ring. ``direction`` and ``width`` are in nodes."""
    offset, half = np.subtract.outer(direction, np.arange(DIRECTION_COUNT)), DIRECTION_COUNT / 2
    distance = (offset + half) % DIRECTION_COUNT - half
    return np.exp(-0.5 * (distance / width) ** 2)


def create_spatial_profile(position: float | np.ndarray, width: float) -> np.ndarray:
    """Return a Gaussian of height 1 over the row of positions."""
    return np.exp(-0.5 * (np.subtract.outer(position, np.arange(POSITION_COUNT)) / width) ** 2)


def create_suppressive_weights(parameters: Attention) -> np.ndarray:
    """Return weights as positions x sensory nodes. They pool all directions, and nearby positions."""
    weights = create_spatial_profile(np.arange(POSITION_COUNT), parameters.pooling)
    return np.repeat(weights / weights.sum(1, keepdims=True), DIRECTION_COUNT, axis=1) / 4


def create_feedback_weights() -> np.ndarray:
    """Return weights as sensory x memory nodes. A remembered direction is favoured at every position."""
    weights = create_ring_profile(np.arange(DIRECTION_COUNT), 1)
    return np.tile(weights / weights.sum(1), (POSITION_COUNT, 1))


def circuit(parameters: Attention) -> Circuit:
    node_count = POSITION_COUNT * DIRECTION_COUNT
    return Circuit(
        {
            "memory": Layer(DIRECTION_COUNT, MEMORY),
            "memory_inhibitory": Layer(1, INHIBITORY),
            "drive": Layer(node_count, DRIVE),
            "inhibitory": Layer(POSITION_COUNT, INHIBITORY),
            "sensory": Layer(node_count, SENSORY),
        },
        [
            Projection(
                "memory", "memory", "recurrent", 2 * create_ring_profile(np.arange(DIRECTION_COUNT), 0.7)
            ),
            Projection("memory", "memory_inhibitory", "pooled", np.full((1, DIRECTION_COUNT), 1 / 4)),
            Projection("memory_inhibitory", "memory", "inhibition", np.full((DIRECTION_COUNT, 1), 4)),
            Projection("memory", "drive", "bias", create_feedback_weights()),
            Projection("drive", "inhibitory", "pooled", create_suppressive_weights(parameters)),
            Projection("drive", "sensory", "AE", np.eye(node_count)),
            Projection(
                "inhibitory", "sensory", "S", np.repeat(np.eye(POSITION_COUNT), DIRECTION_COUNT, axis=0)
            ),
        ],
    )
