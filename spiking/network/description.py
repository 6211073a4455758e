"""The populations, projections and inputs from which every model's network is made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import inf, prod
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from spiking.network.connectivity import Connectivity

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class Population:
    """Cells that obey the same equations."""

    name: str
    size: int
    variables: Mapping[str, str] = field(default_factory=dict)
    """The SI unit of each variable that a ``StateRecorder`` can sample, by name."""
    receptors: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The receptors that a projection may use, each with its sites. ``[""]`` is the only site."""
    positions: np.ndarray | None = field(default=None, repr=False)
    """Cells x 2, in units of the distance between neighbours."""
    details: Any = field(default=None, repr=False)
    """What only the model's lowering reads."""

    def format_row(self) -> Mapping[str, str]:
        return {"population": self.name, "size": str(self.size), "variables": " ".join(self.variables)}


@dataclass(frozen=True, eq=False)
class Projection:
    """The synapses of one kind between two populations. Each has the strength ``weight * matrix[i, j]``."""

    source: str
    target: str
    receptor: str
    connectivity: Connectivity = field(repr=False)
    weight: float = 1.0
    """In ``unit``. Learning changes the matrix, and never this factor."""
    unit: str = ""
    delay: float | None = None
    """In seconds, as are ``rise`` and ``decay``. None where the model has no such constant."""
    rise: float | None = None
    decay: float | None = None
    site: str = ""
    """The compartment or input of the target that it reaches."""
    plastic: bool = False
    tag: str = ""
    """Tells apart the projections that share a source and a target."""
    source_cells: range | None = None
    """The cells that it draws on, if not the whole source. A shuffle stays among them."""
    details: Any = field(default=None, repr=False)
    """What only the model's lowering reads. None in a projection that an edit added."""

    @property
    def pathway(self) -> str:
        """``source:target``"""
        return f"{self.source}:{self.target}"

    @property
    def name(self) -> str:
        return f"{self.pathway}:{self.tag}" if self.tag else self.pathway

    @property
    def matrix(self) -> csr_array:
        """The relative weights, as sources x targets."""
        return self.connectivity.matrix

    def format_row(self) -> Mapping[str, str]:
        times = {"delay": self.delay, "rise": self.rise, "decay": self.decay}
        return {
            "projection": self.name,
            "receptor": self.receptor,
            "site": self.site,
            "weight": f"{self.weight:.4g} {self.unit}".strip(),
            **{name: "" if time is None else f"{time * 1000:.4g} ms" for name, time in times.items()},
            "plastic": "yes" if self.plastic else "",
        }


@dataclass(frozen=True, eq=False)
class InputPort:
    """Something that an epoch can set, such as ``"image"`` or ``"v1.trn.current"``."""

    name: str
    shape: tuple[int, ...]
    unit: str = ""
    """An SI unit, or empty for pure numbers."""
    default: float | np.ndarray | None = 0.0
    """The value in an epoch that does not give one. With None, such an epoch leaves it alone."""
    limits: tuple[float, float] = (-inf, inf)
    """Values outside these are refused. They catch a number that was meant in another unit."""
    file_format: Literal["image", "path"] | None = None
    """How to read a file that is given as the value."""

    @property
    def size(self) -> int:
        return prod(self.shape)

    def format_row(self) -> Mapping[str, str]:
        return {"input": self.name, "shape": " x ".join(map(str, self.shape)), "unit": self.unit}
