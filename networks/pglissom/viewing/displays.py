"""Arrangements of elements. An element is a row of x, y and orientation, as in ``stimuli``."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from networks.pglissom.viewing.parameters import ViewingParameters
from spiking.errors import InputError

BACKGROUND = NO_ELEMENT = -1
FULL_FIELD = np.array([[8.5, 8.5], [36.5, 36.5]])
"""The corners between which elements lie, so that no element's region of the map is truncated."""
_MAX_LAYOUT_ATTEMPTS, _POSE_COUNT = 1000, 200


@dataclass(frozen=True)
class Condition:
    """The displays of one condition's trials."""

    elements: np.ndarray
    """Trials x elements x (x, y, orientation)."""
    contour: np.ndarray
    """The contour that each element belongs to, or ``BACKGROUND``."""
    hidden: tuple[int, ...] = ()
    """The elements that are not shown, and only mark a position to record from."""
    lesion: Literal["none", "excitation", "afferent"] = "none"
    """Removes GMAP's lateral excitation, or the afferent input to the hidden elements' regions."""
    element_indices: np.ndarray | None = None
    """If the trials are tiles of a picture, the picture's element in each slot, or ``NO_ELEMENT``."""

    @property
    def is_shown(self) -> np.ndarray:
        return ~np.isin(np.arange(len(self.contour)), self.hidden)


def create_contour_condition(
    parameters: ViewingParameters,
    rng: np.random.Generator,
    contour_count: int,
    background_count: int,
    turn: float = 0,
    field: np.ndarray = FULL_FIELD,
) -> Condition:
    """Return random layouts of three-element contours and single background elements.

    No two elements are nearer than a contour's neighbours, so proximity is no cue.
    """
    shapes = [create_arc(3, parameters.spacing, turn)] * contour_count + [np.zeros((1, 3))] * background_count
    layouts = [scatter_shapes(shapes, parameters.spacing, rng, field) for _ in range(parameters.trials)]
    labels = np.append(np.repeat(range(contour_count), 3), np.full(background_count, BACKGROUND))
    return Condition(np.array(layouts), labels)


def apply_jitter(condition: Condition, angles_deg: np.ndarray) -> Condition:
    """Rotate the contour's elements about their centres by ``angles_deg`` (trials x elements)."""
    elements = condition.elements.copy()
    elements[:, condition.contour != BACKGROUND, 2] += np.radians(angles_deg)
    return replace(condition, elements=elements)


def create_arc(count: int, spacing: float, turn: float = 0.0) -> np.ndarray:
    """Return elements along a horizontal arc through the origin, each rotated by ``turn`` from the last."""
    angles = turn * (np.arange(count) - (count - 1) / 2)
    positions = np.append(0, np.cumsum(spacing * np.exp(1j * (angles[1:] - turn / 2))))
    positions -= positions.mean()
    return np.c_[positions.real, positions.imag, angles]


def transform_elements(elements: np.ndarray, angle: float, shift: np.ndarray) -> np.ndarray:
    """Rotate the elements by ``angle`` about the origin, then translate them by ``shift``."""
    positions = (elements[:, 0] + 1j * elements[:, 1]) * np.exp(1j * angle)
    return np.c_[positions.real + shift[0], positions.imag + shift[1], elements[:, 2] + angle]


def scatter_shapes(
    shapes: Sequence[np.ndarray], spacing: float, rng: np.random.Generator, field: np.ndarray
) -> np.ndarray:
    """Return the shapes' elements at random poses in ``field``, with shapes at least ``spacing`` apart."""
    for _ in range(_MAX_LAYOUT_ATTEMPTS):
        layout = np.empty((0, 3))
        for shape in shapes:
            angles = rng.uniform(0, 2 * np.pi, _POSE_COUNT)
            shifts = rng.uniform(field[0], field[1], (_POSE_COUNT, 2))
            positions = np.outer(np.exp(1j * angles), shape[:, :2] @ [1, 1j]) + (shifts @ [1, 1j])[:, None]
            xy = np.stack([positions.real, positions.imag], axis=-1)
            is_valid = ((xy >= field[0]) & (xy <= field[1])).all(axis=(1, 2))
            is_valid &= (np.abs(positions[..., None] - layout[:, :2] @ [1, 1j]) >= spacing).all(axis=(1, 2))
            if not is_valid.any():
                break
            index = is_valid.argmax()
            layout = np.r_[layout, transform_elements(shape, angles[index], shifts[index])]
        else:
            return layout
    raise InputError(
        f"With spacing={spacing:g} pixels, {sum(map(len, shapes))} elements do not fit the retina. "
        "Use a smaller spacing."
    )
