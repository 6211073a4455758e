"""The claims on the exact reduction, which both networks of quadratic cells make."""

from collections.abc import Sequence

from networks.rhythms.shared.claims import STEADY, create_error_check, create_max_check
from spiking.claims import Check, Claim, Setup, at_least, at_most, below

SOURCE = "Montbrió, Pazó and Roxin 2015; Devalle, Roxin and Montbrió 2017"
TOLERANCE = below(0.03)
SEEDS = (1, 2)
"""A seed decides only the initial phases."""


def create_rate_setup(setup: Setup, rate_model: str = "exact") -> Setup:
    return Setup(setup.experiment, {**setup.given, "rate_model": rate_model}, "rate")


def pair_with_rate_model(setups: Sequence[Setup], rate_model: str = "exact") -> list[tuple[Setup, Setup]]:
    return [(setup, create_rate_setup(setup, rate_model)) for setup in setups]


def create_reduction_claim(setups: Sequence[Setup], populations: Sequence[str], scope: str) -> Claim:
    """Compare spikes with the exact reduction in each of ``setups``, which ``scope`` describes."""
    pairs = pair_with_rate_model(setups)
    quantities = {"frequency_hz": "frequency", "rate_hz": "mean rate", "depth": "modulation depth"}
    return Claim(
        f"{setups[0].experiment}.exact-reduction",
        f"With nothing fitted, the exact reduction has the spikes' frequency and mean rate within 3%, and "
        f"their modulation depth within 10%, {scope}. Wilson-Cowan has no rhythm there.",
        SOURCE,
        [
            create_error_check(
                f"largest relative error of the {quantity}",
                pairs,
                [f"{name}.{metric}" for name in populations],
                below(0.1) if metric == "depth" else TOLERANCE,
            )
            for metric, quantity in quantities.items()
        ],
        create_max_check(
            "largest modulation depth of Wilson-Cowan",
            [create_rate_setup(setup, "wilson-cowan") for setup in setups],
            f"{populations[0]}.depth",
            STEADY,
        ),
        SEEDS,
        kind="verification",
    )


def create_comparison_claim(experiment: str) -> Claim:
    """Seeds differ only in the initial phases, and a comparison has six draws of them."""
    compared = Setup(experiment, compared_over=1)
    return Claim(
        f"{experiment}.compare",
        "Over six drives, spiking compare finds that the exact reduction keeps the mean rates and every "
        "rhythm, and that Wilson-Cowan loses every rhythm.",
        SOURCE,
        [
            Check("largest relative error of a frequency", compared, "dynamics.frequency_error", TOLERANCE),
            Check("the verdict is agrees", compared, lambda run: run["verdict"] == "agrees", at_least(1)),
            Check(
                "rhythms that the reduction keeps",
                compared,
                "dynamics.kept_count",
                at_least(6),
            ),
        ],
        Check(
            "population rates in which Wilson-Cowan does not lose a rhythm",
            compared,
            lambda run: run["dynamics.kept_count"] - run["wilson_cowan.dynamics.lost_count"],
            at_most(0),
        ),
        (1,),
        kind="verification",
    )


def create_analysis_claim(setups: Sequence[Setup], population: str, control: Check) -> Claim:
    return Claim(
        f"{setups[0].experiment}.analyze",
        "Under its defaults, spiking analyze finds the frequency of the exact reduction in the spikes, and "
        "not a harmonic.",
        SOURCE,
        [
            Check(
                "largest relative error of the peak",
                [setup for pair in pair_with_rate_model(setups) for setup in pair],
                lambda *runs: max(
                    abs(spikes["analyze.peak_hz"] / exact[f"{population}.frequency_hz"] - 1)
                    for spikes, exact in zip(runs[::2], runs[1::2], strict=True)
                ),
                TOLERANCE,
            )
        ],
        control,
        SEEDS,
        kind="verification",
    )
