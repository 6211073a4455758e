"""PGLISSOM's training against the textbook Brian2 form, from the same random weights and images.

Both simulators learn the first 20 images, after which their weights are compared. The textbook form's time
does not depend on activity, and is extrapolated from those. This package is timed over the whole first 1,000,
which are its slowest, and that includes loading the weights.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from comparing import Simulator

from networks.pglissom.experiments.train.protocol import INITIAL_LINE_SHAPE, learn_images
from networks.pglissom.experiments.train.stimuli import render_training_images
from networks.pglissom.lowering import get_initial_weights
from networks.pglissom.wiring import WEIGHT_SOURCES
from spiking.network.connectivity import get_source_indices
from spiking.workflows.prepare import prepare_job

TITLE = "PGLISSOM, 1,000 training images"
BASELINE = Path(__file__).absolute().parents[1] / "baselines" / "pglissom.py"
COMPARED_IMAGE_COUNT = 20


def prepare_training():
    """Return the job, the untrained network and 1,000 images."""
    job = prepare_job("pglissom.train", {})
    images = render_training_images(1000, *INITIAL_LINE_SHAPE, job.parameters, job.rng("images"))
    return job, job.build_network(), images


def run_training(output_path, image_count):
    job, network, images = prepare_training()
    weights = learn_images(job, network, images[:image_count], "compared")
    np.savez(output_path, **{name: weights.pop(f"{name}.data") for name in WEIGHT_SOURCES})
    start_cpu_s = sum(os.times()[2:4])
    if image_count == COMPARED_IMAGE_COUNT:
        learn_images(job, network, images, "timed")
    print(json.dumps({"loop_cpu_s": sum(os.times()[2:4]) - start_cpu_s}))


def write_baseline_input(path):
    _, network, images = prepare_training()
    arrays = {}
    for name, matrix in get_initial_weights(network).items():
        arrays |= {
            f"{name}.i": get_source_indices(matrix),
            f"{name}.j": matrix.indices,
            f"{name}.w": matrix.data,
        }
    np.savez(
        path, images=images[:COMPARED_IMAGE_COUNT].toarray(), settings=json.dumps(network.details), **arrays
    )


def run_workload(compare_simulators):
    with tempfile.TemporaryDirectory() as directory:
        paths = [Path(directory, f"{name}.npz") for name in ("input", "package", "textbook")]
        input_path, package_path, textbook_path = paths
        write_baseline_input(input_path)

        def create_simulator(*arguments):
            return Simulator(
                lambda scale: [sys.executable, *arguments, max(round(scale * COMPARED_IMAGE_COUNT), 1)]
            )

        simulators = {
            "resonant-spikes": create_simulator(Path(__file__).absolute(), package_path),
            "textbook Brian2": create_simulator(BASELINE, input_path, textbook_path),
        }
        results = compare_simulators(simulators)
        initial, actual, expected = map(np.load, paths)
        error = max(
            np.abs(actual[name] - expected[name]).max() / np.abs(expected[name] - initial[f"{name}.w"]).max()
            for name in WEIGHT_SOURCES
        )
    results["resonant-spikes"]["accuracy"] = f"weights differ by {error:.0e} of the learned change"
    results["textbook Brian2"]["accuracy"] = "the reference"
    return results


if __name__ == "__main__":
    run_training(sys.argv[1], int(sys.argv[2]))
