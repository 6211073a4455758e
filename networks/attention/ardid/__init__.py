"""``attention.ardid``: a working-memory ring in PFC biases a sensory ring in MT."""

from networks.attention.ardid.parameters import Ardid
from spiking.experiment import Counterpart, deferred, define_experiment

EXPERIMENT = define_experiment(
    __name__,
    "A remembered direction scales MT's responses, and binds the two areas in gamma.",
    Ardid,
    ["spiking", "rate"],
    counterpart=Counterpart(
        deferred(f"{__name__}.comparison:compute_response"),
        trials=2,
        alternatives={"disinhibited": deferred(f"{__name__}.comparison:compute_disinhibited_response")},
        meanings={"disinhibited.*": "Of a control: the rate form with half its inhibition."},
    ),
)
