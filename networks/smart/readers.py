"""Reads the file given with ``--input``."""

from pathlib import Path

import numpy as np

from networks.smart.parameters import SheetCircuit
from networks.smart.stimuli import MAX_PIXEL_COUNT, MIN_PIXEL_COUNT
from spiking.errors import InputError
from spiking.io.image import read_image
from spiking.result import Arrays

MAX_DARK, MIN_LIT = 0.25, 0.8
"""Between these a pixel may or may not fire its relay cell, whatever the expectation."""
MAX_DARK_SUM = 3.0
"""Dark pixels add to the nonspecific cells' input, so their sum must stay below that of a small image."""


def read_input(path: Path, parameters: SheetCircuit) -> Arrays:
    """Return the image, scaled to the sheet. Raises InputError if the circuit cannot judge its match."""
    image = read_image(path, parameters.side)
    is_dark, is_lit = image <= MAX_DARK, image >= MIN_LIT
    lit_count, grey_count = np.count_nonzero(is_lit), np.count_nonzero(~is_dark & ~is_lit)
    if (
        grey_count
        or image[is_dark].sum() > MAX_DARK_SUM
        or not MIN_PIXEL_COUNT <= lit_count <= MAX_PIXEL_COUNT
    ):
        raise InputError(
            f"SMART cannot judge whether {str(path)!r} matches an expectation. At {parameters.side} x "
            f"{parameters.side} it has {lit_count} lit pixels, {grey_count} grey ones, and dark ones that "
            "sum "
            f"to {image[is_dark].sum():.2g}. The circuit needs {MIN_PIXEL_COUNT} to {MAX_PIXEL_COUNT} lit "
            f"pixels (at least {MIN_LIT} of the brightest) on a dark ground (each at most {MAX_DARK}, and "
            f"{MAX_DARK_SUM:g} in all). Draw a small white shape on black, or present this image with "
            "--protocol."
        )
    return {"image": image}
