"""Declares an experiment that learns along a path."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from spiking.experiment import Experiment, deferred, define_experiment
from spiking.parameters import Parameters


def define_path_experiment(
    package: str, summary: str, parameters: type[Parameters], forms: Sequence[str], **fields: Any
) -> Experiment:
    """As ``define_experiment``. The experiment reads a user's path, and continues its own earlier runs."""
    experiment = define_experiment(
        package,
        summary,
        parameters,
        forms,
        read_input=deferred("networks.gridplacemap.experiments.readers:read_input"),
        read_trace=deferred("networks.gridplacemap.experiments.readers:read_trace"),
        tables=deferred("networks.gridplacemap.experiments.tables:create_tables"),
        **fields,
    )
    return replace(experiment, starts_from=[experiment.name])
