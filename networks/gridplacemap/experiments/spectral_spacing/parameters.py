"""The parameters of ``gridplacemap.spectral-spacing``."""

import numpy as np

from networks.gridplacemap.parameters import BOOK
from networks.gridplacemap.spectral.parameters import SPIKE_AREA_MEANING, SpectralCellParameters
from spiking.parameters import calibrated, published

GROUPS = tuple(f"group{number}" for number in range(1, 11))
"""From dorsal and fast to ventral and slow."""
_SHORTER_LAG = "Weaker, faster-habituating self-excitation lets slow cells keep up with the path."


class SpectralSpacingParameters(SpectralCellParameters):
    bundles = {("size", "quick"): {"trials": 12}}  # noqa: RUF012

    trials: int = published(40, "", "Runs along the path; 40 at full size.", source=BOOK, within=(1, 1000))
    slowest_response: float = published(
        0.1, "", "Mu falls from 1 to this over the ten groups.", source=BOOK, within=(0.01, 1)
    )
    self_excitation: float = calibrated(15, "", "Alpha.", reason=_SHORTER_LAG, within=(0, 30))
    depletion: float = calibrated(
        1, "", "Gamma, of the habituating gate.", reason=_SHORTER_LAG, within=(0, 2)
    )
    habituation_rate: float = calibrated(
        0.2, "", "Eta, the rate of that gate.", reason=_SHORTER_LAG, within=(0, 0.4)
    )
    learning_rate: float = calibrated(
        0.2, "Hz", "Lambda.", reason="It makes up for the smaller output of those cells.", within=(0, 0.5)
    )
    wide_stripe_peak: float = calibrated(
        0.91, "", "The peak of the 35 cm stripes over that of the 20 cm ones.",
        reason="At 0.8, those cells learn the narrow grid down to mu 0.4.", within=(0, 1),
    )  # fmt: skip
    spike_area: float = calibrated(
        0.67, "ms", SPIKE_AREA_MEANING,
        reason="At 1 ms, nearly half of the fastest cells learn the wide grid.", within=(0.1, 5),
    )  # fmt: skip
    full_rate: float = calibrated(
        2000, "Hz", "Rate form: the firing rate that an output of 1 stands for.",
        reason="Least squares on the spiking form's counts at seed 101.", within=(1, 5000),
    )  # fmt: skip

    @property
    def response_rates(self) -> dict[str, float]:
        """Mu, by group."""
        return dict(zip(GROUPS, np.linspace(1, self.slowest_response, len(GROUPS)).tolist(), strict=True))
