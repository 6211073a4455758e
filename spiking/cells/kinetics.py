"""The waveform that a spike leaves, which both forms and the isolated cells share."""

import math

from spiking.cells.description import Depression, Saturation
from spiking.network import Projection
from spiking.units import get_si_factor

# One exact step of two first-order filters in series. A unit of x leaves a waveform of unit area.
WAVEFORM = """
g : 1
x : second
rise_factor : 1 (constant)
decay_factor : 1 (constant)
"""
WAVEFORM_STEP = """
g = decay_factor*g + (1 - rise_factor)*(1 - decay_factor)*x/dt
x = rise_factor*x
"""


def compute_waveform_area(rise: float | None, decay: float | None) -> float:
    """Return the integral, in seconds, of a waveform whose peak is 1. An instant synapse gives 1.

    A projection's weight is the peak of exp(-t/decay) - exp(-t/rise), or the jump if it has no rise.
    """
    if decay is None:
        return 1.0
    if rise is None:
        return decay
    peak_time = decay if math.isclose(rise, decay) else rise * decay * math.log(decay / rise) / (decay - rise)
    return decay * math.exp(peak_time / decay)


def compute_step_factors(rise: float | None, decay: float | None, time_step: float) -> dict[str, float]:
    """Return the constants of ``WAVEFORM_STEP``."""
    times = {"rise_factor": rise, "decay_factor": decay}
    return {name: math.exp(-time_step / time) if time else 0.0 for name, time in times.items()}


def get_si_weight(projection: Projection) -> float:
    return projection.weight * get_si_factor(projection.unit)


def compute_spike_area(projection: Projection) -> float:
    """Return the integral of the response to an isolated spike at a synapse of relative weight 1."""
    if isinstance(projection.details, Saturation) and projection.decay:
        return get_si_weight(projection) * projection.details.fraction * projection.decay
    return get_si_weight(projection) * compute_waveform_area(projection.rise, projection.decay)


def get_depression(projection: Projection) -> Depression | None:
    """Return the projection's depression. The closed channels of a saturating one obey the same law."""
    if isinstance(projection.details, Saturation) and projection.decay:
        return Depression(projection.details.fraction, projection.decay)
    return projection.details if isinstance(projection.details, Depression) else None
