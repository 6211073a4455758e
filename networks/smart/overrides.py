"""Applies the parameters to the archived tables."""

from dataclasses import replace
from typing import Any

from networks.smart import tables
from networks.smart.learning_law import LearningLaw
from networks.smart.parameters import Circuit, PlasticCircuit, SheetCircuit, TwoAreaCircuit
from networks.smart.tables import CellType, Compartment, ProjectionRow

TAUGHT_WEIGHTS = {"bottom_up": (5.1, 0.9), "top_down": (1.7, 0.05)}
"""A category's weights under its bar and elsewhere, after it has learned."""
NONSPECIFIC_CELL_COUNT = 16
"""In area 1. They share the output of the archive's one cell."""
BACKGROUND_PA = {
    "interneuron": 4, "trn": 20, "nonspecific": 50, "matrix": 50,
    "l4i": 28, "l23i": 2, "l4f": 4, "l5i": 4, "error": 2, "veto": 2,
}  # fmt: skip
"""The background of each kind of cell that has no parameter for it."""


def list_cell_types(parameters: Circuit) -> list[CellType]:
    """Return the constants of each population, before any variation."""
    archived = tables.CELL_TYPES + tables.AREA_2_CELL_TYPES * isinstance(parameters, TwoAreaCircuit)
    return [
        replace(
            cell_type,
            size=_get_size(cell_type, parameters),
            compartments={
                name: _override_compartment(cell_type, name, parameters) for name in cell_type.compartments
            },
            background=parameters.background
            * (BACKGROUND_PA.get(cell_type.kind) or getattr(parameters, f"{cell_type.kind}_background")),
            **_get_cell_overrides(cell_type, parameters),
        )
        for cell_type in archived
    ]


def list_projection_rows(parameters: Circuit, *, is_taught: bool = True) -> list[ProjectionRow]:
    """Return the rows without any lesion. If ``is_taught``, the central category has learned the bar."""
    rows = [
        replace(row, **_get_thalamic_overrides(row, parameters) | _get_area_1_overrides(row, parameters))
        for row in tables.PROJECTIONS
    ]
    rows += [
        replace(
            row,
            g=getattr(parameters, row.notes[-1]),
            decay=getattr(parameters, f"{row.notes[-1]}_decay", row.decay),
        )
        for row in tables.ADDED_PROJECTIONS
    ]
    if isinstance(parameters, TwoAreaCircuit):
        rows += [
            replace(row, **_get_thalamic_overrides(row, parameters) | _get_area_2_overrides(row, parameters))
            for row in tables.AREA_2_PROJECTIONS
        ]
    laws = _create_learning_laws(parameters) if isinstance(parameters, PlasticCircuit) else {}
    for index, row in enumerate(rows):
        if name := row.weight_name:
            taught, pruned = TAUGHT_WEIGHTS[name]
            rows[index] = replace(
                row, taught_weight=taught * is_taught, pruned_weight=pruned, law=laws.get(name)
            )
    return rows


def _get_size(cell_type: CellType, parameters: Circuit) -> int:
    if cell_type.is_sheet and isinstance(parameters, SheetCircuit):
        return parameters.side**2
    return NONSPECIFIC_CELL_COUNT if cell_type.name == "v1.nonspecific" else cell_type.size


def _create_learning_laws(parameters: PlasticCircuit) -> dict[str, LearningLaw]:
    return {
        "bottom_up": LearningLaw(
            parameters.bottom_up_gate,
            parameters.bottom_up_rate,
            w_0=parameters.bottom_up_baseline,
            w_max=6,
            T_1=0.1,
        ),
        "top_down": LearningLaw(
            parameters.top_down_gate,
            parameters.top_down_rate,
            w_0=0.05,
            w_max=parameters.top_down_max,
            T_1=parameters.top_down_window,
        ),
    }


def _get_cell_overrides(cell_type: CellType, parameters: Circuit) -> dict[str, Any]:
    overrides = {
        "l4e": {"g_AHP": parameters.l4e_ahp, "g_sAHP": parameters.l4e_slow_ahp},
        "l5": {
            "depletion": parameters.l5_depletion,
            "recovery": parameters.l5_recovery,
            "g_sAHP": parameters.slow_ahp,
            "sAHP_rest": parameters.slow_ahp_at_rest,
            "ACh": parameters.acetylcholine,
        },
        "l6i": {"depletion": parameters.l6i_depletion, "recovery": parameters.l6i_recovery},
        "l6ii": {"depletion": parameters.l6ii_depletion},
    }
    return overrides.get(cell_type.kind, {})


def _override_compartment(cell_type: CellType, name: str, parameters: Circuit) -> Compartment:
    compartment, kind = cell_type.compartments[name], cell_type.kind
    couplings = {
        "relay": parameters.relay_distal_coupling if name == "dist" else parameters.relay_coupling,
        "nonspecific": parameters.nonspecific_coupling,
        "l4e": parameters.l4_coupling,
        "l4i": parameters.l4_coupling,
        "l23e": parameters.l23_coupling,
        "l5": parameters.l5_coupling,
        "l6ii": parameters.l6ii_coupling,
    }
    compartment = replace(compartment, resistivity=compartment.resistivity / couplings.get(kind, 1))
    leaks = {
        "l4e": parameters.l4e_leak,
        "l4i": parameters.l4i_leak,
        "l23i": parameters.l23i_leak,
        "l5": compartment.g_L * parameters.l5_leak,
    }
    match kind, name:
        case "trn", _:
            return replace(compartment, g_T=parameters.trn_t_current)
        case "nonspecific" | "matrix", "prox" | "dist":
            return replace(compartment, g_T=parameters.nonspecific_t_current)
        case "nonspecific", "soma":
            return replace(compartment, g_L=compartment.g_L + parameters.nonspecific_shunt)
        case "l6ii", "prox":
            return replace(compartment, g_L=compartment.g_L + parameters.l6ii_shunt)
    return replace(compartment, g_L=leaks.get(kind, compartment.g_L))


def _get_thalamic_overrides(row: ProjectionRow, parameters: Circuit) -> dict[str, Any]:
    """Return the changes that both areas share."""
    patch = {"spread": "patch"} if parameters.uniform_kernels else {}
    match row.source.partition(".")[2], row.target.partition(".")[2]:
        case "trn", "relay":
            return {"g": parameters.trn_to_relay, "decay": parameters.trn_to_relay_decay, **patch}
        case "interneuron", "relay":
            return {"g": parameters.interneuron_to_relay}
        case "relay", "trn":
            return {"g": parameters.relay_to_trn, **patch}
        case "l6ii", "relay" if "wide" in row.notes:
            return {
                "g": parameters.template,
                "rise": parameters.template_rise,
                "decay": parameters.template_decay,
            }
        case "l6ii", "relay":
            return {"g": row.g * parameters.narrow_feedback}
        case "trn", "trn" if row.receptor == "gaba":
            return {"g": row.g * parameters.trn_to_trn}
        case "l6ii", "trn":
            return {"g": row.g * parameters.l6ii_to_trn}
        case "l6ii", "nonspecific":
            return {"g": row.g * parameters.l6ii_to_nonspecific, **(patch if row.receptor == "ampa" else {})}
        case "trn", "nonspecific":
            return {"g": row.g * parameters.trn_to_nonspecific, "decay": parameters.trn_to_nonspecific_decay}
    return {}


def _get_area_1_overrides(row: ProjectionRow, parameters: Circuit) -> dict[str, Any]:
    patch = {"spread": "patch"} if parameters.uniform_kernels else {}
    match pathway := row.pathway.replace("v1.", ""):
        case "l6ii:relay" if row.weight_name:
            return {"w": parameters.top_down_start, **patch}
        case "relay:l4e":
            slowing = parameters.relay_to_l4e_slowing
            kinetics = {"rise": row.rise * slowing, "decay": row.decay * slowing}
            return {"g": parameters.relay_to_l4e, "w": parameters.bottom_up_start, **kinetics, **patch}
        case "l4e:l23e" if parameters.uniform_kernels:
            return {"g": parameters.l4e_to_l23e, "spread": "assembly"}
        case "l5:l6i":
            return {"g": parameters.l5_to_l6i, **patch}
        case "l6i:l4i" | "l6i:l4e":
            return {"g": row.g * parameters.fast_l4_inputs}
        case "l5:l6ii" | "l23e:l6ii":
            return {"g": row.g * parameters.fast_l6ii_inputs}
        case "nonspecific:l5":
            return {"g": parameters.nonspecific_to_l5 / NONSPECIFIC_CELL_COUNT}
        case "relay:l6i" | "relay:l4i" | "l4e:l4i" | "l4i:l4e" | "l4e:l23e" | "l23e:l5" | "l23e:l6i":
            return {"g": getattr(parameters, pathway.replace(":", "_to_"))}
        case "l23i:l23e" | "l23i:l23i":
            return {"g": getattr(parameters, pathway.replace(":", "_to_"))}
    return {}


def _get_area_2_overrides(row: ProjectionRow, parameters: TwoAreaCircuit) -> dict[str, Any]:
    match row.pathway:
        case "v1.l5:v2.relay":
            return {"g": parameters.l5_to_pulvinar}
        case "v2.l6ii:v1.l5":
            return {"g": parameters.feedback}
        case "v1.l23e:v2.l4e":
            return {"delay": parameters.forward_delay}
    return {}
