from networks.rhythms.qif import EXPERIMENT
from networks.rhythms.quadratic.claims import (
    SEEDS,
    SOURCE,
    create_analysis_claim,
    create_comparison_claim,
    create_rate_setup,
    create_reduction_claim,
    pair_with_rate_model,
)
from networks.rhythms.shared.claims import STEADY, create_error_check, create_max_check
from spiking.claims import Check, Claim, Setup, above, below, between

GAMMA = Setup(EXPERIMENT.name)
BETA = GAMMA.but(tau_d="15 ms")
RHYTHMIC = GAMMA, GAMMA.but(tau_d="10 ms"), BETA
UNCOUPLED = GAMMA.but(J=0)
PAST_ONSET = GAMMA.but(tau_d="50 ms"), GAMMA.but(Delta=0.8)
EXACT = create_rate_setup(GAMMA)

CLAIMS = (
    create_reduction_claim(RHYTHMIC, ["i"], "at inhibitory decays of 5, 10 and 15 ms"),
    Claim(
        "rhythms.qif.wilson-cowan-rate",
        "Without the rhythm, Wilson-Cowan also misses about a third of the mean rate.",
        SOURCE,
        [
            create_error_check(
                "relative error of its mean rate",
                pair_with_rate_model([GAMMA], "wilson-cowan"),
                ["i.rate_hz"],
                between(0.25, 0.4),
            )
        ],
        create_error_check(
            "the same without coupling",
            pair_with_rate_model([UNCOUPLED], "wilson-cowan"),
            ["i.rate_hz"],
            below(0.03),
        ),
        SEEDS,
        kind="predicted",
    ),
    Claim(
        "rhythms.qif.gamma-to-beta",
        "Slower inhibition turns gamma into beta.",
        SOURCE,
        [
            Check("frequency at a decay of 5 ms (Hz)", GAMMA, "i.frequency_hz", between(30, 80)),
            Check("at 15 ms (Hz)", BETA, "i.frequency_hz", between(13, 30)),
            Check(
                "the smaller fall, from 5 to 10 and from 10 to 15 ms (Hz)",
                RHYTHMIC,
                lambda a, b, c: min(
                    a["i.frequency_hz"] - b["i.frequency_hz"], b["i.frequency_hz"] - c["i.frequency_hz"]
                ),
                above(1),
            ),
        ],
        Check("modulation depth without coupling", UNCOUPLED, "i.depth", STEADY),
        SEEDS,
        kind="predicted",
    ),
    Claim(
        "rhythms.qif.hopf",
        "The rhythm ends at a Hopf bifurcation, at a decay of 36.8 ms or a spread of 0.474. At 50 ms and at "
        "0.8 the spikes are steady, and both rate models have their rate within 1%.",
        SOURCE,
        [
            create_error_check(
                "largest relative error of a mean rate past it",
                [*pair_with_rate_model(PAST_ONSET), *pair_with_rate_model(PAST_ONSET, "wilson-cowan")],
                ["i.rate_hz"],
                below(0.01),
            ),
            create_max_check("largest modulation depth past it", PAST_ONSET, "i.depth", STEADY),
            create_max_check(
                "larger growth rate at 36.9 ms and at 0.475 (1/s)",
                [EXACT.but(tau_d="36.9 ms"), EXACT.but(Delta=0.475)],
                "growth_rate_per_s",
                below(0),
            ),
            Check(
                "smaller growth rate at 36.7 ms and at 0.473 (1/s)",
                [EXACT.but(tau_d="36.7 ms"), EXACT.but(Delta=0.473)],
                lambda *runs: min(each["growth_rate_per_s"] for each in runs),
                above(0),
            ),
        ],
        Check("modulation depth before it, at 15 ms", BETA, "i.depth", above(1)),
        SEEDS,
        kind="verification",
    ),
    create_comparison_claim(EXPERIMENT.name),
    create_analysis_claim(
        RHYTHMIC,
        "i",
        Check(
            "without coupling, relative distance of any peak from the coupled rhythm",
            [UNCOUPLED, EXACT],
            lambda spikes, exact: abs((spikes["analyze.peak_hz"] or 0) / exact["i.frequency_hz"] - 1),
            above(0.25),
        ),
    ),
)
