from dataclasses import replace

from networks.circuits.art import EXPERIMENT
from networks.circuits.shared.claims import BOOK, create_agreement_claim, create_exact_claim
from spiking.claims import Check, Claim, Setup, above, at_least, at_most, below

SOURCE = f"{BOOK}, Figs. 5.19, 5.29 and 5.32"
INTACT = Setup(EXPERIMENT.name)
NESTED = INTACT.but(patterns="nested")
LOW_VIGILANCE, HIGH_VIGILANCE = (INTACT.but(vigilance=vigilance, trials=1) for vigilance in (0.5, 0.9))


def _count_extra_categories(low: dict[str, int], high: dict[str, int]) -> int:
    return high["categories"] - low["categories"]


def _get_min_increase(low: dict[str, int], intact: dict[str, int], high: dict[str, int]) -> int:
    middle = intact["first_pass.categories"]
    return min(middle - low["categories"], high["categories"] - middle)


CLAIMS = (
    Claim(
        "circuits.art.algorithm",
        "The dynamics put each pattern where the ART 1 algorithm does. Spikes may break a tie either way.",
        SOURCE,
        [
            Check(
                "share of assignments, in rates",
                replace(INTACT, form="rate"),
                "same_as_algorithm",
                at_least(1),
            ),
            Check("share of choices by the rule, in spikes", INTACT, "by_the_rule", at_least(1)),
        ],
        Check("the same without reset", HIGH_VIGILANCE.but(lesion="reset"), "by_the_rule", below(0.8)),
        kind="fitted",
    ),
    Claim(
        "circuits.art.vigilance",
        "Higher vigilance gives more categories.",
        SOURCE,
        [
            Check(
                "categories at 0.9 minus those at 0.5",
                [LOW_VIGILANCE, HIGH_VIGILANCE],
                _count_extra_categories,
                at_least(3),
            ),
            Check(
                "least increase from 0.5 to 0.7 to 0.9",
                [LOW_VIGILANCE, INTACT, HIGH_VIGILANCE],
                _get_min_increase,
                at_least(1),
            ),
        ],
        Check(
            "the first, without top-down matching",
            [LOW_VIGILANCE.but(matching=False), HIGH_VIGILANCE.but(matching=False)],
            _count_extra_categories,
            at_most(0),
        ),
        kind="fitted",
    ),
    Claim(
        "circuits.art.direct-access",
        "Familiar patterns reach their category without search.",
        SOURCE,
        [Check("share of the fourth pass that needs a reset", INTACT, "last_pass.searched", at_most(0))],
        Check("share of the first pass", INTACT, "first_pass.searched", above(0.3)),
        kind="fitted",
    ),
    Claim(
        "circuits.art.stability",
        "With top-down matching, the sequence A B C A D settles. Without it, every later pass recodes.",
        f"{BOOK}, Figs. 5.35 and 5.36",
        [Check("changes of category in the fourth pass", NESTED, "last_pass.recoded", at_most(0))],
        Check(
            "the fewest in passes 2 to 4, without matching",
            NESTED.but(matching=False),
            "later_passes.min_recoded",
            at_least(2),
        ),
        kind="fitted",
    ),
    create_exact_claim(
        INTACT,
        "templates are the intersections of their patterns, and bottom-up weights those over (a + size).",
        SOURCE,
        "without matching, on three letters",
        matching=False,
        letters=3,
    ),
    create_agreement_claim(EXPERIMENT, "categories"),
)
