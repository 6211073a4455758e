"""The source, setup and criteria that the claims of several experiments share."""

from collections.abc import Callable
from functools import partial
from typing import Any

from spiking.claims import Check, Claim, Criterion, Setup, above, at_least, below, between

PAPER, OWN_SOURCE = "Grossberg and Versace 2008", "This project"
INTACT = Setup("smart.match-mismatch")
SIGNIFICANT, NOT_SIGNIFICANT = below(0.01), at_least(0.01)
GAMMA, BETA = between(30, 70), between(13, 30)

create_network_claim = partial(Claim, min_share=0.9)
"""Each seed draws another network, and such a claim must hold on nine in ten."""

type Requirement = tuple[str, str | Callable[..., Any], Criterion]
"""A check of ``smart.match-mismatch`` without its setup."""


def _select_worst(choose: Callable[..., float], *names: str) -> Callable[[Any], float]:
    return lambda metrics: choose(metrics[name] for name in names)


MATCH_REQUIREMENTS: list[Requirement] = [
    ("layer 4's peak (Hz)", "match.l4e_peak_hz", GAMMA),
    ("layer 2/3's peak (Hz)", "match.l23e_peak_hz", GAMMA),
    ("the greater p-value", _select_worst(max, "match.l4e_p_value", "match.l23e_p_value"), SIGNIFICANT),
    (
        "cells at 10 Hz or more that lock to it, in the worse layer",
        _select_worst(min, "match.l4e_locked", "match.l23e_locked"),
        at_least(5),
    ),
]
MISMATCH_REQUIREMENTS: list[Requirement] = [
    ("layer 5's peak (Hz)", "mismatch.l5_peak_hz", BETA),
    ("layer 6I's peak (Hz)", "mismatch.l6i_peak_hz", BETA),
    ("the greater p-value", _select_worst(max, "mismatch.l5_p_value", "mismatch.l6i_p_value"), SIGNIFICANT),
    (
        "median interval CV, in the more regular layer",
        _select_worst(min, "mismatch.l5_interval_cv", "mismatch.l6i_interval_cv"),
        above(0.3),
    ),
    ("nonspecific rate, mismatch over match", "nonspecific_ratio", at_least(1.5)),
    ("30-70 Hz power of layers 4 and 2/3, mismatch over match", "upper_gamma_ratio", below(0.5)),
]


def create_checks(setup: Setup, requirements: list[Requirement]) -> list[Check]:
    return [Check(what, setup, value, criterion) for what, value, criterion in requirements]


def count_missed_requirements(metrics: Any) -> int:
    """Return how many of the checks of ``smart.match-gamma`` and ``smart.mismatch-beta`` a run misses."""
    checks = create_checks(INTACT, MATCH_REQUIREMENTS + MISMATCH_REQUIREMENTS)
    return sum(not check.evaluate(lambda *_: metrics, [0])["passed"] for check in checks)
