"""What an experiment and a model are, and how a package declares them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from spiking.parameters import Parameters
from spiking.result import Arrays, Recording, Run, Table
from spiking.signals import Metrics, Trace

if TYPE_CHECKING:
    from spiking.claims import Claim
    from spiking.comparison import Comparison
    from spiking.job import Job
    from spiking.network import Network
    from spiking.plots.report import Panel, Report

COMPARED_FORMS = ("rate", "spiking")
MIN_R_SQUARED = 0.9
"""What the lower bound of R squared must reach in a comparison, overall and in each population."""


@dataclass(frozen=True)
class Outcome:
    """What simulating yields."""

    conditions: Mapping[str, Recording]
    weights: Arrays = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Response:
    """One form's answer to the stimuli on which the forms are compared."""

    stimuli: Sequence[str]
    rates: Arrays
    """By population, stimuli x cells in Hz. NaN marks what was not observed."""
    courses: Mapping[str, Trace] = field(default_factory=dict)
    """A few time courses in Hz, by title. The spiking form's are averaged over trials into a PSTH."""
    metrics: Mapping[str, Any] = field(default_factory=dict)
    """Numbers that show what the rate form keeps or loses, such as a rhythm's frequency."""
    arrays: Arrays = field(default_factory=dict)
    """Anything else that ``Counterpart.panels`` draws."""
    open_loop: Arrays = field(default_factory=dict)
    """Of a spiking trial: as ``rates``, what the rate form predicts from this trial's presynaptic rates."""
    population_rates: Mapping[str, Mapping[str, Trace]] = field(default_factory=dict)
    """By stimulus and population, the mean rate in Hz after any transient, sampled finely enough for its
    rhythm. Its dynamics are scored in each trial, since phases drift between trials."""


@dataclass(frozen=True)
class Counterpart:
    """What ``spiking compare`` needs of an experiment."""

    respond: Callable[[Job[Any], int], Response]
    """Presents the held-out stimuli in ``job.form``, without learning. The trial's number selects the noise
    and nothing else. The rate form runs once."""
    trials: int = 8
    weights: Callable[[Job[Any]], Arrays] | None = None
    """Gives the learned weights that both forms find in ``job.start``, unless ``--from`` brought some."""
    alternatives: Mapping[str, Callable[[Job[Any]], Response]] = field(default_factory=dict)
    """Other rate models to compare with the same spikes, such as a control with shuffled weights."""
    learn: Callable[[Job[Any]], Metrics] | None = None
    """Learns from scratch in ``job.form`` at ``job.seed``, and measures the result."""
    learning_seeds: int = 0
    """How many seeds each form learns at, unless the user says otherwise."""
    panels: Callable[[Comparison], Sequence[Panel]] | None = None
    """Further figures, such as maps."""
    meanings: Mapping[str, str] = field(default_factory=dict)
    """What each metric of a response or of learning means, by name."""
    caveat: str = ""
    """What agreement does not show for this experiment. The report prints it after the verdict."""


@dataclass(frozen=True)
class Experiment:
    """What ``spiking run`` runs: parameters, a simulation for each form, measures and a report."""

    name: str
    """``model.experiment``"""
    summary: str
    parameters: type[Parameters]
    forms: Mapping[str, Callable[[Job[Any]], Outcome]]
    """How to simulate the ``"spiking"`` form and the ``"rate"`` form. The first is the default."""
    measure: Callable[[Run, Any], Metrics]
    """Takes the run and its parameters."""
    report: Callable[[Run, Any], Report]
    read_input: Callable[[Path, Any], Arrays] | None = None
    """Reads the file given with ``--input``; None if the experiment takes none."""
    starts_from: Sequence[str] = ()
    """The experiments whose learned weights ``--from`` may bring."""
    tables: Callable[[Run], Mapping[str, Table]] | None = None
    """Further files for ``spiking export --to csv``, by file name."""
    counterpart: Counterpart | None = None
    """How ``spiking compare`` compares the rate form with the spiking one."""
    citation: str = ""
    """The paper that its reports cite, if not the model's."""
    network: Callable[[Job[Any]], Network] | None = None
    """Describes its network in ``job.form``, without compiling or training. It opens the experiment to
    ``spiking.build_network``, ``scale.*``, ``--record`` and ``--protocol``."""
    read_trace: Callable[[Trace, Any], Arrays] | None = None
    """As ``read_input``, for a time series given as ``input`` in Python."""


@dataclass(frozen=True)
class Model:
    """What a package registers in the ``spiking.experiments`` entry-point group, under the model's name."""

    experiments: Sequence[Experiment]
    claims: Sequence[Claim] = ()
    title: str = ""
    """Its heading in the claim table. By default, its name."""
    citation: str = ""
    """The paper that its reports cite."""
    default_experiment: str = ""
    """The one whose network ``spiking.build_network`` builds for the model's name. By default, the first."""


@dataclass(frozen=True)
class DeferredFunction:
    deferred_name: str

    def __call__(self, *arguments: Any) -> Any:
        return resolve_name(self.deferred_name)(*arguments)


def deferred(name: str) -> Callable[..., Any]:
    """Return the function ``"module:function"``, imported on its first call so that listing stays quick."""
    return DeferredFunction(name)


def define_experiment(
    package: str, summary: str, parameters: type[Parameters], forms: Sequence[str], **fields: Any
) -> Experiment:
    """Declare the experiment of a package with the standard modules.

    ``protocol`` has ``build_network`` and ``simulate``, ``measures`` has ``compute_metrics``, and ``figures``
    has ``create_report``.

    Parameters
    ----------
    package
        Such as ``networks.smart.experiments.two_areas``, which gives the name ``smart.two-areas``.
    forms
        The values of ``job.form`` that ``simulate`` handles. The first is the default.
    **fields
        The other fields of ``Experiment``.
    """
    parts = package.split(".")
    return Experiment(
        name=f"{parts[1]}.{parts[-1].replace('_', '-')}",
        summary=summary,
        parameters=parameters,
        forms=dict.fromkeys(forms, deferred(f"{package}.protocol:simulate")),
        measure=deferred(f"{package}.measures:compute_metrics"),
        report=deferred(f"{package}.figures:create_report"),
        network=deferred(f"{package}.protocol:build_network"),
        **fields,
    )


def define_model(package: str, names: Sequence[str], **fields: Any) -> Model:
    """Declare a model from subpackages of ``package``, each with an ``EXPERIMENT`` and ``claims.CLAIMS``."""
    return Model(
        [import_module(f"{package}.{name}").EXPERIMENT for name in names],
        [claim for name in names for claim in import_module(f"{package}.{name}.claims").CLAIMS],
        **fields,
    )
