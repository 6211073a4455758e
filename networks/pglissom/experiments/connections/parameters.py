"""The parameters of ``pglissom.connections``."""

from typing import Any

from networks.pglissom.viewing.parameters import TrainedNetworkParameters
from spiking.parameters import chosen


class ConnectionsParameters(TrainedNetworkParameters):
    """Which network is described, and which of its connections count."""

    trials: int = chosen(
        40_000, "", "Training images, unless the weights come from --from.", within=(0, 1_000_000)
    )
    far: float = chosen(6, "", "The statistics count connections longer than this.", within=(0, 15))

    def get_training_overrides(self) -> dict[str, Any]:
        return self.model_dump(include={"size", "trials"})
