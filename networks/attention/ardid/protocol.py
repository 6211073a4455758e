"""The loop of PFC and MT, and the trials of ``attention.ardid``."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from networks.attention.ardid import equations
from networks.attention.ardid.parameters import (
    COLUMN_COUNT,
    CONDITIONS,
    INHIBITORY_RATIO,
    PRESENTATION_S,
    PUBLISHED_CELL_COUNT,
    Ardid,
)
from spiking.cells import ColumnConnectivity, create_cell_network, create_population
from spiking.experiment import Outcome
from spiking.job import Job
from spiking.network import Epoch, Network, Projection, Protocol

AREAS = ("mt", "pfc")
REST_S = 0.2
MAX_CURRENTS_A = {"mt.e": 2.5e-9, "mt.i": 0.5e-9, "pfc.e": 0.2e-9, "pfc.i": 0.0}
RELAY = "pfc.poisson"


def build_network(job: Job[Ardid]) -> Network:
    """Return both areas, in ``job.form``."""
    parameters = job.parameters
    sizes = {name: parameters.cells // (INHIBITORY_RATIO if ".i" in name else 1) for name in MAX_CURRENTS_A}
    cells = {
        name: equations.create_cell(name[-1], parameters.si(f"{name.replace('.', '_')}_background"), current)
        for name, current in MAX_CURRENTS_A.items()
    }
    if parameters.feedback == "poisson":
        sizes[RELAY], cells[RELAY] = parameters.cells, equations.POISSON_RELAY
    return create_cell_network(
        [create_population(name, sizes[name], cell) for name, cell in cells.items()],
        list(_iterate_projections(parameters, sizes)),
        parameters,
        form=job.form,
        time_step=parameters.si("dt"),
    )


def create_protocols(parameters: Ardid) -> dict[str, Protocol]:
    """Return each condition's trial. The test starts at time 0."""
    cue = _create_stimulus((0,)) | {"pfc.e.current": parameters.si("gate")}
    protocols = {}
    for name in parameters.list_conditions():
        is_cued, stimuli = CONDITIONS[name]
        epochs = [
            Epoch(REST_S, label="rest"),
            Epoch(parameters.cue, cue if is_cued else {}, "cue"),
            Epoch(parameters.delay, label="delay"),
        ]
        if len(stimuli) == 1:
            epochs.append(Epoch(parameters.duration, _create_stimulus(stimuli[0]), "test"))
        else:
            cycle = [Epoch(PRESENTATION_S, _create_stimulus(each), f"{each[0]} deg") for each in stimuli]
            epochs += cycle * round(2 * parameters.duration / (PRESENTATION_S * len(cycle)))
        protocols[name] = Protocol(epochs, -(REST_S + parameters.cue + parameters.delay))
    return protocols


def simulate(job: Job[Ardid]) -> Outcome:
    simulator, protocols = job.create_simulator(), create_protocols(job.parameters)
    return Outcome({name: simulator.present(each, job.stream(name)) for name, each in protocols.items()})


def _create_stimulus(directions_deg: tuple[float, ...]) -> dict[str, np.ndarray | float]:
    return {f"mt.{kind}.current": equations.compute_stimulus(directions_deg, kind) for kind in "ei"}


def _iterate_projections(parameters: Ardid, sizes: dict[str, int]) -> Iterator[Projection]:
    def create_projection(source: str, target: str, receptor: str, name: str, W: np.ndarray) -> Projection:
        return Projection(
            source,
            target,
            receptor,
            ColumnConnectivity(W, (sizes[source], sizes[target])),
            getattr(parameters, name) * PUBLISHED_CELL_COUNT / parameters.cells,
            "nS",
            delay=0.0,
            rise=equations.KINETICS[receptor].get("rise"),
            decay=equations.KINETICS[receptor]["decay"],
            details=equations.NMDA_SATURATION if receptor == "nmda" else None,
        )

    uniform = np.ones((1, 1))
    for area in AREAS:
        for source, target in ("ee", "ei", "ie", "ii"):
            W = equations.compute_local_footprint() if source + target == "ee" else uniform
            for receptor in ("ampa", "nmda") if source == "e" else ("gaba",):
                name = f"{area}_{source}{target}_{receptor}"
                projection = create_projection(f"{area}.{source}", f"{area}.{target}", receptor, name, W)
                yield replace(projection, tag=receptor * (source == "e"))
    W = equations.compute_distant_footprint(equations.FEEDFORWARD_WIDTH_DEG)
    yield create_projection("mt.e", "pfc.e", "ampa", "feedforward", W)
    W = equations.compute_distant_footprint(equations.FEEDBACK_WIDTH_DEG)
    for kind in "ei":
        yield create_projection(
            RELAY if RELAY in sizes else "pfc.e", f"mt.{kind}", "ampa", f"feedback_{kind}", W
        )
    if RELAY in sizes:
        connectivity = ColumnConnectivity(np.eye(COLUMN_COUNT), (parameters.cells, parameters.cells))
        weight = COLUMN_COUNT / parameters.cells / equations.RELAY_DECAY_S
        yield Projection("pfc.e", RELAY, "rate", connectivity, weight, "Hz", decay=equations.RELAY_DECAY_S)
