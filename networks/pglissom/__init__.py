"""PGLISSOM (Choe and Miikkulainen 2004): a self-organised spiking map that groups contours by synchrony."""

from dataclasses import replace

from networks.pglissom.rate.claims import CLAIMS as RATE_CLAIMS
from spiking.experiment import define_model

CITATION = (
    "Choe and Miikkulainen (2004), Contour integration and segmentation with self-organized lateral "
    "connections, Biological Cybernetics 90: 75-88"
)
_MODEL = define_model(
    "networks.pglissom.experiments",
    [
        "train",
        "connections",
        "integration",
        "detection",
        "segmentation",
        "completion",
        "hemifields",
        "shapes",
        "synchrony",
    ],
    title="PGLISSOM",
    citation=CITATION,
    default_experiment="pglissom.integration",
)
MODEL = replace(_MODEL, claims=[*_MODEL.claims, *RATE_CLAIMS])
