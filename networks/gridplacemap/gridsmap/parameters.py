"""The parameters of GRIDSmap."""

from typing import Any

from networks.gridplacemap.parameters import PathParameters
from spiking.parameters import Range, chosen, published

MAP_SIZE = 5
MAP_COUNT = 10
"""Independent maps, which differ only in their initial weights."""
PHASE_COUNT = 4
MAX_INITIAL_WEIGHT = 0.1


def declare_published(value: float, unit: str, meaning: str, within: Range) -> Any:
    return published(value, unit, meaning, source="Zilli's GRIDSmap code (ModelDB 144006)", within=within)


class GridsMapParameters(PathParameters):
    bundles = {("size", "full"): {"trials": 20}}  # noqa: RUF012

    dt: float = declare_published(2, "ms", "The longest time step. Stiff parameters shorten it.", (0.1, 2))
    bin_size: float = declare_published(
        2.5, "cm", "The side of a rate map's bins, and its smoothing.", (1, 20)
    )
    trials: int = declare_published(5, "", "Runs along the path; 20 at full size.", (1, 1000))
    direction_step: float = declare_published(20, "deg", "The angle between stripe directions.", (5, 90))
    stripe_spacing: float = declare_published(20, "cm", "The period of every stripe cell.", (10, 100))
    stripe_width: float = declare_published(0.0884, "", "A stripe's sigma over its spacing.", (0.02, 0.3))
    learning_rate: float = declare_published(0.025, "Hz", "Lambda. 0 stops learning.", (0, 0.25))
    leak: float = declare_published(3, "", "A, the passive decay.", (0, 10))
    self_excitation: float = declare_published(17.5, "", "Alpha.", (0, 30))
    inhibition: float = declare_published(1.5, "", "Beta; 0 ends competition.", (0, 5))
    depletion: float = declare_published(0.2, "", "Gamma, of the habituating gate.", (0, 0.5))
    habituation_rate: float = declare_published(0.4, "", "Eta, the rate of that gate.", (0, 1))
    full_rate: float = chosen(40, "Hz", "The firing rate that an output of 1 stands for.", within=(1, 1000))
