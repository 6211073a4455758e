"""The parameters of the experiments that use a trained network."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from networks.pglissom.parameters import (
    DECAY_RANGE,
    FRACTION_RANGE,
    GAIN_RANGE,
    REFRACTORY_RANGE,
    CellParameters,
    RateModelParameters,
    TrialParameters,
)
from spiking.parameters import Range, calibrated, chosen


def _declare_tuned(value: float, meaning: str, within: Range) -> Any:
    reason = "Tuned with the other test values, for grouping and completion at once."
    return calibrated(value, "", meaning, reason=reason, within=within)


class TrainedNetworkParameters(RateModelParameters):
    """The values that every experiment on a trained network has."""

    shuffle: Literal["none", "equal-distance", "all"] = chosen(
        "none",
        "",
        "A control: reassign GMAP's learned excitation to random sources, at equal or at any distance.",
    )

    def get_training_overrides(self) -> dict[str, Any]:
        """Return the parameters of ``pglissom.train`` that give the weights, unless ``--from`` does."""
        return {"size": self.size}


class ViewingParameters(CellParameters, TrainedNetworkParameters, TrialParameters):
    """Displays of short elements are presented to a trained network, with learning off."""

    bundles: ClassVar[Mapping[tuple[str, str], Mapping[str, Any]]] = {
        ("firing", "single-spikes"): {
            "gmap_gain_e": 3,
            "gmap_gain_i": 8,
            "gmap_gain_c": 0.2,
            "gmap_decay_i": 0.3,
            "gmap_tau": 0.65,
            "gmap_decay_r": 0.2,
            "gmap_kappa": 4,
            "gmap_floor": 0.07,
            "gmap_noise": 0.01,
        }
    }

    firing: Literal["bursts", "single-spikes"] = calibrated(
        "bursts",
        "",
        "What a GMAP cell fires in each cycle. The second choice brings its own gmap_ values.",
        reason="Bursts group better.",
    )
    spacing: float = chosen(9, "", "Distance between neighbouring elements of a contour.", within=(3, 12))
    element_a2: float = calibrated(
        7,
        "",
        "a² of an element, in pixels².",
        reason="Rounder ones flatten the jitter curve.",
        within=(1, 50),
    )
    element_b2: float = calibrated(
        0.5, "", "b² of an element, in pixels².", reason="As for a².", within=(0.2, 10)
    )
    region_level: float = chosen(
        0.5,
        "",
        "An element's region gets more than this share of its peak afferent input.",
        within=(0.1, 0.95),
    )
    group_correlation: float = calibrated(
        0.5,
        "",
        "The mean correlation that joins the elements of --input, or of a drawing, into a group.",
        reason="Joins most of a contour and little background.",
        within=(0, 1),
    )
    picture_scale: float = chosen(
        0, "", "A picture's longer side in retinal pixels. With 0, its edges decide.", within=(0, 640)
    )
    edge_threshold: float = chosen(
        0.3, "", "Share of a picture's strongest gradient that an edge must reach.", within=(0.01, 0.99)
    )

    smap_tau: float = _declare_tuned(0.65, "Rise of an SMAP cell's threshold with each spike.", GAIN_RANGE)
    smap_decay_r: float = _declare_tuned(0.2, "Decay rate of that rise.", DECAY_RANGE)
    smap_kappa: int = _declare_tuned(4, "SMAP's absolute refractory period, in steps.", REFRACTORY_RANGE)
    smap_floor: float = _declare_tuned(0.15, "SMAP's threshold at rest.", (0.001, 1))
    smap_noise: float = calibrated(
        0.06,
        "",
        "Half-width of the uniform noise on SMAP's squashed input.",
        reason="With less, a cell's rate jumps at its threshold, which the rate form cannot follow.",
        within=FRACTION_RANGE,
    )
    gmap_gain_e: float = _declare_tuned(0.45, "Strength of GMAP's lateral excitation.", GAIN_RANGE)
    gmap_gain_i: float = _declare_tuned(0.6, "Strength of GMAP's pooled inhibition.", GAIN_RANGE)
    gmap_gain_c: float = _declare_tuned(0.05, "Strength of SMAP's input to GMAP.", GAIN_RANGE)
    gmap_decay_i: float = _declare_tuned(0.11, "Decay rate of GMAP's inhibition.", DECAY_RANGE)
    gmap_tau: float = _declare_tuned(0.012, "Rise of a GMAP cell's threshold with each spike.", GAIN_RANGE)
    gmap_decay_r: float = _declare_tuned(0.04, "Decay rate of that rise.", DECAY_RANGE)
    gmap_kappa: int = _declare_tuned(0, "GMAP's absolute refractory period, in steps.", REFRACTORY_RANGE)
    gmap_floor: float = _declare_tuned(0.1, "GMAP's threshold at rest.", (0.001, 1))
    gmap_noise: float = _declare_tuned(
        0.0125, "Half-width of the uniform noise on GMAP's squashed input.", FRACTION_RANGE
    )
    fraction: float = calibrated(
        0,
        "",
        "Threshold at rest over the layer's largest input, if that is more.",
        reason="A moving threshold makes elements compete.",
        within=FRACTION_RANGE,
    )
    spread: float = chosen(
        1, "", "Trials start with up to this many spikes' rise in each threshold.", within=(0, 10)
    )
