"""The parameters of ``pglissom.shapes``."""

from networks.pglissom.viewing.parameters import ViewingParameters
from spiking.parameters import chosen


class ShapesParameters(ViewingParameters):
    """Random line drawings pass through the front end for pictures, and are presented tile by tile."""

    trials: int = chosen(20, "", "Drawings in each condition.", within=(1, 100))
    steps: int = chosen(300, "", "Steps for which each tile is shown.", within=(50, 2000))
