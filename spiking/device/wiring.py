"""Applies a compiled program's input arrays to live Brian2 objects."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from brian2 import Network, Synapses, TimedArray, second
from numpy.typing import ArrayLike


def apply_arrays(network: Network, arrays: Mapping[str, ArrayLike]) -> None:
    """Set clocks, wiring and variables from ``arrays``, which are named as for ``Program.run``."""
    objects: dict[str, Any] = {}
    for each in network.sorted_objects:
        tables = [
            value
            for value in (getattr(each, "namespace", None) or {}).values()
            if isinstance(value, TimedArray)
        ]
        objects |= {item.name: item for item in (each, each.clock, *tables)}
    variables: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
    for name, values in arrays.items():
        owner, _, variable = name.partition(".")
        variables[owner][variable] = np.asarray(values)

    for name, each in objects.items():
        if isinstance(each, Synapses):
            sources, targets = variables[name].pop("i", np.zeros(0)), variables[name].pop("j", np.zeros(0))
            if sources.size:
                each.connect(i=sources.astype(int), j=targets.astype(int), namespace={})
            elif not each._connect_called:
                each.connect(j="k for k in range(0)")
                each.active = False
    for name, own in variables.items():
        for variable, values in own.items():
            if variable == "dt":
                objects[name].dt = float(values) * second
            elif isinstance(objects[name], TimedArray):
                objects[name].values[:] = values
            elif values.size:
                is_shared = objects[name].variables[variable].scalar
                setattr(
                    objects[name],
                    f"{variable}_",
                    values.item() if is_shared else values.ravel() if values.ndim else values,
                )
