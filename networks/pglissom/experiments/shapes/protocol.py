"""Drawings of a circle in clutter and of two shapes. A condition's epochs are all its drawings' tiles."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from networks.pglissom.experiments.shapes import drawings
from networks.pglissom.experiments.shapes.parameters import ShapesParameters
from networks.pglissom.viewing.displays import BACKGROUND, Condition
from networks.pglissom.viewing.edges import extract_elements
from networks.pglissom.viewing.network import build_network
from networks.pglissom.viewing.protocol import present_conditions
from networks.pglissom.viewing.tiles import create_tile_condition, create_tiles, merge_tiles
from spiking.errors import InputError
from spiking.experiment import Outcome
from spiking.job import Job
from spiking.result import Arrays

__all__ = ["build_network", "simulate"]

EXAMPLE_COUNT = 4
"""The drawings of each condition whose pictures a run keeps."""
_DRAWING_FACTORIES = {"circle": drawings.create_circle_in_clutter, "two-shapes": drawings.create_two_shapes}


def simulate(job: Job[ShapesParameters]) -> Outcome:
    conditions, arrays = {}, {}
    for name, create_drawing in ({} if job.input else _DRAWING_FACTORIES).items():
        examples = [create_drawing(job.rng(name, index)) for index in range(job.parameters.trials)]
        conditions[name], arrays[name] = create_drawing_condition(examples, job.parameters)
    outcome = present_conditions(job, lambda parameters, rng: conditions)
    return Outcome(
        {
            name: replace(recording, arrays={**recording.arrays, **arrays.get(name, {})})
            for name, recording in outcome.conditions.items()
        }
    )


def create_drawing_condition(
    examples: Sequence[drawings.Drawing], parameters: ShapesParameters
) -> tuple[Condition, Arrays]:
    """Return the tiles of all drawings, and each element's drawing and shape, which only scoring uses."""
    pictures, elements, scales, shapes = [], [], [], []
    for outlines, clutter in examples:
        pictures.append(drawings.render_drawing((outlines, clutter)))
        try:
            drawing_elements, scale = extract_elements(pictures[-1], parameters)
        except InputError as error:
            raise InputError(f"A drawing {error}") from None
        strokes = drawings.find_nearest_strokes(outlines + clutter, drawing_elements[:, :2] / scale)
        shapes.append(np.where(strokes < len(outlines), strokes, BACKGROUND))
        elements.append(drawing_elements)
        scales.append(scale)
    counts = list(map(len, elements))
    return create_tile_condition(merge_tiles(list(map(create_tiles, elements)), counts)), {
        "pictures": np.array(pictures[:EXAMPLE_COUNT]),
        "picture_scales": np.array(scales),
        "picture_elements": np.concatenate(elements),
        "element_drawings": np.repeat(range(len(counts)), counts),
        "element_shapes": np.concatenate(shapes),
    }
