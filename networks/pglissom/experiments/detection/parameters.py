"""The parameters of ``pglissom.detection``."""

from networks.pglissom.viewing.parameters import ViewingParameters
from spiking.parameters import chosen


class DetectionParameters(ViewingParameters):
    """Two intervals, of which one has a contour among its random elements."""

    trials: int = chosen(100, "", "Trials in each condition.", within=(1, 1000))
