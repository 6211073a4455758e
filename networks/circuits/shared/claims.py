"""The claims that every circuit has, and its findings restated for conductance-based cells."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from spiking.claims import Check, Claim, ClaimKind, Setup, above, at_least, at_most, below
from spiking.experiment import MIN_R_SQUARED, Experiment

BOOK = "Grossberg 2021"
TOLERANCE = 0.001
CELL_SEEDS = range(6, 11)
"""Seeds 1-5 took part in calibration."""


def create_exact_claim(
    intact: Setup,
    statement: str,
    source: str,
    control: str,
    *,
    checks: Sequence[Check] = (),
    **overrides: object,
) -> Claim:
    """Require the closed forms. ``control`` describes the circuit with ``overrides``, which fails."""
    rate_form = replace(intact, form="rate")
    return Claim(
        f"{intact.experiment}.exact",
        f"A test of the integrator: {statement}",
        source,
        [
            Check(
                "largest relative error of the rate form", rate_form, "closed_form_error", at_most(TOLERANCE)
            ),
            *checks,
        ],
        Check(control, rate_form.but(**overrides), "closed_form_error", above(10 * TOLERANCE)),
        seeds=[1],
        kind="verification",
    )


def _get_min_lower_bound(metrics: Mapping[str, Any]) -> float:
    """Return the smallest ``r_squared_low`` of any layer; NaN if one is undefined."""
    bounds = [value for name, value in metrics.items() if name.endswith(".r_squared_low")]
    return math.nan if None in bounds else min(bounds, default=math.nan)


def create_agreement_claim(experiment: Experiment, layer: str) -> Claim:
    """Require the verdict ``agrees`` of ``spiking compare``. ``layer`` is the circuit's output layer."""
    comparison = Setup(experiment.name, compared_over=1)
    pool = experiment.parameters.model_fields["pool"].default
    small_pool = max(pool // 10, 10)
    return Claim(
        f"{experiment.name}.spikes-agree",
        "The law of large numbers: the cells of a node integrate one shared rate equation, so their counts "
        "match the rate form in every active layer, and the mean error falls as the pools grow.",
        "This project's target for every circuit",
        [
            Check(
                "lower 95% bound of R² for one trial of new stimuli",
                comparison,
                "r_squared_low",
                at_least(0.9),
            ),
            Check(f"that bound in the layer {layer}", comparison, f"{layer}.r_squared_low", at_least(0.9)),
            Check("that bound in the worst layer", comparison, _get_min_lower_bound, at_least(0.9)),
            Check(
                f"error with {pool} cells a node over that with {small_pool}",
                [comparison, comparison.but(pool=small_pool)],
                lambda large, small: large["error_hz"] / small["error_hz"],
                below(1),
                on_mean=True,
            ),
        ],
        Check("R² of a rate form with one pathway cut", comparison, "lesioned.r_squared", below(0.9)),
        seeds=range(1, 6),
        kind="verification",
    )


def restate_claims(claims: Sequence[Claim], experiment: Experiment) -> list[Claim]:
    """Return the same statements, checks, criteria and controls for a circuit's conductance-based cells."""

    def restate_check(check: Check) -> Check:
        return replace(check, setups=[replace(setup, experiment=experiment.name) for setup in check.runs])

    return [
        replace(
            claim,
            id=f"{experiment.name}.{claim.id.rpartition('.')[2]}",
            checks=[restate_check(check) for check in claim.checks],
            control=restate_check(claim.control),
            seeds=CELL_SEEDS,
            kind="fitted",
        )
        for claim in claims
    ]


def create_derived_rate_claim(experiment: Experiment, layer: str, kind: ClaimKind = "predicted") -> Claim:
    """Require that the derived rate form predicts the cells. ``layer`` is the circuit's output layer."""
    comparison = Setup(experiment.name, compared_over=1)
    return Claim(
        f"{experiment.name}.rates-predict",
        "A rate form that is derived from isolated cells, with nothing fitted to the circuit, predicts its "
        "spike counts for new stimuli.",
        "This project's target for every circuit",
        [
            Check("R² in closed loop, for one trial", comparison, "r_squared", at_least(MIN_R_SQUARED)),
            Check(f"that of the layer {layer}", comparison, f"{layer}.r_squared", at_least(MIN_R_SQUARED)),
            Check("R² in open loop", comparison, "open_loop.r_squared", at_least(MIN_R_SQUARED)),
        ],
        Check(
            "R² of a rate form with one pathway cut", comparison, "lesioned.r_squared", below(MIN_R_SQUARED)
        ),
        seeds=CELL_SEEDS,
        kind=kind,
    )
