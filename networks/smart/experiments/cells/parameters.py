"""The parameters of ``smart.cells``."""

from networks.smart.parameters import ARCHIVE, DENSITY_UNIT, Circuit, declare_departure
from spiking.parameters import calibrated, chosen, published


class Cells(Circuit):
    """The currents and channels of the isolated cells."""

    duration: float = chosen(0.3, "s", "How long the cells are driven.", within=(0.05, 1))
    # fmt: off
    relay_t_current: float = declare_departure(5, 10, DENSITY_UNIT, 500,
        "T-type calcium in the relay cell's dendrites. The archived network has 0.1.",
        "With the value of the article's Table 3 a burst lasts dozens of spikes.")
    resting_current: float = calibrated(0.2, "nA",
        "The outward current that holds one of two relay cells just below threshold.",
        reason="Offsets the part of the T-current that is open at rest.", within=(0, 5))
    holding_current: float = calibrated(0.58, "nA",
        "The current that hyperpolarises the other.",
        reason="The article gives no value.", within=(0, 5))
    step_current: float = published(0.3, "nA",
        "The step that both then receive.", source="Grossberg and Versace 2008, Fig. 8", within=(0, 5))
    dendritic_sodium: float = published(50, DENSITY_UNIT,
        "Sodium conductance of layer 5's apical dendrite.", source=ARCHIVE, within=(0, 500))
    depletion: float = chosen(1, "",
        "Factor on the share of transmitter that a spike uses up.", within=(0, 1))
    # fmt: on

    def result_bytes(self) -> float:
        return 8 * 3 * 20 * 10_000 * (self.duration + 0.3)
