"""The constants of gated STDP. ``equations.LEARNING`` has the law itself."""

from dataclasses import dataclass

import numpy as np

GATES = {"none": "1", "pre": "s", "post": "f", "dual-and": "sf", "dual-or": "s f"}
"""The terms that each gate sums."""
GATE_TERMS = ("1", "s", "f", "sf")


@dataclass(frozen=True)
class LearningLaw:
    """The constants of one projection. ``T_1`` and ``T_2`` are in ms, and ``rate`` is per ms."""

    gate: str | tuple[str, ...]
    """One of ``GATES``, or one for each target cell."""
    rate: float
    w_0: float
    w_max: float
    T_1: float
    T_2: float = 25

    def compute_gate_terms(self) -> dict[str, np.ndarray]:
        """Return the equations' ``gate_*`` coefficients, which are 0 or 1."""
        gates = np.atleast_1d(self.gate)
        return {
            f"gate_{term}": np.array([term in GATES[gate].split() for gate in gates], float)
            for term in GATE_TERMS
        }
