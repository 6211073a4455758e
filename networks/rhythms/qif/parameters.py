from networks.rhythms.quadratic.parameters import MAX_DRIVE, QuadraticParameters
from spiking.parameters import chosen


class Qif(QuadraticParameters):
    eta: float = chosen(4, "", "Centre of the cells' drives.", within=(-MAX_DRIVE, MAX_DRIVE))
    Delta: float = chosen(0.3, "", "Half-width of their Lorentzian distribution.", within=(0.05, 3))
    J: float = chosen(21, "", "Strength of the mutual inhibition.", within=(0, 100))

    def get_drives(self) -> dict[str, float]:
        return {"i.eta": self.eta}

    def result_bytes(self) -> float:
        return self.estimate_spike_bytes(self.cell_count)
