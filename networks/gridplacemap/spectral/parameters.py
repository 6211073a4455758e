"""The parameters of both forms of the Spectral Spacing model."""

from networks.gridplacemap.parameters import UNCHECKED, SpectralParameters
from spiking.parameters import calibrated, chosen

SPIKE_AREA_MEANING = "Spiking form: the integral of q, and of x, after a map cell's spike."
_SOMA_REASON = "Of the somata tried, it gave the most grids at mu 0.2 and 0.3."


class SpectralCellParameters(SpectralParameters):
    """Adds the synapses and the soma of the spiking form."""

    wide_stripe_peak: float = chosen(
        0.8, "", f"The peak of the 35 cm stripes over that of the 20 cm ones. {UNCHECKED}", within=(0, 1)
    )
    threshold: float = chosen(
        0.1, "", f"Rate form: Gamma, the activity above which a cell signals. {UNCHECKED}", within=(0, 1)
    )
    stripe_rate: float = chosen(
        50, "Hz", "Spiking form: the peak rate of a 20 cm stripe cell, as in GridPlaceMap.", within=(10, 400)
    )
    excitation_decay: float = chosen(8, "ms", "Spiking form: the time constant of E.", within=(4, 100))
    gaba_decay: float = chosen(10, "ms", "Spiking form: the time constant of q.", within=(4, 100))
    trace_decay: float = chosen(10, "ms", "Spiking form: the time constant of x.", within=(4, 100))
    soma_decay: float = calibrated(
        40, "ms", "Spiking form: the time constant of U.", reason=_SOMA_REASON, within=(20, 200)
    )
    soma_threshold: float = calibrated(
        0.14, "", "Spiking form: the U at which a cell fires.", reason=_SOMA_REASON, within=(0.1, 1)
    )
    spike_area: float = chosen(1, "ms", SPIKE_AREA_MEANING, within=(0.1, 5))
