"""Claims on the rate forms."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from networks.pglissom.claim_setups import (
    CONNECTIONS,
    INTEGRATION,
    LAYERS,
    SEGMENTATION,
    TRAINED,
    create_claim,
    create_shuffle_control,
)
from spiking.claims import Check, Claim, at_least, at_most, below, between

SOURCE = "This project"
COMPARED = replace(INTEGRATION, compared_over=4)
STEADY = replace(SEGMENTATION.but(rate_model="lissom", max_contours=2), form="rate")
CHANGES: Mapping[str, Mapping[str, float | str]] = {
    "no excitation in GMAP": {"gmap_gain_e": 0},
    "no inhibition in GMAP": {"gmap_gain_i": 0},
    "no input between the layers": {"smap_gain_c": 0, "gmap_gain_c": 0},
    "half the inhibition in SMAP": {"smap_gain_i": 0.75},
    "a quarter more afferent input": {"gain_a": 1.375},
    "single spikes": {"firing": "single-spikes"},
}
"""These were fixed before any comparison on them, and take no part in calibration."""
CHANGED = [COMPARED.but(trials=8, **change) for change in CHANGES.values()]
_BY_TIMING, _BY_RATE = "all_layouts.told_apart_by_timing", "all_layouts.told_apart_by_rate"
_CHANCE = between(0.4, 0.6)


def _select_fifth_highest(*keys: str) -> Callable[..., float]:
    """Return the function that scores each change by the lowest of ``keys``, and gives the fifth best."""
    return lambda *changes: sorted((min(each[key] for key in keys) for each in changes), reverse=True)[4]


def _create_learning_claim(rate_model: str) -> Claim:
    training = replace(TRAINED.but(rate_model=rate_model), form="rate")
    connections = replace(CONNECTIONS, start=training)
    return create_claim(
        f"{rate_model}-learns",
        "predicted",
        f"On its own, the rate form ({rate_model}) grows selective maps and connections along their axes.",
        SOURCE,
        [
            *(
                Check(
                    f"{layer.upper()} selectivity over untrained",
                    training,
                    f"{layer}.selectivity_gain",
                    at_least(10),
                )
                for layer in reversed(LAYERS)
            ),
            Check("share within 22.5° of the axis", connections, "along_axis_share", at_least(0.5)),
        ],
        create_shuffle_control(connections, "along_axis_share", below(0.3)),
    )


CLAIMS = (
    create_claim(
        "rates",
        "fitted",
        "Through the same weights, the reduced rate form predicts the cells' spike counts in each layer.",
        SOURCE,
        [
            Check("R² about the identity line, both layers pooled", COMPARED, "r_squared", at_least(0.9)),
            Check("lower end of its interval", COMPARED, "r_squared_low", at_least(0.9)),
            *(
                Check(f"R² of {layer.upper()}", COMPARED, f"{layer}.r_squared", at_least(0.9))
                for layer in LAYERS
            ),
        ],
        Check("pooled R² with its weights shuffled", COMPARED, "shuffled_weights.r_squared", below(0.6)),
        seeds=range(1, 6),
    ),
    create_claim(
        "rates-predict-changes",
        "predicted",
        "With nothing refitted, the reduced rate form predicts each layer's counts after five of six changes "
        f"named in advance: {'; '.join(CHANGES)}.",
        SOURCE,
        [
            Check(
                "R² of the worse layer, for the fifth best change",
                CHANGED,
                _select_fifth_highest(*(f"{layer}.r_squared" for layer in LAYERS)),
                at_least(0.8),
            )
        ],
        Check(
            "LISSOM's pooled R², for its fifth best change",
            CHANGED,
            _select_fifth_highest("lissom.r_squared"),
            below(0.8),
        ),
    ),
    create_claim(
        "steady-rates",
        "fitted",
        "Timing tells two contours apart, and neither mean spike rates nor LISSOM's settled rates do.",
        SOURCE,
        [
            Check(
                "pairs told apart by spike timing, in all layouts", SEGMENTATION, _BY_TIMING, at_least(0.8)
            ),
            Check("in the layouts of equal rate", SEGMENTATION, "told_apart_by_timing", at_least(0.8)),
            Check(
                "by the reduced form's time course, in all layouts",
                COMPARED,
                f"rate.{_BY_TIMING}",
                at_least(0.8),
            ),
            Check("by mean spike rate, in all layouts", SEGMENTATION, _BY_RATE, _CHANCE),
            Check("by LISSOM's rates, in all layouts", STEADY, _BY_RATE, _CHANCE),
            Check("LISSOM's R² against spike counts", COMPARED, "lissom.r_squared", below(0.9)),
        ],
        Check(
            "by spike timing with weights shuffled",
            SEGMENTATION.but(shuffle="all", max_contours=2),
            _BY_TIMING,
            at_most(0.6),
        ),
    ),
    *map(_create_learning_claim, ("lissom", "reduction")),
)
