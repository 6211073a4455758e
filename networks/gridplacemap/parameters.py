"""The parameters of the path, of the two-level network and of the Spectral Spacing cells."""

from math import ceil, prod
from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from spiking.analysis.spatial.trajectory import STEP
from spiking.parameters import Parameters, Range, calibrated, chosen, published

AUTHORS_CODE = "Pilly and Grossberg 2013, the authors' code (ModelDB 148035)"
BOOK = "Grossberg 2021, figure 16.24"
UNCHECKED = "Not checked against the paper."
TRACK_WIDTH_CM = 10.0
MAX_BIN_COUNT = 40_000
CHUNK_SAMPLE_COUNT = 9000
"""The path samples in each chunk of a trial. Chunks bound the memory, and each has its own time step."""
SPIKE_BYTES = 12
TYPICAL_BYTES_PER_SECOND = SPIKE_BYTES * 670 * 10
"""The spikes of 670 cells at 10 Hz."""


def declare_published(value: Any, unit: str, meaning: str, within: Range) -> Any:
    return published(value, unit, meaning, source=AUTHORS_CODE, within=within)


def declare_reduced(value: float, unit: str, meaning: str, within: Range) -> Any:
    reason = "Fitted to spike counts on a synthetic path, at seeds 101 and 102."
    return calibrated(value, unit, f"Reduced form: {meaning}", reason=reason, within=within)


def declare_shunting(value: float, meaning: str, within: Range) -> Any:
    return chosen(value, "", f"Shunting form: {meaning} {UNCHECKED}", within=within)


def declare_gridsmap(value: float, unit: str, meaning: str, within: Range) -> Any:
    return chosen(value, unit, f"{meaning} As in Zilli's GRIDSmap code (ModelDB 144006).", within=within)


class PathParameters(Parameters):
    """The path, the format of an input file, the rate maps' bins and the time step."""

    unperturbed = Parameters.unperturbed | {
        "arena_width",
        "arena_height",
        "bin_size",
        "weight_interval",
        "pixels_per_cm",
        "frame_rate",
    }

    duration: float = chosen(
        600, "s", "The longest trial. Trials cycle through the segments of a longer path.", within=(2, 7200)
    )
    arena: Literal["sargolini", "circle", "rectangle", "track"] = published(
        "sargolini",
        "",
        "Without --input: the recorded path, or a new synthetic one each trial.",
        source=AUTHORS_CODE,
    )
    arena_width: float = chosen(100, "cm", "A synthetic arena's diameter, or its x side.", within=(20, 2000))
    arena_height: float = chosen(100, "cm", "A synthetic rectangle's y side.", within=(20, 2000))
    position_unit: Literal["auto", "m", "cm", "mm"] = chosen("auto", "", "For an input file that names none.")
    time_unit: Literal["auto", "s", "ms", "us"] = chosen("auto", "", "For an input file that names none.")
    pixels_per_cm: float = chosen(0, "", "The scale of an input file in pixels; 0 for none.", within=(0, 1e4))
    frame_rate: float = chosen(0, "Hz", "For an input file without times; 0 for none.", within=(0, 1e4))
    marker: str = chosen("", "", "The input file's animal, body part, LED or NWB series, if it has several.")
    bin_size: float = declare_published(
        2.5, "cm", "The side of a rate map's bins, and its smoothing.", (1, 20)
    )
    score_every: int = chosen(
        1, "", "The interval, in trials, at which the maps are scored.", within=(1, 1000)
    )
    dt: float = declare_published(
        2, "ms", "The longest time step. Stiff parameters or large weights shorten it.", (0.1, 2)
    )
    weight_interval: float = chosen(
        100, "ms", "The longest time between weight updates; 0 for every step.", within=(0, 200)
    )

    def result_bytes(self) -> float:
        """Estimate two trials of spikes, and 4000 scores for each trial."""
        return 2 * TYPICAL_BYTES_PER_SECOND * self.duration + 8 * 4000 * self.model_dump()["trials"]

    def get_arena_size(self) -> tuple[float, float]:
        """Return the sides of the arena's bounding rectangle, in cm."""
        heights = {"circle": self.arena_width, "track": TRACK_WIDTH_CM}
        return self.arena_width, heights.get(self.arena, self.arena_height)

    @model_validator(mode="after")
    def _validate_arena(self) -> Self:
        self.validate_bin_count("arena_width")
        return self

    def validate_bin_count(self, width_name: str) -> None:
        width, height = self.get_arena_size()
        bin_count = prod(ceil(side / self.bin_size - 1e-6) for side in (width, height))
        if self.arena != "sargolini" and bin_count > MAX_BIN_COUNT:
            raise ValueError(
                f"An arena of {width:g} by {height:g} cm has {bin_count} bins at bin_size={self.bin_size:g} "
                f"cm, and the limit is {MAX_BIN_COUNT}. Raise bin_size, or lower {width_name}"
            )

    @field_validator("dt")
    @classmethod
    def _validate_dt(cls, dt: float) -> float:
        if abs((steps := 1000 * STEP / dt) - round(steps)) > 1e-9:
            raise ValueError(f"dt must divide the path's {1000 * STEP:g} ms samples, as 2, 1 and 0.5 ms do")
        return dt


class HierarchyParameters(PathParameters):
    """The entorhinal and hippocampal maps, in the spiking form and in both rate forms."""

    learning_rate: float = declare_published(
        0.001, "Hz", "Lambda; 0.001 Hz at full size. 0 stops learning.", (0, 0.1)
    )
    direction_step: float = declare_published(10, "deg", "The angle between stripe directions.", (5, 90))
    stripe_width: float = declare_published(
        0.07, "", "A stripe's sigma, as a fraction of its spacing.", (0.02, 0.3)
    )
    stripe_gain: float = declare_published(
        1000, "cm/s", "A stripe cell's peak rate times its spacing.", (0, 5000)
    )
    capacitance: float = declare_published(1, "uF/cm2", "Cm of a map cell.", (0.5, 20))
    leak: float = declare_published(0.0005, "mS/cm2", "gL, the leak conductance.", (0, 0.1))
    excitation: float = declare_published(0.025, "mS/cm2", "gN, the NMDA conductance.", (0, 0.1))
    inhibition: float = declare_published(
        0.0125, "mS/cm2", "gG, the GABA conductance. 0 ends competition.", (0, 0.05)
    )
    threshold: float = declare_published(-50, "mV", "The potential at which a map cell fires.", (-58, -20))
    nmda_decay: float = declare_published(50, "ms", "The time constant of the NMDA gate.", (10, 500))
    gaba_decay: float = declare_published(10, "ms", "The time constant of the GABA gate.", (4, 50))
    trace_decay: float = declare_published(50, "ms", "The time constant of the learning trace.", (10, 500))

    rate_model: Literal["reduced", "shunting"] = chosen(
        "reduced", "", "The rate form: the spiking cells averaged, or Pilly and Grossberg 2012."
    )
    gate_hold: float = calibrated(
        6.4, "ms", "Reduced form: how long a spike holds the NMDA gate open.",
        reason="The area of an isolated gate's response to one spike, minus its decay time.", within=(0, 100),
    )  # fmt: skip
    rate_lag: float = chosen(10, "ms", "Reduced form: the time constant of a cell's rate.", within=(4, 200))
    grid_margin: float = declare_reduced(
        1.9, "mV", "how far below threshold a firing grid cell lies.", (0, 10)
    )
    grid_drop: float = declare_reduced(7.8, "mV", "the potential that each of its spikes removes.", (2, 30))
    place_margin: float = declare_reduced(5.1, "mV", "the margin of a place cell.", (0, 10))
    place_drop: float = declare_reduced(7.7, "mV", "the drop of a place cell.", (2, 30))
    shunting_leak: float = declare_shunting(10, "A, the passive decay in 1/s.", (0, 100))
    shunting_excitation: float = declare_shunting(100, "alpha, in 1/s.", (0, 200))
    shunting_threshold: float = declare_shunting(
        0.25, "Gamma, the activity above which a cell signals.", (0, 0.9)
    )
    shunting_speedup: float = declare_shunting(
        10, "its lambda over learning_rate; 10 at full size.", (0, 100)
    )
    shunting_inhibition: float = calibrated(
        3, "", "Shunting form: beta, in 1/s.", reason="Grids form at 3, and not at 30.", within=(0, 30)
    )
    shunting_full_rate: float = calibrated(
        44, "Hz", "Shunting form: the firing rate that an output of 1 stands for.",
        reason="Least squares on the same spike counts as the reduced form.", within=(1, 1000),
    )  # fmt: skip


class SpectralParameters(PathParameters):
    """The cells of Grossberg and Pilly 2012, whose response rate sets the spacing that they learn."""

    dt: float = chosen(2, "ms", "The longest time step. Stiff parameters shorten it.", within=(0.1, 2))
    bin_size: float = chosen(2.5, "cm", "The side of a rate map's bins, and its smoothing.", within=(1, 20))
    direction_step: float = published(20, "deg", "The angle between stripes.", source=BOOK, within=(5, 90))
    learning_rate: float = declare_gridsmap(0.025, "Hz", "Lambda.", (0, 0.5))
    stripe_width: float = declare_gridsmap(0.0884, "", "A stripe's sigma over its spacing.", (0.02, 0.3))
    leak: float = declare_gridsmap(3, "", "A, the passive decay.", (0, 10))
    self_excitation: float = declare_gridsmap(17.5, "", "Alpha.", (0, 30))
    inhibition: float = declare_gridsmap(1.5, "", "Beta; 0 ends competition.", (0, 5))
    depletion: float = declare_gridsmap(0.2, "", "Gamma, of the habituating gate.", (0, 0.5))
    habituation_rate: float = chosen(0.05, "", f"Eta, the rate of that gate. {UNCHECKED}", within=(0, 0.2))
    threshold: float = chosen(0.1, "", f"The activity above which a cell signals. {UNCHECKED}", within=(0, 1))
    full_rate: float = chosen(40, "Hz", "The firing rate that an output of 1 stands for.", within=(1, 1000))
