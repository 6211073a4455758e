"""The rate cell. Everything else is that of the spiking equations."""

from collections.abc import Mapping

import numpy as np
from brian2 import Network, TimedArray, second

from networks.pglissom.equations import CONSTANTS, connect_layers, create_layer
from networks.pglissom.wiring import LAYERS

# Under a constant input, an isolated spiking cell fires at the rate F and holds r near F/(1 - keep_r). A rate
# cell adds to F in proportion to the distance of its r from that level. With slope = 0 it is LISSOM's: y = F.
RESPONSE_CONDITION = "v > base - noise"
RATE = """
steady_rate = F((v - base + noise)*second)
y = clip(steady_rate + slope*(steady_rate/(1 - keep_r) - r), 0, 1)
"""


def build_objects(sides: Mapping[str, int], image_count: int, table_size: int) -> Network:
    """Return the unwired rate network. F is a table of rates, for inputs from 0 to 1 above threshold."""
    layers = {}
    for name in LAYERS:
        transfer = TimedArray(np.zeros(table_size), dt=second / table_size, name=f"{name}_transfer")
        layers[name] = create_layer(
            name, sides[name], RESPONSE_CONDITION, RATE, f"{CONSTANTS} slope", F=transfer
        )
    return connect_layers(layers, image_count, monitored_variables=["y"])
