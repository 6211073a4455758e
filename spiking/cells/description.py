"""The cells and synapses from which both forms of a network are built. All values are in SI units."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from numpy.typing import ArrayLike

from spiking.network import Network, Projection


class Uniform(NamedTuple):
    """An initial value that each trial draws for each cell."""

    low: float
    high: float


@dataclass(frozen=True)
class Receptor:
    """Where the projections with this receptor and site reach a cell's equations."""

    name: str
    variable: str
    """The sum of their waveforms. The equations read it, and do not declare it."""
    unit: str = "siemens"
    """Of ``variable``, as Brian2 writes it."""
    site: str = ""
    is_instant: bool = False
    """A spike adds its weight to ``variable``, which is then a state variable, such as the voltage."""


@dataclass(frozen=True)
class Input:
    """A variable that the equations declare, and that an epoch sets for each column."""

    name: str
    variable: str
    unit: str
    """An SI symbol, such as ``"A"``."""
    within: tuple[float, float]
    """The range over which the transfer function is measured. The rate form refuses other values."""
    default: float = 0.0


@dataclass(frozen=True, eq=False)
class Drive:
    """Poisson events that reach each cell independently, with the waveform of a projection."""

    name: str
    receptor: str
    rate: ArrayLike
    """In Hz, summed over the cell's inputs. One value, or one for each cell."""
    weight: ArrayLike
    rise: float | None = None
    decay: float | None = None
    site: str = ""
    max_rate: float | None = None
    """If given, an epoch can set the rate of each column, as the input ``POPULATION.NAME``."""
    is_constant: bool = False
    """Only the mean of its waveforms reaches the cell. It needs a decay, and takes no ``max_rate``."""


@dataclass(frozen=True, eq=False)
class Cell:
    """The cells of one population. Populations with equal equations are simulated as one group."""

    equations: str
    """In Brian2's syntax. They declare each constant and input for each cell, as in ``g_L : siemens``."""
    threshold: str
    reset: str = ""
    refractory: str = ""
    """A Brian2 expression for a duration or a condition."""
    method: str = "exponential_euler"
    constants: Mapping[str, ArrayLike] = field(default_factory=dict)
    """One value, or one for each cell."""
    initial: Mapping[str, ArrayLike | Uniform] = field(default_factory=dict)
    receptors: Sequence[Receptor] = ()
    inputs: Sequence[Input] = ()
    drives: Sequence[Drive] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    """The SI symbol of each state variable that a recorder can sample."""
    column_count: int = 1
    """A column is a run of adjacent cells with statistically equal inputs. It has one rate."""
    max_rate: float = 150.0
    """The transfer function is measured most densely below this rate, and with sources up to theirs."""
    rate_time_constant: float = 0.005
    """With which the rate form follows the transfer function."""
    samples_per_round: int = 2000
    """The isolated cells in each of the three rounds that measure the transfer function."""
    noise: str = ""
    """Statements that run every ``noise_step`` seconds, for noise that ``method`` cannot integrate."""
    noise_step: float = 1e-4

    def get_receptor(self, name: str, site: str = "") -> Receptor:
        return {(each.name, each.site): each for each in self.receptors}[name, site]


@dataclass(frozen=True)
class Depression:
    """As a projection's ``details``: a spike transmits the source's transmitter z, and consumes a share.

    Between spikes dz/dt = (1 - z)/recovery.
    """

    depletion: float
    recovery: float


@dataclass(frozen=True)
class Saturation:
    """As a projection's ``details``: its weight multiplies the share s of open channels.

    A spike opens ``fraction`` of the closed ones, within the projection's rise. They close with its decay.
    """

    fraction: float
    opening_rate: str = ""
    """If given, the spiking form integrates ds/dt = opening_rate (1 - s) - s/decay instead. It is an
    expression of the source's variables, and the projection has no delay or rise."""


@dataclass(frozen=True, eq=False)
class Settings:
    """The ``details`` of a network of cells."""

    sample_interval: float
    """Of each population's trace of rates by column."""
    spiking_step: float
    rate_step: float
    reference: Network | None = None
    """The network on whose isolated cells the transfer functions are measured, if not this one."""


def get_cell(network: Network, population: str) -> Cell:
    return network.populations[population].details


def get_receptor(network: Network, projection: Projection) -> Receptor:
    return get_cell(network, projection.target).get_receptor(projection.receptor, projection.site)
