"""A cue is paired with a reward at one delay, or at two in turn. Then the cue comes alone."""

from dataclasses import replace

import numpy as np

from networks.circuits.parts import Epoch
from networks.circuits.parts.lowering import start_trial
from networks.circuits.shared.protocol import compute_response
from networks.circuits.timing.equations import WEIGHTS_NAME, circuit
from networks.circuits.timing.parameters import Timing
from spiking.experiment import Outcome, Response
from spiking.job import Job
from spiking.network import Network
from spiking.progress import track_progress
from spiking.result import Arrays
from spiking.simulation.simulator import Simulator

SCHEDULES = {"short": (0.5,), "middle": (1,), "long": (2,), "both": (0.5, 2)}
"""The delays of the reward, in units of ``interval``."""
REWARD_S = 0.02
"""The duration of the reward, which is centred on the delay."""


def build_network(job: Job[Timing]) -> Network:
    """The weights start at 0, or at those of an earlier run's middle interval."""
    return circuit(job.parameters, job.start.get("middle")).build_network(job)


def simulate(job: Job[Timing]) -> Outcome:
    parameters, weights, recordings = job.parameters, {}, {}
    training, testing = job.create_simulator(), job.but(E=0).create_simulator()
    probe = Epoch(4 * parameters.si("interval"), {"spectrum.CS": parameters.cue})
    with track_progress("Learning") as report_progress:
        for name in SCHEDULES:
            learned = _train_schedule(job, training, name)
            with start_trial(testing, job.stream(name, 0), learned) as trial:
                recordings[name], weights[name] = trial.run(probe).recording(), learned[WEIGHTS_NAME]
            report_progress(len(recordings) / len(SCHEDULES))
    return Outcome(recordings, weights)


def learn_weights(job: Job[Timing]) -> Arrays:
    return _train_schedule(job, job.create_simulator(), "middle")


def held_out(job: Job[Timing], trial_index: int) -> Response:
    """Present cues of other strengths, which scale the speeds of the spectrum."""
    parameters = job.parameters
    slices = [Epoch(parameters.si("interval") / 4, label=f"slice-{k}") for k in range(8)]
    conditions = {
        f"cue-{cue:.3g}": [replace(slices[0], inputs={"spectrum.CS": cue}), *slices[1:]]
        for cue in parameters.cue * job.rng("held out").uniform(0.8, 1.3, 3)
    }
    return compute_response(job.but(E=0), conditions, trial_index, "response")


def _train_schedule(job: Job[Timing], simulator: Simulator, name: str) -> Arrays:
    """Return the weights after one schedule. Trials are so far apart that each starts from rest."""
    parameters = job.parameters
    weights: Arrays = {}
    for index, delay in enumerate(np.tile(SCHEDULES[name], parameters.trials) * parameters.si("interval")):
        with start_trial(simulator, job.stream(name, "training", index), weights, record=False) as trial:
            trial.run(
                Epoch(delay - REWARD_S / 2, {"spectrum.CS": parameters.cue}),
                Epoch(REWARD_S, {"response.US": 1}),
            )
            weights = trial.learned()
    return weights
