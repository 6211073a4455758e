from networks.rhythms.shared.claims import create_error_check, create_max_check
from networks.rhythms.wang_buzsaki import EXPERIMENT
from spiking.claims import Check, Claim, Setup, above, at_least, below, between

SOURCE = "Wang and Buzsáki 1996"
SEEDS = range(1, 6)
INTACT = Setup(EXPERIMENT.name)
DECAYS = INTACT.but(tau_d="5 ms"), INTACT, INTACT.but(tau_d="20 ms")
UNCOUPLED = INTACT.but(g_syn=0, current_sd="0.03 uA/cm^2")
EXCITATORY = INTACT.but(E_syn=0, tau_d="2 ms", current="0.1 uA/cm^2")
UNEQUAL, SPARSE = INTACT.but(current_sd="0.1 uA/cm^2"), INTACT.but(connection_probability=0.2)
ASYNCHRONOUS = below(0.2)
"""Twice the chi of 100 independent cells."""

CLAIMS = (
    Claim(
        "rhythms.wang-buzsaki.inhibition-synchronises",
        "Mutual inhibition synchronises the cells in gamma, and each fires once a cycle.",
        SOURCE,
        [
            Check("chi of the voltages", INTACT, "chi", above(0.9)),
            Check("frequency (Hz)", INTACT, "i.frequency_hz", between(30, 80)),
            Check("cycles for each spike", INTACT, "i.cycles_per_spike", between(0.97, 1.03)),
        ],
        create_max_check(
            "larger chi, uncoupled or with excitation", [UNCOUPLED, EXCITATORY], "chi", ASYNCHRONOUS
        ),
        SEEDS,
        kind="predicted",
    ),
    Claim(
        "rhythms.wang-buzsaki.decay-sets-frequency",
        "Each doubling of the synaptic decay, from 5 to 20 ms, slows the rhythm.",
        SOURCE,
        [
            Check(
                "the smaller fall (Hz)",
                DECAYS,
                lambda a, b, c: min(
                    a["i.frequency_hz"] - b["i.frequency_hz"], b["i.frequency_hz"] - c["i.frequency_hz"]
                ),
                above(5),
            )
        ],
        Check(
            "fall of the rate from 10 to 20 ms with a tenth of the conductance (Hz)",
            [INTACT.but(g_syn="0.01 mS/cm^2", tau_d=decay) for decay in ("10 ms", "20 ms")],
            lambda fast, slow: fast["i.rate_hz"] - slow["i.rate_hz"],
            below(5),
        ),
        SEEDS,
        kind="predicted",
    ),
    Claim(
        "rhythms.wang-buzsaki.unequal-drive",
        "A spread of 10% in the cells' currents destroys the synchrony, and hardly changes their rate.",
        SOURCE,
        [
            Check("chi", UNEQUAL, "chi", below(0.25)),
            create_error_check("relative change of the rate", [(INTACT, UNEQUAL)], ["i.rate_hz"], below(0.2)),
        ],
        Check("chi with a spread of 2%", INTACT.but(current_sd="0.02 uA/cm^2"), "chi", above(0.5)),
        SEEDS,
        kind="predicted",
    ),
    Claim(
        "rhythms.wang-buzsaki.many-inputs",
        "Synchrony needs many inputs: it is lost with 20 random ones for each cell, at nearly the same rate.",
        SOURCE,
        [
            Check("chi", SPARSE, "chi", below(0.25)),
            create_error_check("relative change of the rate", [(INTACT, SPARSE)], ["i.rate_hz"], below(0.2)),
        ],
        Check("chi with 80 inputs", INTACT.but(connection_probability=0.8), "chi", above(0.5)),
        SEEDS,
        kind="predicted",
    ),
    Claim(
        "rhythms.wang-buzsaki.rate-form",
        "The derived rate form has the rate of the asynchronous network within 5%, but not that of the "
        "synchronous one, whose every rhythm spiking compare reports as lost.",
        "Ours",
        [
            create_error_check(
                "relative error of the rate with unequal currents",
                [(UNEQUAL, Setup(EXPERIMENT.name, UNEQUAL.given, "rate"))],
                ["i.rate_hz"],
                below(0.05),
            ),
            Check(
                "rhythms lost, of six",
                Setup(EXPERIMENT.name, compared_over=1),
                "dynamics.lost_count",
                at_least(6),
            ),
        ],
        create_error_check(
            "relative error of the rate in synchrony",
            [(INTACT, Setup(EXPERIMENT.name, form="rate"))],
            ["i.rate_hz"],
            above(0.05),
        ),
        (1,),
        kind="predicted",
    ),
    Claim(
        "rhythms.wang-buzsaki.analyze",
        "Under its defaults, spiking analyze finds the frequency of the volleys at each decay, and not a "
        "harmonic.",
        SOURCE,
        [
            Check(
                "largest relative difference between the peak and the cells' rate",
                DECAYS,
                lambda *runs: max(abs(each["analyze.peak_hz"] / each["i.rate_hz"] - 1) for each in runs),
                below(0.03),
            )
        ],
        Check(
            "without coupling, relative distance of any peak from the coupled rhythm",
            [UNCOUPLED, INTACT],
            lambda uncoupled, intact: abs((uncoupled["analyze.peak_hz"] or 0) / intact["i.rate_hz"] - 1),
            above(0.25),
        ),
        SEEDS,
        kind="verification",
    ),
)
