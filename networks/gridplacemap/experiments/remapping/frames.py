"""The frame of each module's stripe cells in each condition."""

from cmath import rect
from collections.abc import Sequence
from math import tau

import numpy as np

from networks.gridplacemap.experiments.remapping.parameters import RemappingParameters
from networks.gridplacemap.populations import GRID_MAPS
from spiking.analysis.spatial.realignment import Frame
from spiking.result import Arrays


def get_frames(parameters: RemappingParameters, condition: str) -> list[Frame]:
    """Return a frame for each entorhinal map. Only their shifts can differ."""
    count = len(GRID_MAPS)
    if condition == "shifted-apart":
        return [Frame(rect(parameters.shift, tau * index / count)) for index in range(count)]
    common_frames = {
        "shifted": Frame(complex(parameters.shift)),
        "rotated": Frame(rotation_deg=parameters.rotation),
        "rescaled": Frame(scale=parameters.rescaling),
    }
    return [common_frames.get(condition, Frame())] * count


def move_stripes(tuning: Arrays, frames: Sequence[Frame]) -> Arrays:
    """Return the tuning whose stripes have moved by their module's frame.

    A rescaling shortens the direction vector and keeps the spacing s, which also sets the peak rate.
    """
    cells_per_module = len(tuning["s"]) // len(frames)
    factors = np.repeat([frame.factor for frame in frames], cells_per_module)
    shifts_m = np.repeat([frame.shift_cm / 100 for frame in frames], cells_per_module)
    directions = (tuning["cos_d"] + 1j * tuning["sin_d"]) / factors.conj()
    phases = tuning["p"] + (shifts_m * directions.conj()).real / tuning["s"]
    return tuning | {"cos_d": directions.real, "sin_d": directions.imag, "p": phases}
