"""What a run leaves: recordings by condition, learned weights, measures and provenance."""

import os
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from platform import python_version
from typing import TYPE_CHECKING, Any

import numpy as np

from spiking.errors import UnknownNameError, create_unknown_name_error, validate_path
from spiking.signals import Epochs, Metrics, Rates, Spikes, Trace

if TYPE_CHECKING:
    import neo
    from matplotlib.figure import Figure

    from spiking.network import Protocol, Recorder
    from spiking.network.edits import Edit

type Arrays = dict[str, np.ndarray]
type Table = tuple[Sequence[str], Iterable[Sequence[object]]]
"""A header and its rows."""

SUMMARY_FIELDS = ("experiment", "seed", "form", "parameters", "versions", "timing", "metrics")
NO_SPIKES_RECORDED = "no spikes were recorded in this condition."
NO_SPIKES_IN_RATE_FORM = "this needs spikes, and a rate form has none. Run the spiking form."


class NamedItems[T](dict[str, T]):
    """A dictionary that suggests the nearest name for a misspelt one."""

    def __init__(self, kind: str = "name", items: Mapping[str, T] | None = None, if_empty: str = "") -> None:
        """``if_empty`` explains why there are no items."""
        super().__init__(items or {})
        self.kind, self.if_empty = kind, if_empty

    def __missing__(self, name: str) -> T:
        if not self and self.if_empty:
            raise UnknownNameError(f"There is no {self.kind} {name!r}: {self.if_empty}")
        raise create_unknown_name_error(self.kind, name, self)


@dataclass(frozen=True, eq=False)
class Recording:
    """One condition. ``rates`` gains the mean rates of each spiking population that it lacks."""

    spikes: Mapping[str, Spikes] = field(default_factory=dict)
    rates: Mapping[str, Rates] = field(default_factory=dict)
    traces: Mapping[str, Trace] = field(default_factory=dict)
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Anything else that describes the condition, such as its stimulus."""
    epochs: Epochs = field(default_factory=Epochs)
    """The window of each epoch of its protocol, by label."""

    def __post_init__(self) -> None:
        mean_rates = {name: spikes.rates() for name, spikes in self.spikes.items()}
        object.__setattr__(
            self, "spikes", NamedItems("population", _mark_simulated(self.spikes), NO_SPIKES_RECORDED)
        )
        object.__setattr__(
            self, "rates", NamedItems("population", {**mean_rates, **self.rates}, "no rates were recorded.")
        )
        object.__setattr__(self, "traces", NamedItems("trace", _mark_simulated(self.traces)))


def _mark_simulated[S: (Spikes, Trace)](signals: Mapping[str, S]) -> dict[str, S]:
    return {name: replace(signal, is_simulated=True) for name, signal in signals.items()}


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """A finished run. ``run["match"]`` is the recording of one condition."""

    experiment: str
    seed: int
    form: str
    parameters: dict[str, Any]
    """Every parameter as a user would write it, such as ``"500 ms"``."""
    conditions: Mapping[str, Recording]
    metrics: Metrics = field(default_factory=dict)
    weights: Arrays = field(default_factory=dict)
    """What was learned, for another run to start from."""
    start: Arrays = field(default_factory=dict)
    """The weights that this run started from, if it was given any."""
    input: Arrays = field(default_factory=dict)
    """The user's own stimulus, if there was one."""
    versions: dict[str, Any] = field(default_factory=dict)
    timing: dict[str, Any] = field(default_factory=dict)
    protocol: Protocol | None = None
    """The user's protocol, in SI units. Each condition is then one trial of it."""
    edits: Sequence[Edit] = ()
    """The user's edits of the network. The ``scale.*`` factors are among ``parameters``."""
    recorders: Sequence[Recorder] = ()
    network_seed: int | None = None
    """The seed of ``spiking.build_network``, if the network was built apart from the run."""

    def __post_init__(self) -> None:
        conditions = {name: copy(recording) for name, recording in self.conditions.items()}
        if_empty = NO_SPIKES_IN_RATE_FORM if self.form == "rate" else NO_SPIKES_RECORDED
        for recording in conditions.values():
            object.__setattr__(recording, "spikes", NamedItems("population", recording.spikes, if_empty))
        object.__setattr__(self, "conditions", NamedItems("condition", conditions))
        object.__setattr__(self, "metrics", NamedItems("metric", convert_metrics(self.metrics)))

    def __getitem__(self, condition: str) -> Recording:
        return self.conditions[condition]

    def __repr__(self) -> str:
        return f"<Run of {self.experiment} ({self.form}), seed {self.seed}: {', '.join(self.conditions)}>"

    def summary(self) -> dict[str, Any]:
        """Return the content of ``summary.json``."""
        summary = {name: getattr(self, name) for name in SUMMARY_FIELDS}
        setup = {
            "protocol": self.protocol
            and {"epochs": len(self.protocol.epochs), "duration_s": self.protocol.duration},
            "edits": [str(edit) for edit in self.edits],
            "recorded": [recorder.name for recorder in self.recorders],
        }
        return summary | {name: value for name, value in setup.items() if value}

    def plot(
        self,
        condition: str | None = None,
        *,
        populations: Sequence[str] | None = None,
        traces: Sequence[str] | None = None,
    ) -> Figure:
        """Draw one condition: a raster or the rates of each population, then the recorded variables.

        Parameters
        ----------
        condition
            By default, the first.
        populations
            By default, all.
        traces
            By default, those of the run's recorders.

        Returns
        -------
        matplotlib.figure.Figure
            It opens no window. A notebook shows it, and ``savefig`` writes it.
        """
        from spiking.plots.recording import plot_run

        return plot_run(self, condition, populations, traces)

    def _repr_html_(self) -> str:
        from spiking.plots.notebook import format_run_html

        return format_run_html(self)

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write ``run.h5`` and ``summary.json``. A finished result there is kept unless ``overwrite``."""
        from spiking.io.storage.atomic import write_atomically
        from spiking.io.storage.runfile import write_run

        with write_atomically(
            validate_path("folder", folder, "a directory"), overwrite=overwrite
        ) as staging_directory:
            write_run(self, staging_directory)

    def to_neo(self) -> neo.Block:
        """Return a Neo block for Elephant: a segment for each condition, and in it a train for each cell."""
        from spiking.io.writers.neo import to_neo

        return to_neo(self)


def convert_metrics(metrics: Mapping[str, Any]) -> Metrics:
    """Convert to the numbers and text that JSON holds. A value that is not finite becomes None."""
    plain = {name: v.item() if isinstance(v, np.generic) else v for name, v in metrics.items()}
    return {name: None if isinstance(v, float) and not np.isfinite(v) else v for name, v in plain.items()}


def get_package_versions() -> dict[str, Any]:
    packages = ("resonant-spikes", "brian2", "numpy", "scipy", "ratinabox")
    return {"python": python_version(), **{name: version(name) for name in packages}}
