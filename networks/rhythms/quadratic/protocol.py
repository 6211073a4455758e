from typing import Any

from networks.rhythms.shared.protocol import compute_closed_loop_response
from spiking.experiment import Response
from spiking.job import Job


def compute_wilson_cowan_response(job: Job[Any]) -> Response:
    return compute_closed_loop_response(job.but(rate_model="wilson-cowan"), 0)
