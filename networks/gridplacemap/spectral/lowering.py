"""Both forms of the Spectral Spacing model as the arrays of their compiled programs."""

from typing import ClassVar

import numpy as np

from networks.gridplacemap import time_step
from networks.gridplacemap.conductances import get_decay_rate
from networks.gridplacemap.lowering import SpikeMonitorLowering
from networks.gridplacemap.path_lowering import PathLowering
from networks.gridplacemap.populations import SPECTRAL_GROUP_SIZE
from networks.gridplacemap.rate.lowering import RateLowering, reject_added_projections
from networks.gridplacemap.spectral.parameters import SpectralCellParameters
from spiking.network import Network
from spiking.simulation.lowering import ArrayPacker

MEMBRANE_PARAMETERS = {
    "A": "leak",
    "alpha": "self_excitation",
    "gamma": "depletion",
    "eta": "habituation_rate",
}
_SPIKING_PARAMETERS = {
    "U_threshold": "soma_threshold",
    "area": "spike_area",
    "tau_U": "soma_decay",
    "tau_E": "excitation_decay",
    "tau_q": "gaba_decay",
    "tau_x": "trace_decay",
}
_MAX_TYPICAL_POTENTIAL = 0.5
"""Habituation keeps V below this during nearly all spikes."""


class SpectralLowering(PathLowering):
    """All groups share the stripe cells, so an input's ``gain`` and ``plastic`` belong to its targets."""

    parameters: SpectralCellParameters

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        reject_added_projections(self.routing)
        group_count = sum(population.size for population in self.maps) // SPECTRAL_GROUP_SIZE
        self.structure = {**self.structure, "group_count": group_count}

    def compute_stripe_peaks(self) -> np.ndarray:
        spacings = self.details.stripe_tuning["s"]
        return np.where(spacings == spacings.min(), 1, self.parameters.wide_stripe_peak)

    def pack_constants(self, packer: ArrayPacker) -> None:
        constants = {symbol: getattr(self.parameters, name) for symbol, name in MEMBRANE_PARAMETERS.items()}
        packer.append("entorhinal", 1, z=1.0, **constants)
        for population, afferent, competition in zip(
            self.maps, self.routing.inputs, self.routing.competition, strict=True
        ):
            packer.append(
                "entorhinal",
                population.size,
                gain=afferent.weight,
                plastic=float(afferent.plastic),
                beta=competition.weight,
                mu=self.network.inputs[f"{population.name}.response_rate"].default or 0.0,
            )

    def compute_stiffness(self, weight_sum: float, peak_current: float) -> float:
        inhibition = max(projection.weight for projection in self.routing.competition)
        return time_step.compute_spectral_stiffness(
            self.parameters.model_copy(update={"inhibition": inhibition}),
            weight_sum * self.get_level_weight("entorhinal"),
        )


class SpectralRateLowering(SpectralLowering, RateLowering):
    builder = "networks.gridplacemap.spectral.equations:build_rate_objects"
    stripe_variables: ClassVar = {"S": "", "output": ""}
    map_variables: ClassVar = {"V": "", "z": "", "E": "", "I": "", "output": ""}

    def pack_constants(self, packer: ArrayPacker) -> None:
        super().pack_constants(packer)
        peaks = self.compute_stripe_peaks()
        packer.append("stripes", len(peaks), peak=peaks)
        packer.append("entorhinal", 1, Gamma=self.parameters.threshold, full_rate=self.parameters.full_rate)


class SpectralSpikingLowering(SpectralLowering, SpikeMonitorLowering):
    builder = "networks.gridplacemap.spectral.equations:build_spiking_objects"
    stripe_variables: ClassVar = {"S": "", "x": ""}
    map_variables: ClassVar = {"V": "", "z": "", "E": "", "I": "", "U": "", "q": "", "x": ""}
    negligible_signal = 0.0

    def pack_constants(self, packer: ArrayPacker) -> None:
        super().pack_constants(packer)
        self.pack_survival(packer)
        parameters, peaks = self.parameters, self.compute_stripe_peaks()
        packer.append("stripes", len(peaks), peak=parameters.stripe_rate * peaks)
        packer.append("stripes", 1, area=1 / parameters.stripe_rate, tau_x=parameters.si("trace_decay"))
        constants = {symbol: parameters.si(name) for symbol, name in _SPIKING_PARAMETERS.items()}
        packer.append("entorhinal", 1, **constants)
        for population, afferent, competition in zip(
            self.maps, self.routing.inputs, self.routing.competition, strict=True
        ):
            packer.append(
                "entorhinal", population.size, k_E=get_decay_rate(afferent), k_q=get_decay_rate(competition)
            )

    def compute_stiffness(self, weight_sum: float, peak_current: float) -> float:
        """A gate that an edit slows also grows, and a spike is late by half a step on average."""
        parameters = self.parameters
        excitation_rates, gaba_rates = (
            [get_decay_rate(each) for each in projections]
            for projections in (self.routing.inputs, self.routing.competition)
        )
        gate_gain = 1 / min(
            1,
            min(excitation_rates) * parameters.si("excitation_decay"),
            min(gaba_rates) * parameters.si("gaba_decay"),
        )
        firing_rate = _MAX_TYPICAL_POTENTIAL / (parameters.soma_threshold * parameters.si("soma_decay"))
        return max(
            gate_gain * super().compute_stiffness(weight_sum, peak_current),
            firing_rate / time_step.REFERENCE_FIRING_RATE,
            2 * time_step.REFERENCE_STEP * max(excitation_rates + gaba_rates),
        )
