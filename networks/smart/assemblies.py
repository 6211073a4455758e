"""A category is an assembly of 3 x 3 cortical columns. Its number is the index of its central column."""

import numpy as np

from networks.smart.tables import ASSEMBLY_SIDE


def get_categories(side: int) -> np.ndarray:
    """Return the category of each cell. One is centred on the sheet, so the edge may cut others short."""
    offsets = np.arange(side) - side // 2
    centres = np.clip(side // 2 + ASSEMBLY_SIDE * np.rint(offsets / ASSEMBLY_SIDE).astype(int), 0, side - 1)
    return (side * centres[:, None] + centres).ravel()


def get_assembly_cells(side: int, cell: int) -> np.ndarray:
    """Return the indices of the assembly that contains ``cell``."""
    categories = get_categories(side)
    return np.flatnonzero(categories == categories[cell])


def create_assembly_current(side: int, category: int, amperes: float) -> np.ndarray:
    """Return the value of a sheet's ``current`` input that drives each cell of one category."""
    currents = np.zeros(side**2)
    currents[get_assembly_cells(side, category)] = amperes
    return currents
