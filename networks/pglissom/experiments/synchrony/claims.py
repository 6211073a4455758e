"""Claims on the small networks. Their parameters were searched for these effects, so each is fitted."""

from networks.pglissom.claim_setups import THESIS
from spiking.claims import Check, Claim, Criterion, Setup, above, at_least, below

SYNCHRONY = Setup("pglissom.synchrony")


def _create_check(condition: str, metric: str, criterion: Criterion) -> Check:
    return Check(f"{metric}, {condition}", SYNCHRONY, f"{condition}.{metric}", criterion)


def _create_claim(name: str, statement: str, checks: list[Check], control: Check) -> Claim:
    return Claim(f"pglissom.{name}", statement, THESIS, checks, control, kind="fitted")


CLAIMS = (
    _create_claim(
        "fast-excitation",
        "Excitation synchronises if it decays fast.",
        [_create_check("fast-excitation", "synchrony", at_least(0.5))],
        _create_check("slow-excitation", "synchrony", below(0.2)),
    ),
    _create_claim(
        "slow-inhibition",
        "Inhibition synchronises if it decays slowly.",
        [_create_check("slow-inhibition", "synchrony", at_least(0.7))],
        _create_check("fast-inhibition", "synchrony", below(0.4)),
    ),
    _create_claim(
        "noise",
        "Noise parts two identical groups that do not excite each other, and each stays synchronous.",
        [
            _create_check("two-groups", "across", below(0.2)),
            _create_check("two-groups", "synchrony", at_least(0.4)),
        ],
        # Without noise the groups are equal by symmetry, so that control could not fail.
        Check(
            "across, with excitation between the groups",
            SYNCHRONY.but(groups_coupling=1),
            "two-groups.across",
            above(0.5),
        ),
    ),
    _create_claim(
        "refractory",
        "A refractory period keeps synchrony under heavy noise.",
        [_create_check("noisy-refractory", "synchrony", at_least(0.4))],
        _create_check("noisy", "synchrony", below(0.2)),
    ),
)
