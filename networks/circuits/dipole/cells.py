"""The gated dipole on conductance-based cells. The gates are the depressing synapses of the input cells."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from networks.circuits.dipole.parameters import DipoleCells
from networks.circuits.dipole.protocol import SURPRISES, create_conditions, draw_conditions
from networks.circuits.parts import CellCircuit, CellLayer, CellProjection, Epoch, others
from networks.circuits.shared.cells import compute_cell_response, convert_inputs
from networks.circuits.shared.protocol import Conditions, present_conditions
from spiking.cells import Depression
from spiking.experiment import Outcome, Response
from spiking.job import Job
from spiking.network import Network

UNIT_CURRENT, UNIT_HZ = 15e-12, 12
"""For each unit of input: the current into an input cell, and about the rate that it gives."""
INTERNEURON_CONDUCTANCE = 0.09e-9
"""Gives about 4 Hz for each Hz of input, at full transmitter."""
SETTLING_S = 1.2
"""Transmitter starts full, and takes this long to reach its level under arousal alone."""


def create_circuit(parameters: DipoleCells) -> CellCircuit:
    # A brief after-hyperpolarisation adds little overshoot to that of the gates.
    cells = CellLayer(2, background=12e-12, ahp=2e-9, tau_ahp=0.01)
    max_input = parameters.arousal + 1.5 * parameters.cue + SURPRISES[-1] * parameters.A
    gate = Depression(parameters.D / UNIT_HZ, 1 / parameters.A)
    gated = CellProjection(
        "inputs", "opponents", "gated", np.eye(2), parameters.si("excitation"), "soma", 0.016, depression=gate
    )
    return CellCircuit(
        {
            "inputs": replace(cells, inputs={"current": (0, max_input * UNIT_CURRENT)}, max_rate=100),
            "interneurons": replace(cells, is_inhibitory=True),
            "opponents": cells,
        },
        [
            gated,
            replace(gated, target="interneurons", conductance=INTERNEURON_CONDUCTANCE),
            CellProjection(
                "interneurons", "opponents", "opposed", others(2), parameters.si("inhibition"), "soma"
            ),
        ],
    )


def build_network(job: Job[DipoleCells]) -> Network:
    return create_circuit(job.parameters).build_network(job)


def simulate(job: Job[DipoleCells]) -> Outcome:
    return Outcome(present_conditions(job, _convert(create_conditions(job.parameters), job.parameters)))


def held_out(job: Job[DipoleCells], trial_index: int) -> Response:
    conditions = _convert(draw_conditions(job.parameters, job.rng("held out")), job.parameters)
    return compute_cell_response(job, conditions, trial_index, "opponents")


def _convert(conditions: Conditions, parameters: DipoleCells) -> Conditions:
    def compute_currents(inputs: Mapping[str, Any]) -> dict[str, Any]:
        total = np.add(inputs.get("inputs.I", parameters.arousal), inputs.get("inputs.J", 0))
        return {"inputs.current": UNIT_CURRENT * total}

    settled = {name: [Epoch(SETTLING_S), *epochs] for name, epochs in conditions.items()}
    return convert_inputs(settled, compute_currents)
