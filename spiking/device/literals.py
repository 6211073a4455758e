"""Moves seeds, durations, initial values and constants to a file, so that changing one reuses the binary."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

NUMBERS_FILE = "static_arrays/_spiking_numbers"

type Action = tuple[str, Any]
"""An entry of the ``main_queue`` of Brian2's standalone device."""


@dataclass
class Literals:
    """The numbers that a program reads when it starts."""

    values: list[str] = field(default_factory=list)

    def lift(self, literal: str) -> str:
        """Return the C++ expression that reads ``literal``. Anything but a number is returned unchanged."""
        number = literal.replace(" ", "")
        with suppress(ValueError):
            float(number)
            self.values.append(number)
            member = "integer" if number.removeprefix("-").isdigit() else "real"
            return f"spiking::numbers[{len(self.values) - 1}].{member}"
        return literal

    def serialize(self) -> bytes:
        return "".join(f"{number}\n" for number in [len(self.values), *self.values]).encode()


def lift_actions(actions: Sequence[Action], literals: Literals, clock_arrays: set[str]) -> Iterator[Action]:
    """Yield the actions with their numbers lifted, and with clocks in a fixed order.

    Brian2 iterates over a set of clocks, which would make the cache key vary between processes.
    """
    for sets_clock, group in groupby(
        actions, lambda action: action[0] == "set_by_single_value" and action[1][0] in clock_arrays
    ):
        for action in sorted(group, key=lambda action: action[1][0]) if sets_clock else group:
            yield _lift_action(action, literals)


def _lift_action(action: Action, literals: Literals) -> Action:
    match action:
        case "seed", seed if seed is not None:
            loop = "for (auto &_generator : _random_generators) _generator.seed(_seed++);"
            return "insert_code", f"{{ long long _seed = {literals.lift(str(int(seed)))}; {loop} }}"
        case "set_by_single_value", (array, index, value):
            return "set_by_single_value", (array, index, literals.lift(value))
        case "set_by_constant", (array, value, is_dynamic) if not isinstance(value, bool):
            begin, size = (f"{array}.begin()", f"{array}.size()") if is_dynamic else (array, f"_num_{array}")
            return "insert_code", f"std::fill_n({begin}, {size}, {literals.lift(repr(value))});"
        case "run_network", (network, lines):
            return "run_network", (network, _lift_duration(network.name, lines, literals))
    return action


def _lift_duration(network_name: str, lines: list[str], literals: Literals) -> list[str]:
    idle_clocks = [
        line for line in lines if line.startswith(f"{network_name}.add(") and line.endswith(" NULL);")
    ]
    sorted_clocks = iter(sorted(idle_clocks))
    lines = [next(sorted_clocks) if line in idle_clocks else line for line in lines]
    call = f"{network_name}.run("
    index = [line.startswith(call) for line in lines].index(True)
    duration, comma, rest = lines[index].removeprefix(call).partition(",")
    lines[index] = f"{call}{literals.lift(duration)}{comma}{rest}"
    return lines
