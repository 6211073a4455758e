"""Builds a model's network, and runs it through a user's protocol."""

from dataclasses import replace
from functools import partial
from typing import Any

from spiking.errors import InputError
from spiking.network import Network
from spiking.registry import find_default_experiment
from spiking.result import Run
from spiking.workflows.prepare import (
    Input,
    Location,
    NetworkBuilder,
    ProtocolSource,
    Record,
    create_job,
    prepare_job,
)
from spiking.workflows.protocol import simulate_protocol
from spiking.workflows.run import run_job


def build_network(
    model: str | NetworkBuilder,
    *,
    seed: int = 1,
    form: str | None = None,
    input: Input | None = None,
    start: Location | Run | None = None,
    **parameters: Any,
) -> Network:
    """Describe a model's network. Nothing is compiled or trained until it is needed.

    Parameters
    ----------
    model
        A model such as ``"smart"``, an experiment such as ``"smart.two-areas"``, or a composed ``Circuit``.
    seed
        Decides whatever is random in the wiring.
    form
        ``"spiking"`` or ``"rate"``.
    input, start
        As for ``spiking.run``. ``start`` brings learned weights.
    **parameters
        The experiment's parameters, with units. For a circuit, ``parameters=`` may be an instance of its own
        ``CircuitParameters`` class.

    Returns
    -------
    Network
        Frozen. Its editing methods return copies.
    """
    source = find_default_experiment(model) if isinstance(model, str) else model
    return create_job(source, parameters, seed=seed, form=form, input=input, start=start).build_network()


def simulate(
    network: Network | NetworkBuilder,
    protocol: ProtocolSource,
    *,
    record: Record = (),
    trials: int = 1,
    seed: int = 1,
    out: Location | None = None,
    overwrite: bool = False,
    figures: str = "png",
) -> Run:
    """Run a network through a protocol.

    Parameters
    ----------
    network
        From ``spiking.build_network``, with any edits, or a composed ``Circuit``.
    protocol
        A ``Protocol``, a list of epochs, or a TOML file.
    record
        Recorders of state variables and field potentials. Spikes, or rates, are always recorded.
    trials
        How often to repeat the protocol. Each trial starts from rest and from the network's own weights.
    seed
        Decides the noise. A trial's noise does not depend on the number of trials.
    out, overwrite, figures
        As for ``spiking.run``.

    Returns
    -------
    Run
        Its conditions are ``"trial-1"``, ``"trial-2"`` and so on. Its ``weights`` are the last trial's.

    Raises
    ------
    InputError
        Before anything compiles, for an unknown input or variable, or a recording past the memory limit.
    """
    if not isinstance(network, Network | NetworkBuilder):
        raise InputError(
            f"network must come from spiking.build_network; got an object of type {type(network).__name__}."
        )
    job = prepare_job(network, {}, seed=seed, protocol=protocol, record=record, trial_count=trials)
    if isinstance(network, Network):  # its matrices may have been computed already
        job.experiment = replace(
            job.experiment, forms={job.form: partial(simulate_protocol, network=network)}
        )
    return run_job(job, out, overwrite=overwrite, figures=figures)
