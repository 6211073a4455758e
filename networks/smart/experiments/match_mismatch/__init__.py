"""``smart.match-mismatch``: an image with and without an expectation that it matches."""

from networks.smart.experiments.match_mismatch.comparison.changes import RATE_MODEL_LIMITS
from networks.smart.experiments.match_mismatch.parameters import MatchMismatch
from networks.smart.experiments.parameters import LEARNING_EXPERIMENTS
from spiking.experiment import Counterpart, deferred, define_experiment

COUNTERPART = Counterpart(
    deferred("networks.smart.experiments.match_mismatch.comparison.responses:compute_response"),
    trials=2,
    alternatives={
        "shuffled": deferred(
            "networks.smart.experiments.match_mismatch.comparison.responses:compute_shuffled_response"
        ),
    },
    learn=deferred("networks.smart.experiments.match_mismatch.comparison.responses:measure_learning"),
    panels=deferred("networks.smart.experiments.match_mismatch.comparison.figures:create_panels"),
    caveat=RATE_MODEL_LIMITS,
    meanings={
        "shuffled.r_squared": "A control: each cell of the rate form gets its weights from random sources.",
        "category_share": "The fastest assembly's share of layer 4's firing, after learning.",
        "*.orientation": "Of the winning category's weights: 1 is horizontal and 0 unoriented.",
        "*.correlation": "Between those weights and the bar.",
        "*.strength": "Their mean under the bar.",
        "*.nonspecific_hz": "Rate of the nonspecific thalamic cells, the mismatch signal.",
        "*.peak_hz": "The spectral peak of the mean cortical rate; none unless it is significant.",
        "*.beta_power": "Variance of that rate in 13-30 Hz, in Hz².",
        "*.gamma_power": "The same in 30-80 Hz.",
    },
)
EXPERIMENT = define_experiment(
    __name__,
    "A match gives gamma in an assembly of layers 4 and 2/3; a mismatch gives beta in layers 5 and 6I.",
    MatchMismatch,
    ["spiking", "rate"],
    read_input=deferred("networks.smart.readers:read_input"),
    starts_from=LEARNING_EXPERIMENTS,
    counterpart=COUNTERPART,
)
