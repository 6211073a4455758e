"""``pglissom.integration``"""

from networks.pglissom.experiments.integration.parameters import IntegrationParameters
from networks.pglissom.metric_descriptions import METRIC_DESCRIPTIONS
from networks.pglissom.viewing import EXPERIMENT_FIELDS
from spiking.experiment import Counterpart, deferred, define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "A contour's elements fire together, and less so as they are turned out of line.",
    IntegrationParameters,
    ("spiking", "rate"),
    counterpart=Counterpart(
        respond=deferred(f"{__name__}.comparison.responses:compute_response"),
        weights=deferred(f"{__name__}.comparison.responses:load_shared_weights"),
        alternatives={
            "lissom": deferred(f"{__name__}.comparison.responses:compute_lissom_response"),
            "shuffled_weights": deferred(f"{__name__}.comparison.responses:compute_shuffled_response"),
        },
        learn=deferred(f"{__name__}.comparison.responses:measure_learning"),
        panels=deferred(f"{__name__}.comparison.figures:create_panels"),
        meanings=METRIC_DESCRIPTIONS,
    ),
    **EXPERIMENT_FIELDS,
)
