"""Describes populations of quadratic cells, coupled all to all, in either form."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from networks.rhythms.quadratic.lowering import RATE_STEP_S, VARIABLES, ReductionLowering
from networks.rhythms.quadratic.parameters import MAX_DRIVE
from networks.rhythms.shared.parameters import SAMPLE_INTERVAL_S
from spiking.cells import (
    Cell,
    ColumnConnectivity,
    Input,
    Receptor,
    Uniform,
    create_cell_network,
    create_population,
)
from spiking.job import Job
from spiking.network import Network, Projection
from spiking.network.table import Table

# tau dV/dt = V^2 + c, with V = tan(theta/2), so that the spike at infinity is theta = pi.
CELL = """
dtheta/dt = (1 + c + (c - 1)*cos(theta))/tau : 1
c = eta + eta_offset + excitation - inhibition : 1
eta : 1
eta_offset : 1 (constant)
tau : second (constant)
"""


def create_quadratic_network(
    job: Job[Any], drives: Mapping[str, float], couplings: Mapping[str, tuple[float, float]]
) -> Network:
    """Return the network in ``job.form``.

    Parameters
    ----------
    job
        Its parameters are ``QuadraticParameters`` with a ``Delta``.
    drives
        The centre eta of each population's drive, by name. The population ``"e"`` is excitatory.
    couplings
        The magnitude J and the decay in seconds of each projection, by ``"source:target"``.
    """
    parameters = job.parameters
    size, tau = parameters.cell_count, parameters.si("tau")
    # Quantiles, since random Lorentzian draws have wild tails.
    offsets = parameters.Delta * np.tan(np.pi / 2 * (2 * np.arange(1, size + 1) - size - 1) / (size + 1))
    populations = [
        create_population(
            name,
            size,
            Cell(
                CELL,
                "theta > pi",
                "theta -= 2*pi",
                method="rk2",
                constants={"eta_offset": offsets, "tau": tau},
                initial={"theta": Uniform(-np.pi, np.pi)},
                receptors=[Receptor(each, each, "1") for each in ("excitation", "inhibition")],
                inputs=[Input("eta", "eta", "", (-2 * MAX_DRIVE, 2 * MAX_DRIVE), eta)],
                variables={"theta": "", "eta": ""},
            ),
        )
        for name, eta in drives.items()
    ]
    projections = []
    for pathway, (coupling, decay) in couplings.items():
        source, target = pathway.split(":")
        receptor, weight = "excitation" if source == "e" else "inhibition", coupling * tau / (size * decay)
        projections.append(
            Projection(source, target, receptor, ColumnConnectivity(1, (size, size)), weight, decay=decay)
        )
    network = create_cell_network(
        populations, projections, parameters, time_step=parameters.si("dt"), sample_interval=SAMPLE_INTERVAL_S
    )
    if job.form == "spiking":
        return network
    variables = VARIABLES[parameters.rate_model]
    return replace(
        network,
        populations=Table("population", [replace(each, variables=variables) for each in populations]),
        form="rate",
        lowering=ReductionLowering,
        time_step=RATE_STEP_S,
        bytes_per_second=8 * len(populations) / SAMPLE_INTERVAL_S,
    )
