"""The network of the Spectral Spacing model: groups of cells that all receive the same stripe cells."""

from collections.abc import Mapping
from typing import Any

from networks.gridplacemap.description import (
    RECEPTORS,
    Location,
    NetworkDetails,
    create_competition_projection,
    create_input_projection,
    create_position_port,
    initialize_weights,
)
from networks.gridplacemap.parameters import TYPICAL_BYTES_PER_SECOND
from networks.gridplacemap.populations import (
    MAX_INITIAL_WEIGHTS,
    SPECTRAL_GROUP_SIZE,
    SPECTRAL_PHASE_COUNT,
    SPECTRAL_SPACINGS_CM,
    create_stripe_tuning,
)
from networks.gridplacemap.spectral.lowering import SpectralRateLowering, SpectralSpikingLowering
from networks.gridplacemap.spectral.parameters import SpectralCellParameters
from networks.gridplacemap.stimuli import create_trajectory_source
from spiking.analysis.spatial.trajectory import STEP
from spiking.job import Job
from spiking.network import InputPort, Network, Population


def build_spectral_network(
    job: Job[Any], response_rates: Mapping[str, float], group_count: int = 1
) -> Network:
    """Describe a population of ``group_count`` groups for each name in ``response_rates``, which gives mu."""
    parameters: SpectralCellParameters = job.parameters
    is_spiking = job.form == "spiking"
    lowering = SpectralSpikingLowering if is_spiking else SpectralRateLowering
    excitation_decay, gaba_decay = (
        parameters.si(name) if is_spiking else None for name in ("excitation_decay", "gaba_decay")
    )
    trajectories, size = create_trajectory_source(job), group_count * SPECTRAL_GROUP_SIZE
    tuning = create_stripe_tuning(SPECTRAL_SPACINGS_CM, parameters.direction_step, SPECTRAL_PHASE_COUNT)
    stripes = Population("stripe", len(tuning["s"]), lowering.stripe_variables, details=Location("stripes"))
    maps = [
        Population(name, size, lowering.map_variables, RECEPTORS, details=Location("entorhinal", k * size))
        for k, name in enumerate(response_rates)
    ]
    shape = 1, stripes.size, len(maps) * size
    weights = initialize_weights(job, {"entorhinal": (shape, MAX_INITIAL_WEIGHTS["entorhinal"])})
    projections = [
        *(
            create_input_projection(weights, stripes, population, decay=excitation_decay)
            for population in maps
        ),
        *(
            create_competition_projection(
                each, SPECTRAL_GROUP_SIZE, weight=parameters.inhibition, decay=gaba_decay
            )
            for each in maps
        ),
    ]
    ports = [
        InputPort(f"{name}.response_rate", (size,), default=mu, limits=(0, 1))
        for name, mu in response_rates.items()
    ]
    return Network.create(
        [stripes, *maps],
        projections,
        [create_position_port(trajectories), *ports],
        parameters=parameters,
        form=job.form,
        lowering=lowering,
        time_step=parameters.si("dt"),
        bytes_per_second=TYPICAL_BYTES_PER_SECOND if is_spiking else 4 * len(maps) * size / STEP,
        details=NetworkDetails(trajectories, tuning, weights),
    )
