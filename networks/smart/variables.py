"""The variables that a ``StateRecorder`` can sample, and how each follows from the program's arrays."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from networks.smart.constants import AHP_PEAK, GAP_SITES, MV, RECEPTOR_SITES, REVERSAL_MV, SLOW_AHP_PEAK
from networks.smart.tables import CellType
from spiking.result import Arrays
from spiking.simulation.lowering import Measurement
from spiking.simulation.session import Probe

CONDUCTANCE_UNIT = "S/m2"
MEAN_SUFFIX = "_mean"
TIME = "defaultclock.t"


@dataclass(frozen=True)
class Variable:
    """``compute`` takes the samples of each of ``arrays``. A name without a group is one of the cells'."""

    unit: str
    arrays: Sequence[str]
    compute: Callable[..., np.ndarray] = np.asarray
    is_average: bool = False

    def create_measurement(self, cells: np.ndarray, wiring: Arrays) -> Measurement:
        """Return the measurement of ``cells``, which are indices into the group of all cells."""

        def create_probe(array: str) -> Probe:
            if "." not in array:
                return Probe(f"cells.{array}", cells, is_average=self.is_average)
            if array == TIME:
                return Probe(array, [0])
            return Probe(array, np.searchsorted(wiring[f"{array.partition('.')[0]}.j"], cells))

        return Measurement([create_probe(array) for array in self.arrays], self.compute)


def get_units(variables: Mapping[str, Variable]) -> dict[str, str]:
    return {name: variable.unit for name, variable in variables.items()}


def list_spiking_variables(cell_type: CellType) -> dict[str, Variable]:
    """Return the variables of the spiking equations that ``cell_type`` has, by name."""
    compartments = cell_type.compartments
    variables = {f"v_{site}": Variable("V", [f"v_{site}"]) for site in compartments}
    variables |= {
        f"v_{site}{MEAN_SUFFIX}": Variable("V", [f"v_{site}"], is_average=True) for site in compartments
    }
    variables |= {name: Variable("", [name]) for name in ("m", "h", "n", "ACh")}
    variables |= {
        "z": Variable("", ["z", "released_at", "recovery", TIME], _compute_transmitter),
        "g_AHP": Variable(CONDUCTANCE_UNIT, ["g_AHP", "AHP_late", "AHP_early"], _compute_ahp),
        "g_sAHP": Variable(
            CONDUCTANCE_UNIT, ["g_sAHP", "sAHP_rest", "sAHP_late", "sAHP_early", "ACh"], _compute_slow_ahp
        ),
    }
    if group := cell_type.t_channel_group:
        for site in compartments:
            conductance = f"g_T_{site}" if group == "relay_t" else f"g_Ts_{site}"
            variables |= {f"{gate}_{site}": Variable("", [f"{group}.{gate}_{site}"]) for gate in ("mT", "hT")}
            variables[f"g_T_{site}"] = Variable(CONDUCTANCE_UNIT, [conductance])
    if cell_type.has_dendritic_spikes:
        variables |= {f"{gate}_dist": Variable("", [f"dendritic_spikes.{gate}_dist"]) for gate in "mhn"}
        variables |= {name: Variable(CONDUCTANCE_UNIT, [name]) for name in ("g_Na_dist", "g_K_dist")}
    conductances = {
        (receptor, site): Variable(CONDUCTANCE_UNIT, [f"g_{receptor}_{site}"])
        for receptor, site in RECEPTOR_SITES
    }
    variables |= list_synaptic_variables(cell_type, conductances, soma_voltage="v_soma")
    gap_currents = {
        f"I_gap_{site}": Variable(
            "A",
            [f"gap_drive_{site}", f"g_gap_{site}", f"v_{site}"],
            partial(_compute_gap_current, compartments[site].area),
        )
        for site in GAP_SITES
        if site in compartments
    }
    variables |= gap_currents | {"I_gap": sum_variables(list(gap_currents.values()))}
    return variables | list_input_variables(cell_type)


def list_synaptic_variables(
    cell_type: CellType, conductances: Mapping[tuple[str, str], Variable], soma_voltage: str
) -> dict[str, Variable]:
    """Return each receptor's conductance and inward current at each site, and its total current."""
    variables: dict[str, Variable] = {}
    for receptor, reversal_mv in REVERSAL_MV.items():
        currents = {}
        for site, compartment in cell_type.compartments.items():
            if conductance := conductances.get((receptor, site)):
                arrays = [soma_voltage if site == "soma" else f"v_{site}", *conductance.arrays]
                compute = partial(_compute_current, compartment.area, reversal_mv * MV, conductance.compute)
                variables[f"g_{receptor}_{site}"] = conductance
                currents[f"I_{receptor}_{site}"] = Variable("A", arrays, compute)
        variables |= currents | {f"I_{receptor}": sum_variables(list(currents.values()))}
    return variables


def list_input_variables(cell_type: CellType) -> dict[str, Variable]:
    """Return the image's conductance and reversal, and the injected current."""
    return {
        "g_input": Variable(CONDUCTANCE_UNIT, ["g_input"]),
        "E_input": Variable("V", ["E_input"]),
        "I_inject": Variable("A", ["I_inject"], partial(np.multiply, cell_type.compartments["soma"].area)),
    }


def sum_variables(terms: Sequence[Variable]) -> Variable:
    """Return the sum of variables that share a unit."""

    def compute_sum(*samples: np.ndarray) -> np.ndarray:
        remaining = iter(samples)
        return np.asarray(sum(term.compute(*(next(remaining) for _ in term.arrays)) for term in terms))

    return Variable(terms[0].unit, [array for term in terms for array in term.arrays], compute_sum)


def _compute_current(
    area: float,
    reversal: float,
    compute_conductance: Callable[..., np.ndarray],
    v: np.ndarray,
    *samples: np.ndarray,
) -> np.ndarray:
    return area * compute_conductance(*samples) * (reversal - v)


def _compute_gap_current(area: float, drive: np.ndarray, g: np.ndarray, v: np.ndarray) -> np.ndarray:
    return area * (drive - g * v)


def _compute_transmitter(
    z: np.ndarray, released_at: np.ndarray, recovery: np.ndarray, t: np.ndarray
) -> np.ndarray:
    """The equations update ``z`` only at a spike, so add the recovery since then."""
    return 1 - (1 - z) * np.exp(-(t - released_at) / recovery)


def _compute_ahp(peak: np.ndarray, late: np.ndarray, early: np.ndarray) -> np.ndarray:
    return peak * (late - early) / AHP_PEAK


def _compute_slow_ahp(
    peak: np.ndarray, rest: np.ndarray, late: np.ndarray, early: np.ndarray, ACh: np.ndarray
) -> np.ndarray:
    return peak * (rest + (late - early) / SLOW_AHP_PEAK) * (1 - ACh)
