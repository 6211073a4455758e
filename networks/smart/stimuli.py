"""The images, centred on a sheet of any side. Cell index = side x row + column."""

import numpy as np

from networks.smart.tables import ARCHIVED_SIDE

BAR_LENGTH = 5
MIN_PIXEL_COUNT, MAX_PIXEL_COUNT = 3, 15
"""The sizes of image whose match the circuit can judge."""
BAR_STEPS = {"horizontal": (0, 1), "vertical": (1, 0), "falling": (1, 1), "rising": (-1, 1)}
"""From one pixel of a bar to the next, in rows and columns."""


def get_centre(side: int) -> int:
    """Return the index of the central cell. On an even side it is below and right of the centre."""
    return (side + 1) * (side // 2)


def get_expected_bar(side: int) -> np.ndarray:
    """Return the pixel indices of the horizontal bar."""
    return get_centre(side) + np.arange(BAR_LENGTH) - BAR_LENGTH // 2


def create_bar(overlap: int = BAR_LENGTH, side: int = ARCHIVED_SIDE) -> np.ndarray:
    """Return an image with five pixels at 1.

    Parameters
    ----------
    overlap
        How many lie on the horizontal bar. The others move to the vertical bar, outermost first.
    side
        The image is ``side`` x ``side``.
    """
    horizontal = get_centre(side) + np.array([0, -1, 1, -2, 2])
    vertical = get_centre(side) + side * np.array([-1, 1, -2, 2, -3])
    return _create_image(side, np.r_[horizontal[:overlap], vertical[: BAR_LENGTH - overlap]])


def create_oriented_bars(side: int) -> dict[str, np.ndarray]:
    """Return the bar of each of ``BAR_STEPS``. They share only the central pixel."""
    offsets = np.arange(BAR_LENGTH) - BAR_LENGTH // 2
    return {
        name: _create_image(side, get_centre(side) + offsets * (side * rows + columns))
        for name, (rows, columns) in BAR_STEPS.items()
    }


def draw_image_pair(rng: np.random.Generator, pixel_count: int, overlap: int, side: int) -> list[np.ndarray]:
    """Return two images that share ``overlap`` of their pixels, which lie anywhere in the central 9 x 9."""
    rows, columns = np.divmod(rng.permutation(ARCHIVED_SIDE**2), ARCHIVED_SIDE)
    pixels = get_centre(side) + side * (rows - ARCHIVED_SIDE // 2) + columns - ARCHIVED_SIDE // 2
    return [_create_image(side, pixels[first : first + pixel_count]) for first in (0, pixel_count - overlap)]


def _create_image(side: int, pixels: np.ndarray) -> np.ndarray:
    return np.isin(np.arange(side**2), pixels).reshape(side, side).astype(float)
