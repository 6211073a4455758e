"""The parameters of ``attention.ardid``."""

from typing import Any, Literal

from pydantic import field_validator

from spiking.parameters import Parameters, calibrated, chosen, published

SCRIPT = "The Wang laboratory's script of the model (xjwanglab/book)"
COLUMN_COUNT = 64
PUBLISHED_CELL_COUNT = 1024
INHIBITORY_RATIO = 4
"""Excitatory cells for each inhibitory one."""
TUNING_DIRECTIONS_DEG = (0, 90, 180, 270)
CONDITIONS: dict[str, tuple[bool, list[tuple[int, ...]]]] = {
    "unattended": (False, [(0,)]),
    "attended": (True, [(0,)]),
    "pair": (False, [(0, 180)]),
    "pair-attended": (True, [(0, 180)]),
    "tuning": (False, [(direction,) for direction in TUNING_DIRECTIONS_DEG]),
    "tuning-attended": (True, [(direction,) for direction in TUNING_DIRECTIONS_DEG]),
}
"""Whether 0 degrees is cued, and the directions of each test stimulus.

A steady stimulus drags PFC's memory toward itself. So a tuning curve's stimuli alternate, and their pulls
cancel.
"""
PRESENTATION_S = 0.25


def _create_conductance_field(value: float, meaning: str) -> Any:
    return published(value, "nS", meaning, source=SCRIPT, within=(0, 10 * value))


def _create_synapse_field(value: float, pathway: str) -> Any:
    return _create_conductance_field(value, f"{pathway}, for one synapse at 1024 cells.")


class Ardid(Parameters):
    """The two areas, the pathways between them, and the trial."""

    cells: int = published(
        PUBLISHED_CELL_COUNT,
        "",
        "Excitatory cells in each area, a multiple of 256. Synapses scale inversely with it.",
        source=SCRIPT,
        within=(256, 16384),
    )
    mt_ee_ampa: float = _create_synapse_field(0.005, "AMPA within MT, E to E")
    mt_ee_nmda: float = _create_synapse_field(0.093, "NMDA within MT, E to E")
    mt_ei_ampa: float = _create_synapse_field(0.005, "AMPA within MT, E to I")
    mt_ei_nmda: float = _create_synapse_field(0.195, "NMDA within MT, E to I")
    mt_ie_gaba: float = _create_synapse_field(1.47, "GABA within MT, I to E")
    mt_ii_gaba: float = _create_synapse_field(0.391, "GABA within MT, I to I")
    pfc_ee_ampa: float = _create_synapse_field(0.391, "AMPA within PFC, E to E")
    pfc_ee_nmda: float = _create_synapse_field(0.732, "NMDA within PFC, E to E")
    pfc_ei_ampa: float = _create_synapse_field(0.293, "AMPA within PFC, E to I")
    pfc_ei_nmda: float = _create_synapse_field(0.566, "NMDA within PFC, E to I")
    pfc_ie_gaba: float = _create_synapse_field(3.74, "GABA within PFC, I to E")
    pfc_ii_gaba: float = _create_synapse_field(2.87, "GABA within PFC, I to I")
    feedback_e: float = _create_synapse_field(0.146, "AMPA from PFC to MT's E cells")
    feedback_i: float = _create_synapse_field(0.039, "AMPA from PFC to MT's I cells")
    feedforward: float = _create_synapse_field(0.005, "AMPA from MT to PFC's E cells")
    mt_e_background: float = _create_conductance_field(15, "One background event in MT's E cells.")
    mt_i_background: float = _create_conductance_field(4.5, "One background event in MT's I cells.")
    pfc_e_background: float = _create_conductance_field(3.1, "One background event in PFC's E cells.")
    pfc_i_background: float = _create_conductance_field(2.38, "One background event in PFC's I cells.")
    feedback: Literal["spikes", "poisson"] = chosen(
        "spikes", "", "What MT receives: PFC's spikes, or as a control Poisson spikes of the same slow rate."
    )
    gate: float = published(
        0.025, "nA", "Current into all of PFC's E cells during the cue.", source=SCRIPT, within=(0, 0.2)
    )
    cue: float = calibrated(
        1.5,
        "s",
        "How long the cue is shown.",
        reason="PFC takes up to 0.7 s to ignite.",
        within=(0.1, 10),
    )
    delay: float = chosen(0.5, "s", "From the cue's end to the test.", within=(0.3, 60))
    duration: float = chosen(
        3, "s", "How long the test lasts. That of a tuning curve is twice as long.", within=(0.6, 60)
    )
    conditions: Literal["all", "cue"] = chosen(
        "all", "", "All six conditions, or only one stimulus with and without the cue."
    )
    dt: float = chosen(0.1, "ms", "Time step of the spiking form.", within=(0.01, 0.1))

    def list_conditions(self) -> list[str]:
        return list(CONDITIONS)[: None if self.conditions == "all" else 2]

    def result_bytes(self) -> float:
        spikes_per_second = 60 * self.cells
        return (
            12 * spikes_per_second * len(self.list_conditions()) * (self.cue + self.delay + 2 * self.duration)
        )

    @field_validator("cells")
    @classmethod
    def _validate_cells(cls, cells: int) -> int:
        if cells % (COLUMN_COUNT * INHIBITORY_RATIO):
            raise ValueError(f"it should be a multiple of {COLUMN_COUNT * INHIBITORY_RATIO}")
        return cells
