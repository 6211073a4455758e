from typing import Literal

from networks.rhythms.shared.parameters import RhythmParameters, create_dt_field
from spiking.parameters import chosen

MAX_DRIVE = 100


class QuadraticParameters(RhythmParameters):
    dt: float = create_dt_field(0.01)
    cell_count: int = chosen(2000, "", "Cells in each population.", within=(10, 10_000))
    tau: float = chosen(10, "ms", "Membrane time constant.", within=(5, 50))
    tau_d: float = chosen(5, "ms", "Decay of inhibition. Its integral is constant.", within=(0.5, 200))
    rate_model: Literal["exact", "wilson-cowan"] = chosen("exact", "", "The equations of the rate form.")
