"""The parameters of ``pglissom.integration``."""

from networks.pglissom.viewing.parameters import ViewingParameters


class IntegrationParameters(ViewingParameters):
    """One contour among random elements, at each orientation jitter."""
