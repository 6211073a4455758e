"""The reduced rate form as a prediction: its coefficients are frozen, and the seeds and changes are new."""

from dataclasses import replace
from typing import Any

from networks.gridplacemap.experiments.claim_settings import TRAINED, UNSEEN_SEEDS
from networks.gridplacemap.populations import MAPS
from spiking.claims import Check, Claim, at_least, below

CHANGES: dict[str, dict[str, Any]] = {
    "mec50:place removed": {"scale.mec50:place.weight": 0},
    "GABA conductance halved": {"scale.gaba.weight": 0.5},
    "GABA decay doubled": {"scale.gaba.decay": 2},
    "NMDA conductance halved": {"scale.nmda.weight": 0.5},
    "leak ten times larger": {"leak": "0.005 mS/cm2"},
    "stripe rates doubled": {"stripe_gain": "2000 cm/s"},
}
"""Named before any was run. Each applies to both forms, after the default network has been trained."""

_DEFAULT = replace(TRAINED, start=TRAINED, compared_over=8)
_CHANGED = [replace(_DEFAULT, compared_over=4).but(**change) for change in CHANGES.values()]

PREDICTION_CLAIMS = (
    Claim(
        "gridplacemap.rates-unseen-seeds",
        "With frozen coefficients, the reduced rate form predicts the default network's spike counts by "
        "position on each of five unseen seeds.",
        "This project",
        [
            Check("R squared about the identity line", _DEFAULT, "r_squared", at_least(0.9)),
            Check(
                "R squared in the worst of the four maps",
                _DEFAULT,
                lambda metrics: min(metrics[f"{name}.r_squared"] for name in MAPS),
                at_least(0.9),
            ),
        ],
        Check("R squared with shuffled weights", _DEFAULT, "shuffled.r_squared", below(0.5)),
        seeds=UNSEEN_SEEDS,
        kind="fitted",
    ),
    Claim(
        "gridplacemap.rates-changed-circuits",
        "With the same coefficients, it predicts at least five of six changes that were named in advance: "
        f"{'; '.join(CHANGES)}.",
        "This project",
        [
            Check(
                "second lowest R squared of the six",
                _CHANGED,
                lambda *runs: sorted(metrics["r_squared"] for metrics in runs)[1],
                at_least(0.8),
            )
        ],
        Check(
            "highest R squared of the six with shuffled weights",
            _CHANGED,
            lambda *runs: max(metrics["shuffled.r_squared"] for metrics in runs),
            below(0.5),
        ),
        seeds=UNSEEN_SEEDS,
        kind="predicted",
    ),
)
