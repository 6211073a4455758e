"""The layers and projections from which a circuit is composed."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

RESERVED_VARIABLES = frozenset(
    {"signal", "sent", "arriving", "projection_weight", "projection_plasticity", "i", "j", "t", "N"}
)
"""Defined in each layer or projection by ``build_objects`` or by Brian2."""


@dataclass(frozen=True, eq=False)
class Layer:
    """Nodes that obey the same equations.

    Parameters
    ----------
    size
        The number of nodes.
    equations
        They define ``output``, a node's firing rate as a fraction of the peak rate. They may read ``signal``,
        that output as other nodes receive it, and any numeric parameter by its name.
    initial
        The variables that do not start at 0.
    record
        Variables and subexpressions to sample every 10 ms, beside the firing rate.
    method
        Brian2's integrator. The default is stable under any shunting input, but it needs each variable's
        decay rate to stay above 0.
    """

    size: int
    equations: str
    initial: Mapping[str, ArrayLike] = field(default_factory=dict)
    record: Sequence[str] = ()
    method: str = "exponential_euler"


@dataclass(frozen=True, eq=False)
class Projection:
    """Sets an input of each target node to the weighted sum of the source's signals.

    Parameters
    ----------
    source, target
        The names of two layers.
    into
        The target's input variable, which is the projection's receptor. Projections from different sources
        into one variable are summed.
    weights
        Target nodes x source nodes.
    learning
        The equation of the weight ``w``, if it changes.
    """

    source: str
    target: str
    into: str
    weights: np.ndarray
    learning: str = ""


def name_projections(projections: Sequence[Projection]) -> list[tuple[str, Projection]]:
    """Return each projection with its name: ``TARGET_INTO``, plus ``_from_SOURCE`` for a shared input."""
    counts = Counter((projection.target, projection.into) for projection in projections)
    return [
        (f"{each.target}_{each.into}" + f"_from_{each.source}" * (counts[each.target, each.into] > 1), each)
        for each in projections
    ]


def others(size: int) -> np.ndarray:
    """Return an off-surround: weights of 1 from every node except the one with the same index.

    Parameters
    ----------
    size
        The number of nodes in both the source and the target.
    """
    return 1 - np.eye(size)
