from typing import Any, Literal

from networks.circuits.parts.parameters import (
    CellParameters,
    CircuitParameters,
    create_cell_dt_field,
    create_dt_field,
    create_lesion_field,
    create_pool_field,
    create_recorded_field,
)
from spiking.parameters import calibrated, chosen

CALIBRATION_REASON = (
    "Set together, so that gaps complete, flankers change sign with contrast, and an odd bar leads."
)


class Bipole(CircuitParameters):
    pool: int = create_pool_field(30)
    recorded: int = create_recorded_field(4)
    dt: float = create_dt_field(1)
    on_centre: float = chosen(1, "", "How far layer 6 multiplies layer 4's input.", within=(0, 4))
    off_surround: float = calibrated(
        2.5,
        "",
        "Inhibition of layer 4 by nearby layer 6 nodes of its orientation.",
        reason=CALIBRATION_REASON,
        within=(0, 10),
    )
    collinear: float = calibrated(
        0.5, "", "Strength of the long-range connections.", reason=CALIBRATION_REASON, within=(0, 10)
    )
    mutual: float = calibrated(
        8, "", "Inhibition between a node's two interneurons.", reason=CALIBRATION_REASON, within=(0, 50)
    )
    threshold: float = calibrated(
        0.15,
        "",
        "The activity at which layer 2/3 starts to fire.",
        reason=CALIBRATION_REASON,
        within=(0, 0.5),
    )
    tau: float = chosen(30, "ms", "Time constant of excitatory nodes.", within=(10, 100))
    tau_inhibitory: float = chosen(3, "ms", "Time constant of interneurons.", within=(1, 30))
    duration: float = chosen(0.5, "s", "Each presentation. Its second half counts.", within=(0.02, 3))
    task: Literal["all", "grouping", "flankers", "pop-out"] = chosen("all", "", "Which displays to show.")
    lesion: Literal["none", "surround", "interneurons", "opposite", "flanks"] = create_lesion_field()

    def compute_max_step(self) -> float:
        # A step adds to the lag of inhibition behind excitation. With strong collinear connections or a
        # low threshold, activity spreads during that lag, and recurrence amplifies the error.
        gain_factor = min(max(1, self.collinear / 0.5), 4) ** 2
        threshold_factor = max(1, 0.15 / max(self.threshold, 0.015)) ** 2
        step = min(self.si("tau") / 30, self.si("tau_inhibitory") / 3) / (gain_factor * threshold_factor)
        return min(max(step, 1e-5), self.duration / 200)

    def result_bytes(self) -> float:
        return self.estimate_node_bytes(4840, 18 * self.duration, 0.03)


def _create_conductance_field(value: float, pathway: str) -> Any:
    meaning = f"For each Hz, {pathway}."
    return calibrated(value, "nS", meaning, reason="As for background.", within=(0, round(10 * value, 1)))


class BipoleCells(CellParameters):
    pool: int = create_pool_field(12)
    dt: float = create_cell_dt_field(0.5)
    background: float = calibrated(
        -13.5, "pA", "Steady current into layer 2/3.", reason=CALIBRATION_REASON, within=(-50, 30)
    )
    off_surround: float = _create_conductance_field(0.43, "from the surround's interneurons to layer 4")
    direct: float = _create_conductance_field(0.048, "from layer 4 to layer 2/3")
    flanks: float = _create_conductance_field(0.0109, "between collinear nodes of layer 2/3")
    recruitment: float = _create_conductance_field(0.016, "from those nodes to the interneurons of one side")
    inhibition: float = _create_conductance_field(0.0175, "from those interneurons to layer 2/3")
    mutual: float = _create_conductance_field(0.1, "between a node's two groups of interneurons")
    collinear: float = chosen(1, "", "A factor on flanks and recruitment.", within=(0, 4))
    duration: float = chosen(0.5, "s", "Each presentation. Its second half counts.", within=(0.02, 3))
    task: Literal["all", "grouping", "flankers", "pop-out", "synchrony"] = chosen(
        "all", "", "Which displays to show."
    )
    lesion: Literal["none", "surround", "interneurons", "opposite", "flanks"] = create_lesion_field()

    def result_bytes(self) -> float:
        return self.estimate_spike_bytes(4840, 18 * self.duration + 2.25, 1)
