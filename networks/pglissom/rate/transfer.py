"""The rate forms' transfer functions, measured from isolated spiking cells under constant input."""

from dataclasses import replace
from math import exp, inf

import numpy as np
from scipy.ndimage import uniform_filter1d

from networks.pglissom.lowering import RunOptions, SpikingLowering, run_epochs
from networks.pglissom.wiring import LAYERS
from spiking.network import Epoch, Network
from spiking.network.table import Table
from spiking.result import Arrays
from spiking.simulation.simulator import Simulator, Trial

TABLE_SIZE = 4096
TABLE_INPUTS = (np.arange(TABLE_SIZE) + 0.5) / TABLE_SIZE
"""For each entry of a transfer table, v minus the lowest v at which the cell can fire."""
_STEP_COUNT = 500
_ISOLATED_CELL_SETTINGS = {"delta": 0, "beta": 1, "fraction": 0, "spread": 1}


def measure_transfer_tables(network: Network) -> Arrays:
    """Return each layer's spikes per step at ``TABLE_INPUTS``, with every projection removed."""
    settings = {
        layer: {**values, **_ISOLATED_CELL_SETTINGS, "floor": values["noise"]}
        for layer, values in network.details.items()
    }
    isolated = replace(
        network,
        projections=Table("projection", []),
        form="spiking",
        lowering=SpikingLowering,
        details=settings,
    )
    # The squares sample the inputs densely near the threshold.
    drives = {layer: np.linspace(0, 1, network.populations[layer].size) ** 2 for layer in LAYERS}
    epoch = Epoch(_STEP_COUNT * network.time_step, {f"{layer}.drive": drives[layer] for layer in LAYERS})
    assert network.job
    with Trial(Simulator(isolated, load=network.job.program), network.job.stream("lone")) as trial:
        run_epochs(trial, [epoch], RunOptions(is_recorded=False))
        rates = {layer: trial.state[f"{layer}.V"] for layer in LAYERS}
    return {
        layer: np.interp(TABLE_INPUTS, drive, uniform_filter1d(rates[layer], 1 + len(drive) // 400 * 2))
        for layer, drive in drives.items()
    }


def compute_adaptation_slope(tau: float, noise: float, decay_r: float) -> float:
    """Return the decrease of a rate cell's output per unit of r.

    A spiking cell's firing probability falls by ``tau / (2 * noise)``. The limit is ``exp(-decay_r)``, which
    brings r to its steady level in one step, so that a steeper slope would overshoot.
    """
    return min(tau / (2 * noise) if noise else inf, exp(-decay_r))


def fit_lissom_ramp(table: np.ndarray) -> np.ndarray:
    """Return the ramp from the threshold through the half-maximum of ``table``, clipped at its maximum."""
    half_maximum_input = TABLE_INPUTS[np.argmax(table >= table.max() / 2)]
    return table.max() * np.minimum(TABLE_INPUTS / (2 * half_maximum_input), 1)
