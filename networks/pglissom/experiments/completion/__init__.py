"""``pglissom.completion``"""

from networks.pglissom.experiments.completion.parameters import CompletionParameters
from networks.pglissom.viewing import EXPERIMENT_FIELDS
from spiking.experiment import define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "Weak afferent input and lateral excitation together fill a gap, or a Kanizsa side.",
    CompletionParameters,
    ("spiking", "rate"),
    **EXPERIMENT_FIELDS,
)
