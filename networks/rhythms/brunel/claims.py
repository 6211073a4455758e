from networks.rhythms.brunel import EXPERIMENT
from networks.rhythms.shared.claims import Values, create_error_check
from spiking.claims import Check, Claim, Setup, above, at_most, below, between

BRUNEL, BRUNEL_WANG = "Brunel 2000", "Brunel and Wang 2003"
SEEDS = (1, 2, 3)
FAST = Setup(EXPERIMENT.name)
ASYNCHRONOUS, SLOW = FAST.but(g=5, drive="20 kHz"), FAST.but(g=4.5, drive="9 kHz", duration="5 s")
LONG_DELAY, SHORT_DELAY = FAST.but(delay="3 ms"), FAST.but(delay="0.3 ms")
INTERNEURONS = FAST.but(variant="brunel-wang")
WEAK_DRIVE, NO_LATENCY = INTERNEURONS.but(drive="4 kHz"), INTERNEURONS.but(delay="0.05 ms")
LATENCIES = (
    WEAK_DRIVE,
    INTERNEURONS.but(delay="2 ms", drive="3 kHz"),
    INTERNEURONS.but(delay="4 ms", gaba_rise="1 ms", drive="2.5 kHz"),
)


def _compute_siegert_error(*runs: Values) -> float:
    return max(abs(each["siegert_hz"] / each["e.rate_hz"] - 1) for each in runs)


def _create_skipping_claim(name: str, scope: str, source: str, setups: list[Setup]) -> Claim:
    return Claim(
        f"rhythms.brunel.{name}",
        f"{scope} the rhythm is over three times as fast as the cells.",
        source,
        [
            Check(
                "fewest cycles for each spike",
                setups,
                lambda *runs: min(each["i.cycles_per_spike"] for each in runs),
                above(3),
            )
        ],
        Check(
            "in Wang and Buzsáki's network", Setup("rhythms.wang-buzsaki"), "i.cycles_per_spike", below(1.1)
        ),
        SEEDS,
        kind="fitted",
    )


CLAIMS = (
    Claim(
        "rhythms.brunel.siegert",
        "Siegert's formula predicts the rate within 5% where the network is nearly stationary: in the "
        "asynchronous state, and under strong drive with a short delay.",
        BRUNEL,
        [Check("larger relative error", [ASYNCHRONOUS, SHORT_DELAY], _compute_siegert_error, below(0.05))],
        Check(
            "error in the asynchronous state without the input's variance",
            ASYNCHRONOUS,
            lambda run: abs(run["noiseless_hz"] / run["e.rate_hz"] - 1),
            above(0.05),
        ),
        SEEDS,
        kind="verification",
    ),
    Claim(
        "rhythms.brunel.siegert-oscillating",
        "It also predicts the rate within 5% in the fast oscillation, and within 12% in the slow one.",
        BRUNEL,
        [
            Check("relative error in the fast state", FAST, _compute_siegert_error, below(0.05)),
            Check("in the slow state", SLOW, _compute_siegert_error, below(0.12)),
        ],
        Check(
            "smaller error of the two without the input's variance",
            [FAST, SLOW],
            lambda *runs: min(abs(each["noiseless_hz"] / each["e.rate_hz"] - 1) for each in runs),
            above(0.1),
        ),
        SEEDS,
        kind="fitted",
    ),
    _create_skipping_claim(
        "interneurons-skip-cycles",
        "In the interneurons, at each of four settings,",
        BRUNEL_WANG,
        [INTERNEURONS, *LATENCIES],
    ),
    _create_skipping_claim(
        "cells-skip-cycles", "In the fast and the slow state of the network of 2000,", BRUNEL, [FAST, SLOW]
    ),
    Claim(
        "rhythms.brunel.lag-sets-frequency",
        "Longer synaptic lags slow the rhythm, in both networks. Drive does not: it sets the cells' rate.",
        f"{BRUNEL}; {BRUNEL_WANG}",
        [
            Check(
                "frequency at a delay of 3 ms over that at 1.5 ms, in the network of 2000",
                [LONG_DELAY, FAST],
                lambda slow, fast: slow["e.frequency_hz"] / fast["e.frequency_hz"],
                between(0.45, 0.65),
            ),
            Check(
                "larger such ratio in the interneurons, from 1 to 2 and from 2 to 4 ms",
                LATENCIES,
                lambda a, b, c: max(
                    b["i.frequency_hz"] / a["i.frequency_hz"], c["i.frequency_hz"] / b["i.frequency_hz"]
                ),
                below(0.7),
            ),
            Check(
                "their frequency at 1 ms over that of the phase condition",
                INTERNEURONS,
                lambda run: run["i.frequency_hz"] / run["phase_condition_hz"],
                between(0.8, 1),
            ),
            Check(
                "their rate at a drive of 12 kHz over that at 4 kHz",
                [INTERNEURONS, WEAK_DRIVE],
                lambda strong, weak: strong["i.rate_hz"] / weak["i.rate_hz"],
                above(3),
            ),
        ],
        create_error_check(
            "relative change of the frequency by that drive, from 8 s",
            [(INTERNEURONS.but(duration="8 s"), WEAK_DRIVE.but(duration="8 s"))],
            ["i.frequency_hz"],
            below(0.1),
        ),
        SEEDS,
        kind="fitted",
    ),
    Claim(
        "rhythms.brunel.no-lag-no-rhythm",
        "Without a synaptic lag the interneurons' rate varies no more than that of Poisson cells, and the "
        "network of 2000 loses most of its variation, at nearly the same rate.",
        f"{BRUNEL}; {BRUNEL_WANG}",
        [
            Check(
                "SD over that of Poisson cells, at a latency of 0.05 ms",
                NO_LATENCY,
                "sd_over_poisson",
                below(1.25),
            ),
            Check(
                "SD at a delay of 0.3 ms over that at 1.5 ms, in the network of 2000",
                [SHORT_DELAY, FAST],
                lambda short, long: short["e.rate_sd_hz"] / long["e.rate_sd_hz"],
                below(0.4),
            ),
            create_error_check(
                "relative change of its rate", [(FAST, SHORT_DELAY)], ["e.rate_hz"], below(0.1)
            ),
        ],
        Check("SD over that of Poisson cells, at 1 ms", INTERNEURONS, "sd_over_poisson", above(4)),
        SEEDS,
        kind="predicted",
    ),
    Claim(
        "rhythms.brunel.analyze",
        "Under its defaults, spiking analyze finds each rhythm, those above the standard bands too.",
        f"{BRUNEL}; {BRUNEL_WANG}",
        [
            Check("peak in the fast state (Hz)", FAST, "analyze.peak_hz", between(165, 200)),
            Check("at a delay of 3 ms (Hz)", LONG_DELAY, "analyze.peak_hz", between(90, 110)),
            Check(
                "in the asynchronous state, of finite size, from 5 s (Hz)",
                ASYNCHRONOUS.but(duration="5 s"),
                "analyze.peak_hz",
                between(90, 160),
            ),
            Check("in the slow state, from 5 s (Hz)", SLOW, "analyze.peak_hz", between(15, 25)),
            Check("in the interneurons (Hz)", INTERNEURONS, "analyze.peak_hz", between(150, 191)),
            Check("at a latency of 2 ms (Hz)", LATENCIES[1], "analyze.peak_hz", between(85, 118)),
            Check("at 4 ms (Hz)", LATENCIES[2], "analyze.peak_hz", between(35, 65)),
        ],
        Check(
            "rhythms found in the interneurons without latency",
            NO_LATENCY,
            lambda run: run["analyze.peak_hz"] is not None,
            at_most(0),
        ),
        (4, 5, 6),  # the asynchronous record was lengthened after seeds 1-3
        kind="verification",
    ),
)
