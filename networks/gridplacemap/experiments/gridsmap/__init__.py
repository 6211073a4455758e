"""GRIDSmap learns hexagonal grids from stripe cells, and hardly any square ones."""

from networks.gridplacemap.experiments.definition import define_path_experiment
from networks.gridplacemap.gridsmap.parameters import GridsMapParameters

EXPERIMENT = define_path_experiment(
    __name__,
    "GRIDSmap learns hexagonal grids, and hardly any square ones (a rate model).",
    GridsMapParameters,
    ["rate"],
    citation="Mhatre, Gorchetchnikov and Grossberg (2012), Grid cell hexagonal patterns formed by fast "
    "self-organized learning within entorhinal cortex, Hippocampus",
)
