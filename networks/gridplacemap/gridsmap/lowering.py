"""GRIDSmap as the arrays of its compiled program."""

from typing import ClassVar

import numpy as np

from networks.gridplacemap import time_step
from networks.gridplacemap.gridsmap.parameters import MAP_SIZE, GridsMapParameters
from networks.gridplacemap.rate.lowering import RateLowering
from networks.gridplacemap.spectral.lowering import MEMBRANE_PARAMETERS
from spiking.analysis.spatial.trajectory import STEP
from spiking.network import Network
from spiking.result import Arrays
from spiking.simulation.lowering import ArrayPacker


class GridsMapLowering(RateLowering):
    """Its learning law is not that of ``DenseSynapses``, so its inputs are individual synapses."""

    builder = "networks.gridplacemap.gridsmap.equations:build_objects"
    parameters: GridsMapParameters  # type: ignore[assignment]
    stripe_variables: ClassVar = {"S": ""}
    map_variables: ClassVar = {"V": "", "z": "", "I": "", "output": ""}

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.arrays = {name: each for name, each in self.arrays.items() if not name.endswith(".negligible")}

    @property
    def learning_rate(self) -> float:
        return self.parameters.learning_rate * self.routing.inputs[0].plastic

    def pack_constants(self, packer: ArrayPacker) -> None:
        (afferent,), (competition,) = self.routing.inputs, self.routing.competition
        constants = {symbol: getattr(self.parameters, name) for symbol, name in MEMBRANE_PARAMETERS.items()}
        packer.append(
            "entorhinal", 1, z=1.0, gain=afferent.weight, beta=competition.weight,
            full_rate=self.parameters.full_rate, **constants,
        )  # fmt: skip
        shape = self.routing.weights["entorhinal"].shape
        _, sources, targets = np.indices(shape)
        packer.append("entorhinal_inputs", shape, i=sources, j=targets)

    def select_intervals(self, weights: Arrays, peak_current: float = 0.0) -> dict[str, float]:
        step = super().select_intervals(weights, peak_current)["defaultclock.dt"]
        is_per_sample = self.parameters.si("weight_interval") >= STEP
        return {"defaultclock.dt": step, "synapse_clock.dt": STEP if is_per_sample else step}

    def compute_stiffness(self, weight_sum: float, peak_current: float) -> float:
        """V stays under 1, and a stripe cell's mean activity is about 2.5 times its width."""
        parameters = self.parameters
        excitation = (
            2.5 * parameters.stripe_width * weight_sum * self.get_level_weight("entorhinal")
            + parameters.self_excitation
        )
        decay = parameters.leak + excitation + 2.5 * MAP_SIZE * self.routing.competition[0].weight
        habituation = parameters.habituation_rate * (1 + parameters.depletion * excitation**2)
        return 10 * max(decay, habituation) / time_step.REFERENCE_DECAY_RATE
