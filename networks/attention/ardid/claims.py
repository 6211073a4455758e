"""The findings of the loop of PFC and MT."""

from functools import partial
from typing import Any

from spiking.claims import Check, Claim, Setup, above, at_least, below, between

PAPER = "Ardid, Wang and Compte 2007"
LOOP = Setup("attention.ardid")
ONE_STIMULUS = LOOP.but(conditions="cue")
NO_FEEDBACK = LOOP.but(feedback_e="0 nS", feedback_i="0 nS")
POISSON_FEEDBACK = ONE_STIMULUS.but(feedback="poisson")
NO_NMDA = {"pfc_ee_nmda": "0 nS", "pfc_ei_nmda": "0 nS", "duration": "0.6 s"}
RATE_FORM = Setup("attention.ardid", {"conditions": "cue"}, form="rate")
COMPARISON = Setup("attention.ardid", {"conditions": "cue"}, compared_over=2)

_create_claim = partial(Claim, seeds=range(1, 6), kind="fitted")


def _compute_least_gain(metrics: Any) -> float:
    return min(metrics[f"scaling.{offset}"] for offset in (0, 90, 180))


def _compute_selectivity(metrics: Any) -> float:
    others = ("opposite_cells", "unattended")
    return metrics["coherence.aligned"] - max(metrics[f"coherence.{name}"] for name in others)


def _list_memory_checks(setup: Setup) -> list[Check]:
    return [
        Check("PFC's peak at the end of the delay (Hz)", setup, "attended.memory_hz", above(30)),
        Check("its mean distance from the cue (°)", setup, "memory_error_deg", below(25)),
        Check("the peak without a cue (Hz)", setup, "unattended.memory_hz", below(5)),
    ]


def _list_gain_checks(setup: Setup) -> list[Check]:
    return [
        Check("gain at the cued direction", setup, "gain.0", above(1.15)),
        Check("gain at the opposite one", setup, "gain.180", below(0.9)),
    ]


CLAIMS = (
    _create_claim(
        "attention.ardid.memory",
        "PFC holds the cued direction through the delay, and stays at rest without a cue.",
        PAPER,
        _list_memory_checks(LOOP),
        Check(
            "the cued peak without NMDA in PFC (Hz)",
            ONE_STIMULUS.but(**NO_NMDA),
            "attended.memory_hz",
            below(5),
        ),
    ),
    _create_claim(
        "attention.ardid.feature-similarity",
        "Attention raises the MT cells that prefer the cued direction, and lowers the opposite ones.",
        PAPER,
        _list_gain_checks(LOOP),
        Check("the first gain without feedback", NO_FEEDBACK, "gain.0", between(0.95, 1.05)),
    ),
    _create_claim(
        "attention.ardid.scaling",
        "Attention multiplies a cued cell's response by one factor, for stimuli 0°, 90° and 180° away.",
        PAPER,
        [
            Check("spread of the three gains", LOOP, "scaling.spread", below(0.1)),
            Check("the least of them", LOOP, _compute_least_gain, above(1.15)),
            Check("their spread if attention added a rate", LOOP, "scaling.additive_spread", above(0.5)),
        ],
        Check("the least gain without feedback", NO_FEEDBACK, _compute_least_gain, below(1.05)),
    ),
    _create_claim(
        "attention.ardid.biased-competition",
        "With two opposite stimuli, the cue raises the cells that prefer its own and lowers the others.",
        PAPER,
        [
            Check("gain if the preferred one is cued", LOOP, "pair.cued_gain", above(1.15)),
            Check("gain if the other is cued", LOOP, "pair.other_gain", below(0.9)),
        ],
        Check("the first gain without feedback", NO_FEEDBACK, "pair.cued_gain", between(0.9, 1.1)),
    ),
    _create_claim(
        "attention.ardid.selective-gamma",
        "PFC has a gamma rhythm, and is most coherent with MT where cue, stimulus and preference agree. "
        "MT's cells stay irregular, and the gain does not need the rhythm.",
        "Ardid, Wang, Gomez-Cabrero and Compte 2010, whose parameters are not known here",
        [
            Check("coherence where all three agree", LOOP, "coherence.aligned", above(0.8)),
            Check("its lead over opposite cells and over no cue", LOOP, _compute_selectivity, above(0.15)),
            Check(
                "its lead over an opposite stimulus, which is seen for 1.2 s",
                LOOP,
                lambda metrics: metrics["coherence.aligned"] - metrics["coherence.opposite_stimulus"],
                above(0.05),
                on_mean=True,
            ),
            Check("PFC's significant rhythm (Hz)", LOOP, "pfc.peak_hz", between(30, 80)),
            Check("CV of MT's intervals", LOOP, "mt.interval_cv", above(0.7)),
            Check("gain with Poisson feedback", POISSON_FEEDBACK, "gain.0", above(1.15)),
        ],
        Check("that coherence with Poisson feedback", POISSON_FEEDBACK, "coherence.aligned", below(0.4)),
        seeds=range(6, 11),  # the measure of the rhythm was revised after seeds 1-5
    ),
    _create_claim(
        "attention.ardid.rates-remember",
        "The rate form that is derived from isolated cells has PFC's memory and MT's gains.",
        "This project",
        _list_memory_checks(RATE_FORM) + _list_gain_checks(RATE_FORM),
        Check(
            "the cued peak without NMDA in PFC (Hz)", RATE_FORM.but(**NO_NMDA), "attended.memory_hz", below(5)
        ),
        seeds=[1],  # it has no randomness
    ),
    _create_claim(
        "attention.ardid.rates-agree",
        "That rate form predicts the spike counts of the excitatory columns in each area.",
        "This project",
        [
            Check("R² in MT", COMPARISON, "mt.e.r_squared", at_least(0.9)),
            Check("R² in PFC", COMPARISON, "pfc.e.r_squared", at_least(0.9)),
            Check("pooled R² in open loop", COMPARISON, "open_loop.r_squared", at_least(0.9)),
        ],
        Check(
            "pooled R² of the rate form with half its inhibition",
            COMPARISON,
            "disinhibited.r_squared",
            below(0.5),
        ),
        seeds=range(1, 4),
    ),
)
