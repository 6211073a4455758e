"""SMART's findings on match and mismatch, and on what its rate form keeps."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from networks.smart.experiments.claims import (
    BETA,
    GAMMA,
    INTACT,
    MATCH_REQUIREMENTS,
    MISMATCH_REQUIREMENTS,
    NOT_SIGNIFICANT,
    OWN_SOURCE,
    PAPER,
    SIGNIFICANT,
    count_missed_requirements,
    create_checks,
    create_network_claim,
)
from networks.smart.experiments.match_mismatch.comparison.changes import CHANGES
from networks.smart.parameters import Circuit
from spiking.claims import Check, Claim, Criterion, Setup, above, at_least, at_most, below, between

PAIR = INTACT.but(conditions="match+mismatch")
LONG_REST = INTACT.but(rest="2 s", duration="10 ms", conditions="input-only")
NO_EXPECTATION = PAIR.but(
    lesion="v1.l6ii:v1.relay+v1.l6ii:v1.trn+v1.l6ii:v1.interneuron+v1.l6ii:v1.nonspecific"
)
NO_TEMPLATE = INTACT.but(lesion="v1.l6ii:v1.relay", conditions="match")
NO_MISMATCH_SIGNAL = PAIR.but(lesion="v1.error:v1.nonspecific+v1.trn:v1.nonspecific", duration="0.6 s")
NO_RETICULAR_INPUT = INTACT.but(
    lesion="v1.l6ii:v1.trn+v1.relay:v1.trn", conditions="input-only+mismatch", duration="0.4 s"
)
COMPARED = Setup("smart.match-mismatch", compared_over=2)
CHANGED = [replace(COMPARED, given=overrides, compared_over=1) for overrides in CHANGES.values()]
RATES = Setup("smart.match-mismatch", form="rate")
SHUNTING = RATES.but(rate_model="shunting")


def _compute_gamma_ratio(metrics: Any) -> float:
    return metrics["mismatch.article_gamma_power"] / metrics["match.article_gamma_power"]


def _list_resting_rates(metrics: Any) -> list[float]:
    return [metrics[f"rest.{kind}_hz"] for kind in ("l4e", "l23e", "l5", "l6i", "l6ii")]


def _select_lowest_p_value(*names: str) -> Callable[[Any], float]:
    """A layer with too few spikes to test has no peak, and counts as 1."""
    return lambda metrics: min(1 if metrics[name] is None else metrics[name] for name in names)


def _compute_priming(expected: Any, resting: Any) -> float:
    return expected["expectation-only.expected_hz"] - resting["rest.relay_hz"]


def _slow_down(parameter: str) -> Setup:
    """Return a mismatch in which a decay time is 1.5 times its default."""
    decay = 1.5 * Circuit.model_fields[parameter].default
    return INTACT.but(conditions="mismatch", **{parameter: f"{decay:g} ms"})


def _compute_beta_change(slowed: Any, intact: Any) -> float:
    return slowed["mismatch.l5_peak_hz"] / intact["mismatch.l5_peak_hz"]


def _compute_rhythm_power(metrics: Any) -> float:
    return metrics["match.gamma_power"] + metrics["mismatch.beta_power"]


def _find_lowest_r_squared(metrics: Any) -> float:
    """Return the lowest R squared among the populations for which it is defined."""
    by_population = (
        value for name, value in metrics.items() if name.startswith("v1.") and name.endswith(".r_squared")
    )
    return min(value for value in by_population if value is not None)


def _count_predicted(name: str) -> Callable[..., int]:
    """Return a function that counts the comparisons in which the metric ``name`` reaches 0.8."""
    return lambda *comparisons: sum(at_least(0.8).is_met_by(metrics[name]) for metrics in comparisons)


def _check_both_steps(
    description: str, value: str | Callable[..., Any], criterion: Criterion, setup: Setup = INTACT
) -> list[Check]:
    return [
        Check(description, setup, value, criterion),
        Check("the same at half the time step", setup.but(dt="0.0125 ms"), value, criterion),
    ]


CLAIMS = (
    create_network_claim(
        "smart.rest",
        "Each excitatory population of the cortex rests at 0.5 to 4 Hz.",
        OWN_SOURCE,
        [
            Check(
                "the slowest, over 2 s (Hz)", LONG_REST, lambda m: min(_list_resting_rates(m)), at_least(0.5)
            ),
            Check("the fastest (Hz)", LONG_REST, lambda m: max(_list_resting_rates(m)), at_most(4)),
        ],
        Check(
            "spikes without the background",
            LONG_REST.but(background=0, rest="0.5 s"),
            "rest_spikes",
            at_most(0),
        ),
        kind="fitted",
    ),
    create_network_claim(
        "smart.input-drives",
        "Input alone fires all five relay cells under the bar.",
        f"{PAPER}, Fig. 6",
        [
            *_check_both_steps("slowest bar cell (Hz)", "input-only.slowest_relay_hz", at_least(20)),
            # Otherwise the bar activates its own category, and the condition becomes a match.
            Check("with all output of layer 6II cut", NO_EXPECTATION, "match.slowest_relay_hz", at_least(20)),
        ],
        Check(
            "with the archived reticular inhibition",
            INTACT.but(trn_to_relay="2.5 mS/cm2", conditions="input-only"),
            "input-only.slowest_relay_hz",
            below(20),
        ),
        published="40 Hz",
        kind="fitted",
    ),
    create_network_claim(
        "smart.expectation-primes",
        "Expectation alone leaves the expected relay cells within 3 Hz of their resting rate.",
        f"{PAPER}, the matching rule",
        [
            Check(what, [setup, LONG_REST], _compute_priming, at_most(3))
            for what, setup in {
                "their rate minus that at rest (Hz)": INTACT,
                "the same at half the time step": INTACT.but(dt="0.0125 ms"),
            }.items()
        ],
        Check(
            "with layer 6II to reticular cut",
            [INTACT.but(lesion="v1.l6ii:v1.trn", conditions="expectation-only"), LONG_REST],
            _compute_priming,
            above(3),
        ),
        kind="fitted",
    ),
    create_network_claim(
        "smart.match-resonates",
        "In match all five relay cells fire together.",
        f"{PAPER}, Fig. 7",
        [
            *_check_both_steps("slowest bar cell (Hz)", "match.slowest_relay_hz", at_least(30)),
            *_check_both_steps("share of spikes within 2.5 ms", "match.relay_synchrony", at_least(0.9)),
        ],
        Check("slowest cell with the template cut", NO_TEMPLATE, "match.slowest_relay_hz", below(30)),
        kind="fitted",
    ),
    create_network_claim(
        "smart.mismatch-suppresses",
        "In mismatch the unexpected relay cells fall silent.",
        f"{PAPER}, Fig. 7",
        _check_both_steps("fastest unexpected cell over the input-only rate", "unexpected_share", below(0.3)),
        Check("with all reticular input cut", NO_RETICULAR_INPUT, "unexpected_share", at_least(0.3)),
        kind="fitted",
    ),
    create_network_claim(
        "smart.mismatch-signal",
        "The nonspecific thalamus fires within 15 Hz of the published rates. It is faster in mismatch "
        "because reticular inhibition falls, and because error cells fire, which this project added.",
        f"{PAPER}, Fig. 7",
        [
            *_check_both_steps("mismatch rate over match rate", "nonspecific_ratio", at_least(1.5)),
            Check("match rate (Hz)", INTACT, "match.nonspecific_hz", between(25, 55)),
            Check("mismatch rate (Hz)", INTACT, "mismatch.nonspecific_hz", between(55, 85)),
        ],
        Check("that ratio with both cut off", NO_MISMATCH_SIGNAL, "nonspecific_ratio", between(0.95, 1.05)),
        published="70 Hz against 40 Hz",
        kind="fitted",
    ),
    create_network_claim(
        "smart.match-gamma",
        "In match at least five excitatory cells in each of layers 4 and 2/3 oscillate at gamma.",
        f"{PAPER}, Fig. 14",
        [
            *create_checks(INTACT, MATCH_REQUIREMENTS),
            Check("peak of all cortical spikes (Hz)", INTACT, "match.peak_hz", GAMMA),
        ],
        Check(
            "p-value of any gamma peak in either layer, with the template cut",
            NO_TEMPLATE,
            _select_lowest_p_value("match.l4e_gamma_p_value", "match.l23e_gamma_p_value"),
            NOT_SIGNIFICANT,
        ),
        published="gamma dominates; no peak is given",
        kind="fitted",
    ),
    create_network_claim(
        "smart.excitatory-gamma",
        "In match the excitatory cells of layers 2/3 to 6I, pooled, oscillate at gamma.",
        f"{PAPER}, Figs. 14 and 15",
        [
            *_check_both_steps("p-value of a gamma peak", "match.excitatory_gamma_p_value", SIGNIFICANT),
            Check("their peak (Hz)", INTACT, "match.excitatory_peak_hz", GAMMA),
        ],
        Check(
            "their main peak is gamma with the template cut (1 or 0)",
            NO_TEMPLATE,
            lambda metrics: GAMMA.is_met_by(metrics["match.excitatory_peak_hz"]),
            at_most(0),
        ),
        kind="fitted",
    ),
    create_network_claim(
        "smart.mismatch-beta",
        "In mismatch the nonspecific thalamus speeds up, irregular cells of layers 5 and 6I oscillate at "
        "beta, and layers 4 and 2/3 lose over half of their gamma power.",
        f"{PAPER}, Fig. 14",
        [
            *create_checks(INTACT, MISMATCH_REQUIREMENTS),
            Check("peak of all cortical spikes (Hz)", INTACT, "mismatch.peak_hz", BETA),
        ],
        Check(
            "p-value of any beta peak in either layer, with nonspecific to layer 5 cut",
            INTACT.but(lesion="v1.nonspecific:v1.l5", conditions="mismatch"),
            _select_lowest_p_value("mismatch.l5_beta_p_value", "mismatch.l6i_beta_p_value"),
            NOT_SIGNIFICANT,
        ),
        published="slower bands gain; no peak is given",
        kind="fitted",
    ),
    create_network_claim(
        "smart.beta-is-cortical",
        "Layer 5's interneurons, which this project added, set the frequency of beta, and the thalamus "
        "does not.",
        OWN_SOURCE,
        [
            Check(
                "peak with their inhibition 1.5 times as long, over the usual peak",
                [_slow_down("l5i_to_l5_decay"), INTACT],
                _compute_beta_change,
                below(0.9),
            )
        ],
        Check(
            "the same for reticular inhibition of the relay",
            [_slow_down("trn_to_relay_decay"), INTACT],
            _compute_beta_change,
            between(0.9, 1.1),
        ),
        kind="predicted",
    ),
    create_network_claim(
        "smart.robust-to-contrast",
        "The gamma of match and the beta of mismatch hold at contrasts of 0.8 and 1.3, and at half the "
        "time step.",
        OWN_SOURCE,
        [
            Check(f"their ten checks that miss, {what}", setup, count_missed_requirements, at_most(0))
            for what, setup in {
                "over 2 s at contrast 0.8": PAIR.but(contrast=0.8, duration="2.1 s"),
                "over 2 s at contrast 1.3": PAIR.but(contrast=1.3, duration="2.1 s"),
                "at half the time step": INTACT.but(dt="0.0125 ms"),
            }.items()
        ],
        Check("with all output of layer 6II cut", NO_EXPECTATION, count_missed_requirements, above(0)),
        kind="fitted",
    ),
    Claim(
        "smart.robust-to-parameters",
        "Both also hold when every calibrated parameter is drawn within 10% of its value, anew for each "
        "network.",
        OWN_SOURCE,
        [
            Check(
                "their ten checks that miss",
                replace(PAIR, perturbation=0.1),
                count_missed_requirements,
                at_most(0),
            )
        ],
        Check("with all output of layer 6II cut", NO_EXPECTATION, count_missed_requirements, above(0)),
        kind="fitted",
        min_share=0.8,
    ),
    create_network_claim(
        "smart.mismatch-lowers-gamma",
        "The spikes of all cortical layers together have less gamma power in mismatch than in match.",
        f"{PAPER}, Fig. 14",
        _check_both_steps("power in 20-70 Hz, mismatch over match", _compute_gamma_ratio, below(0.8)),
        Check("with all output of layer 6II cut", NO_EXPECTATION, _compute_gamma_ratio, between(0.8, 1.25)),
        published="lower in mismatch; no ratio is given",
        kind="predicted",
    ),
    Claim(
        "smart.rates-agree",
        "A rate model fitted to this circuit's spikes on other images predicts the spike counts of every "
        "population, over overlaps and contrasts.",
        OWN_SOURCE,
        [
            Check("R² of the reduced model, within populations", COMPARED, "r_squared", at_least(0.9)),
            Check("the lower end of its 95% interval", COMPARED, "r_squared_low", at_least(0.9)),
            Check("R² of the worst population", COMPARED, _find_lowest_r_squared, at_least(0.9)),
        ],
        Check("with shuffled weights", COMPARED, "shuffled.r_squared", below(0.5)),
        seeds=range(1, 6),
        kind="fitted",
    ),
    Claim(
        "smart.rates-predict-changes",
        "With its coefficients frozen, that model predicts the spike counts after ten of twelve lesions and "
        "parameter changes that were named in advance.",
        OWN_SOURCE,
        [Check("changes with an R² of at least 0.8", CHANGED, _count_predicted("r_squared"), at_least(10))],
        Check("with shuffled weights", CHANGED, _count_predicted("shuffled.r_squared"), at_most(0)),
        seeds=[1],
        kind="predicted",
    ),
    Claim(
        "smart.rates-lose-rhythms",
        "Neither rate model has gamma in match or beta in mismatch. The fitted one signals mismatch.",
        OWN_SOURCE,
        [
            # The reduced model is fitted to steady rates, so only the shunting model tests the rhythms.
            Check(
                "power of the two rhythms in the shunting model (Hz²)",
                SHUNTING,
                _compute_rhythm_power,
                below(0.01),
            ),
            Check("the same in the reduced model", RATES, _compute_rhythm_power, below(0.01)),
            Check("its nonspecific rate, mismatch over match", RATES, "nonspecific_ratio", at_least(1.5)),
        ],
        Check(
            "the greater p-value of the two rhythms in the spiking form",
            INTACT,
            lambda metrics: max(metrics["match.gamma_p_value"], metrics["mismatch.beta_p_value"]),
            SIGNIFICANT,
        ),
        kind="fitted",
    ),
)
