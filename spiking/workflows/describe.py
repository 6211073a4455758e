"""An experiment's parameters, claims and network as text."""

from collections.abc import Iterator
from shutil import get_terminal_size
from textwrap import fill

from spiking.errors import create_unknown_name_error
from spiking.experiment import Experiment
from spiking.network.table import Table
from spiking.registry import describe_provenance, find_default_experiment, find_experiment, find_model
from spiking.simulation.resources import estimate_resources
from spiking.workflows.prepare import create_job


def describe(experiment: str, word: str = "", *, projections: bool = False, form: str | None = None) -> str:
    """Return the text of ``spiking show``.

    Parameters
    ----------
    experiment
        A name from ``spiking list``.
    word
        List only the parameters, or the projections, that mention it.
    projections
        Describe the network instead: its populations, inputs and projections.
    form
        The form whose network to describe.
    """
    if projections:
        return _describe_network(find_default_experiment(experiment), word, form)
    selected = find_experiment(experiment)
    return "\n".join(_describe_parameters(selected, word) if word else _describe_experiment(selected))


def _describe_network(experiment: Experiment, word: str, form: str | None) -> str:
    network = create_job(experiment, {}, form=form).build_network()
    if word:
        matches = [
            each
            for each in network.projections.values()
            if word.lower() in f"{each.name} {each.receptor}".lower()
        ]
        return str(Table("projection", matches or network.select_projections(word)))
    by_variables: dict[str, list[str]] = {}
    for population in network.populations.values():
        by_variables.setdefault(", ".join(population.variables), []).append(
            f"{population.name} ({population.size})"
        )
    sections = [
        "Populations (cells), and what --record POPULATION.VARIABLE can sample:",
        *(
            f"{_indent(', '.join(names), 2)}\n{_indent(variables or 'spikes only')}"
            for variables, names in by_variables.items()
        ),
        *(f"  {area}.lfp is the field potential." for area in network.field_areas),
        "Inputs, for --protocol:",
        str(network.inputs),
        "Projections, to change with --set scale.SELECTOR.weight=FACTOR, or .delay, .rise or .decay:",
        str(network.projections),
    ]
    return "\n\n".join(sections)


def _describe_experiment(experiment: Experiment) -> Iterator[str]:
    yield f"{experiment.name}: {experiment.summary}\nForms: {', '.join(experiment.forms)}"
    yield describe_provenance(experiment)
    if experiment.read_input:
        yield "Takes your own stimulus with --input."
    if experiment.starts_from:
        yield f"Takes learned weights with --from, from a run of {' or '.join(experiment.starts_from)}."
    if experiment.network:
        yield "Takes --protocol, --record and scale.* factors. --projections lists their names."
    yield f"At its defaults it needs about {estimate_resources(experiment.parameters.resolve())}."
    yield "\nParameters, to change with --set NAME=VALUE:"
    yield from _describe_parameters(experiment)

    model = experiment.name.partition(".")[0]
    claims = [
        claim
        for claim in find_model(model).claims
        if any(setup.experiment == experiment.name for check in claim.checks for setup in check.runs)
    ]
    if claims:
        yield f"\nClaims, judged by 'spiking reproduce {model}':\n"
    for claim in claims:
        yield f"  {claim.id}" + (f" ({claim.kind})" if claim.kind else "")
        yield _indent(claim.statement)


def _describe_parameters(experiment: Experiment, word: str = "") -> Iterator[str]:
    rows = [
        row for row in experiment.parameters.iterate_rows() if word.lower() in f"{row[0]} {row[3]}".lower()
    ]
    if not rows:
        raise create_unknown_name_error("parameter", word, experiment.parameters.model_fields)
    for name, default, allowed, meaning, origin in rows:
        yield f"\n  {name} = {default or '(none)'}" + (f"   [{allowed}]" if allowed else "")
        yield _indent(f"{meaning} ({origin})")


def _indent(text: str, depth: int = 6) -> str:
    width = min(get_terminal_size().columns, 110)
    return fill(text, width, initial_indent=" " * depth, subsequent_indent=" " * depth)
