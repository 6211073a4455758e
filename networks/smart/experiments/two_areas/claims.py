"""SMART's findings on two areas."""

from networks.smart.experiments.claims import GAMMA, NOT_SIGNIFICANT, PAPER, SIGNIFICANT, create_network_claim
from networks.smart.tables import AREA_2_PATHWAYS
from spiking.claims import Check, Criterion, Setup, above, at_least, at_most, below

TWO_AREAS = Setup("smart.two-areas")
APART = "+".join(pathway for pathway in AREA_2_PATHWAYS if "v1." in pathway)
DISCONNECTED = TWO_AREAS.but(lesion=APART, duration="0.3 s")
LONG = TWO_AREAS.but(long_duration="20 s", duration="0.01 s")


def _check_route(what: str, route: str, setup: Setup, criterion: Criterion) -> Check:
    """Compare V2's spikes with those of the same V2 at rest, cut off from V1."""
    return Check(
        what,
        [setup, DISCONNECTED],
        lambda driven, apart: driven[f"{route}.v2_spikes"] / apart["pulvinar-route.v2_spikes"],
        criterion,
    )


CLAIMS = (
    create_network_claim(
        "smart.two-routes",
        "V1 at least doubles V2's resting rate, both directly and through the pulvinar.",
        f"{PAPER}, the hierarchy of areas",
        [
            _check_route("rate over rest, by the cortical route", "cortical-route", TWO_AREAS, at_least(2)),
            _check_route("by the pulvinar", "pulvinar-route", TWO_AREAS, at_least(2)),
        ],
        _check_route("with the areas apart, under other noise", "cortical-route", DISCONNECTED, below(2)),
        kind="predicted",
    ),
    create_network_claim(
        "smart.feedback-primes",
        "V2's feedback depolarises V1's layer 5, and leaves it within the range of resting rates.",
        f"{PAPER}, the hierarchy of areas",
        [
            Check("depolarisation (mV)", TWO_AREAS, "feedback.depolarisation_mv", at_least(1)),
            Check("rate of the primed cells (Hz)", TWO_AREAS, "feedback.l5_hz", at_most(4)),
        ],
        Check("with the feedback cut", DISCONNECTED, "feedback.depolarisation_mv", below(0.5)),
        kind="fitted",
    ),
    create_network_claim(
        "smart.local-gamma",
        "The spikes of nearby layer 4 cells synchronise in gamma.",
        f"{PAPER}, Fig. 15",
        [
            Check(
                "spikes of the winner's most active neighbour",
                TWO_AREAS,
                "match.l4_neighbour_spikes",
                at_least(10),
            ),
            Check(
                "the rhythm that the two trains share (Hz)",
                TWO_AREAS,
                "match.l4_spike_synchrony_hz",
                GAMMA,
            ),
            Check("their coherence there", TWO_AREAS, "match.l4_spike_coherence", at_least(0.9)),
        ],
        Check(
            "a shared gamma rhythm in mismatch (1 or 0)",
            TWO_AREAS,
            lambda metrics: GAMMA.is_met_by(metrics["mismatch.l4_spike_synchrony_hz"]),
            at_most(0),
        ),
        published="44 Hz",
        kind="fitted",
    ),
    create_network_claim(
        "smart.distant-slow",
        "The two areas are more coherent in slow bands than in gamma, over 20 s of a match.",
        f"{PAPER}, Fig. 16",
        [
            Check(
                "highest coherence in 2-20 Hz, minus that in 20-100 Hz",
                LONG,
                lambda metrics: metrics["long-match.slow_coherence"] - metrics["long-match.gamma_coherence"],
                above(0),
            ),
            Check(
                "p-value of the slow correlation, against shifted surrogates",
                LONG,
                "long-match.slow_surrogate_p_value",
                SIGNIFICANT,
            ),
            Check(
                "the article's cross-correlation, slow over gamma",
                LONG,
                "long-match.slow_over_gamma",
                above(1),
            ),
        ],
        Check(
            "that p-value with the areas apart",
            LONG.but(lesion=APART),
            "long-match.slow_surrogate_p_value",
            NOT_SIGNIFICANT,
        ),
        seeds=range(1, 4),
        kind="predicted",
    ),
)
