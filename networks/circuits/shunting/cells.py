"""The shunting network on conductance-based cells. Interneurons carry the surround to the dendrites."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from networks.circuits.parts import CellCircuit, CellLayer, CellProjection, others
from networks.circuits.parts.cells import DENDRITE_CONDUCTANCE
from networks.circuits.shared.cells import compute_cell_response, convert_inputs
from networks.circuits.shared.protocol import Conditions, present_conditions
from networks.circuits.shunting.equations import NODE_COUNT
from networks.circuits.shunting.parameters import ShuntingCells
from networks.circuits.shunting.protocol import CENTRES, STIMULI, create_conditions, draw_stimuli
from spiking.experiment import Outcome, Response
from spiking.job import Job
from spiking.network import Network

MAX_INPUT = CENTRES[-1]
INTERNEURON_CURRENT = 4.3e-12
"""For each unit of input. It gives about 2 Hz."""


def create_circuit(parameters: ShuntingCells) -> CellCircuit:
    # A slow, strong after-hyperpolarisation makes the rate linear down to a few Hz.
    cells = CellLayer(
        NODE_COUNT, background=parameters.si("background"), noise=0.7e-3, ahp=0.6e-9, tau_ahp=0.08
    )
    field = replace(
        cells,
        inputs={"stimulus": (0, MAX_INPUT * DENDRITE_CONDUCTANCE)},
        reversal=(1 + parameters.C) * parameters.si("shunt"),
    )
    # A field cell sums four nodes, whose mean stays near max_rate even when one fires much faster.
    interneurons = replace(
        cells, is_inhibitory=True, inputs={"current": (0, MAX_INPUT * INTERNEURON_CURRENT)}, max_rate=60
    )
    surround = CellProjection(
        "interneurons", "field", "inhibition", others(NODE_COUNT), parameters.si("inhibition"), decay=0.02
    )
    return CellCircuit({"interneurons": interneurons, "field": field}, [surround])


def build_network(job: Job[ShuntingCells]) -> Network:
    return create_circuit(job.parameters).build_network(job)


def simulate(job: Job[ShuntingCells]) -> Outcome:
    """Present the stimuli. ``ceiling`` is the strongest input to one node, with nothing around it."""
    stimuli = {**STIMULI, "ceiling": MAX_INPUT * np.eye(NODE_COUNT)[0]}
    return Outcome(present_conditions(job, _create_conditions(stimuli, job.parameters)))


def held_out(job: Job[ShuntingCells], trial_index: int) -> Response:
    conditions = _create_conditions(draw_stimuli(job.rng("held out")), job.parameters)
    return compute_cell_response(job, conditions, trial_index, "field")


def _create_conditions(stimuli: Mapping[str, np.ndarray], parameters: ShuntingCells) -> Conditions:
    return convert_inputs(
        create_conditions(stimuli, parameters.duration),
        lambda inputs: {
            "field.stimulus": DENDRITE_CONDUCTANCE * inputs["inputs.I"],
            "interneurons.current": INTERNEURON_CURRENT * inputs["inputs.I"],
        },
    )
