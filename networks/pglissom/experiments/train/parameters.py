"""The parameters of ``pglissom.train``."""

from collections.abc import Mapping
from math import pi
from typing import Any, ClassVar, Self

from pydantic import model_validator

from networks.pglissom.parameters import (
    DECAY_RANGE,
    FRACTION_RANGE,
    GAIN_RANGE,
    REFRACTORY_RANGE,
    SPARSITY_REASON,
    SPECTRUM_REASON,
    CellParameters,
)
from spiking.parameters import calibrated, chosen, published

BOOK = "Miikkulainen, Bednar, Choe & Sirosh 2005, figure captions"
LEARNING_RATE_RANGE = (0, 0.5)
_FULL_SCALE = (81 / 136) ** 2  # a cell's summed weight change stays the same with more SMAP sources
_RATES_FROM_SMAP = {"smap_alpha_e": 0.002, "smap_alpha_i": 0.06, "gmap_alpha_c": 0.03}


class TrainingParameters(CellParameters):
    """The architecture, the training images and the learning rates."""

    bundles: ClassVar[Mapping[tuple[str, str], Mapping[str, Any]]] = {
        ("size", "full"): {
            "smap_side": 136,
            **{name: round(rate * _FULL_SCALE, 4) for name, rate in _RATES_FROM_SMAP.items()},
        }
    }

    trials: int = chosen(40_000, "", "Training images.", within=(0, 1_000_000))
    steps: int = chosen(15, "", "Steps for which each image is shown.", within=(2, 100))
    line_a2: float = calibrated(
        1000,
        "",
        "a² of the training lines after the first 1,000, in pixels².",
        reason="With 45, GMAP stays unselective.",
        within=(1, 1e6),
    )
    line_b2: float = chosen(0.45, "", "b² of those lines, in pixels².", within=(0.1, 10))
    curvature: float = published(
        0, "", "Largest curvature of the lines, in radians per pixel.", source=BOOK, within=(0, 0.2)
    )
    upper_share: float = chosen(
        1, "", "Share of the images that the upper half of the retina sees.", within=FRACTION_RANGE
    )
    lower_curvature: float = chosen(
        0, "", "Added to the largest curvature in the lines that only the lower half sees.", within=(0, 0.2)
    )

    smap_side: int = calibrated(
        81, "", "SMAP cells per side.", reason="The map forms as at 136, for less work.", within=(16, 160)
    )
    gmap_side: int = published(54, "", "GMAP cells per side.", source=BOOK, within=(16, 80))
    radius_a: float = chosen(6, "", "Radius of a receptive field.", within=(2, 10))
    radius_c: float = calibrated(
        0.944, "", "Radius of input from the other layer.", reason=SPARSITY_REASON, within=(0.5, 4)
    )
    smap_radius_e_start: float = calibrated(
        1.763, "", "SMAP's first radius of excitation.", reason=SPARSITY_REASON, within=(0.3, 5)
    )
    smap_radius_e: float = calibrated(
        1, "", "That radius from image 3,000 on.", reason=SPARSITY_REASON, within=(0.3, 5)
    )
    smap_radius_i: float = calibrated(
        2.938, "", "SMAP's radius of inhibition.", reason="Sets the column spacing.", within=(0.3, 6)
    )
    gmap_radius_e: float = calibrated(
        20.15, "", "GMAP's radius of excitation.", reason="Spans a contour of three elements.", within=(1, 50)
    )
    prune: float = chosen(
        0.001, "", "GMAP's excitatory weights up to this are deleted at the end.", within=(0, 0.1)
    )

    gmap_gain_e: float = chosen(0.2, "", "Strength of GMAP's lateral excitation.", within=GAIN_RANGE)
    gmap_gain_i: float = calibrated(
        0,
        "",
        "Strength of GMAP's pooled inhibition.",
        reason="The moving threshold does its work.",
        within=GAIN_RANGE,
    )
    gmap_gain_c: float = calibrated(
        0.5, "", "Strength of SMAP's input to GMAP.", reason=SPARSITY_REASON, within=GAIN_RANGE
    )
    gmap_decay_i: float = chosen(0.5, "", "Decay rate of GMAP's inhibition.", within=DECAY_RANGE)
    smap_tau: float = calibrated(
        0.14,
        "",
        "Rise of an SMAP cell's threshold with each spike.",
        reason="More gives a smoother map, but a less selective one.",
        within=GAIN_RANGE,
    )
    gmap_tau: float = chosen(0.4, "", "Rise of a GMAP cell's threshold with each spike.", within=GAIN_RANGE)
    decay_r: float = chosen(0.5, "", "Decay rate of that rise.", within=DECAY_RANGE)
    smap_kappa: int = chosen(0, "", "SMAP's absolute refractory period, in steps.", within=REFRACTORY_RANGE)
    gmap_kappa: int = calibrated(
        4,
        "",
        "GMAP's absolute refractory period, in steps.",
        reason="Improves grouping.",
        within=REFRACTORY_RANGE,
    )
    floor: float = chosen(0.05, "", "Lowest threshold at rest.", within=(0.001, 1))
    fraction_start: float = chosen(
        0.5, "", "Threshold at rest over the layer's largest input, up to image 3,000.", within=FRACTION_RANGE
    )
    smap_fraction: float = calibrated(
        0.65, "", "That fraction in SMAP from image 6,000 on.", reason=SPARSITY_REASON, within=FRACTION_RANGE
    )
    gmap_fraction: float = calibrated(
        0.55, "", "That fraction in GMAP from image 6,000 on.", reason=SPARSITY_REASON, within=FRACTION_RANGE
    )
    noise: float = chosen(
        0, "", "Half-width of the uniform noise on the squashed input.", within=FRACTION_RANGE
    )

    smap_alpha_a: float = calibrated(
        0.03,
        "",
        "Learning rate of SMAP's afferent weights.",
        reason="Orders the map in time.",
        within=LEARNING_RATE_RANGE,
    )
    smap_alpha_e: float = calibrated(
        _RATES_FROM_SMAP["smap_alpha_e"],
        "",
        "Learning rate of SMAP's excitation.",
        reason="A faster one breaks the map along fractures, which adds pinwheels.",
        within=LEARNING_RATE_RANGE,
    )
    smap_alpha_i: float = calibrated(
        _RATES_FROM_SMAP["smap_alpha_i"],
        "",
        "Learning rate of SMAP's inhibition.",
        reason=SPECTRUM_REASON,
        within=LEARNING_RATE_RANGE,
    )
    gmap_alpha_a: float = calibrated(
        0.06,
        "",
        "Learning rate of GMAP's afferent weights.",
        reason="At 0.02, GMAP does not group.",
        within=LEARNING_RATE_RANGE,
    )
    gmap_alpha_e: float = calibrated(
        0.02,
        "",
        "Learning rate of GMAP's excitation.",
        reason="A faster one remembers only the last few lines.",
        within=LEARNING_RATE_RANGE,
    )
    smap_alpha_c: float = calibrated(
        0.03,
        "",
        "Learning rate of GMAP's input to SMAP.",
        reason="As for SMAP's afferents.",
        within=LEARNING_RATE_RANGE,
    )
    gmap_alpha_c: float = calibrated(
        _RATES_FROM_SMAP["gmap_alpha_c"],
        "",
        "Learning rate of SMAP's input to GMAP.",
        reason="As for SMAP's afferents.",
        within=LEARNING_RATE_RANGE,
    )
    late_learning: float = calibrated(
        0.25,
        "",
        "Factor on both afferent learning rates from image 23,000 on.",
        reason="At 1, a field follows its last few lines, so elements get unequal drive and drift apart.",
        within=FRACTION_RANGE,
    )

    @model_validator(mode="after")
    def _validate_excitation_radius(self) -> Self:
        if self.smap_radius_e > self.smap_radius_e_start:
            raise ValueError(
                f"smap_radius_e={self.smap_radius_e} is above smap_radius_e_start="
                f"{self.smap_radius_e_start}, but the radius can only shrink; raise smap_radius_e_start too"
            )
        return self

    def result_bytes(self) -> float:
        def count_synapses(radius: float, side: int) -> float:
            return min(pi * (radius * side / 34) ** 2, side**2)

        afferent = pi * self.radius_a**2
        smap = afferent + sum(
            count_synapses(r, self.smap_side) for r in (self.smap_radius_e_start, self.smap_radius_i)
        )
        gmap = afferent + count_synapses(self.gmap_radius_e, self.gmap_side)
        return 12 * (smap * self.smap_side**2 + gmap * self.gmap_side**2)

    @property
    def sides(self) -> dict[str, int]:
        return {"smap": self.smap_side, "gmap": self.gmap_side}
