from networks.rhythms.ping import EXPERIMENT
from networks.rhythms.quadratic.claims import (
    SEEDS,
    create_analysis_claim,
    create_rate_setup,
    create_reduction_claim,
    pair_with_rate_model,
)
from networks.rhythms.shared.claims import STEADY, create_error_check, create_max_check
from spiking.claims import Check, Claim, Setup, above, at_least, below, between

SOURCE = "Börgers and Kopell 2003; Dumont and Gutkin 2019"
GAMMA = Setup(EXPERIMENT.name)
GAMMA_SETTINGS = GAMMA, GAMMA.but(tau_d="10 ms"), GAMMA.but(eta_e=5)
BETA = GAMMA.but(eta_e=4, tau_d="12 ms")
RHYTHMIC = *GAMMA_SETTINGS, BETA
CUT = GAMMA.but(J_e_to_i=0)

CLAIMS = (
    create_reduction_claim(RHYTHMIC, ["e", "i"], "in both populations at three gamma settings and one beta"),
    Claim(
        "rhythms.ping.loop",
        "The loop between excitatory and inhibitory cells makes the rhythm.",
        SOURCE,
        [
            Check("modulation depth of the excitatory rate", GAMMA, "e.depth", above(1)),
            Check("the excitatory rate with the loop cut (Hz)", CUT, "e.rate_hz", above(50)),
        ],
        Check("its depth with the excitation of inhibitory cells cut", CUT, "e.depth", STEADY),
        SEEDS,
        kind="fitted",
    ),
    Claim(
        "rhythms.ping.drive-sets-band",
        "Drive sets the band: halving it slows the rhythm more than doubling the inhibitory decay does. Weak "
        "drive with slow inhibition gives beta.",
        SOURCE,
        [
            Check("frequency at a drive of 10 (Hz)", GAMMA, "e.frequency_hz", between(30, 80)),
            Check("at 4, with a decay of 12 ms (Hz)", BETA, "e.frequency_hz", between(13, 30)),
            Check(
                "fall by half the drive, over that by twice the decay",
                GAMMA_SETTINGS,
                lambda base, slow, weak: (
                    (base["e.frequency_hz"] - weak["e.frequency_hz"])
                    / (base["e.frequency_hz"] - slow["e.frequency_hz"])
                ),
                above(2),
            ),
        ],
        Check("modulation depth at a drive of 0", GAMMA.but(eta_e=0), "e.depth", STEADY),
        SEEDS,
        kind="fitted",
    ),
    Claim(
        "rhythms.ping.excitation-leads",
        "Excitatory cells lead inhibitory ones, by the exact reduction's lag within 0.5 ms.",
        SOURCE,
        [
            Check(
                "shortest lag of i behind e in four settings (ms)",
                RHYTHMIC,
                lambda *runs: min(each["i.lag_ms"] for each in runs),
                above(2),
            ),
            create_error_check(
                "largest error of the reduction's lag (ms)",
                pair_with_rate_model(RHYTHMIC),
                ["i.lag_ms"],
                below(0.5),
                is_relative=False,
            ),
        ],
        create_max_check(
            "longest lag with the measure's inputs swapped (ms)", RHYTHMIC, "e.lag_ms", below(-2)
        ),
        SEEDS,
        kind="verification",
    ),
    Claim(
        "rhythms.ping.mean-without-rhythm",
        "A right mean rate does not imply right dynamics: at three gamma settings Wilson-Cowan has the "
        "excitatory rate within 6%, and no rhythm.",
        SOURCE,
        [
            create_error_check(
                "largest relative error of its excitatory rate",
                pair_with_rate_model(GAMMA_SETTINGS, "wilson-cowan"),
                ["e.rate_hz"],
                below(0.06),
            ),
            create_max_check(
                "its largest modulation depth",
                [create_rate_setup(setup, "wilson-cowan") for setup in GAMMA_SETTINGS],
                "e.depth",
                STEADY,
            ),
        ],
        Check(
            "smallest depth with the mean voltage restored, in the exact reduction",
            [create_rate_setup(setup) for setup in GAMMA_SETTINGS],
            lambda *runs: min(each["e.depth"] for each in runs),
            at_least(1),
        ),
        SEEDS,
        kind="fitted",
    ),
    create_analysis_claim(
        RHYTHMIC,
        "e",
        Check(
            "with the loop cut, relative distance of any peak from the intact rhythm",
            [CUT, create_rate_setup(GAMMA)],
            lambda spikes, exact: abs((spikes["analyze.peak_hz"] or 0) / exact["e.frequency_hz"] - 1),
            above(0.25),
        ),
    ),
)
