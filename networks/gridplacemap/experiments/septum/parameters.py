"""The parameters of ``gridplacemap.septum``."""

from networks.gridplacemap.parameters import UNCHECKED
from networks.gridplacemap.spectral.parameters import SpectralCellParameters
from spiking.parameters import chosen

CONDITIONS = ("baseline", "inactivated", "recovered")


class SeptumParameters(SpectralCellParameters):
    bundles = {("size", "quick"): {"trials": 12}}  # noqa: RUF012

    trials: int = chosen(20, "", "Learning trials before the baseline; 20 at full size.", within=(1, 1000))
    recovery_trials: int = chosen(4, "", "Trials after inactivation; the last is recorded.", within=(1, 100))
    inactivated_response: float = chosen(
        0.25, "", f"Mu while the septum is inactive; 1 is a sham. {UNCHECKED}", within=(0.01, 1)
    )
