"""Canonical circuits of resonance, memory and attention, each in rates and in spikes."""

from dataclasses import replace
from importlib import import_module

from spiking.experiment import define_model

FOLDERS = (
    "shunting",
    "competition",
    "dipole",
    "art",
    "working_memory",
    "timing",
    "bipole",
    "attention",
)
CELL_FOLDERS = ("shunting", "dipole", "competition", "bipole")
"""The circuits that also have a ``CELL_EXPERIMENT``, on conductance-based cells, and ``CELL_CLAIMS``."""

CITATION = (
    "Grossberg (2021), Conscious Mind, Resonant Brain: How Each Brain Makes a Mind, Oxford University Press"
)
POOL_MODEL = define_model(__name__, FOLDERS, title="Circuits", citation=CITATION)
CELL_EXPERIMENTS = [import_module(f"{__name__}.{name}").CELL_EXPERIMENT for name in CELL_FOLDERS]
CELL_CLAIMS = [
    claim for name in CELL_FOLDERS for claim in import_module(f"{__name__}.{name}.claims").CELL_CLAIMS
]
MODEL = replace(
    POOL_MODEL,
    experiments=[*POOL_MODEL.experiments, *CELL_EXPERIMENTS],
    claims=[*POOL_MODEL.claims, *CELL_CLAIMS],
)
