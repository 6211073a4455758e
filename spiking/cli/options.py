"""Options that several commands share, and their text forms."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from spiking.errors import InputError
from spiking.io.readers.toml import read_toml
from spiking.parameters import flatten_scale_factors, parse_integer_list

MAX_SEEDS = 10_000
MAX_CONFIG_MEGABYTES = 1

ExperimentName = Annotated[str, Parameter(help="A name from `spiking list`.")]
Seed = Annotated[int, Parameter(help="Decides all that is random.")]
Settings = Annotated[
    list[str] | None,
    Parameter(
        name="--set",
        negative=(),
        json_list=False,
        help="NAME=VALUE, with its unit: duration=500ms, or scale.gaba.decay=1.5. Repeatable.",
    ),
]
Flag = Annotated[bool, Parameter(negative=())]
Repeatable = Annotated[list[str] | None, Parameter(negative=(), json_list=False)]
Config = Annotated[Path | None, Parameter(help="A TOML file of NAME = VALUE lines. --set wins over it.")]
Form = Annotated[Literal["spiking", "rate"] | None, Parameter(help="In spikes (default) or in rates.")]
Size = Annotated[Literal["quick", "full"] | None, Parameter(help="The short run (default) or the full one.")]
Start = Annotated[Path | None, Parameter(name="--from", help="An earlier run whose learned weights to use.")]
Input = Annotated[Path | None, Parameter(help="Your own image or rat path.")]
ProtocolFile = Annotated[
    Path | None, Parameter(help="A TOML file of epochs, in place of the experiment's own.")
]
Record = Annotated[
    list[str] | None,
    Parameter(
        negative=(),
        json_list=False,
        help="POPULATION.VARIABLE[:CELLS][@INTERVAL], as in v1.l5.v_soma:40, or AREA.lfp. Repeatable.",
    ),
]
Out = Annotated[Path | None, Parameter(help="The directory for the result. By default, one under runs/.")]
Overwrite = Annotated[bool, Parameter(negative=(), help="Replace a result that is already there.")]
Figures = Annotated[Literal["png", "svg", "pdf"], Parameter(help="Save each figure in this format too.")]
Jobs = Annotated[int | None, Parameter(help="Parallel runs. By default, one for each core.")]


def collect_overrides(settings: list[str] | None, config: Path | None, size: str | None) -> dict[str, Any]:
    sizes = [f"size={size}"] if size else []
    assignments = parse_assignments("--set", [*sizes, *(settings or ())], "duration=500ms")
    return (
        flatten_scale_factors(read_toml(config, MAX_CONFIG_MEGABYTES, "parameters") if config else {})
        | assignments
    )


def parse_assignments(option: str, settings: Iterable[str], example: str) -> dict[str, str]:
    """Return the values of a repeated NAME=VALUE option."""
    values: dict[str, str] = {}
    for setting in settings:
        name, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise InputError(f"{option} {setting!r} has no '='. Write NAME=VALUE, such as {example}.")
        if values.setdefault(name, value) != value:
            raise InputError(f"{name!r} is given twice, as {values[name]!r} and {value!r}. Give it once.")
    return values


def parse_seeds(text: str) -> list[int]:
    return parse_integer_list("--seeds", text, MAX_SEEDS)


def print_metrics(metrics: Mapping[str, Any]) -> None:
    from spiking.plots.report import format_metric

    width = max(map(len, metrics), default=0)
    for name, value in metrics.items():
        print(f"{name:<{width}}  {format_metric(value)}")
