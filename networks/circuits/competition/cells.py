"""The recurrent field on conductance-based cells, after Palma, Grossberg and Versace 2012.

The signal function is the cells' rate against their input. A condition shapes it as a neuromodulator would,
equally in all cells, through a current and the two after-hyperpolarisations.
"""

from dataclasses import replace

import numpy as np

from networks.circuits.competition.equations import NODE_COUNT, SHAPES
from networks.circuits.competition.parameters import AHP_FACTORS, CompetitionCells
from networks.circuits.competition.protocol import PATTERN, draw_patterns
from networks.circuits.parts import CellCircuit, CellLayer, CellProjection, Epoch, others
from networks.circuits.parts.cells import DENDRITE_CONDUCTANCE
from networks.circuits.shared.cells import compute_cell_response
from networks.circuits.shared.protocol import present_conditions
from spiking.experiment import Outcome, Response
from spiking.job import Job
from spiking.network import Network

CEILING_HZ = 180
"""About the rate that a saturated dendrite gives, with the weak after-hyperpolarisation."""
WEAK_AHP, STRONG_AHP = 1e-9, 10e-9
CURRENTS = {"linear": 0.0, "slower": 6e-12, "faster": -24e-12, "sigmoid": -5e-12}
LOAD_CURRENT, LOAD_S = 150e-12, 0.3
"""The nodes share this current, for this long, in the ratios of the pattern."""
SLOW_DECAY = 0.1
RAMP = 1.26 ** np.arange(NODE_COUNT) / np.sum(1.26 ** np.arange(NODE_COUNT))
"""A graded pattern, on which the quenching threshold is measured."""


def create_circuit(parameters: CompetitionCells) -> CellCircuit:
    cells = CellLayer(NODE_COUNT, background=12e-12, ahp=WEAK_AHP)
    field = replace(
        cells,
        inputs={
            "current": (min(CURRENTS.values()), LOAD_CURRENT / 2),
            "ahp": (WEAK_AHP, STRONG_AHP),
            "slow_ahp": (0, AHP_FACTORS[-1] * parameters.compute_slow_ahp()),
        },
        background=parameters.si("background"),
        reversal=-0.0585,
    )
    interneurons = replace(cells, is_inhibitory=True, pool=max(parameters.pool // 4, 1), max_rate=100)
    identity, excitation = np.eye(NODE_COUNT), DENDRITE_CONDUCTANCE / (parameters.A * CEILING_HZ)
    return CellCircuit(
        {"field": field, "interneurons": interneurons},
        [
            CellProjection("field", "field", "excitation", identity, excitation, decay=SLOW_DECAY),
            CellProjection(
                "field", "interneurons", "rivals", others(NODE_COUNT), 0.011e-9, "soma", SLOW_DECAY
            ),
            CellProjection(
                "interneurons", "field", "inhibition", identity, parameters.si("inhibition"), decay=0.01
            ),
        ],
    )


def build_network(job: Job[CompetitionCells]) -> Network:
    return create_circuit(job.parameters).build_network(job)


def simulate(job: Job[CompetitionCells]) -> Outcome:
    conditions = {shape: _create_epochs(PATTERN, shape, job.parameters) for shape in SHAPES}
    conditions |= {
        f"ramp-{factor}": _create_epochs(RAMP, "sigmoid", job.parameters, factor) for factor in AHP_FACTORS
    }
    return Outcome(present_conditions(job, conditions))


def held_out(job: Job[CompetitionCells], trial_index: int) -> Response:
    conditions = {
        f"{shape}-{k}": _create_epochs(pattern, shape, job.parameters)
        for k, pattern in enumerate(draw_patterns(job.rng("held out")))
        for shape in SHAPES
    }
    return compute_cell_response(job, conditions, trial_index, "field")


def _create_epochs(
    pattern: np.ndarray, shape: str, parameters: CompetitionCells, ahp_factor: float = 1
) -> list[Epoch]:
    """Load the pattern under the linear signal, so that every shape starts from the same state."""
    modulation = {
        "field.current": CURRENTS[shape],
        "field.ahp": STRONG_AHP if shape in ("slower", "sigmoid") else WEAK_AHP,
        "field.slow_ahp": (shape == "sigmoid") * ahp_factor * parameters.compute_slow_ahp(),
    }
    return [
        Epoch(LOAD_S, {"field.current": LOAD_CURRENT * pattern}),
        Epoch(0.9 * parameters.duration, modulation),
        Epoch(0.1 * parameters.duration, label="stored"),
    ]
