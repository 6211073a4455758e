"""Describes cells and their projections as a ``Network``, in either form."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil, inf

import numpy as np

from spiking.cells.description import Cell, Settings
from spiking.cells.lowering import CellLowering
from spiking.cells.rate.lowering import IMPOSED_RATE, RATE_VARIABLES, DerivedLowering
from spiking.cells.recording import list_inputs
from spiking.errors import InputError, create_unknown_name_error
from spiking.network import InputPort, Network, Population, Projection
from spiking.network.table import Table
from spiking.parameters import Parameters

FORMS = ("spiking", "rate")
SPIKE_BYTES = 12
TYPICAL_SHARE_OF_MAX_RATE = 0.25
"""For estimating the size of a recording."""


def create_population(name: str, size: int, cell: Cell, positions: np.ndarray | None = None) -> Population:
    """Return a population of ``size`` such cells.

    Raises
    ------
    InputError
        If ``cell.column_count`` does not divide ``size``.
    """
    if size % cell.column_count:
        raise InputError(f"The {size} cells of {name!r} do not form {cell.column_count} equal columns.")
    sites = {each.name: [r.site for r in cell.receptors if r.name == each.name] for each in cell.receptors}
    return Population(name, size, cell.variables, sites, positions, details=cell)


def create_cell_network(
    populations: Sequence[Population],
    projections: Sequence[Projection],
    parameters: Parameters,
    *,
    form: str = "spiking",
    time_step: float = 1e-4,
    rate_step: float = 5e-4,
    sample_interval: float = 0.01,
) -> Network:
    """Describe a network of cells, without compiling or measuring anything.

    Parameters
    ----------
    populations
        From ``create_population``.
    projections
        Their ``details`` are None, a ``Depression`` or a ``Saturation``.
    parameters
        Those of the experiment.
    form
        ``"spiking"``, or ``"rate"`` for the form that ``derive_rate_form`` gives.
    time_step, rate_step
        The step of the spiking form, and the longest step of the rate form, in seconds.
    sample_interval
        Both forms record each population's rates, as a trace of columns x bins of this many seconds.
    """
    if form not in FORMS:
        raise create_unknown_name_error("form", form, FORMS)
    spike_rate = TYPICAL_SHARE_OF_MAX_RATE * sum(each.size * each.details.max_rate for each in populations)
    network = Network.create(
        populations,
        projections,
        _iterate_ports(populations, "spiking"),
        parameters=parameters,
        form="spiking",
        lowering=CellLowering,
        time_step=time_step,
        bytes_per_second=SPIKE_BYTES * spike_rate + _estimate_trace_bytes(populations, sample_interval),
        details=Settings(sample_interval, time_step, rate_step),
    )
    return derive_rate_form(network) if form == "rate" else network


def derive_rate_form(network: Network, reference: Network | None = None) -> Network:
    """Return the rate form of a network of cells, with the same projections, inputs and edits.

    Each column's rate follows a transfer function of the mean and the variance of its synaptic input. That
    function is measured on isolated cells at the first simulation, and cached. Nothing is fitted to the
    network's activity.

    Parameters
    ----------
    network
        From ``create_cell_network``.
    reference
        A network with the same populations, whose transfer functions are used instead.

    Raises
    ------
    InputError
        If the populations of ``network`` are not described by a ``Cell``.
    """
    populations = list(network.populations.values())
    if not all(isinstance(each.details, Cell) for each in populations):
        raise InputError(
            f"{network!r} does not describe its cells by a spiking.cells.Cell, so no rate form can be "
            "derived. Build it with create_cell_network, or use the model's own form='rate'."
        )
    settings = replace(network.details, reference=reference)
    return replace(
        network,
        populations=Table("population", [replace(each, variables=RATE_VARIABLES) for each in populations]),
        inputs=Table("input", _iterate_ports(populations, "rate")),
        form="rate",
        lowering=DerivedLowering,
        time_step=settings.sample_interval / ceil(settings.sample_interval / settings.rate_step - 1e-9),
        bytes_per_second=_estimate_trace_bytes(populations, settings.sample_interval),
        details=settings,
    )


def _iterate_ports(populations: Sequence[Population], form: str) -> Iterator[InputPort]:
    for population in populations:
        shape = (population.details.column_count,)
        for each in list_inputs(population.details):
            limits = each.within if form == "rate" else (0 if each.unit == "Hz" else -inf, inf)
            yield InputPort(f"{population.name}.{each.name}", shape, each.unit, each.default, limits)
        if form == "rate":
            yield InputPort(f"{population.name}.{IMPOSED_RATE}", shape, "Hz", default=-1.0)


def _estimate_trace_bytes(populations: Sequence[Population], sample_interval: float) -> float:
    return 8 * sum(each.details.column_count for each in populations) / sample_interval
