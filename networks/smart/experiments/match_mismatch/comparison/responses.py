"""The stimuli on which SMART's two forms are compared, and the control."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from networks.smart.experiments.learning.measures import measure_templates
from networks.smart.experiments.learning.protocol import create_training_protocol
from networks.smart.experiments.match_mismatch.measures import compute_cortical_rate, measure_rate_rhythm
from networks.smart.experiments.match_mismatch.parameters import MatchMismatch
from networks.smart.experiments.match_mismatch.protocol import create_protocols
from networks.smart.experiments.protocols import compute_mean_rates
from networks.smart.inputs import IMAGE
from networks.smart.parameters import SheetCircuit
from networks.smart.rate.constants import SAMPLE_INTERVAL_S
from networks.smart.rate.derived.lowering import predict_from_spikes
from networks.smart.rate.lowering import ReducedLowering
from spiking.cells.recording import bin_column_rates
from spiking.experiment import Response
from spiking.job import Job
from spiking.network import Protocol
from spiking.registry import find_experiment
from spiking.result import Arrays, Recording
from spiking.signals import Metrics, Spikes, Trace, Window
from spiking.simulation.simulator import Simulator, Trial

OVERLAPS_BY_CONTRAST = {1: range(6), 0.8: (2, 5), 1.2: (0, 3)}
"""Contrasts are relative to the parameter ``contrast``. Half of each one's overlaps are partial (2 to 4)."""
PSTH_TITLES = {"v1.relay": "Relay cells", "v1.trn": "Reticular cells", "v1.nonspecific": "Nonspecific cells"}
PSTH_SAMPLE_COUNT = 12
RHYTHM_STOP_S = 0.4
"""The cortical rate is shown up to this time, in bins fine enough for gamma."""


def format_stimulus(overlap: int, contrast: float) -> str:
    return f"overlap {overlap}, contrast {contrast:g}"


def get_condition_stimuli(parameters: MatchMismatch) -> dict[str, str]:
    """Return the stimuli that are the experiment's own match and mismatch."""
    return {
        "match": format_stimulus(5, parameters.contrast),
        "mismatch": format_stimulus(parameters.overlap, parameters.contrast),
    }


def limit_duration(job: Job[MatchMismatch]) -> Job[MatchMismatch]:
    """Return the job in which every stimulus lasts as long as a comparison shows it."""
    duration = min(job.parameters.duration, job.parameters.compared_duration)
    return job.but(duration=duration, reference_duration=duration)


def create_compared_protocols(job: Job[MatchMismatch]) -> dict[str, Protocol]:
    """Return the input and the expectation alone, the user's image, and ``OVERLAPS_BY_CONTRAST``."""
    job = limit_duration(job)
    protocols = create_protocols(job.but(conditions="input-only+expectation-only"))
    for factor, overlaps in OVERLAPS_BY_CONTRAST.items():
        contrast = factor * job.parameters.contrast
        for overlap in overlaps:
            variant = job.but(conditions="mismatch", overlap=overlap, contrast=contrast)
            protocols[format_stimulus(overlap, contrast)] = create_protocols(variant)["mismatch"]
    return protocols


def compute_response(job: Job[MatchMismatch], trial_index: int) -> Response:
    """Return the response of ``job.form``, with the noise of one trial."""
    return _present_stimuli(job, _freeze_coefficients(job).create_simulator(), trial_index)


def compute_shuffled_response(job: Job[MatchMismatch]) -> Response:
    """Return the rate form's response with every projection shuffled."""
    intact = _freeze_coefficients(job).build_network()
    control = intact.shuffle_projection("*", seed=job.stream("shuffle"))
    if job.parameters.rate_model == "refitted":  # a new calibration would compensate for the shuffle
        control = replace(control, lowering=partial(ReducedLowering, calibrated_network=intact))
    return _present_stimuli(job, Simulator(control, load=job.program))


def measure_learning(compared: Job[MatchMismatch]) -> Metrics:
    """Train the compared circuit on the bar, from naive weights, and measure the winner's templates."""
    experiment, values = find_experiment("smart.learning"), compared.parameters.serialize_values()
    parameters = experiment.parameters.resolve({name: values[name] for name in SheetCircuit.model_fields})
    job: Job[Any] = Job(
        experiment, parameters, compared.seed, compared.form, timing=compared.timing, builds=compared.builds
    )
    network = compared.apply_scale_factors(job.build_network()).apply_edits(compared.edits)
    [epoch] = create_training_protocol(job).epochs
    with Trial(job.create_simulator(network), job.stream("training")) as trial:
        rates = compute_mean_rates(trial.run(epoch).recording(), (epoch.duration / 2, epoch.duration))
        return measure_templates(trial.learned(), rates["v1.l4e"].values, epoch.inputs[IMAGE])


def _freeze_coefficients(job: Job[MatchMismatch]) -> Job[MatchMismatch]:
    """A comparison tests a prediction, so the default model is not calibrated for any change."""
    return job.but(rate_model="frozen") if job.parameters.rate_model == "reduced" else job


def _present_stimuli(job: Job[MatchMismatch], simulator: Simulator, trial_index: int = 0) -> Response:
    window, protocols = limit_duration(job).parameters.measured_window, create_compared_protocols(job)
    recordings = {
        name: simulator.present(protocol, job.stream(f"{name}, trial {trial_index}"))
        for name, protocol in protocols.items()
    }
    rates = _stack_rates(recordings.values(), window)
    courses: dict[str, Trace] = {}
    metrics: dict[str, float] = {}
    for condition, stimulus in get_condition_stimuli(job.parameters).items():
        recording = recordings[stimulus]
        traces = {
            population: _bin_spikes(recording.spikes[population])
            if recording.spikes
            else recording.traces[population]
            for population in recording.rates
        }
        cortical = compute_cortical_rate(traces, recording.rates)
        measured = measure_rate_rhythm(cortical.during(window)) | {
            "nonspecific_hz": rates["v1.nonspecific"][list(protocols).index(stimulus)].mean()
        }
        metrics |= {f"{condition}.{key}": value for key, value in measured.items()}
        courses |= {f"{title}, {condition}": _compute_psth(traces[key]) for key, title in PSTH_TITLES.items()}
        courses[f"All cortical cells, {condition}"] = cortical.during((cortical.start, RHYTHM_STOP_S))
    response = Response(list(protocols), rates, dict(sorted(courses.items())), metrics)
    if (job.form, job.parameters.rate_model) == ("spiking", "derived"):
        predictions = predict_from_spikes(simulator.network, protocols, recordings)
        return replace(response, open_loop=_stack_rates(predictions, window))
    return response


def _bin_spikes(spikes: Spikes) -> Trace:
    """Return each cell's spikes per second, in the rate form's samples."""
    return bin_column_rates(spikes, spikes.size, SAMPLE_INTERVAL_S)


def _stack_rates(recordings: Iterable[Recording], window: Window) -> Arrays:
    """Return each population's rates during ``window``, as stimuli x cells."""
    rows = [compute_mean_rates(recording, window) for recording in recordings]
    return {population: np.array([row[population].values for row in rows]) for population in rows[0]}


def _compute_psth(trace: Trace) -> Trace:
    """Return the mean over cells, in wider bins."""
    mean = trace.values.mean(0)
    sample_count = min(PSTH_SAMPLE_COUNT, len(mean))
    bins = mean[: len(mean) // sample_count * sample_count].reshape(-1, sample_count)
    return replace(trace, values=bins.mean(1), step=sample_count * trace.step)
