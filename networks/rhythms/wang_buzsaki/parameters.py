from networks.rhythms.shared.parameters import RhythmParameters, create_dt_field
from spiking.parameters import chosen

VOLTAGE_INTERVAL_S = 2e-4


class WangBuzsaki(RhythmParameters):
    unperturbed = RhythmParameters.unperturbed | {"connection_probability"}

    dt: float = create_dt_field(0.02)
    cell_count: int = chosen(100, "", "Cells.", within=(2, 1000))
    current: float = chosen(1, "uA/cm^2", "Mean of the cells' applied currents.", within=(0, 10))
    current_sd: float = chosen(0, "uA/cm^2", "Their standard deviation.", within=(0, 1))
    connection_probability: float = chosen(1, "", "That a cell inhibits another.", within=(0.01, 1))
    g_syn: float = chosen(0.1, "mS/cm^2", "Mean sum of a cell's synaptic conductances.", within=(0, 2))
    E_syn: float = chosen(-75, "mV", "Synaptic reversal potential.", within=(-100, 0))
    tau_d: float = chosen(10, "ms", "Synaptic decay.", within=(1, 100))

    def get_drives(self) -> dict[str, float]:
        return {"i.current": self.si("current")}

    def result_bytes(self) -> float:
        voltage_bytes = 8 * self.cell_count * (self.settling + self.duration) / VOLTAGE_INTERVAL_S
        return self.estimate_spike_bytes(self.cell_count) + voltage_bytes
