"""The cells and synapses of Ardid, Wang and Compte 2007, as the Wang laboratory's script gives them."""

from math import expm1
from typing import Any

import numpy as np

from networks.attention.ardid.parameters import COLUMN_COUNT
from spiking.cells import Cell, Drive, Input, Receptor, Saturation, Uniform

MEMBRANE = """
dv/dt = (-g_L*(v + 70*mV) - (g_ampa + g_nmda*block)*v - g_gaba*(v + 70*mV) + I)/C : volt (unless refractory)
block = 1/(1 + exp(-0.062*v/mV)/3.57) : 1 (constant over dt)
I : amp
C : farad (constant)
g_L : siemens (constant)
refractory_period : second (constant)
"""
CELL_CONSTANTS = {
    "e": {"C": 0.5e-9, "g_L": 25e-9, "refractory_period": 0.002},
    "i": {"C": 0.2e-9, "g_L": 20e-9, "refractory_period": 0.001},
}
RATE_TIME_CONSTANTS = {"e": 0.01, "i": 0.005}
"""Half of each cell's resting time constant."""
BACKGROUND_HZ = 1800

KINETICS = {"ampa": {"decay": 0.002}, "nmda": {"rise": 0.002, "decay": 0.1}, "gaba": {"decay": 0.01}}
# ds/dt = -s/(100 ms) + 0.5 x (1 - s)/ms, where x jumps by 1 and decays in 2 ms. So a spike opens this share.
NMDA_SATURATION = Saturation(-expm1(-0.5 * 2))

DIRECTIONS_DEG = np.arange(COLUMN_COUNT) * 360 / COLUMN_COUNT
FEEDBACK_WIDTH_DEG, FEEDFORWARD_WIDTH_DEG = 72, 36
STIMULUS_A = {"e": (1e-9, 0.9e-9), "i": (0.2e-9, 0.18e-9)}
"""The untuned and the tuned current of a stimulus in MT."""

RELAY_DECAY_S = 0.1
POISSON_RELAY = Cell(
    "",
    threshold="rand() < source_rate*dt",
    receptors=[Receptor("rate", "source_rate", "Hz")],
    column_count=COLUMN_COUNT,
)
"""A control: it fires at the rate of a column, averaged over ``RELAY_DECAY_S``, without its timing."""


def create_cell(kind: str, background: float, max_current: float) -> Cell:
    """Return the ``"e"`` or ``"i"`` cell. ``background`` is in siemens, and ``max_current`` in amperes."""
    return Cell(
        MEMBRANE,
        threshold="v > -50*mV",
        reset="v = -60*mV",
        refractory="refractory_period",
        constants=CELL_CONSTANTS[kind],
        initial={"v": Uniform(-0.06, -0.05)},
        receptors=[Receptor(name, f"g_{name}") for name in KINETICS],
        inputs=[Input("current", "I", "A", (0, max_current))] if max_current else [],
        drives=[Drive("background", "ampa", BACKGROUND_HZ, background, decay=KINETICS["ampa"]["decay"])],
        variables={"v": "V"},
        column_count=COLUMN_COUNT,
        max_rate=100,
        rate_time_constant=RATE_TIME_CONSTANTS[kind],
    )


def wrap_degrees(angles: Any) -> Any:
    return (angles + 180) % 360 - 180


def compute_local_footprint() -> np.ndarray:
    """Return W between the E cells of one area."""
    return 0.931 + 0.689 * _compute_gaussian(14.4)


def compute_distant_footprint(width_deg: float) -> np.ndarray:
    """Return W between the areas, whose mean is about 1."""
    return 360 / (width_deg * np.sqrt(2 * np.pi)) * _compute_gaussian(width_deg)


def compute_stimulus(directions_deg: tuple[float, ...], kind: str) -> np.ndarray:
    """Return the current into each of MT's columns. The tuned parts of several directions are averaged."""
    untuned, tuned = STIMULUS_A[kind]
    differences = np.radians(DIRECTIONS_DEG[:, None] - directions_deg)
    return untuned + tuned * np.exp(2.53 * (np.cos(differences) - 1)).mean(1)


def _compute_gaussian(width_deg: float) -> np.ndarray:
    return np.exp(-(wrap_degrees(DIRECTIONS_DEG[:, None] - DIRECTIONS_DEG) ** 2) / (2 * width_deg**2))
