"""The front end for pictures: oriented edge elements, at a scale that suits the map.

Points are complex numbers x + iy, with y upwards from the picture's lower left corner. An orientation θ is
held as exp(2iθ), which can be averaged. Nothing here traces contours or decides which elements go together.
"""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.spatial import KDTree
from skimage.feature import canny, structure_tensor

from networks.pglissom.viewing.parameters import ViewingParameters
from networks.pglissom.wiring import RETINA_SIDE
from spiking.errors import InputError

WORKING_SIDE = 384
"""Edges are detected after resampling the picture's longer side to this many pixels."""
SCALES = np.geomspace(RETINA_SIDE, 320, 15)
"""The candidate lengths of the picture's longer side, in retinal pixels."""
MAX_ORIENTATION_ERROR_DEG, ERROR_PERCENTILE = 12.5, 85
"""A scale resolves the picture if this percentile of its edges is this close to the nearest element."""
MIN_EDGE_SEPARATION = 12
"""In retinal pixels at the largest scale. With closer edges a tile holds more contours than a cycle can."""
_SIGMA, _SOURCE_SIGMA = 3, 0.6
"""The least smoothing before differentiation, in working pixels and in the picture's own."""
_RETINAL_SIGMA = 1.0
"""Finer detail, such as the rounded outline of a thick dash, does not call for a larger scale."""
_MIN_CONTRAST = 0.01
_MIN_COHERENCE = 0.6
"""Corners, junctions and the ends of strokes have less, and so no single orientation."""
_SEED_DISTANCE, _MIN_DISTANCE = 0.72, 0.55
"""In units of ``spacing``. Points packed at random along a line lie 1.34 times their least distance apart."""
_ITERATION_COUNT = 6


@dataclass(frozen=True, eq=False)
class Edges:
    """The edge pixels of a picture, with the most clearly oriented first."""

    points: np.ndarray
    """In units of the picture's longer side."""
    orientations: np.ndarray
    separation: float
    """The median distance between neighbouring edges, in the same units."""


def resample_picture(brightness: np.ndarray, side: int) -> np.ndarray:
    """Return the picture with a longer side of ``side`` pixels, and a maximum of 1."""
    size = np.maximum(np.rint(np.array(brightness.shape[::-1]) * side / max(brightness.shape)), 1)
    image = Image.fromarray((brightness / (brightness.max() or 1)).astype(np.float32))
    return np.asarray(image.resize(size.astype(int).tolist(), Image.Resampling.BICUBIC)).clip(0, 1)


def detect_edges(brightness: np.ndarray, threshold: float) -> Edges:
    """Return Canny's edges, with the orientation of the structure tensor at each.

    Parameters
    ----------
    brightness
        Rows x columns, with row 0 at the top.
    threshold
        An edge must reach this share of the picture's strongest gradient, and continues down to half of that.

    Raises
    ------
    InputError
        If the picture has no oriented edge.
    """
    picture = resample_picture(brightness, WORKING_SIDE)[::-1]
    sigma = max(_SIGMA, _SOURCE_SIGMA * WORKING_SIDE / max(brightness.shape))
    smoothed = ndimage.gaussian_filter(picture, sigma, mode="nearest")
    peak = np.hypot(ndimage.sobel(smoothed, 0), ndimage.sobel(smoothed, 1)).max()
    is_edge = canny(smoothed, 0, threshold * peak / 2, threshold * peak, mode="nearest")
    if np.ptp(picture) < _MIN_CONTRAST or not is_edge.any():
        raise InputError("is blank, so there is nothing to group. Give a picture with lines or outlines.")
    yy, xy, xx = (each[is_edge] for each in structure_tensor(smoothed, sigma, mode="nearest", order="rc"))
    orientations = (yy - xx - 2j * xy) / (xx + yy)  # perpendicular to the gradient
    coherence = np.abs(orientations)
    order = np.argsort(-coherence, kind="stable")[: np.count_nonzero(coherence > _MIN_COHERENCE)]
    if not len(order):
        raise InputError("has only dots, which have no orientation. Give a picture with lines or outlines.")
    rows, columns = np.nonzero(is_edge)
    density = ndimage.uniform_filter(is_edge.astype(np.float32), WORKING_SIDE // 6)[is_edge]
    return Edges(
        (columns + 0.5 + 1j * (rows + 0.5))[order] / WORKING_SIDE,
        orientations[order] / coherence[order],
        1 / (WORKING_SIDE * float(np.median(density))),
    )


def fit_elements(edges: Edges, scale: float, spacing: float) -> np.ndarray:
    """Return rows of x, y and orientation, in retinal pixels and about ``spacing`` apart along each edge.

    Lloyd's algorithm evens out the elements, and centres them between the two edges of a stroke.
    """
    points = centres = edges.points * scale
    orientations = edges.orientations
    for min_distance in (_SEED_DISTANCE, _MIN_DISTANCE):
        selected = _select_separated_points(centres, min_distance * spacing)
        centres, orientations = centres[selected], orientations[selected]
        for _ in range(_ITERATION_COUNT):
            nearest = _find_nearest(centres, points)
            # An edge that crosses an element belongs to another contour, and must not pull it.
            weights = np.maximum((edges.orientations / orientations[nearest]).real, 1e-6)
            totals = np.zeros((3, len(centres)), complex)
            for total, values in zip(totals, (1, points, edges.orientations), strict=True):
                np.add.at(total, nearest, weights * values)
            totals = totals[:, totals[0].real > 0]
            centres, orientations = totals[1] / totals[0], np.exp(1j * np.angle(totals[2]))
    elements = np.c_[centres.real, centres.imag, np.angle(orientations) / 2]
    return elements[np.lexsort(elements.T[1::-1])]


def compute_orientation_error(edges: Edges, elements: np.ndarray, scale: float) -> float:
    """Return ``ERROR_PERCENTILE`` of the angles between each edge and its nearest element, in degrees."""
    points = edges.points * scale
    pixels = points.imag.astype(int), points.real.astype(int)
    retina = np.zeros((int(scale) + 1,) * 2, complex)
    np.add.at(retina, pixels, edges.orientations)
    orientations = ndimage.gaussian_filter(retina, _RETINAL_SIGMA)[pixels]
    nearest = _find_nearest(elements[:, :2] @ [1, 1j], points)
    errors = np.abs(np.angle(orientations * np.exp(-2j * elements[nearest, 2]), deg=True)) / 2
    return float(np.percentile(errors, ERROR_PERCENTILE))


def select_scale(edges: Edges, spacing: float, tolerance_deg: float) -> float:
    """Return the smallest of ``SCALES`` at which elements follow the edges, or else the largest.

    Tight curves and crowded edges both need a larger scale. The smallest keeps gaps within the map's reach.
    """
    for scale in SCALES[:-1]:
        elements = fit_elements(edges, scale, spacing)
        if compute_orientation_error(edges, elements, scale) <= tolerance_deg:
            return float(scale)
    return float(SCALES[-1])


def extract_elements(brightness: np.ndarray, parameters: ViewingParameters) -> tuple[np.ndarray, float]:
    """Return a picture's elements, and its longer side in retinal pixels.

    Raises
    ------
    InputError
        If the picture is blank or too dense. The message continues a sentence that names the picture.
    """
    edges = detect_edges(brightness, parameters.edge_threshold)
    largest_scale = max(SCALES[-1], parameters.picture_scale)
    if (separation := edges.separation * largest_scale) < MIN_EDGE_SEPARATION:
        raise InputError(
            f"is too dense to represent: even at picture_scale={largest_scale:g} its edges are "
            f"{separation:.1f} retinal pixels apart, and the map needs {MIN_EDGE_SEPARATION}. Crop it, "
            f"or raise edge_threshold={parameters.edge_threshold:g} to keep only its strongest edges."
        )
    # A picture of the retina's size is probably a display, which enlarging would pull apart.
    tolerance = MAX_ORIENTATION_ERROR_DEG * (3 if brightness.shape == (RETINA_SIDE, RETINA_SIDE) else 1)
    scale = parameters.picture_scale or select_scale(edges, parameters.spacing, tolerance)
    return fit_elements(edges, scale, parameters.spacing), scale


def _find_nearest(centres: np.ndarray, points: np.ndarray) -> np.ndarray:
    return KDTree(np.c_[centres.real, centres.imag]).query(np.c_[points.real, points.imag])[1]


def _select_separated_points(points: np.ndarray, min_distance: float) -> list[int]:
    """Return the indices of the points that are over ``min_distance`` from every earlier selected one."""
    tree, is_free, selected = KDTree(np.c_[points.real, points.imag]), np.ones(len(points), bool), []
    for index, point in enumerate(tree.data):
        if is_free[index]:
            selected.append(index)
            is_free[tree.query_ball_point(point, min_distance)] = False
    return selected
