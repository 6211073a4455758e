"""The parameters of ``gridplacemap.decoding``."""

from typing import Self

from pydantic import model_validator

from networks.gridplacemap.experiments.learn.parameters import LearnParameters
from networks.gridplacemap.mean_field import estimate_spike_bytes
from spiking.analysis.spatial.trajectory import STEP
from spiking.parameters import chosen

CONDITIONS = ("template", "test")


class DecodingParameters(LearnParameters):
    unperturbed = LearnParameters.unperturbed | {"test_duration", "window"}

    test_duration: float = chosen(600, "s", "The length of each of the two paths.", within=(2, 7200))
    window: float = chosen(400, "ms", "The time over which spikes are counted.", within=(20, 2000))

    def result_bytes(self) -> float:
        return super().result_bytes() + estimate_spike_bytes(self, 1, self.test_duration, len(CONDITIONS))

    @model_validator(mode="after")
    def _validate_window(self) -> Self:
        if abs((sample_count := self.si("window") / STEP) - round(sample_count)) > 1e-6:
            raise ValueError(
                f"window must be a multiple of {1000 * STEP:g} ms; got window={self.window:g} ms"
            )
        return self
