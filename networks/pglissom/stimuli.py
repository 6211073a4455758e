"""Images of oriented Gaussians on the retina.

An element is a row of x, y (pixels, y upwards) and orientation (radians anticlockwise from horizontal).
"""

import numpy as np
from scipy.sparse import csr_array, vstack

from networks.pglissom.wiring import RETINA_SIDE

MIN_INTENSITY = 0.01
"""Pixels below this are set to 0."""
RETINA_CENTRE = (RETINA_SIDE - 1) / 2
MIDLINE_MARGIN = 2.5
"""What belongs to one half of the retina is centred at least this far from the midline."""
_BATCH_SIZE = 16
"""Few enough images to stay in the processor's cache."""


def render_gaussians(
    elements: np.ndarray, a2: float, b2: float, curvature: np.ndarray | float = 0.0
) -> csr_array:
    """Return an image of each element: exp(-p²/a2 - q²/b2), with p along its axis and q across it.

    Parameters
    ----------
    elements
        Rows of x, y and orientation.
    a2, b2
        In pixels².
    curvature
        Of each element's axis, in radians per pixel.

    Returns
    -------
    csr_array
        Elements x pixels.
    """
    rows = np.c_[elements, np.broadcast_to(curvature, len(elements))]
    axis, images = np.arange(RETINA_SIDE, dtype=np.float32), []
    for first in range(0, len(elements), _BATCH_SIZE):
        x, y, angle, k = rows[first : first + _BATCH_SIZE].T[..., None, None].astype(np.float32)
        dx, dy = axis - x, axis[:, None] - y
        q, squared_distance = dy * np.cos(angle) - dx * np.sin(angle), dx**2 + dy**2
        if k.any():
            p = dx * np.cos(angle) + dy * np.sin(angle)
            q = (2 * q - k * squared_distance) / (1 + np.sqrt((k * p) ** 2 + (1 - k * q) ** 2))
        exponent = ((squared_distance - q**2) / a2 + q**2 / b2).reshape(len(q), -1)
        nonzero = np.flatnonzero(exponent <= -np.log(MIN_INTENSITY))
        indices = np.divmod(nonzero.astype(np.int32), RETINA_SIDE**2)
        values = np.exp(-exponent.ravel()[nonzero], dtype=float)
        images.append(csr_array((values, indices), shape=exponent.shape))
    return vstack(images, format="csr")
