"""The parameters that PGLISSOM's experiments share. Distances are in pixels, and decay rates are per step.

Only what the authors' figure captions state is labelled published.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

from pydantic import model_validator

from spiking.parameters import Parameters, calibrated, chosen

GAIN_RANGE, DECAY_RANGE, FRACTION_RANGE, REFRACTORY_RANGE = (0, 100), (0.001, 100), (0, 1), (0, 100)
MAX_STEP_COUNT = 200_000
SPARSITY_REASON = "Keeps activity sparse enough for cells to specialise."
SPECTRUM_REASON = "Narrows the map's spectrum, and so lowers its pinwheel density."

type LayerSettings = Mapping[str, Mapping[str, Any]]
"""Each layer's parameter values, by their names without the layer's prefix."""


class StepParameters(Parameters):
    unperturbed = Parameters.unperturbed | {"step", "transient", "region_level", "group_correlation"}

    step: float = chosen(
        1, "ms", "The length declared for a step. It scales times and Hz only.", within=(0.01, 1000)
    )
    delta: float = chosen(0.01, "", "Input at which the squashing function leaves 0.", within=(0, 0.5))
    beta: float = chosen(1.3, "", "Input at which it reaches 1.", within=(0.6, 100))


class RateModelParameters(Parameters):
    rate_model: Literal["reduction", "lissom"] = chosen(
        "reduction",
        "",
        "With --form rate: cells derived from the spiking ones, or LISSOM's, which have no memory.",
    )


class CellParameters(StepParameters, RateModelParameters):
    """The values that training and viewing share."""

    gain_a: float = chosen(1.1, "", "Strength of afferent input.", within=GAIN_RANGE)
    decay_e: float = chosen(3, "", "Decay rate of lateral excitation.", within=DECAY_RANGE)
    decay_c: float = chosen(1, "", "Decay rate of input from the other layer.", within=DECAY_RANGE)
    smap_gain_e: float = chosen(0.8, "", "Strength of SMAP's lateral excitation.", within=GAIN_RANGE)
    smap_gain_i: float = calibrated(
        1.5, "", "Strength of SMAP's lateral inhibition.", reason=SPECTRUM_REASON, within=GAIN_RANGE
    )
    smap_gain_c: float = calibrated(
        0.2, "", "Strength of GMAP's input to SMAP.", reason=SPARSITY_REASON, within=GAIN_RANGE
    )
    smap_decay_i: float = calibrated(
        3,
        "",
        "Decay rate of SMAP's inhibition.",
        reason="A slower one gives a rough map.",
        within=DECAY_RANGE,
    )

    def get_layer_settings(self) -> dict[str, dict[str, Any]]:
        """Return each layer's values, in which ``smap_tau`` or ``gmap_tau`` appears as ``tau``."""
        values = self.model_dump()
        return {
            layer: values
            | {
                name.removeprefix(f"{layer}_"): value
                for name, value in values.items()
                if name.startswith(layer)
            }
            for layer in ("smap", "gmap")
        }


class TrialParameters(StepParameters):
    """Conditions of repeated trials, with learning off."""

    spikes_per_step: ClassVar[int] = 1000
    """Over all conditions, at the default settings. ``size_limit`` estimates it for others."""

    trials: int = chosen(30, "", "Trials in each condition.", within=(1, 1000))
    steps: int = chosen(500, "", "Steps in a trial.", within=(50, 20_000))
    transient: float = chosen(
        0.2, "", "Share of each trial, at its start, that is not analysed.", within=(0, 0.8)
    )

    @model_validator(mode="after")
    def _validate_step_count(self) -> Self:
        if self.trials * self.steps > MAX_STEP_COUNT:
            raise ValueError(
                f"trials={self.trials} of steps={self.steps} is past the limit of {MAX_STEP_COUNT:,} steps "
                "in a condition; reduce trials or steps"
            )
        return self

    def result_bytes(self) -> float:
        return 12 * self.spikes_per_step * self.trials * self.steps

    @property
    def trial_duration(self) -> float:
        """In seconds."""
        return self.steps * self.si("step")

    @property
    def analysed_steps(self) -> range:
        return range(round(self.transient * self.steps), self.steps)

    def get_window(self, trial: int) -> tuple[float, float]:
        """Return the window of a trial's analysed steps in its condition's recording, in seconds."""
        first, step = trial * self.steps, self.si("step")
        return (first + self.analysed_steps.start) * step, (first + self.steps) * step
