from functools import partial

import numpy as np

from spiking.cells import ColumnConnectivity
from spiking.network import Connectivity


def create_random_connectivity(cell_count: int, probability: float, seed: list[int]) -> Connectivity:
    """Join each ordered pair of a population's cells independently, so that their input counts vary."""
    if probability == 1:
        return ColumnConnectivity(1, (cell_count, cell_count))
    return Connectivity(partial(_draw_matrix, cell_count, probability, seed))


def _draw_matrix(cell_count: int, probability: float, seed: list[int]) -> np.ndarray:
    return np.random.default_rng(seed).random((cell_count, cell_count), np.float32) < probability
