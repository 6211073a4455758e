"""Grossberg 2021, Figs. 5.19, 5.29 and 5.32."""

import numpy as np

from networks.circuits.art.parameters import Art
from networks.circuits.parts import Circuit, Layer, Projection, choice, gate, instar, others, shunting
from spiking.result import Arrays

LEARNING_ONSET, LEARNING_COMPLETE = 0.4, 0.78
"""The levels of ``held`` at which learning starts and is complete."""
BOTTOM_UP, TOP_DOWN = "categories_bottom_up", "features_expected"
"""The names of the learned weights."""

GAIN = """
present : 1  # 1 while there is an input
chosen : 1  # the sum of the categories' signals
dx/dt = (present - matching*chosen - x)/(3*ms) : 1
output = clip(2*x - 0.5, 0, 1) : 1
"""

FEATURES = f"""
I : 1
gain : 1
expected : 1  # the winner's template
excitation = I + gain + matching*expected : 1
{shunting(A=2, B=1, C=0, inhibition=0, tau="15*ms")}
output = clip((x - 0.39)/0.05, 0, 1) : 1  # one input of the three gives x = 1/3, and two give 1/2
"""

CATEGORIES = f"""
present : 1
bottom_up : 1
rivals : 1
reset : 1  # the orienting node's signal
evidence = 0.35 + bottom_up - 1e-7*i : 1  # of two equal nodes, the first wins
{choice(tau="tau_choice")}
dwave/dt = (50*(1 - wave)*reset - wave)/(5*ms) : 1  # a reset wave silences every node
S = wave*clip(signal - 0.5, 0, 1) : 1  # and uses up the winner's transmitter until the input ends
{gate(A="1e-6 + 1 - present", B=1, D=100, tau="ms")}
veto = wave + int(y < 0.5) + 1 - present : 1
dheld/dt = (signal - (1 + 4000*veto)*held)/(300*ms) : 1
resonating = int(held > {LEARNING_ONSET}) : 1  # only a winner that outlasts the search learns
matched : 1  # the sum of the features' signals
"""

ORIENTING = """
input_size : 1
matched : 1
needed = ceil(vigilance*input_size - 1e-9) - 0.5 : 1  # halfway between two whole numbers of features
dx/dt = (needed - matched - x)/(20*ms) : 1
output = clip(x/0.1, 0, 1) : 1
"""

INSTAR = instar(eta="learning_rate", sampling="resonating_post", pattern="signal_pre/(a + matched_post)")
OUTSTAR = instar(eta="learning_rate", sampling="resonating_pre", pattern="signal_post")


def initialize_weights(feature_count: int, parameters: Art) -> Arrays:
    """An uncommitted node expects every feature, and gets less evidence than any that would pass the test."""
    evidence = (
        np.linspace(0.95, 0.05, parameters.categories)
        * min(parameters.vigilance, 0.4)
        / (parameters.a + feature_count)
    )
    return {
        BOTTOM_UP: np.outer(evidence, np.ones(feature_count)),
        TOP_DOWN: np.ones((feature_count, parameters.categories)),
    }


def find_committed_templates(weights: Arrays, parameters: Art) -> dict[int, np.ndarray]:
    """Return the template of each node that has learned, by node index. ``weights`` may be empty."""
    if not weights:
        return {}
    # A committed node's largest weight is at least 1/(a + features), and any other's under 0.4 times that.
    is_committed = weights[BOTTOM_UP].max(1) * (parameters.a + weights[BOTTOM_UP].shape[1]) > 0.5
    return {node: weights[TOP_DOWN][:, node] > 0.5 for node in np.flatnonzero(is_committed).tolist()}


def circuit(weights: Arrays) -> Circuit:
    category_count, feature_count = weights[BOTTOM_UP].shape
    return Circuit(
        {
            "gain_control": Layer(1, GAIN),
            "features": Layer(feature_count, FEATURES),
            "orienting": Layer(1, ORIENTING),
            "categories": Layer(category_count, CATEGORIES, initial={"y": 1}),
        },
        [
            Projection("gain_control", "features", "gain", np.ones((feature_count, 1))),
            Projection("features", "categories", "bottom_up", weights[BOTTOM_UP], INSTAR),
            Projection("features", "categories", "matched", np.ones((category_count, feature_count))),
            Projection("features", "orienting", "matched", np.ones((1, feature_count))),
            Projection("orienting", "categories", "reset", np.ones((category_count, 1))),
            Projection("categories", "categories", "rivals", others(category_count)),
            Projection("categories", "features", "expected", weights[TOP_DOWN], OUTSTAR),
            Projection("categories", "gain_control", "chosen", np.ones((1, category_count))),
        ],
    )
