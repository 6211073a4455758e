from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

from pydantic import model_validator

from networks.rhythms.shared.parameters import RhythmParameters
from spiking.parameters import calibrated, chosen

# Brunel (2000), in SI units.
TAU, THRESHOLD, RESET, REFRACTORY, JUMP = 0.02, 0.02, 0.01, 0.002, 1e-4
CELLS_PER_INHIBITORY_CELL, CELLS_PER_INPUT = 5, 10
MAX_INTERNEURON_COUNT = 4000

_UNUSED_PARAMETERS = {"brunel": ("gaba_rise", "gaba_decay"), "brunel-wang": ("g",)}


class Brunel(RhythmParameters):
    bundles: ClassVar[Mapping[tuple[str, str], Mapping[str, Any]]] = {
        ("variant", "brunel-wang"): {
            "cell_count": 1000,
            "drive": "12 kHz",
            "delay": "1 ms",
            "dt": "0.05 ms",
            "duration": "2 s",
        }
    }
    unperturbed = RhythmParameters.unperturbed | {"g", "gaba_rise", "gaba_decay"}

    settling: float = chosen(0.2, "s", "Simulated before time 0, and not measured.", within=(0.001, 10))
    variant: Literal["brunel", "brunel-wang"] = chosen(
        "brunel", "", "The network of 2000, or the interneurons of 2003, which bring their own defaults."
    )
    dt: float = calibrated(
        0.025,
        "ms",
        "Time step of the spiking form.",
        reason="A jump is tested against the threshold one step late, which at 0.1 ms slows the rhythm.",
        within=(0.01, 0.1),
    )
    cell_count: int = chosen(12_500, "", "Cells in all. Their inputs grow with it.", within=(50, 12_500))
    drive: float = chosen(40, "kHz", "Sum of each cell's Poisson inputs.", within=(0.1, 100))
    delay: float = chosen(1.5, "ms", "Synaptic latency.", within=(0.05, 10))
    g: float = chosen(6, "", "Inhibitory over excitatory weight, in brunel.", within=(3, 10))
    gaba_rise: float = chosen(0.5, "ms", "Rise of inhibition, in brunel-wang.", within=(0.1, 2))
    gaba_decay: float = chosen(5, "ms", "Decay of inhibition, in brunel-wang.", within=(2, 20))

    @model_validator(mode="after")
    def _validate_variant(self) -> Self:
        for name in _UNUSED_PARAMETERS[self.variant]:
            if getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(f"variant={self.variant} has no parameter {name}")
        if self.variant == "brunel" and self.cell_count % (CELLS_PER_INHIBITORY_CELL * CELLS_PER_INPUT):
            raise ValueError(f"cell_count must be a multiple of 50 in variant=brunel; got {self.cell_count}")
        if self.variant == "brunel-wang" and self.cell_count > MAX_INTERNEURON_COUNT:
            raise ValueError(
                f"cell_count={self.cell_count} is past the limit of {MAX_INTERNEURON_COUNT} in {self.variant}"
            )
        return self

    def get_sizes(self) -> dict[str, int]:
        """Return the size of each population."""
        if self.variant == "brunel-wang":
            return {"i": self.cell_count}
        inhibitory_count = self.cell_count // CELLS_PER_INHIBITORY_CELL
        return {"e": self.cell_count - inhibitory_count, "i": inhibitory_count}

    def get_drives(self) -> dict[str, float]:
        return {f"{name}.drive": self.si("drive") for name in self.get_sizes()}

    def result_bytes(self) -> float:
        return self.estimate_spike_bytes(self.cell_count)
