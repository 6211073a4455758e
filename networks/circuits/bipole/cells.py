"""The laminar circuit on conductance-based cells. Interneurons of layer 4 replace layer 6."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from networks.circuits.bipole.equations import create_kernels
from networks.circuits.bipole.parameters import BipoleCells
from networks.circuits.bipole.protocol import (
    create_conditions,
    create_contours,
    create_displays,
    draw_displays,
)
from networks.circuits.parts import CellCircuit, CellLayer, CellProjection, Epoch
from networks.circuits.shared.cells import compute_cell_response, convert_inputs
from networks.circuits.shared.protocol import Conditions, present_conditions
from spiking.experiment import Outcome, Response
from spiking.job import Job
from spiking.network import Network

SYNCHRONY_S = 2
HALF_SATURATION = 10
"""The contrast that gives half of ``MAX_STIMULUS``."""
MAX_STIMULUS = {"layer4": 115e-9, "inhibitory4": 42e-9}


def create_circuit(parameters: BipoleCells) -> CellCircuit:
    surround, behind, ahead = create_kernels()
    node_count, interneuron_count = len(surround), max(parameters.pool // 2, 1)
    identity, si = np.eye(node_count), parameters.si
    cells = CellLayer(node_count, noise=1e-3, max_rate=100)
    interneurons = replace(cells, is_inhibitory=True, pool=interneuron_count)
    return CellCircuit(
        {
            "inhibitory4": replace(interneurons, inputs={"stimulus": (0, MAX_STIMULUS["inhibitory4"])}),
            "layer4": replace(cells, inputs={"stimulus": (0, MAX_STIMULUS["layer4"])}, reversal=-0.056),
            "layer23": replace(cells, background=si("background"), ahp=0.2e-9),
            "inhibitory": replace(
                interneurons, size=2 * node_count, background=-8e-12, ahp=1e-9, max_rate=150
            ),
        },
        [
            # The root widens the surround, which alone must suppress a strong target between flankers.
            CellProjection(
                "inhibitory4", "layer4", "surround", np.sqrt(surround), si("off_surround"), decay=0.02
            ),
            CellProjection("layer4", "layer23", "direct", identity, si("direct"), decay=0.02),
            CellProjection(
                "layer23",
                "layer23",
                "flanks",
                behind + ahead,
                parameters.collinear * si("flanks"),
                decay=0.02,
            ),
            CellProjection(
                "layer23",
                "inhibitory",
                "flank",
                np.vstack([behind, ahead]),
                parameters.collinear * si("recruitment"),
                "soma",
                0.002,
            ),
            CellProjection(
                "inhibitory",
                "inhibitory",
                "opposite",
                np.kron([[0, 1], [1, 0]], identity),
                si("mutual"),
                "soma",
            ),
            CellProjection(
                "inhibitory",
                "layer23",
                "interneurons",
                np.hstack([identity, identity]),
                si("inhibition"),
                "soma",
            ),
        ],
    )


def build_network(job: Job[BipoleCells]) -> Network:
    return create_circuit(job.parameters).build_network(job)


def simulate(job: Job[BipoleCells]) -> Outcome:
    parameters = job.parameters
    conditions = dict(create_conditions(create_displays(parameters.task), parameters.duration))
    if parameters.task in ("all", "synchrony"):
        conditions["contours"] = [
            Epoch(0.25, {"layer4.contrast": create_contours().ravel()}),
            Epoch(SYNCHRONY_S, label="steady"),
        ]
    return Outcome(present_conditions(job, _convert(conditions)))


def held_out(job: Job[BipoleCells], trial_index: int) -> Response:
    conditions = create_conditions(draw_displays(job.rng("held out")), job.parameters.duration)
    return compute_cell_response(job, _convert(conditions), trial_index, "layer23")


def _convert(conditions: Conditions) -> Conditions:
    return convert_inputs(conditions, _compute_stimuli)


def _compute_stimuli(inputs: Mapping[str, Any]) -> dict[str, np.ndarray]:
    contrast = inputs["layer4.contrast"]
    share = contrast / (contrast + HALF_SATURATION)
    return {f"{layer}.stimulus": maximum * share for layer, maximum in MAX_STIMULUS.items()}
