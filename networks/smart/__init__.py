"""SMART (Grossberg and Versace 2008): laminar thalamocortical circuits that match input with expectation."""

from spiking.experiment import define_model

CITATION = (
    "Grossberg and Versace (2008), Spikes, synchrony, and attentive learning by laminar thalamocortical "
    "circuits, Brain Research 1218: 278-312, doi:10.1016/j.brainres.2008.04.024"
)
MODEL = define_model(
    "networks.smart.experiments",
    ["match_mismatch", "learning", "search", "stability", "vigilance", "two_areas", "laminar", "cells"],
    title="SMART",
    citation=CITATION,
)
