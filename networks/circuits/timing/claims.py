from networks.circuits.shared.claims import BOOK, create_agreement_claim, create_exact_claim
from networks.circuits.timing import EXPERIMENT
from spiking.claims import Check, Claim, Setup, above, at_most, below, between

SOURCE = f"{BOOK}, Figs. 15.3-15.13"
INTACT = Setup(EXPERIMENT.name)
# With spread=0 training could only scale one waveform, so those controls could not fail.
NARROW_SPECTRUM = INTACT.but(spread=0.15, fastest=0.0002)
CONTROL = "if the speeds span a factor of 2, not 80"


def _get_max_timing_error(metrics: dict[str, float]) -> float:
    return max(metrics[f"{name}.timing_error"] for name in ("short", "middle", "long"))


CLAIMS = (
    Claim(
        "circuits.timing.peak",
        "The response peaks near the trained interval, at 300, 600 and 1200 ms.",
        SOURCE,
        [Check("largest relative error of the peak's time", INTACT, _get_max_timing_error, below(0.15))],
        Check(CONTROL, NARROW_SPECTRUM, _get_max_timing_error, above(0.4)),
        kind="fitted",
    ),
    Claim(
        "circuits.timing.weber",
        "The response's width grows about in proportion to the interval.",
        SOURCE,
        [
            Check("width at 1200 ms over that at 300 ms", INTACT, "width_ratio", between(3, 5)),
            Check(
                "at 600 ms over 300 ms",
                INTACT,
                lambda metrics: metrics["middle.width_ms"] / metrics["short.width_ms"],
                between(1.5, 2.5),
            ),
            Check(
                "at 1200 ms over 600 ms",
                INTACT,
                lambda metrics: metrics["long.width_ms"] / metrics["middle.width_ms"],
                between(1.5, 2.5),
            ),
        ],
        Check(CONTROL, NARROW_SPECTRUM, "width_ratio", below(1.5)),
        published="in proportion",
        kind="fitted",
    ),
    Claim(
        "circuits.timing.two-peaks",
        "Training on two intervals gives a peak at each.",
        SOURCE,
        [
            Check("peaks", INTACT, "both.peaks", between(2, 2)),
            Check("largest relative error of their times", INTACT, "both.timing_error", below(0.15)),
        ],
        Check(f"peaks {CONTROL}", NARROW_SPECTRUM, "both.peaks", at_most(1)),
        kind="fitted",
    ),
    create_exact_claim(
        INTACT,
        "the spectrum's rise, and the fastest node's spent transmitter, equal their closed forms.",
        SOURCE,
        "with no signal to the gates",
        lesion="S",
    ),
    create_agreement_claim(EXPERIMENT, "response"),
)
