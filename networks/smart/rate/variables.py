"""The variables that a ``StateRecorder`` can sample in each rate model."""

import numpy as np

from networks.smart.constants import MV, RECEPTOR_SITES
from networks.smart.tables import CellType
from networks.smart.variables import (
    CONDUCTANCE_UNIT,
    Variable,
    list_input_variables,
    list_synaptic_variables,
)

PLASTIC_SITES = {"bottom_up": ("ampa", "prox"), "top_down": ("ampa", "dist")}
"""The receptor and site at which the shunting equations have each plastic conductance."""
_RATES = {name: Variable("Hz", [name]) for name in ("r", "F")}


def list_reduced_variables(cell_type: CellType) -> dict[str, Variable]:
    """Return the rates, the transmitter, the three signals that a cell sends, and its inputs."""
    signals = {name: Variable("" if name == "size" else "Hz", [name]) for name in ("size", "slow", "fast")}
    transmitter = Variable("", ["depletion", "recovery", "r"], _compute_steady_transmitter)
    return _RATES | {"z": transmitter} | signals | list_input_variables(cell_type)


def list_shunting_variables(cell_type: CellType) -> dict[str, Variable]:
    """Return the rates, the transmitter, the dendrites' voltages, and the mean conductances and currents."""
    conductances = {
        (receptor, site): Variable(CONDUCTANCE_UNIT, [f"g_nmda_{site}", f"v_{site}"], _apply_magnesium_block)
        if receptor == "nmda"
        else Variable(CONDUCTANCE_UNIT, [f"g_{receptor}_{site}"])
        for receptor, site in RECEPTOR_SITES
    }
    for name, (receptor, site) in PLASTIC_SITES.items():
        conductances[receptor, site] = Variable(
            CONDUCTANCE_UNIT, [f"g_{receptor}_{site}", f"g_{name}"], np.add
        )
    voltages = {
        f"v_{site}": Variable("V", [f"v_{site}"]) for site in cell_type.compartments if site != "soma"
    }
    synaptic = list_synaptic_variables(cell_type, conductances, soma_voltage="threshold")
    return _RATES | {"z": Variable("", ["z"])} | voltages | synaptic | list_input_variables(cell_type)


def _compute_steady_transmitter(depletion: np.ndarray, recovery: np.ndarray, r: np.ndarray) -> np.ndarray:
    return 1 / (1 + depletion * recovery * r)


def _apply_magnesium_block(g: np.ndarray, v: np.ndarray) -> np.ndarray:
    return g / (1 + 0.33 * np.exp(-v / (16.7 * MV)))
