"""Checks that several reference networks use."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from spiking.claims import Check, Criterion, Setup, below

type Values = Mapping[str, Any]

STEADY = below(0.1)
"""The modulation depth below which a population has no rhythm."""


def create_error_check(
    what: str,
    pairs: Sequence[tuple[Setup, Setup]],
    metric_names: Sequence[str],
    criterion: Criterion,
    *,
    is_relative: bool = True,
) -> Check:
    """Check the largest difference of any of these metrics, as a share of the first setup's of each pair."""
    setups = [setup for pair in pairs for setup in pair]
    return Check(what, setups, partial(_compute_max_error, metric_names, is_relative), criterion)


def create_max_check(what: str, setups: Sequence[Setup], metric_name: str, criterion: Criterion) -> Check:
    return Check(what, setups, lambda *runs: max(each[metric_name] for each in runs), criterion)


def _compute_max_error(metric_names: Sequence[str], is_relative: bool, *runs: Values) -> float:
    return max(
        abs(other[name] - reference[name]) / (reference[name] if is_relative else 1)
        for reference, other in zip(runs[::2], runs[1::2], strict=True)
        for name in metric_names
    )
