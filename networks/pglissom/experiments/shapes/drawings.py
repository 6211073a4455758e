"""Random line drawings. A stroke is an array of points x + iy, with y upwards, in units of the width."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw
from scipy.spatial.distance import cdist

WIDTH = 384
"""Of a drawing, in pixels."""
CLUTTER_COUNT = 12
_PEN_WIDTH = 4
_CIRCLE_RADII, _SHAPE_RADII = (0.24, 0.3), (0.16, 0.19)
_CLUTTER_LENGTH, _CLUTTER_DISTANCE = 0.08, 0.14
"""The distance between a stroke's centre and any other stroke is about that between a contour's elements."""
_SHAPE_GAPS = (0.06, 0.1)
"""Between two shapes, which is also about the distance between a contour's elements."""
_ANGLES = np.linspace(0, 2 * np.pi, 181)

type Drawing = tuple[list[np.ndarray], list[np.ndarray]]
"""The outlines of the shapes, and the strokes of the clutter."""


def create_circle_in_clutter(rng: np.random.Generator) -> Drawing:
    """Return an unevenly drawn circle, with short strokes at random angles inside and outside it."""
    centre = rng.uniform(0.42, 0.58, 2) @ [1, 1j]
    circle = centre + _create_outline(rng.uniform(*_CIRCLE_RADII), 0.03, rng)
    occupied, clutter = circle, list[np.ndarray]()
    for point in rng.uniform(0.06, 0.94, (1000, 2)) @ [1, 1j]:
        if len(clutter) < CLUTTER_COUNT and np.abs(occupied - point).min() > _CLUTTER_DISTANCE:
            direction = np.exp(1j * rng.uniform(0, np.pi))
            clutter.append(point + direction * _CLUTTER_LENGTH * np.linspace(-0.5, 0.5, 9))
            occupied = np.append(occupied, point)
    return [circle], clutter


def create_two_shapes(rng: np.random.Generator) -> Drawing:
    """Return two rounded shapes in a random direction from each other, near enough to share tiles."""
    first, second = (_create_outline(rng.uniform(*_SHAPE_RADII), 0.12, rng) for _ in range(2))
    direction, gap = np.exp(1j * rng.uniform(0, 2 * np.pi)), rng.uniform(*_SHAPE_GAPS)
    second = second + first.real.max() - second.real.min() + gap
    points = np.r_[first, second] * direction
    centre = complex(points.real.min() + points.real.max(), points.imag.min() + points.imag.max()) / 2
    return [outline * direction - centre + (0.5 + 0.5j) for outline in (first, second)], []


def render_drawing(drawing: Drawing) -> np.ndarray:
    """Return the brightness of black strokes on white, with row 0 at the top."""
    image = Image.new("L", (WIDTH, WIDTH), "white")
    for stroke in (*drawing[0], *drawing[1]):
        pixels = np.c_[stroke.real, 1 - stroke.imag] * WIDTH
        ImageDraw.Draw(image).line(pixels.ravel().tolist(), "black", _PEN_WIDTH, "curve")
    return np.asarray(image)


def find_nearest_strokes(strokes: Sequence[np.ndarray], positions: np.ndarray) -> np.ndarray:
    """Return the index of the stroke that is nearest to each row of x and y."""
    return np.argmin([cdist(np.c_[each.real, each.imag], positions).min(axis=0) for each in strokes], axis=0)


def _create_outline(radius: float, unevenness: float, rng: np.random.Generator) -> np.ndarray:
    """Return a closed curve whose radius has harmonics 2 and 3, up to ``unevenness`` and half that."""
    harmonics = np.array([2, 3])
    amplitudes, phases = rng.uniform(0, unevenness, 2) / (harmonics - 1), rng.uniform(0, 2 * np.pi, 2)
    return radius * (1 + np.cos(np.outer(_ANGLES, harmonics) + phases) @ amplitudes) * np.exp(1j * _ANGLES)
