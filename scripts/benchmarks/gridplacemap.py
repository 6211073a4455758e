"""GridPlaceMap's first trial against the textbook Brian2 form, which replays the same stripe spikes.

Usage: gridplacemap.py [SECONDS]

The first trial is the slowest, since cells fire most before they have learned. Alone, this script compares
the weights after a whole trial; run.py times ``run_workload``.
"""

import json
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage

import numpy as np

import spiking
from networks.gridplacemap.lowering import SpikingLowering
from networks.gridplacemap.path_lowering import TrialContext, start_trial
from networks.gridplacemap.populations import LEVELS
from networks.gridplacemap.stimuli import create_exploration_epoch

BASELINE = Path(__file__).absolute().parents[1] / "baselines" / "gridplacemap.py"
TIMED_S = 120.0
TITLE = f"GridPlaceMap, {TIMED_S:g} s of learning"
PERTURBATION = 1e-5
"""A relative change of the starting weights, whose effect is the chaotic divergence of two equal models."""


class FixedStepLowering(SpikingLowering):
    """Keeps the textbook form's step of 2 ms."""

    def compute_stiffness(self, weight_sum, peak_current):
        return 1


def run_trial(seconds, perturbation=0.0):
    """Return the textbook form's input, and this package's weights, spikes and program CPU seconds."""
    network = spiking.build_network("gridplacemap", size="full")
    job = network.job
    simulator = job.create_simulator(replace(network, lowering=FixedStepLowering))
    initial_weights = {
        level: matrix * job.rng("nudge").normal(1, perturbation, matrix.shape)
        for level, matrix in network.details.weights.items()
    }
    path = network.details.trajectories.create_trajectory(0, job.rng("turn"))
    path = path.select_samples(slice(np.searchsorted(path.times, seconds) or 1))
    assert simulator.program  # compile before timing
    cpu_before = sum(getrusage(RUSAGE_CHILDREN)[:2])
    with start_trial(simulator, job.stream("spikes"), TrialContext(initial_weights)) as trial:
        spikes = dict(trial.run(create_exploration_epoch(path)).recording().spikes)
        weights = trial.learned()
    cpu_s = sum(getrusage(RUSAGE_CHILDREN)[:2]) - cpu_before
    stripe = spikes.pop("stripe")
    return initial_weights | {"cells": stripe.cells, "times": stripe.times}, weights, spikes, cpu_s


def compute_weight_errors(weights, reference, initial_weights):
    """Return each level's distance from the reference, as a fraction of the reference's learned change."""
    norm = np.linalg.norm
    return {
        level: float(
            norm(weights[level] - reference[level]) / norm(reference[level] - initial_weights[level])
        )
        for level in LEVELS
    }


def measure_accuracy(seconds, directory, run_baseline):
    """``run_baseline`` receives the textbook form's command, as a function of its duration, and runs it."""
    inputs, weights, spikes, _ = run_trial(seconds)
    input_path, output_path = Path(directory, "input.npz"), Path(directory, "output.npz")
    np.savez(input_path, **inputs)
    run_baseline(lambda duration: [sys.executable, BASELINE, input_path, output_path, str(duration)])
    with np.load(output_path) as reference:
        return {
            "spikes": sum(map(len, spikes.values())),
            "textbook_spikes": sum(int(reference[f"{level}.spikes"]) for level in LEVELS),
            "weight_error": compute_weight_errors(weights, reference, inputs),
            "chaos": compute_weight_errors(run_trial(seconds, PERTURBATION)[1], weights, inputs),
        }


def run_workload(compare_simulators):
    from comparing import Simulator

    package, textbook, results = "resonant-spikes", "textbook Brian2", {}

    def time_both(create_command):
        script = [sys.executable, Path(__file__).absolute(), "--timed"]
        simulators = {
            package: Simulator(lambda scale: [*script, scale * TIMED_S]),
            textbook: Simulator(lambda scale: create_command(scale * TIMED_S)),
        }
        results.update(compare_simulators(simulators))

    with tempfile.TemporaryDirectory() as directory:
        accuracy = measure_accuracy(TIMED_S, directory, time_both)
    error, chaos = (max(accuracy[name].values()) for name in ("weight_error", "chaos"))
    results[textbook]["accuracy"] = f"{accuracy['textbook_spikes']:,} spikes"
    results[package]["accuracy"] = (
        f"{accuracy['spikes']:,} spikes; weights differ by {error:.1%} of their change (chaos: {chaos:.1%})"
    )
    return results


def main(seconds=600.0):
    with tempfile.TemporaryDirectory() as directory:
        accuracy = measure_accuracy(
            seconds,
            directory,
            lambda create_command: subprocess.run(create_command(seconds), cwd=directory, check=True),
        )
    print(json.dumps(accuracy, indent=2))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--timed"]:
        print(json.dumps({"loop_cpu_s": run_trial(float(sys.argv[2]))[-1]}))
    else:
        main(*map(float, sys.argv[1:]))
