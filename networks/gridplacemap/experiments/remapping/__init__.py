"""Grid and place cells after the stripe cells' frame or the arena changes."""

from networks.gridplacemap.experiments.remapping.parameters import RemappingParameters
from spiking.experiment import deferred, define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "Grids realign with the stripe cells' frame, and place cells remap when the modules shift apart.",
    RemappingParameters,
    ["spiking", "rate"],
    starts_from=["gridplacemap.learn"],
    tables=deferred(f"{__name__}.measures:create_tables"),
)
