"""The parameters of ``gridplacemap.remapping``."""

from typing import Literal, Self

from pydantic import model_validator

from networks.gridplacemap.experiments.learn.parameters import LearnParameters
from networks.gridplacemap.mean_field import estimate_spike_bytes
from spiking.parameters import chosen

CONDITIONS = ("baseline", "repeat", "shifted", "rotated", "rescaled", "shifted-apart", "new-arena")


class RemappingParameters(LearnParameters):
    unperturbed = LearnParameters.unperturbed | {"test_duration", "new_arena_width", "new_arena_height"}

    test_duration: float = chosen(600, "s", "The length of each condition's path.", within=(2, 7200))
    shift: float = chosen(20, "cm", "How far each module's frame shifts.", within=(0, 40))
    rotation: float = chosen(30, "deg", "The frame's anticlockwise rotation.", within=(-180, 180))
    rescaling: float = chosen(1.3, "", "The factor by which the frame expands.", within=(0.5, 2))
    new_arena: Literal["circle", "rectangle", "track"] = chosen("circle", "", "The shape of `new-arena`.")
    new_arena_width: float = chosen(100, "cm", "Its diameter, or its x side.", within=(20, 2000))
    new_arena_height: float = chosen(100, "cm", "Its y side, if it is a rectangle.", within=(20, 2000))

    def get_new_arena(self) -> dict[str, str | float]:
        """Return the overrides of the ``new-arena`` condition."""
        return {name: getattr(self, f"new_{name}") for name in ("arena", "arena_width", "arena_height")}

    def result_bytes(self) -> float:
        return super().result_bytes() + estimate_spike_bytes(self, 1, self.test_duration, len(CONDITIONS))

    @model_validator(mode="after")
    def _validate_new_arena(self) -> Self:
        self.model_copy(update=self.get_new_arena()).validate_bin_count("new_arena_width")
        return self
