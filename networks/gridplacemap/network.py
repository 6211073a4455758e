"""The two-level network: stripe cells, three entorhinal maps and a hippocampal map."""

from typing import Any

from networks.gridplacemap.conductances import NMDA_RISE, WEIGHT_UNIT
from networks.gridplacemap.description import (
    RECEPTORS,
    Location,
    NetworkDetails,
    create_competition_projection,
    create_input_projection,
    create_position_port,
    initialize_weights,
)
from networks.gridplacemap.lowering import SpikingLowering
from networks.gridplacemap.parameters import TYPICAL_BYTES_PER_SECOND, HierarchyParameters
from networks.gridplacemap.path_lowering import PathLowering
from networks.gridplacemap.populations import (
    GRID_MAPS,
    LEVELS,
    MAP_SIZE,
    MAX_INITIAL_WEIGHTS,
    PHASE_COUNT,
    SPACINGS_CM,
    create_stripe_tuning,
)
from networks.gridplacemap.rate.lowering import ReducedLowering, ShuntingLowering
from networks.gridplacemap.stimuli import create_trajectory_source
from spiking.job import Job
from spiking.network import InputPort, Network, Population

MAX_CURRENT = 0.1
"""In A/m2. This is 10 uA/cm2, which alone makes a default cell fire at 1 kHz."""

_LOWERINGS: dict[str, type[PathLowering]] = {
    "spiking": SpikingLowering,
    "reduced": ReducedLowering,
    "shunting": ShuntingLowering,
}


def build_hierarchy(job: Job[Any]) -> Network:
    """Describe the network in ``job.form``, with the weights of ``job.start`` or random ones."""
    parameters: HierarchyParameters = job.parameters
    model = "spiking" if job.form == "spiking" else parameters.rate_model
    lowering, trajectories = _LOWERINGS[model], create_trajectory_source(job)
    tuning = create_stripe_tuning(SPACINGS_CM, parameters.direction_step, PHASE_COUNT)
    stripes = Population("stripe", len(tuning["s"]), lowering.stripe_variables, details=Location("stripes"))
    maps = [
        Population(
            name,
            MAP_SIZE,
            {**lowering.map_variables, **(lowering.output_variables if name in GRID_MAPS else {})},
            RECEPTORS,
            details=Location(level, index * MAP_SIZE),
        )
        for level, names in LEVELS.items()
        for index, name in enumerate(names)
    ]
    *grid_maps, place = maps
    input_count = stripes.size // len(grid_maps)
    shapes = {
        "entorhinal": (len(grid_maps), input_count, MAP_SIZE),
        "hippocampal": (1, len(grid_maps) * MAP_SIZE, MAP_SIZE),
    }
    weights = initialize_weights(
        job, {level: (shapes[level], MAX_INITIAL_WEIGHTS[level]) for level in LEVELS}
    )
    nmda, gaba = _get_synapse_values(parameters, model)
    projections = [
        *(
            create_input_projection(
                weights, stripes, target, range(k * input_count, (k + 1) * input_count), **nmda
            )
            for k, target in enumerate(grid_maps)
        ),
        *(create_input_projection(weights, source, place, **nmda) for source in grid_maps),
        *(create_competition_projection(population, MAP_SIZE, **gaba) for population in maps),
    ]
    currents = [
        InputPort(f"{population.name}.current", (MAP_SIZE,), "A/m2", limits=(-MAX_CURRENT, MAX_CURRENT))
        for population in maps
        if model != "shunting"
    ]
    return Network.create(
        [stripes, *maps],
        projections,
        [create_position_port(trajectories), *currents],
        parameters=parameters,
        form=job.form,
        lowering=lowering,
        time_step=parameters.si("dt"),
        bytes_per_second=TYPICAL_BYTES_PER_SECOND,
        details=NetworkDetails(trajectories, tuning, weights),
    )


def _get_synapse_values(parameters: HierarchyParameters, model: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the attributes of the NMDA projections, and those of the GABA projections."""
    if model == "shunting":
        return {"weight": parameters.shunting_excitation}, {"weight": parameters.shunting_inhibition}
    rise = NMDA_RISE if model == "spiking" else None
    return (
        {
            "weight": parameters.excitation,
            "unit": WEIGHT_UNIT,
            "rise": rise,
            "decay": parameters.si("nmda_decay"),
        },
        {"weight": parameters.inhibition, "unit": WEIGHT_UNIT, "decay": parameters.si("gaba_decay")},
    )
