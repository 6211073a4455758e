"""GridPlaceMap: grid and place cells learned from stripe cells along a rat's path."""

from spiking.experiment import define_model

CITATION = (
    "Pilly and Grossberg (2013), Spiking neurons in a hierarchical self-organizing map model can learn to "
    "develop spatial and temporal properties of entorhinal grid cells and hippocampal place cells, PLoS ONE "
    "8(4): e60599, doi:10.1371/journal.pone.0060599"
)
MODEL = define_model(
    "networks.gridplacemap.experiments",
    ["learn", "remapping", "decoding", "spectral_spacing", "septum", "gridsmap", "inactivation"],
    title="GridPlaceMap",
    citation=CITATION,
)
