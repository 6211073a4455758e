"""Converts a spiking ``Network`` to one of the rate models."""

from collections.abc import Mapping
from dataclasses import replace

from networks.smart.rate.constants import MAX_REDUCED_SIDE, MAX_STEP_S, SAMPLE_INTERVAL_S
from networks.smart.rate.derived.lowering import SmartDerivedLowering
from networks.smart.rate.lowering import RateLowering, ReducedLowering, RefittedLowering, ShuntingLowering
from networks.smart.variables import get_units
from spiking.cells.rate.lowering import RATE_VARIABLES
from spiking.errors import InputError
from spiking.network import Network, Population
from spiking.network.table import Table

LOWERINGS: dict[str, type[RateLowering | SmartDerivedLowering]] = {
    "reduced": ReducedLowering,
    "refitted": RefittedLowering,
    "derived": SmartDerivedLowering,
    "shunting": ShuntingLowering,
}


def convert_to_rate_form(network: Network, rate_model: str) -> Network:
    """Return the same cells and projections as a rate model.

    Parameters
    ----------
    network
        In the spiking form.
    rate_model
        One of ``LOWERINGS``. Gap junctions and delays act on ``"refitted"`` through its calibration, and
        delays on ``"derived"``. The other models drop them, so that an edit of them is refused.

    Raises
    ------
    InputError
        If the sheet is too large to calibrate ``"refitted"``.
    """
    if rate_model == "refitted" and (side := network.parameters.get_value("side")) > MAX_REDUCED_SIDE:
        raise InputError(
            f"side={side}: rate_model=refitted is calibrated on the spiking circuit, which is limited to "
            f"side={MAX_REDUCED_SIDE}. Use rate_model=shunting, reduced or derived, or the spiking form."
        )
    lowering = LOWERINGS[rate_model]
    populations = [
        replace(each, variables=_list_variables(each, lowering)) for each in network.populations.values()
    ]
    if rate_model != "refitted":
        populations = [
            replace(each, receptors={name: sites for name, sites in each.receptors.items() if name != "gap"})
            for each in populations
        ]
        chemical = [
            replace(each, delay=each.delay if rate_model == "derived" else None)
            for each in network.projections.values()
            if each.receptor != "gap"
        ]
        network = replace(network, projections=Table("projection", chemical))
    return replace(
        network,
        populations=Table("population", populations),
        form="rate",
        lowering=lowering,
        time_step=MAX_STEP_S[rate_model],
        field_areas=(),
        bytes_per_second=8 * sum(population.size for population in populations) / SAMPLE_INTERVAL_S,
    )


def _list_variables(
    population: Population, lowering: type[RateLowering | SmartDerivedLowering]
) -> Mapping[str, str]:
    if issubclass(lowering, RateLowering):
        return get_units(lowering.list_variables(population.details))
    return RATE_VARIABLES
