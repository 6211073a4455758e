"""PGLISSOM as a ``Network``: a retina, two layers and the projections between them."""

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from networks.pglissom.lowering import SpikingLowering
from networks.pglissom.parameters import LayerSettings
from networks.pglissom.rate.lowering import RateLowering
from networks.pglissom.synapses import (
    POOLED_INHIBITION,
    RECEPTOR_SYMBOLS,
    NormalizedConnectivity,
    ProjectionDetails,
    UniformConnectivity,
)
from networks.pglissom.wiring import (
    LAYERS,
    PIXEL_POSITIONS,
    RETINA_SIDE,
    WEIGHT_SOURCES,
    Weights,
    compute_axis,
    compute_positions,
    create_grid,
)
from spiking.job import Job
from spiking.network import Connectivity, InputPort, Network, Population, Projection

GMAP_EXCITATION = "gmap:gmap:excitatory"
"""The long-range projection that groups contours."""

_VARIABLES = ("v", "y", "r", "base", "ready", "V", "I_A", "I_ext", "I_E", "I_I", "I_C")
_BYTES_PER_CELL_STEP = {"spiking": 0.4, "rate": 3.0}
_MAX_DRIVE = 100.0


class LazyWeights:
    """Calls ``load`` when the first matrix is needed, so that describing a network trains nothing."""

    def __init__(self, load: Callable[[], Weights]) -> None:
        self._load = load

    @cached_property
    def _weights(self) -> Weights:
        return self._load()

    def get_matrix(self, name: str) -> csr_array:
        return self._weights[name]


def create_network(
    job: Job[Any],
    sides: Mapping[str, int],
    settings: LayerSettings,
    load_weights: Callable[[], Weights],
    *,
    step: float,
    weight_names: tuple[str, ...] = tuple(WEIGHT_SOURCES),
    plastic: bool = False,
) -> Network:
    """Describe the network in ``job.form``.

    Parameters
    ----------
    sides
        The number of cells along each side of each layer.
    settings
        Each layer's parameter values. They become the network's ``details``.
    load_weights
        Returns the matrices. It is called once, when one is first needed.
    step
        The duration of a step in seconds.
    weight_names
        The matrices that become projections. GMAP's pooled inhibition is always present.
    plastic
        Whether those projections learn, at the rates ``alpha_*`` of ``settings``.
    """
    weights = LazyWeights(load_weights)

    def create_projection(name: str, source: str, symbol: str, connectivity: Connectivity) -> Projection:
        target = name[:4]
        receptor = next(receptor for receptor, own in RECEPTOR_SYMBOLS.items() if own == symbol)
        decay_rate = settings[target].get(f"decay_{symbol.lower()}")
        return Projection(
            source,
            target,
            receptor,
            connectivity,
            weight=settings[target][f"gain_{symbol.lower()}"],
            decay=None if decay_rate is None else step / decay_rate,
            plastic=plastic and name in WEIGHT_SOURCES,
            tag=receptor if source == target else "",
            details=ProjectionDetails(name, decay_rate),
        )

    projections = [
        create_projection(
            name, WEIGHT_SOURCES[name], name[-1], NormalizedConnectivity(partial(weights.get_matrix, name))
        )
        for name in weight_names
    ]
    projections.append(
        create_projection(POOLED_INHIBITION, "gmap", "I", UniformConnectivity(sides["gmap"] ** 2))
    )
    return Network.create(
        _create_populations(sides),
        projections,
        _create_ports(sides),
        parameters=job.parameters,
        form=job.form,
        lowering=RateLowering if job.form == "rate" else SpikingLowering,
        time_step=step,
        bytes_per_second=_BYTES_PER_CELL_STEP[job.form] * sum(side**2 for side in sides.values()) / step,
        details=settings,
        job=job,
    )


def _create_populations(sides: Mapping[str, int]) -> list[Population]:
    """Give all positions in GMAP's cell spacing, so that distances between populations are meaningful."""
    origin, second = compute_axis(sides["gmap"])[:2]
    positions = {
        "smap": (compute_positions(sides["smap"]) - origin) / (second - origin),
        "gmap": create_grid(np.arange(sides["gmap"])),
    }
    layers = [
        Population(
            layer,
            sides[layer] ** 2,
            variables=dict.fromkeys(_VARIABLES + ("I_P",) * (layer == "gmap"), ""),
            receptors={receptor: [""] for receptor in RECEPTOR_SYMBOLS},
            positions=positions[layer],
        )
        for layer in LAYERS
    ]
    retina_positions = (PIXEL_POSITIONS - origin) / (second - origin)
    return [Population("retina", RETINA_SIDE**2, {"V": ""}, positions=retina_positions), *layers]


def _create_ports(sides: Mapping[str, int]) -> list[InputPort]:
    ports = [
        InputPort("image", (RETINA_SIDE, RETINA_SIDE), limits=(0, 1), file_format="image"),
        InputPort("reset", (), limits=(0, 1)),
    ]
    for layer in LAYERS:
        shape = sides[layer], sides[layer]
        ports.append(InputPort(f"{layer}.drive", shape, limits=(-_MAX_DRIVE, _MAX_DRIVE)))
        ports.append(InputPort(f"{layer}.afferent_lesion", shape, limits=(0, 1)))
    return ports
