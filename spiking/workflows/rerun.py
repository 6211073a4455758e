"""Runs a saved run again from what it holds, and reports any difference."""

import warnings
from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

import numpy as np

from spiking.errors import InputError, validate_path
from spiking.io.storage.runfile import load
from spiking.job import Job
from spiking.network import Network
from spiking.parameters import SCALE_PREFIX
from spiking.registry import find_experiment
from spiking.result import Run
from spiking.workflows.prepare import Location, NetworkBuilder, attach_protocol, create_job
from spiking.workflows.protocol import USER_MODEL
from spiking.workflows.run import run_job


def rerun(
    run: Location | Run,
    *,
    network: Network | NetworkBuilder | None = None,
    out: Location | None = None,
    overwrite: bool = False,
    figures: str = "png",
) -> Run:
    """Run a saved run again, with its parameters, seed, stimulus, weights, edits, protocol and recorders.

    The same build gives the same spikes. If they differ, a warning says where, and what has changed.

    Parameters
    ----------
    run
        A run, or its directory.
    network
        Needed only for a circuit that you composed, since equations are never compiled from a file.
    out, overwrite, figures
        As for ``spiking.run``.
    """
    repeated, difference = repeat_run(run, network, out, overwrite=overwrite, figures=figures)
    if difference:
        warnings.warn(difference, stacklevel=2)
    return repeated


def repeat_run(
    run: Location | Run,
    network: Network | NetworkBuilder | None,
    out: Location | None,
    *,
    overwrite: bool,
    figures: str,
) -> tuple[Run, str]:
    """Return the new run, and a description of any difference from the old one."""
    paths = [] if isinstance(run, Run) else [validate_path("run", run, "a saved run, or a Run")]
    original = run if isinstance(run, Run) else load(run)
    repeated = run_job(
        replace(restore_job(original, network), input_paths=paths), out, overwrite=overwrite, figures=figures
    )
    return repeated, describe_difference(original, repeated)


def restore_job(run: Run, network: Network | NetworkBuilder | None = None) -> Job[Any]:
    if network is None and run.protocol and run.experiment.startswith(f"{USER_MODEL}."):
        raise InputError(
            "This run is of a composed circuit, and equations are never compiled from a file. In Python, "
            "call spiking.rerun(run, network=circuit)."
        )
    if network is None:
        fields = find_experiment(run.experiment).parameters.model_fields
        if removed := [
            name for name in run.parameters if name not in fields and not name.startswith(SCALE_PREFIX)
        ]:
            raise InputError(
                f"This run has parameters that {run.experiment} no longer has: {', '.join(removed)}. "
                "Only the release that made it can repeat it. It can still be loaded, exported and given "
                "to --from."
            )
    job = create_job(network or run.experiment, run.parameters, seed=run.seed, form=run.form)
    job = replace(job, input=run.input, start=run.start, edits=run.edits, network_seed=run.network_seed)
    return attach_protocol(job, run.protocol, run.recorders, len(run.conditions) if run.protocol else None)


def describe_difference(original: Run, repeated: Run) -> str:
    """Say where two runs' spikes, rates, traces or weights first differ. Empty if they do not."""
    before, after = dict(_iterate_arrays(original)), dict(_iterate_arrays(repeated))
    differing = [
        name
        for name in before | after
        if name not in before or name not in after or not _are_equal(before[name], after[name])
    ]
    if not differing:
        return ""
    changed = [name for name, value in original.versions.items() if repeated.versions.get(name) != value]
    cause = f"the runs' versions differ in {', '.join(changed)}" if changed else "the model's code changed"
    return f"The repeated run differs, first in {differing[0]}. Likely cause: {cause}."


def _iterate_arrays(run: Run) -> Iterator[tuple[str, list[Any]]]:
    for condition, recording in run.conditions.items():
        for kind in ("spikes", "rates", "traces"):
            for name, signal in getattr(recording, kind).items():
                yield (
                    f"the {kind} of {name} in {condition}",
                    [getattr(signal, f.name) for f in fields(signal)],
                )
    for name, values in run.weights.items():
        yield f"the weights {name}", [values]


def _are_equal(first: list[Any], second: list[Any]) -> bool:
    pairs = zip(first, second, strict=True)
    return all(np.array_equal(a, b, equal_nan=np.asarray(a).dtype.kind == "f") for a, b in pairs)
