"""The parameters of ``smart.search``."""

from typing import Self

from pydantic import model_validator

from networks.smart.experiments.parameters import SequenceParameters
from networks.smart.stimuli import BAR_LENGTH, MAX_PIXEL_COUNT, MIN_PIXEL_COUNT
from spiking.parameters import chosen


class Search(SequenceParameters):
    """The two images, and how often each is shown."""

    repeats: int = chosen(1, "", "Later presentations, which alternate and begin with A.", within=(1, 200))
    pixels: int = chosen(
        0,
        "",
        "Lit pixels of each image, from 3, at positions drawn from the seed. 0 gives two bars of five.",
        within=(0, MAX_PIXEL_COUNT),
    )
    overlap: int = chosen(1, "", "Pixels that image B shares with image A.", within=(0, MAX_PIXEL_COUNT))

    @model_validator(mode="after")
    def _validate_images(self) -> Self:
        if 0 < self.pixels < MIN_PIXEL_COUNT:
            raise ValueError(
                f"pixels={self.pixels} is too few to wake a category; give {MIN_PIXEL_COUNT} or more"
            )
        if self.overlap > (pixel_count := self.pixels or BAR_LENGTH):
            raise ValueError(f"overlap={self.overlap} is past the limit of the images' {pixel_count} pixels")
        return self

    def result_bytes(self) -> float:
        return (self.spike_bytes_per_second + self.snapshot_bytes_per_second) * (
            2 * self.duration + self.repeats * self.recall
        )
