"""The network of GRIDSmap: small independent maps that all receive the same stripe cells."""

from networks.gridplacemap.description import (
    RECEPTORS,
    Location,
    NetworkDetails,
    create_competition_projection,
    create_input_projection,
    create_position_port,
    initialize_weights,
)
from networks.gridplacemap.gridsmap.lowering import GridsMapLowering
from networks.gridplacemap.gridsmap.parameters import (
    MAP_COUNT,
    MAP_SIZE,
    MAX_INITIAL_WEIGHT,
    PHASE_COUNT,
    GridsMapParameters,
)
from networks.gridplacemap.populations import create_stripe_tuning
from networks.gridplacemap.stimuli import create_trajectory_source
from spiking.analysis.spatial.trajectory import STEP
from spiking.job import Job
from spiking.network import Network, Population


def build_gridsmap(job: Job[GridsMapParameters]) -> Network:
    """Describe the network with the weights of ``job.start`` or random ones."""
    parameters, trajectories = job.parameters, create_trajectory_source(job)
    tuning = create_stripe_tuning([parameters.stripe_spacing], parameters.direction_step, PHASE_COUNT)
    stripes = Population(
        "stripe", len(tuning["s"]), GridsMapLowering.stripe_variables, details=Location("stripes")
    )
    cells = Population(
        "mec", MAP_COUNT * MAP_SIZE, GridsMapLowering.map_variables, RECEPTORS, details=Location("entorhinal")
    )
    weights = initialize_weights(job, {"entorhinal": ((1, stripes.size, cells.size), MAX_INITIAL_WEIGHT)})
    return Network.create(
        [stripes, cells],
        [
            create_input_projection(weights, stripes, cells),
            create_competition_projection(cells, MAP_SIZE, weight=parameters.inhibition),
        ],
        [create_position_port(trajectories)],
        parameters=parameters,
        form="rate",
        lowering=GridsMapLowering,
        time_step=parameters.si("dt"),
        bytes_per_second=4 * cells.size / STEP,
        details=NetworkDetails(trajectories, tuning, weights),
    )
