"""The parameters of ``smart.match-mismatch``."""

from typing import Any, Literal, Self

from pydantic import field_validator

from networks.smart.experiments.parameters import ExpectationParameters
from networks.smart.parameters import parse_names
from spiking.parameters import chosen

REFERENCE_CONDITIONS = ("input-only", "expectation-only")
CONDITIONS = (*REFERENCE_CONDITIONS, "match", "mismatch")
TRACE_BYTES_PER_SECOND = 8 * (54 * 1000 + 3 * 5000)
"""Of the field and three voltages."""


class MatchMismatch(ExpectationParameters):
    """The conditions to run, and the rate form's model."""

    unperturbed = ExpectationParameters.unperturbed | {"reference_duration", "compared_duration"}

    conditions: str = chosen("+".join(CONDITIONS), "", "The conditions to run, joined by '+' or commas.")
    reference_duration: float = chosen(
        0.4,
        "s",
        "The longest time for which the input or the expectation is given alone.",
        within=(0.01, 120),
    )
    compared_duration: float = chosen(
        0.6, "s", "The longest time for which `spiking compare` shows each stimulus.", within=(0.01, 120)
    )
    rate_model: Literal["reduced", "frozen", "refitted", "derived", "shunting"] = chosen(
        "reduced",
        "",
        "The rate form: a regression, with the default circuit's coefficients (frozen), fitted to this one "
        "(refitted; minutes), or frozen unless a cell changes (reduced); one derived from isolated cells; or "
        "the plain shunting one.",
    )

    @field_validator("conditions", mode="before")
    @classmethod
    def _parse_conditions(cls, value: Any) -> str:
        if not (names := parse_names(value, "condition", CONDITIONS)):
            raise ValueError(f"name at least one of {', '.join(CONDITIONS)}")
        return "+".join(names)

    def get_condition_parameters(self, condition: str) -> Self:
        """Return these parameters with the ``duration`` of ``condition``."""
        limit = self.reference_duration if condition in REFERENCE_CONDITIONS else self.duration
        return self.model_copy(update={"duration": min(self.duration, limit)})

    def result_bytes(self) -> float:
        bytes_per_second = self.spike_bytes_per_second + TRACE_BYTES_PER_SECOND
        return bytes_per_second * self.simulated_duration * len(self.conditions.split("+"))
