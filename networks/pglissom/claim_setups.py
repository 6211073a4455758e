"""The runs, sources and constructors that PGLISSOM's claims share."""

from collections.abc import Callable, Mapping, Sequence

from spiking.claims import Check, Claim, ClaimKind, Criterion, Setup

BOOK = "Miikkulainen, Bednar, Choe and Sirosh 2005"
THESIS = "Choe 2001"
LAYERS = ("smap", "gmap")
SEEDS = (1, 2, 3)
"""One trained network for each. Calibration uses seeds from 101."""

type MetricFunction = Callable[[Mapping[str, float]], float]

TRAINED = Setup("pglissom.train")
CONNECTIONS = Setup("pglissom.connections", start=TRAINED)
INTEGRATION = Setup("pglissom.integration", start=TRAINED)
SEGMENTATION = Setup("pglissom.segmentation", {"trials": 60}, start=TRAINED)


def create_claim(
    name: str,
    kind: ClaimKind,
    statement: str,
    source: str,
    checks: Sequence[Check],
    control: Check,
    published: str | None = None,
    seeds: Sequence[int] = SEEDS,
) -> Claim:
    return Claim(f"pglissom.{name}", statement, source, checks, control, seeds, published, kind)


def create_shuffled_setup(setup: Setup) -> Setup:
    return setup.but(shuffle="equal-distance")


def create_shuffle_control(setup: Setup, metric: str | MetricFunction, criterion: Criterion) -> Check:
    return Check("with weights shuffled at equal distance", create_shuffled_setup(setup), metric, criterion)


def subtract_metrics(first: str, second: str) -> MetricFunction:
    return lambda metrics: metrics[first] - metrics[second]


def divide_metrics(first: str, second: str) -> MetricFunction:
    return lambda metrics: metrics[first] / metrics[second]
