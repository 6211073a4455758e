from networks.rhythms.quadratic.parameters import MAX_DRIVE, QuadraticParameters
from spiking.parameters import calibrated, chosen

_REASON = "Set so that the loop oscillates in gamma."
_DRIVES = -MAX_DRIVE, MAX_DRIVE


class Ping(QuadraticParameters):
    eta_e: float = calibrated(
        10, "", "Centre of the excitatory cells' drives.", reason=_REASON, within=_DRIVES
    )
    eta_i: float = calibrated(
        -5, "", "Centre of the inhibitory cells' drives.", reason=_REASON, within=_DRIVES
    )
    Delta: float = chosen(1, "", "Half-width of their Lorentzian distributions.", within=(0.05, 3))
    J_e_to_i: float = calibrated(15, "", "Strength of excitation.", reason=_REASON, within=(0, 100))
    J_i_to_e: float = calibrated(15, "", "Strength of inhibition.", reason=_REASON, within=(0, 100))
    tau_e: float = chosen(2, "ms", "Decay of excitation. Its integral is constant.", within=(0.5, 200))

    def get_drives(self) -> dict[str, float]:
        return {"e.eta": self.eta_e}

    def result_bytes(self) -> float:
        return self.estimate_spike_bytes(2 * self.cell_count)
