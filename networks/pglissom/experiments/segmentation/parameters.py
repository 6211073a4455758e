"""The parameters of ``pglissom.segmentation``."""

from networks.pglissom.viewing.parameters import ViewingParameters
from spiking.parameters import chosen


class SegmentationParameters(ViewingParameters):
    """Displays of two, three and four contours."""

    unperturbed = ViewingParameters.unperturbed | {"max_contours"}

    max_contours: int = chosen(
        4, "", "Contours in the last condition. Four need a spacing of at most 9.", within=(2, 4)
    )
