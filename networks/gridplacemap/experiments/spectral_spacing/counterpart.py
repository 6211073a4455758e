"""The weights on which ``spiking compare`` runs both forms of this experiment."""

from dataclasses import replace
from typing import Any

from spiking.job import Job
from spiking.result import Arrays


def load_trained_weights(job: Job[Any]) -> Arrays:
    return replace(job, recorders=()).load_weights()
