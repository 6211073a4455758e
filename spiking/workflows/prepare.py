"""Turns a user's arguments into a ``Job``. Everything is checked, and every file read, before compiling."""

import os
import tempfile
import typing
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from spiking.errors import InputError, create_unknown_name_error, validate_path
from spiking.experiment import Experiment
from spiking.job import Job
from spiking.network import Epoch, Network, Protocol, Recorder
from spiking.network.protocol import as_protocol
from spiking.network.recorders import parse_recorders
from spiking.parameters import MAX_SEED, Parameters, flatten_scale_factors, validate_integer
from spiking.registry import find_experiment
from spiking.result import Arrays, Run
from spiking.signals import Trace
from spiking.simulation.program import Timing
from spiking.simulation.resources import estimate_resources
from spiking.simulation.simulator import check_recording_size
from spiking.workflows.protocol import create_protocol_experiment, create_user_experiment

MAX_TRIAL_COUNT = 100_000


@typing.runtime_checkable
class NetworkBuilder(typing.Protocol):
    """A user's own description of a network, such as a composed ``Circuit``."""

    parameter_type: ClassVar[type[Parameters]]

    def build_network(self, job: Job[Any]) -> Network: ...


type Location = str | os.PathLike[str]
type Source = str | Network | NetworkBuilder
type Input = Location | np.ndarray | Sequence[Sequence[float]] | Trace
type ProtocolSource = Protocol | Sequence[Epoch] | Location
type Record = Iterable[Recorder | str] | Recorder | str


def prepare_job(
    source: Source | Experiment,
    overrides: Mapping[str, Any],
    *,
    seed: int = 1,
    form: str | None = None,
    input: Input | None = None,
    start: Location | Run | None = None,
    protocol: ProtocolSource | None = None,
    record: Record | None = None,
    trial_count: int | None = None,
) -> Job[Any]:
    """Return the job of an experiment, or of a protocol on an experiment's or a user's network."""
    job = create_job(source, overrides, seed=seed, form=form, input=input, start=start)
    if protocol is None and not isinstance(source, str | Experiment):
        raise InputError("A network needs a protocol to run. Give protocol=Protocol([Epoch('1 s', inputs)]).")
    return attach_protocol(job, protocol, record, trial_count)


def separate_options(source: Source, overrides: dict[str, Any], **options: Any) -> dict[str, Any]:
    """Return ``options``, after moving to ``overrides`` any that names a parameter of the experiment."""
    if isinstance(source, str) and any(value is not None for value in options.values()):
        for name in options.keys() & find_experiment(source).parameters.model_fields.keys():
            if (value := options.pop(name)) is not None:
                overrides[name] = value
    return options


def create_job(
    source: Source | Experiment,
    overrides: Mapping[str, Any],
    *,
    seed: int = 1,
    form: str | None = None,
    input: Input | None = None,
    start: Location | Run | None = None,
) -> Job[Any]:
    """Return a job without a protocol or recorders. A network's own settings are its defaults."""
    origin, inherited, overrides = resolve_source(source, overrides)
    experiment = origin.experiment
    form = form or origin.form
    if form not in list(experiment.forms):
        raise create_unknown_name_error(f"form of {experiment.name}", form, experiment.forms)
    job = replace(
        origin,
        parameters=experiment.parameters.resolve(inherited | overrides),
        seed=validate_integer("seed", seed, 0, MAX_SEED),
        form=form,
    )
    if input is not None:
        job.input = read_input(experiment, input, job.parameters)
        job.input_paths += [Path(input)] if isinstance(input, str | os.PathLike) else []
    if start is not None:
        if not isinstance(start, Run):
            job.input_paths.append(validate_path("start", start, "a saved run, or a Run"))
        job.start = _load_learned_weights(experiment, start)
    return job


def resolve_source(
    source: Source | Experiment, overrides: Mapping[str, Any]
) -> tuple[Job[Any], dict[str, Any], dict[str, Any]]:
    """Return a job of the source's experiment, the parameter values that it brings, and the other overrides.

    The override ``parameters`` may be a ``Parameters`` instance, whose class a user's circuit then takes.
    """
    overrides, inherited = flatten_scale_factors(overrides), {}
    instance = overrides.pop("parameters") if isinstance(overrides.get("parameters"), Parameters) else None
    if isinstance(source, Network) and source.job:
        origin = replace(source.job, edits=source.edits, network_seed=source.job.seed)
        origin = replace(origin, input_paths=list(origin.input_paths), timing=Timing(), builds={})
        inherited = origin.parameters.get_overrides()
    else:
        if isinstance(source, Network):
            raise InputError("This network does not come from spiking.build_network, so it cannot be run.")
        if isinstance(source, NetworkBuilder):
            experiment = create_user_experiment(source, type(instance) if instance else source.parameter_type)
        else:
            experiment = source if isinstance(source, Experiment) else find_experiment(source)
        origin = Job(experiment, experiment.parameters.model_construct(), form=next(iter(experiment.forms)))
    return origin, inherited | (instance.get_overrides() if instance else {}), overrides


def attach_protocol(
    job: Job[Any], protocol: ProtocolSource | None, record: Record | None, trial_count: int | None
) -> Job[Any]:
    """Return ``job`` with a protocol and recorders, which are checked against its network."""
    if protocol is None and trial_count is not None:
        raise InputError(f"trials={trial_count!r} repeats a protocol, and none was given. Leave it out.")
    job = replace(job, recorders=parse_recorders(() if record is None else record))
    if protocol is not None:
        from spiking.io.protocol import read_input_files, read_protocol

        ports = job.build_network().inputs
        if isinstance(protocol, str | os.PathLike):
            job.input_paths = [*job.input_paths, Path(protocol)]
            protocol = read_protocol(Path(protocol), ports)
        protocol, paths = read_input_files(as_protocol(protocol), ports, job.parameters)
        job.protocol, job.input_paths = protocol.resolve(ports), [*job.input_paths, *paths]
        job.trial_count = validate_integer(
            "trials", 1 if trial_count is None else trial_count, 1, MAX_TRIAL_COUNT
        )
        job.experiment = create_protocol_experiment(job.experiment, job.form)
    estimate_result_bytes(job)
    return job


def estimate_result_bytes(job: Job[Any]) -> float:
    """Return the size of a job's result. Raises InputError past the limit, or for an unknown name."""
    if job.protocol is None:
        estimate_resources(job.parameters)
        if job.recorders or job.edits or job.parameters.scale_factors:
            network = job.build_network()
            for recorder in job.recorders:
                recorder.resolve(network)
        return job.parameters.result_bytes()
    network, duration = job.build_network(), job.protocol.duration * job.trial_count
    recorders = [recorder.resolve(network) for recorder in job.recorders]
    return check_recording_size(recorders, duration, network.bytes_per_second * duration)


def read_input(experiment: Experiment, value: Input, parameters: Parameters) -> Arrays:
    """Read a file, an array or a time series. An array gives what its NPY file would."""
    if experiment.read_input is None:
        raise InputError(f"{experiment.name} takes no input file, but was given {value!s:.60}. Leave it out.")
    if isinstance(value, str | os.PathLike):
        return experiment.read_input(Path(value), parameters)
    if isinstance(value, Trace):
        if experiment.read_trace is None:
            raise InputError(
                f"The input of {experiment.name} is not a time series. Give an array, or put the trace in an "
                "Epoch of a protocol."
            )
        return experiment.read_trace(value, parameters)
    try:
        array = np.asarray(value)
    except ValueError:  # rows of unequal length
        array = np.array(None)
    if array.dtype.kind not in "biuf" or not array.ndim:
        raise InputError(
            "input must be a file, an array of numbers or a Trace; got an object of type "
            f"{type(value).__name__}."
        )
    with tempfile.TemporaryDirectory() as directory:
        np.save(path := Path(directory, "input.npy"), array, allow_pickle=False)
        try:
            return experiment.read_input(path, parameters)
        except InputError as error:
            raise InputError(str(error).replace(str(path), "input").replace(path.name, "input")) from None


def _load_learned_weights(experiment: Experiment, start: Location | Run) -> Arrays:
    from spiking.io.storage.runfile import load

    if not experiment.starts_from:
        raise InputError(
            f"{experiment.name} uses no learned weights, so it cannot start from {str(start)!r}."
        )
    earlier = start if isinstance(start, Run) else load(start)
    if earlier.experiment not in experiment.starts_from or not earlier.weights:
        raise InputError(
            f"{str(start)!r} is a run of {earlier.experiment}, whose weights {experiment.name} cannot use. "
            f"Give a run of {' or '.join(experiment.starts_from)}."
        )
    return earlier.weights
