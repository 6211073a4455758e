from networks.circuits.shared.claims import BOOK, create_agreement_claim, create_exact_claim
from networks.circuits.working_memory import EXPERIMENT
from spiking.claims import Check, Claim, Setup, above, at_least, at_most, below, between

SOURCE = f"{BOOK}, Figs. 12.33-12.47"
INTACT = Setup(EXPERIMENT.name)
LEAKY = INTACT.but(A=1.1)
NOISY = INTACT.but(task="recall", trials=20, pool=10)
UNMASKED = INTACT.but(task="words", masking=0)
SHORTER_WORDS = ("MY", "ELF", "SELF", "LEFT", "FELT")

CLAIMS = (
    Claim(
        "circuits.working-memory.primacy",
        "Six items are stored as a primacy gradient, and rehearsed in order.",
        SOURCE,
        [
            Check("items weaker than the one before, of 5", INTACT, "short.falling_steps", at_least(5)),
            Check("share recalled in the right place", INTACT, "recall.correct", at_least(1)),
        ],
        Check("that share with decay above 1, which gives recency", LEAKY, "recall.correct", below(0.5)),
        kind="fitted",
    ),
    Claim(
        "circuits.working-memory.bow",
        "Twenty items are stored as a bow, with a bounded total and with earlier ratios kept.",
        SOURCE,
        [
            Check("first three items over the middle five", INTACT, "long.primacy", above(1.5)),
            Check("last three over the middle five", INTACT, "long.recency", above(1.2)),
            Check("total activity", INTACT, "long.total", below(1)),
            Check(
                "ratio of two neighbours at the end over that when first stored, the smallest of 19",
                INTACT,
                "long.min_ratio_kept",
                between(0.75, 1.33),
            ),
            Check("the largest of 19", INTACT, "long.max_ratio_kept", between(0.75, 1.33)),
        ],
        Check("first over middle with decay above 1", LEAKY, "long.primacy", below(1)),
        kind="fitted",
    ),
    Claim(
        "circuits.working-memory.transpositions",
        "With few cells, spike noise mostly swaps neighbours.",
        SOURCE,
        [
            Check(
                "share of misplaced items that are one place off", NOISY, "recall.neighbour_share", above(0.6)
            )
        ],
        Check("with an almost flat gradient", NOISY.but(A=0.93), "recall.neighbour_share", below(0.5)),
        kind="fitted",
    ),
    Claim(
        "circuits.working-memory.masking",
        "With each chunk's filter set to its word's stored gradient, not learned: MYSELF masks MY, SELF and "
        "ELF; each of those alone selects itself; LEFT and FELT differ.",
        f"{SOURCE}; Grossberg 2016",
        [
            Check("MYSELF's share of the chunks' activity", INTACT, "MYSELF.share", above(0.9)),
            Check(
                "the least such share of the other five words",
                INTACT,
                lambda metrics: min(metrics[f"{word}.share"] for word in SHORTER_WORDS),
                above(0.8),
            ),
        ],
        Check("MYSELF's share if all chunks inhibit equally", UNMASKED, "MYSELF.share", at_most(0.1)),
        kind="fitted",
    ),
    create_exact_claim(
        INTACT,
        "the stored gradient equals its closed form.",
        SOURCE,
        "without the recurrent surround",
        lesion="stored_by_others",
    ),
    create_agreement_claim(EXPERIMENT, "items"),
)
