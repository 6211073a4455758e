"""The training images."""

import numpy as np
from scipy.sparse import csr_array

from networks.pglissom.experiments.train.parameters import TrainingParameters
from networks.pglissom.stimuli import MIDLINE_MARGIN, RETINA_CENTRE, render_gaussians
from networks.pglissom.wiring import PIXEL_POSITIONS, RETINA_SIDE


def render_training_images(
    count: int, a2: float, b2: float, parameters: TrainingParameters, rng: np.random.Generator
) -> csr_array:
    """Return ``count`` images x pixels, each with one line at a random position and angle.

    Outside the fraction ``upper_share``, a line is centred in the lower half and truncated at the midline.
    """
    is_lower_only = rng.random(count) >= parameters.upper_share
    x = rng.uniform(2, RETINA_SIDE - 3, count)
    y = rng.uniform(2, np.where(is_lower_only, RETINA_CENTRE - MIDLINE_MARGIN, RETINA_SIDE - 3))
    lines = np.c_[x, y, rng.uniform(0, np.pi, count)]
    max_curvatures = parameters.curvature + parameters.lower_curvature * is_lower_only
    images = render_gaussians(lines, a2, b2, rng.uniform(-1, 1, count) * max_curvatures)
    is_upper_pixel = PIXEL_POSITIONS[images.indices, 1] > RETINA_CENTRE
    images.data[np.repeat(is_lower_only, np.diff(images.indptr)) & is_upper_pixel] = 0
    images.eliminate_zeros()
    return images
