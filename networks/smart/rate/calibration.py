"""Calibrates the reduced model on the spiking circuit's responses to random images."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from networks.smart.constants import MS, MV
from networks.smart.inputs import IMAGE, compute_input_arrays, create_expectation
from networks.smart.lowering import SpikingLowering
from networks.smart.rate.fit import Fit
from networks.smart.rate.wiring import compute_pathways
from networks.smart.stimuli import BAR_LENGTH, create_bar, get_expected_bar
from networks.smart.time_step import choose_time_step
from networks.smart.wiring import get_cell_indices, get_parameters
from spiking.network import Epoch, Network, Protocol
from spiking.progress import track_progress
from spiking.result import Arrays
from spiking.signals import Spikes, Window
from spiking.simulation.simulator import Simulator

SEED = 101
IMAGE_COUNT, WINDOW = 168, (0.06, 0.5)
CONTRAST_RANGE = (0.5, 1.5)
MAX_PIXEL_COUNT = 7


def generate_images(side: int) -> Iterator[np.ndarray]:
    """Yield images with pixels on and near the expected bar, most often five. None has a compared shape."""
    rng, expected_bar = np.random.default_rng(SEED), get_expected_bar(side)
    compared_shapes = [create_bar(overlap, side).ravel() for overlap in range(BAR_LENGTH + 1)]
    rows, columns = np.indices((side, side)).reshape(2, -1) - side // 2
    proximity = np.exp(-(rows**2 + columns**2) / 12)
    proximity[expected_bar] = 0
    minimum, maximum = CONTRAST_RANGE
    contrasts = np.quantile(
        rng.triangular(minimum, 1, maximum, 10**5), np.linspace(0.002, 0.998, IMAGE_COUNT)
    )
    for index, contrast in enumerate(contrasts):
        overlap, pixels = index % (BAR_LENGTH + 1), compared_shapes[0]
        while any((pixels == shape).all() for shape in compared_shapes):
            pixel_count = int(rng.choice([3, 4, 5, 6, MAX_PIXEL_COUNT], p=[0.05, 0.15, 0.6, 0.15, 0.05]))
            other_count = max(pixel_count - overlap, 0)
            pixels = np.zeros(side**2)
            pixels[rng.choice(expected_bar, overlap, replace=False)] = 1
            pixels[rng.choice(side**2, other_count, replace=False, p=proximity / proximity.sum())] = 1
        yield contrast * pixels.reshape(side, side)


def is_within_calibration(image: np.ndarray) -> bool:
    """Return whether ``image`` is blank, or has a size and contrast that the calibration covers."""
    values = image[image > 0]
    return not values.size or (
        values.size <= MAX_PIXEL_COUNT
        and CONTRAST_RANGE[0] <= values.min() <= values.max() <= CONTRAST_RANGE[1]
    )


def list_stimuli(network: Network) -> list[tuple[np.ndarray, Arrays]]:
    """Return each image with its currents.

    Every seventh image has no expectation. Four blanks follow, of which every second has it.
    """
    assert network.job
    side, expectation = network.inputs[IMAGE].shape[0], create_expectation(network.job)
    stimuli = [
        (image, expectation if number % 7 else {}) for number, image in enumerate(generate_images(side), 1)
    ]
    return stimuli + 2 * [(np.zeros((side, side)), currents) for currents in ({}, expectation)]


def compute_tapered_rates(spikes: Spikes, window: Window) -> np.ndarray:
    """Return the rates under a Hann window, which a regular train's phase hardly changes."""
    selected, duration = spikes.during(window), window[1] - window[0]
    weights = 2 * np.sin(np.pi * (selected.times - window[0]) / duration) ** 2
    return np.bincount(selected.cells, weights, spikes.size) / duration


def convert_to_spiking_form(network: Network) -> Network:
    """Return the spiking circuit of a reduced network, with the same edits."""
    time_step = choose_time_step(get_parameters(network)) * MS
    return replace(network, form="spiking", lowering=SpikingLowering, time_step=time_step)


def create_presenter(network: Network) -> Callable[[Protocol, str], Mapping[str, Spikes]]:
    """Return a function that gives the spikes of a protocol, with the noise of ``SEED`` and a label."""
    assert network.job
    simulator, job = Simulator(convert_to_spiking_form(network)), replace(network.job, seed=SEED)
    return lambda protocol, label: simulator.present(protocol, job.stream(label)).spikes


def calibrate_network(network: Network) -> Arrays:
    """Return each population's ``TransferFunction.compute_coefficients``."""
    rates = record_rates(network)
    with track_progress("Fitting the rate form"):
        transfers = fit_transfer_functions(network, rates).transfers
    return {name: transfer.compute_coefficients() for name, transfer in transfers.items()}


def record_rates(network: Network) -> Arrays:
    """Return the spiking circuit's rates under ``list_stimuli``, by population, as stimuli x cells."""
    present, stimuli, responses = create_presenter(network), list_stimuli(network), []
    with track_progress("Calibrating the rate form, once for this circuit") as report_progress:
        for index, (image, currents) in enumerate(stimuli):
            epochs = [Epoch(0.01), Epoch(0.03, currents), Epoch(WINDOW[1], {IMAGE: image, **currents})]
            spikes = present(Protocol(epochs, -0.04), f"calibration {index}")
            responses.append({name: compute_tapered_rates(train, WINDOW) for name, train in spikes.items()})
            report_progress(index / len(stimuli))
    return {name: np.array([rates[name] for rates in responses]) for name in network.populations}


def compute_drives(network: Network, inputs: Arrays) -> Arrays:
    """Return the equations' ``drive`` under constant ``inputs``, by population."""
    g_input, E_input, I_inject = compute_input_arrays(network, inputs).values()
    return {
        name: g_input[cells] * (E_input[cells] - network.populations[name].details.E_L * MV) + I_inject[cells]
        for name, cells in get_cell_indices(network).items()
    }


def fit_transfer_functions(network: Network, rates: Arrays) -> Fit:
    """Fit each population alone, then the thalamus and the cortex each as a loop, and then all together."""
    stimuli, names = list_stimuli(network), list(network.populations)
    drives = [compute_drives(network, {IMAGE: image, **currents}) for image, currents in stimuli]
    # A primed image starts from the state under the last stimulus, which is the expectation alone.
    is_primed = np.array([bool(currents) and image.any() for image, currents in stimuli])
    fit = Fit(
        {
            target: {source: weights.toarray() for source, weights in sources.items()}
            for target, sources in compute_pathways(network).items()
        },
        {
            name: each.details.depletion * each.details.recovery * MS
            for name, each in network.populations.items()
        },
        rates,
        {name: np.outer(is_primed, rates[name][-1]) for name in names},
        {name: np.array([drive[name] for drive in drives]) for name in names},
    )
    thalamus = [f"v1.{kind}" for kind in ("relay", "interneuron", "trn", "veto", "error", "nonspecific")]
    others = [name for name in names if name not in thalamus]
    for name in names:
        fit.fit_open_loop(name, 400 if name in thalamus else 1600, keep_signs=name in others)
    # A cell's error weighs more if it reaches cells outside its loop, or whole sheets.
    fit.fit_closed_loop(thalamus, 1000, 0.03, {"v1.nonspecific": 100, "v1.relay": 3})
    fit.fit_closed_loop(others, 400, 0.015, {"v1.l6ii": 5})
    fit.fit_closed_loop(names, 700, 0.006, {"v1.nonspecific": 20, "v1.l6ii": 5})
    return fit
