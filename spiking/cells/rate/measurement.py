"""Measures each population's transfer function on isolated cells."""

import json
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np

from spiking.cells.description import Settings
from spiking.cells.lowering import CellLowering
from spiking.cells.rate.sampling import Draws, InputSpace, create_input_spaces
from spiking.cells.rate.transfer import Samples, TransferFunction, fit_transfer_function
from spiking.job import load_cached_arrays
from spiking.network import Epoch, InputPort, Network, Population
from spiking.progress import track_progress
from spiking.result import Arrays
from spiking.signals import Spikes
from spiking.simulation.keys import compute_result_key, find_function_dependencies
from spiking.simulation.simulator import Simulator

ROUND_COUNT = 3
CANDIDATES_PER_CELL = 40
SETTLING_S, COUNTING_S = 0.3, 1.0
RATE_CLASS_EDGES = np.array([0.0002, 0.005, 0.02, 0.05, 0.1, 0.2, 0.4, 0.7, 1])
"""As shares of ``max_rate``. After the first round, equally many cells are expected in each class."""


def load_transfer_functions(network: Network) -> dict[str, TransferFunction]:
    """Return each population's transfer function. They are measured only if the cache lacks them."""
    spaces = create_input_spaces(network)
    # Populations that cannot be told apart share a function. Feedback would amplify the errors of two.
    descriptions = {name: json.dumps(space, default=_encode_value) for name, space in spaces.items()}
    owners = {description: name for name, description in reversed(descriptions.items())}
    distinct = {name: space for name, space in spaces.items() if name in owners.values()}
    code = find_function_dependencies([_measure_transfer_functions])
    key = compute_result_key([owners, network.details.spiking_step], {}, code)
    arrays = load_cached_arrays(key, lambda: _measure_transfer_functions(network, distinct))
    return {
        name: TransferFunction(
            *(arrays[f"{owners[each]}/{field.name}"] for field in fields(TransferFunction))
        )
        for name, each in descriptions.items()
    }


def simulate_isolated_cells(
    network: Network, spaces: Mapping[str, InputSpace], draws: Mapping[str, Draws], seed: int
) -> dict[str, Samples]:
    """Simulate one unconnected cell for each draw, in the same program as the network's cells."""
    populations, inputs = [], dict[str, np.ndarray]()
    for name, space in spaces.items():
        cell, values = space.create_isolated_cell(draws[name])
        populations.append(Population(name, cell.column_count, details=cell))
        inputs |= {f"{name}.{key}": each for key, each in values.items()}
    settings: Settings = replace(network.details, sample_interval=SETTLING_S + COUNTING_S)
    isolated = Network.create(
        populations,
        (),
        [InputPort(name, values.shape) for name, values in inputs.items()],
        parameters=network.parameters,
        form="spiking",
        lowering=CellLowering,
        time_step=settings.spiking_step,
        details=settings,
    )
    recording = Simulator(isolated).present([Epoch(settings.sample_interval, inputs)], seed)
    samples = {}
    for name, space in spaces.items():
        spikes = recording.spikes[name].during((SETTLING_S, settings.sample_interval))
        features = _stack_features(space, draws[name])
        samples[name] = Samples(features, spikes.rates().values, *_estimate_squared_cvs(spikes))
    return samples


def _measure_transfer_functions(network: Network, spaces: Mapping[str, InputSpace]) -> Arrays:
    rng, functions = np.random.default_rng(0), dict[str, TransferFunction]()
    rounds: list[dict[str, Samples]] = []
    with track_progress("Measuring isolated cells") as report_progress:
        for round_index in range(ROUND_COUNT):
            draws = {name: _choose_draws(space, functions.get(name), rng) for name, space in spaces.items()}
            rounds.append(simulate_isolated_cells(network, spaces, draws, round_index))
            for name, space in spaces.items():
                columns = zip(*(vars(each[name]).values() for each in rounds), strict=True)
                samples, names = (
                    Samples(*map(np.concatenate, columns)),
                    list(space.compute_features(draws[name])),
                )
                functions[name] = fit_transfer_function(names, samples, space.cell.max_rate, rng)
            report_progress((round_index + 1) / ROUND_COUNT)
    return {f"{name}/{key}": values for name, each in functions.items() for key, values in vars(each).items()}


def _choose_draws(space: InputSpace, function: TransferFunction | None, rng: np.random.Generator) -> Draws:
    """Most inputs silence or saturate a cell, so the last estimate selects those that span its rates."""
    count = space.cell.samples_per_round
    if function is None:
        return space.draw(count, rng)
    candidates = space.draw(CANDIDATES_PER_CELL * count, rng)
    rates = function.compute_rates(_stack_features(space, candidates))
    classes = np.digitize(rates, space.cell.max_rate * RATE_CLASS_EDGES)
    weights = 1 / np.bincount(classes)[classes]
    return candidates.select(rng.choice(len(rates), count, replace=False, p=weights / weights.sum()))


def _stack_features(space: InputSpace, draws: Draws) -> np.ndarray:
    return np.reshape(list(space.compute_features(draws).values()), (-1, len(draws.cell_indices))).T


def _estimate_squared_cvs(spikes: Spikes) -> tuple[np.ndarray, np.ndarray]:
    """Return each cell's CV^2 and its number of pairs of adjacent intervals.

    The variance of a few intervals is biased low. Their local variation (Shinomoto, Shima and Tanji 2003)
    is not, and is 3 CV^2/(2 + CV^2) for a gamma process.
    """
    order = np.argsort(spikes.cells, kind="stable")
    cells, intervals = spikes.cells[order], np.diff(spikes.times[order])
    is_pair = cells[:-2] == cells[2:]
    first, second, owners = intervals[:-1][is_pair], intervals[1:][is_pair], cells[2:][is_pair]
    pair_counts = np.bincount(owners, minlength=spikes.size)
    totals = np.bincount(owners, 3 * ((first - second) / (first + second)) ** 2, spikes.size)
    variation = np.minimum(totals / np.maximum(pair_counts, 1), 1.5)
    return 2 * variation / (3 - variation), pair_counts


def _encode_value(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else vars(value)
