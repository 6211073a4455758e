"""SMART's findings on single cells."""

from networks.smart.experiments.claims import PAPER
from spiking.claims import Check, Claim, Setup, above, at_least, at_most, below, between

CELLS = Setup("smart.cells")
CONTROL_CELLS = CELLS.but(
    relay_t_current="0 mS/cm2", dendritic_sodium="0 mS/cm2", depletion=0, slow_ahp="0 mS/cm2"
)


CLAIMS = (
    Claim(
        "smart.relay-bursts",
        "A relay cell fires tonically when depolarised, and one burst when hyperpolarised.",
        f"{PAPER}, Fig. 8",
        [
            Check(
                "intervals under 8 ms when hyperpolarised", CELLS, "hyperpolarised.burst_spikes", at_least(2)
            ),
            Check("spikes in the step's second half", CELLS, "hyperpolarised.late_spikes", at_most(0)),
            Check("the same when depolarised", CELLS, "depolarised.late_spikes", at_least(5)),
            Check("intervals under 8 ms when depolarised", CELLS, "depolarised.burst_spikes", at_most(0)),
        ],
        Check("without the T-current", CONTROL_CELLS, "hyperpolarised.burst_spikes", at_most(0)),
        kind="fitted",
    ),
    Claim(
        "smart.depletion-curves",
        "Depletion deepens with the rate and the share used, and lessens with faster recovery.",
        f"{PAPER}, Fig. 11",
        [
            Check(
                f"last potential, {description}",
                CELLS,
                lambda metrics, pair=pair: metrics[f"depletion.{pair[0]}"] / metrics[f"depletion.{pair[1]}"],
                below(0.8),
            )
            for description, pair in {
                "70 over 23 Hz": ("half-slow.70", "half-slow.23"),
                "full over half use": ("full-slow.70", "half-slow.70"),
                "slow over fast recovery": ("full-slow.70", "full-fast.70"),
            }.items()
        ],
        Check(
            "last over first with no depletion", CONTROL_CELLS, "depletion.full-slow.70", between(0.9, 1.1)
        ),
        kind="verification",
    ),
    Claim(
        "smart.dendritic-spikes",
        "Nonspecific input fires layer 5's apical dendrite, and then its soma.",
        f"{PAPER}, Fig. 10",
        [
            Check("the dendrite's lead (ms)", CELLS, "l5.dendritic_lead_ms", above(0)),
            Check("dendritic spikes", CELLS, "l5.dendritic_spikes", at_least(2)),
        ],
        Check("without dendritic sodium", CONTROL_CELLS, "l5.dendritic_spikes", at_most(0)),
        kind="fitted",
    ),
    Claim(
        "smart.acetylcholine-blocks-ahp",
        "Layer 5 adapts by its after-hyperpolarisation, which acetylcholine suppresses.",
        f"{PAPER}, Fig. 12",
        [
            Check(
                "last rate over first, with acetylcholine over without",
                CELLS,
                lambda metrics: metrics["adaptation.1"] / metrics["adaptation.0"],
                at_least(2),
            )
        ],
        Check(
            "without that current",
            CONTROL_CELLS,
            lambda metrics: metrics["adaptation.1"] / metrics["adaptation.0"],
            between(0.9, 1.1),
        ),
        kind="verification",
    ),
)
