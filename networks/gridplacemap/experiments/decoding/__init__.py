"""Position is decoded from the spikes of a trained network."""

from networks.gridplacemap.experiments.decoding.parameters import DecodingParameters
from spiking.experiment import deferred, define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "Position is decoded from grid and place cells, on a path that training never saw.",
    DecodingParameters,
    ["spiking"],
    starts_from=["gridplacemap.learn"],
    tables=deferred(f"{__name__}.measures:create_tables"),
)
