"""The parameters of ``pglissom.completion``."""

from networks.pglissom.viewing.parameters import ViewingParameters
from spiking.parameters import calibrated, chosen


class CompletionParameters(ViewingParameters):
    """Lines with a gap, and Kanizsa triangles."""

    spacing: float = calibrated(
        5.5,
        "",
        "Distance from the middle of a gap to each neighbour.",
        reason="Gives the gap an afferent input just below threshold.",
        within=(3, 7),
    )
    region_level: float = chosen(
        0.75,
        "",
        "An element's region gets more than this share of its peak afferent input.",
        within=(0.1, 0.95),
    )
