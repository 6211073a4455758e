"""Draws stationary inputs for isolated cells, over the range that a network's wiring can give them."""

from dataclasses import dataclass, replace

import numpy as np

from spiking.cells.connectivity import compute_column_moments, is_common_input
from spiking.cells.description import Cell, Depression, Drive, Receptor, Uniform, get_cell, get_receptor
from spiking.cells.kinetics import compute_spike_area, compute_waveform_area, get_depression
from spiking.cells.recording import list_inputs
from spiking.network import Network, Projection
from spiking.result import Arrays

SOURCE_RATE_RANGE = 300
"""Source rates are drawn evenly in their logarithm over about this factor, and evenly below it."""
WEIGHT_SPREAD = 0.35
"""The standard deviation of the logarithm of a projection's drawn strength, and of its event size."""
MAX_FROZEN_WEIGHT_FACTOR = 2
"""An edit that raises a weight by more than this leaves the sampled range, which then follows it."""
DEFAULT_INPUT_SHARE = 0.25
"""Of the samples, in which an input has its default value."""


@dataclass(frozen=True)
class Channel:
    """One projection as a cell receives it, rounded so that similar networks share their measurements."""

    receptor: Receptor
    rise: float | None
    decay: float | None
    depression: Depression | None
    event_area: float
    input_count: float
    """The number of equal synapses that gives the same mean and variance."""
    max_rate: float
    is_common: bool


@dataclass(frozen=True, eq=False)
class Draws:
    """Inputs for some isolated cells of one population. Each array has a value for each cell."""

    cell_indices: np.ndarray
    """Of the cell whose constants it has."""
    inputs: np.ndarray
    """Inputs x cells."""
    event_rates: np.ndarray
    """Channels x cells."""
    event_areas: np.ndarray

    def select(self, indices: np.ndarray) -> Draws:
        return Draws(*(values[..., indices] for values in vars(self).values()))


@dataclass(frozen=True, eq=False)
class InputSpace:
    """All that a population's transfer function depends on."""

    cell: Cell
    size: int
    """Of the population, or its number of columns if all its cells are equal."""
    channels: list[Channel]

    def draw(self, count: int, rng: np.random.Generator) -> Draws:
        """Return ``count`` independent draws."""
        rates, areas = np.zeros((2, len(self.channels), count))
        for index, channel in enumerate(self.channels):
            # Few sources may fire fast, so the rate of the active ones is at least the mean of all.
            low, high = np.sort(rng.random((2, count)), 0)
            mean_share = np.where(rng.random(count) < 0.5, low, high)
            mean_rate, active_rate = (
                channel.max_rate * (SOURCE_RATE_RANGE**share - 1) / (SOURCE_RATE_RANGE - 1)
                for share in (mean_share, high)
            )
            depression = channel.depression or Depression(0, 0)
            transmitter = 1 / (1 + depression.depletion * depression.recovery * active_rate)
            strength, event_size = rng.lognormal(0, WEIGHT_SPREAD, (2, count))
            rates[index] = channel.input_count * mean_rate * strength / event_size
            areas[index] = channel.event_area * transmitter * event_size
        inputs = [
            np.where(rng.random(count) < DEFAULT_INPUT_SHARE, each.default, rng.uniform(*each.within, count))
            for each in list_inputs(self.cell)
        ]
        return Draws(rng.integers(self.size, size=count), np.reshape(inputs, (-1, count)), rates, areas)

    def compute_features(self, draws: Draws) -> Arrays:
        """Return what the transfer function reads of each draw, by name."""
        features: Arrays = {}
        for variable in dict.fromkeys(channel.receptor.variable for channel in self.channels):
            is_own = [channel.receptor.variable == variable for channel in self.channels]
            features[f"mean:{variable}"] = (draws.event_rates * draws.event_areas)[is_own].sum(0)
            if any(is_noisy := np.logical_and(is_own, [not each.is_common for each in self.channels])):
                powers = draws.event_rates * draws.event_areas**2
                features[f"noise:{variable}"] = np.sqrt(powers[is_noisy].sum(0))
        for each, values in zip(list_inputs(self.cell), draws.inputs, strict=True):
            features[f"input:{each.name}"] = values
        columns = draws.cell_indices // (self.size // self.cell.column_count)
        for name in self.cell.constants:
            if np.ptp(means := compute_column_means(self.cell, name, self.size)):
                features[f"constant:{name}"] = means[columns]
        return features

    def create_isolated_cell(self, draws: Draws) -> tuple[Cell, Arrays]:
        """Return unconnected cells with a Poisson drive for each channel, and the values of their inputs."""

        def select(values: object) -> np.ndarray:
            return np.broadcast_to(np.asarray(values), self.size)[draws.cell_indices]

        cell = self.cell
        drives = [replace(each, rate=select(each.rate), weight=select(each.weight)) for each in cell.drives]
        for each, rates, areas in zip(self.channels, draws.event_rates, draws.event_areas, strict=True):
            weights = areas / compute_waveform_area(each.rise, each.decay)
            receptor, times = each.receptor, (each.rise, each.decay)
            drives.append(
                Drive("", receptor.name, rates, weights, *times, receptor.site, None, each.is_common)
            )
        isolated = replace(
            cell,
            constants={name: select(values) for name, values in cell.constants.items()},
            initial={name: v if isinstance(v, Uniform) else select(v) for name, v in cell.initial.items()},
            drives=drives,
            column_count=len(draws.cell_indices),
        )
        return isolated, dict(zip((each.name for each in list_inputs(cell)), draws.inputs, strict=True))


def compute_column_means(cell: Cell, constant: str, size: int) -> np.ndarray:
    values = np.broadcast_to(np.asarray(cell.constants[constant], float), size)
    return values.reshape(cell.column_count, -1).mean(1)


def create_input_spaces(network: Network) -> dict[str, InputSpace]:
    """Return each population's space, from the unedited projections where those cover the edited ones."""
    projections = dict(network.original_projections)
    for name, edited in network.projections.items():
        original = projections.setdefault(name, edited)
        is_stronger = abs(edited.weight) > MAX_FROZEN_WEIGHT_FACTOR * abs(original.weight)
        kinds = {(get_receptor(network, each), is_common_input(each)) for each in (original, edited)}
        if is_stronger or len(kinds) > 1:
            projections[name] = edited
    return {
        name: InputSpace(
            population.details,
            population.size if _has_cell_values(population.details) else population.details.column_count,
            [
                channel
                for projection in projections.values()
                if projection.target == name and (channel := _create_channel(network, projection))
            ],
        )
        for name, population in network.populations.items()
    }


def _has_cell_values(cell: Cell) -> bool:
    values = [
        *cell.constants.values(),
        *(each for each in cell.initial.values() if not isinstance(each, Uniform)),
    ]
    values += [each for drive in cell.drives for each in (drive.rate, drive.weight)]
    return any(np.size(each) > 1 for each in values)


def _create_channel(network: Network, projection: Projection) -> Channel | None:
    sums, squared_sums = (abs(each).sum(0) for each in compute_column_moments(network, projection))
    if not (projection.weight and sums.any()):
        return None
    event_size = squared_sums.sum() / sums.sum()
    return Channel(
        get_receptor(network, projection),
        projection.rise,
        projection.decay,
        get_depression(projection),
        _round_logarithm(event_size * compute_spike_area(projection)),
        _round_logarithm(sums.max() / event_size),
        get_cell(network, projection.source).max_rate,
        is_common_input(projection),
    )


def _round_logarithm(value: float) -> float:
    """Return the nearest power of the square root of 2, with the sign of ``value``."""
    return float(np.sign(value) * 2 ** (np.round(2 * np.log2(abs(value))) / 2))
