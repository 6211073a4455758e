"""What the spiking form and the reduced rate form share: the conductance-based cell."""

from collections.abc import Iterator
from itertools import product
from typing import ClassVar

import numpy as np

from networks.gridplacemap.parameters import HierarchyParameters
from networks.gridplacemap.path_lowering import PathLowering
from networks.gridplacemap.populations import LEVELS, MAP_SIZE
from spiking.network import Projection
from spiking.simulation.lowering import ArrayPacker
from spiking.units import get_si_factor

WEIGHT_UNIT = "mS/cm2"
WEIGHT_TO_SI = get_si_factor(WEIGHT_UNIT)
NMDA_RISE = 0.005
"""The time constant, in seconds, of the fast gate that opens the NMDA gate."""
GABA_REVERSAL = -0.070
ADDED_GATE_RATIO = 3
"""An added synapse's gate may stay open, while a stripe cell's is open for about a third of the time."""

_MEMBRANE_PARAMETERS = {"Cm": "capacitance", "gL": "leak", "V_threshold": "threshold", "tau_x": "trace_decay"}


class ConductanceLowering(PathLowering):
    parameters: HierarchyParameters
    output_variables: ClassVar = {"g": ""}

    def pack_constants(self, packer: ArrayPacker) -> None:
        parameters, spacings = self.parameters, self.details.stripe_tuning["s"]
        packer.append("stripes", len(spacings), peak=parameters.si("stripe_gain") / spacings)
        packer.append("stripes", 1, tau_x=parameters.si("trace_decay"))
        for level in LEVELS:
            membrane = {symbol: parameters.si(name) for symbol, name in _MEMBRANE_PARAMETERS.items()}
            packer.append(level, 1, gN=WEIGHT_TO_SI * self.get_level_weight(level), **membrane)
        for projection in self.routing.inputs:
            rise = {"k_a": 1 / projection.rise} if projection.rise else {}
            self.pack_source_values(packer, projection, k_g=get_decay_rate(projection), **rise)
        for population, projection in zip(self.maps, self.routing.competition, strict=True):
            conductance = WEIGHT_TO_SI * projection.weight
            packer.append(population.details.group, MAP_SIZE, gG=conductance, k_q=get_decay_rate(projection))

    def compute_nmda_current(self, conductance: np.ndarray, potential: np.ndarray | float) -> np.ndarray:
        """Return the NMDA term of ``equations.MEMBRANE``, in SI units."""
        return conductance * 3.708 / (1 + np.exp(-17.4 * potential)) * -potential

    def iterate_equivalent_parameters(self) -> Iterator[HierarchyParameters]:
        """Yield parameters under which an unedited network is as extreme as one map of the edited network."""
        variants = set()
        for competition in self.routing.competition:
            inputs = self.routing.get_inputs(competition.target)
            added = [each for each in self.routing.added if each.target == competition.target]
            nmda, gaba = ([each for each in added if each.receptor == name] for name in ("nmda", "gaba"))
            variants |= set(
                product(
                    [max(each.weight for each in inputs) + ADDED_GATE_RATIO * _sum_weights(nmda)],
                    [competition.weight, competition.weight + _sum_weights(gaba) / (MAP_SIZE - 1)],
                    [1000 / get_decay_rate(each) for each in inputs + nmda],
                    [1000 / get_decay_rate(each) for each in [competition, *gaba]],
                    [self.parameters.gate_hold * max(map(get_rise, inputs + nmda)) / NMDA_RISE],
                )
            )
        names = "excitation", "inhibition", "nmda_decay", "gaba_decay", "gate_hold"
        for values in variants:
            yield self.parameters.model_copy(update=dict(zip(names, values, strict=True)))


def get_decay_rate(projection: Projection) -> float:
    assert projection.decay
    return 1 / projection.decay


def get_rise(projection: Projection) -> float:
    return projection.rise or NMDA_RISE


def _sum_weights(projections: list[Projection]) -> float:
    """Return a bound on the total weight that one target cell receives."""
    return sum(each.weight * float(each.matrix.sum(axis=0).max()) for each in projections)
