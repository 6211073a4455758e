"""Conductance-based cells with a dendrite, and the synapses between their layers. Values are in SI units."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from spiking.cells import Depression

REST = -0.060
DENDRITE_CONDUCTANCE = 6e-9
"""The dendrite's leak and coupling. An excitatory conductance of this size half saturates it."""

# Inhibition at the soma mostly subtracts from the rate (Holt and Koch 1997). At the dendrite it divides.
CELL = """
dv/dt = (5*nS*(-60*mV - v) + 4*nS*(v_dendrite - v) + I_synaptic + I_ahp + I_noise
         + background + current)/(100*pF) : volt (unless refractory)
dv_dendrite/dt = (2*nS*(-60*mV - v_dendrite) + 4*nS*(v - v_dendrite) + I_dendrite)/(60*pF) : volt
I_synaptic = -excitation_soma*v + inhibition_soma*(reversal - v) : amp
I_dendrite = -(excitation_dendrite + stimulus)*v_dendrite + inhibition_dendrite*(reversal - v_dendrite) : amp
I_ahp = (ahp*a + slow_ahp*b)*(-90*mV - v) : amp
da/dt = -a/tau_ahp : 1
db/dt = -b/(1*second) : 1
I_noise = 5*nS*noise*sqrt(40*ms/dt)*randn() : amp (constant over dt)
"""
THRESHOLD, REFRACTORY = "v > -55*mV", "1*ms"
RESET = "v = -60*mV\na += 1\nb += (1 - b)/2\n"
PROPERTY_UNITS = {
    "stimulus": "S",
    "current": "A",
    "background": "A",
    "noise": "V",
    "ahp": "S",
    "tau_ahp": "s",
    "slow_ahp": "S",
    "reversal": "V",
}
"""The fields of a ``CellLayer`` that its equations read."""


@dataclass(frozen=True, eq=False)
class CellLayer:
    """Nodes of leaky, adapting cells. Each cell has its own dendrite, synapses and noise.

    Parameters
    ----------
    size
        The number of nodes.
    is_inhibitory
        Decides the sign of every projection from this layer.
    inputs
        The properties that an epoch can set for each node, each with its lowest and highest value. The rate
        form is measured over that range.
    stimulus, current
        An excitatory conductance at the dendrite, and a current into the soma.
    background
        A further current into the soma. Without noise a cell starts to fire at 32 pA.
    noise
        The standard deviation that the noise current would give to a passive, isolated soma's potential.
    ahp, tau_ahp
        The potassium conductance that each spike adds, and its decay. It lowers the slope of the rate.
    slow_ahp
        The maximum of a potassium conductance that saturates within a few spikes. It shifts the threshold.
    reversal
        Of inhibition. At -60 mV, the resting potential, inhibition only shunts.
    pool
        The number of cells in each node, if not the parameter ``pool``.
    max_rate
        The highest rate that the layer is expected to reach, up to which the rate form is measured.
    """

    size: int
    is_inhibitory: bool = False
    inputs: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    stimulus: float = 0.0
    current: float = 0.0
    background: float = 10e-12
    noise: float = 1.5e-3
    ahp: float = 2.5e-9
    tau_ahp: float = 0.02
    slow_ahp: float = 0.0
    reversal: float = -0.075
    pool: int | None = None
    max_rate: float = 150.0


@dataclass(frozen=True, eq=False)
class CellProjection:
    """Synapses onto each target cell from its own random sample of each connected node's cells.

    Parameters
    ----------
    source, target
        The names of two layers.
    into
        The name of the receptor, by which edits and ``lesion`` select the projection.
    weights
        Target nodes x source nodes, none negative.
    conductance
        A target cell's mean conductance for each Hz of a source node of weight 1, whatever the pool's size.
    site
        The compartment that it reaches.
    decay, delay
        Of the conductance that a spike leaves.
    depression
        Makes each spike consume transmitter.
    """

    source: str
    target: str
    into: str
    weights: np.ndarray
    conductance: float
    site: Literal["dendrite", "soma"] = "dendrite"
    decay: float = 0.005
    delay: float = 0.001
    depression: Depression | None = None
