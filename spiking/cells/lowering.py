"""A network of cells as the arrays of its compiled spiking program."""

from collections import defaultdict
from dataclasses import replace
from math import floor
from typing import TYPE_CHECKING, Any

import numpy as np

from spiking.cells.connectivity import is_common_input
from spiking.cells.description import (
    Cell,
    Depression,
    Drive,
    Receptor,
    Saturation,
    Uniform,
    get_cell,
    get_receptor,
)
from spiking.cells.kinetics import (
    compute_spike_area,
    compute_step_factors,
    compute_waveform_area,
    get_depression,
    get_si_weight,
)
from spiking.cells.recording import bin_column_rates, iterate_assignments
from spiking.errors import InputError
from spiking.network import Network, Projection, StateRecorder
from spiking.network.connectivity import get_source_indices
from spiking.network.timeline import Timeline
from spiking.result import Arrays, Recording
from spiking.signals import Spikes
from spiking.simulation.lowering import ArrayPacker, Lowering, Measurement
from spiking.simulation.session import Probe
from spiking.simulation.simulator import Trial

if TYPE_CHECKING:
    import brian2

MAX_DRIVE_STEP_S = 1e-4
"""Poisson events are drawn at the longest multiple of the time step that does not exceed this."""


class CellLowering(Lowering):
    """The ``details`` of a population are its ``Cell``, and those of the network its ``Settings``."""

    builder = "spiking.cells.equations:build_objects"
    arrays: dict[str, Any]

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        validate_kinetics(network)
        self.drive_step = network.time_step * max(1, floor(MAX_DRIVE_STEP_S / network.time_step + 1e-9))
        self.ports: dict[str, tuple[str, np.ndarray]] = {}
        self.locations: dict[str, tuple[dict[str, Any], np.ndarray]] = {}
        """By population, its group and its cells' indices there."""
        self.arrays = {"defaultclock.dt": network.time_step}
        self._groups: dict[tuple[Any, ...], dict[str, Any]] = {}
        self._packer, self._sizes = ArrayPacker(), defaultdict[str, int](int)
        self._transmitters: dict[str, list[Depression]] = defaultdict(list)
        for name, population in network.populations.items():
            self._add_population(name, population.size, population.details)
        for name, population in network.populations.items():
            self._set_cell_values(name, population.details)
        # A removed projection keeps its object, so that a lesion compiles nothing.
        removed = {name: replace(each, weight=0) for name, each in network.original_projections.items()}
        projections = [
            self._add_projection(f"projection_{index}", projection)
            for index, projection in enumerate((removed | dict(network.projections)).values())
        ]
        self.arrays |= self._packer.concatenate()
        if self._sizes["drives"] or self._sizes["jumps"]:
            self.arrays["drive_clock.dt"] = self.drive_step
        self.structure = {
            "groups": list(self._groups.values()),
            "projections": projections,
            "waveform_counts": {name: self._sizes[name] for name in ("pools", "drives")},
            "instant_drive_count": self._sizes["jumps"],
        }

    def run(self, trial: Trial, timeline: Timeline) -> None:
        inputs = {} if trial.has_started else self._draw_initial_state(trial.rng)
        outputs = [f"{group['name']}_spikes.{name}" for group in self._groups.values() for name in "it"]
        assignments = iterate_assignments(self.ports, timeline)
        trial.append(trial.advance(timeline.duration, inputs, outputs, assignments=assignments))

    def collect(self, trial: Trial) -> Recording:
        """Return each population's spikes, and its rates by column as a trace."""
        spikes, traces = {}, {}
        for name, (group, cells) in self.locations.items():
            indices, times = (trial.concatenate(f"{group['name']}_spikes.{each}") for each in "it")
            merged = Spikes(indices, (times + trial.start).round(9), trial.window, group["size"])
            spikes[name] = merged.select_cells(cells).during(trial.window)
            column_count = get_cell(self.network, name).column_count
            traces[name] = bin_column_rates(spikes[name], column_count, self.network.details.sample_interval)
        return Recording(spikes, traces=traces)

    def lower_recorder(self, recorder: StateRecorder) -> Measurement:
        group, cells = self.locations[recorder.population]
        indices = cells[list(recorder.cells or ())]
        return Measurement([Probe(f"{group['name']}.{recorder.variable}", indices)])

    def to_brian2(self) -> brian2.Network:
        """Return the wired objects, with the initial state of a trial at seed 1."""
        self.arrays |= self._draw_initial_state(np.random.default_rng(1))
        return super().to_brian2()

    def _add_population(self, name: str, size: int, cell: Cell) -> None:
        keys = "equations", "threshold", "reset", "refractory", "method", "noise", "noise_step"
        code = {key: getattr(cell, key) for key in keys}
        group = self._groups.setdefault(
            tuple(code.values()),
            code | {"name": f"cells_{len(self._groups)}", "size": 0, "transmitter_count": 0, "receptors": {}},
        )
        self.locations[name] = group, group["size"] + np.arange(size, dtype=np.int32)
        group["size"] += size
        for receptor in cell.receptors:
            description = {"unit": receptor.unit, "is_instant": receptor.is_instant, "origins": []}
            group["receptors"].setdefault(receptor.variable, description)
        for drive in cell.drives:
            self._add_drive(name, drive, cell.get_receptor(drive.receptor, drive.site))

    def _set_cell_values(self, name: str, cell: Cell) -> None:
        group, cells = self.locations[name]
        values = {**cell.constants, **{each.variable: each.default for each in cell.inputs}}
        values |= {key: 0.0 if isinstance(each, Uniform) else each for key, each in cell.initial.items()}
        for variable, value in values.items():
            self._get_cell_array(group, variable)[cells] = value
        for each in cell.inputs:
            self.ports[f"{name}.{each.name}"] = f"{group['name']}.{each.variable}", cells

    def _get_cell_array(self, group: dict[str, Any], variable: str, default: float = 0.0) -> np.ndarray:
        return self.arrays.setdefault(f"{group['name']}.{variable}", np.full(group["size"], default))

    def _draw_initial_state(self, rng: np.random.Generator) -> Arrays:
        state: Arrays = {}
        for name, (group, cells) in self.locations.items():
            for variable, value in get_cell(self.network, name).initial.items():
                if isinstance(value, Uniform):
                    array = f"{group['name']}.{variable}"
                    state.setdefault(array, self.arrays[array].copy())[cells] = rng.uniform(
                        *value, len(cells)
                    )
        return state

    def _allocate_sources(self, origin: str, count: int, target: str, receptor: Receptor) -> np.ndarray:
        """Return ``count`` new elements of ``origin``, each wired to an equal run of the target's cells."""
        group, cells = self.locations[target]
        indices = self._sizes[origin] + np.arange(count, dtype=np.int32)
        self._sizes[origin] += count
        origins = group["receptors"][receptor.variable]["origins"]
        origins[:] = sorted({*origins, origin})
        wiring = {"i": indices.repeat(len(cells) // count), "j": cells}
        self._packer.append(f"{group['name']}_{receptor.variable}_{origin}", len(cells), **wiring)
        return indices

    def _add_drive(self, population: str, drive: Drive, receptor: Receptor) -> None:
        origin = "jumps" if receptor.is_instant else "pools" if drive.is_constant else "drives"
        size = len(self.locations[population][1])
        indices = self._allocate_sources(origin, size, population, receptor)
        area = np.multiply(drive.weight, compute_waveform_area(drive.rise, drive.decay))
        if origin == "pools":
            self._packer.append(origin, size, g=area * drive.rate, rise_factor=0.0, decay_factor=1.0)
            return
        factors = (
            {} if receptor.is_instant else compute_step_factors(drive.rise, drive.decay, self.drive_step)
        )
        self._packer.append(origin, size, rate=np.asarray(drive.rate, float), area=area, **factors)
        if drive.max_rate is not None:
            self.ports[f"{population}.{drive.name}"] = f"{origin}.rate", indices

    def _add_projection(self, name: str, projection: Projection) -> dict[str, Any]:
        """Set the arrays of one ``Synapses`` object, and return its part of the structure."""
        receptor = get_receptor(self.network, projection)
        source, source_cells = self.locations[projection.source]
        target, targets = self.locations[projection.target]
        opening_rate = projection.details.opening_rate if isinstance(projection.details, Saturation) else ""
        connectivity = projection.connectivity
        if opening_rate or receptor.is_instant:
            matrix = connectivity.matrix
        else:
            matrix = (
                _expand_source_columns(connectivity) if is_common_input(projection) else connectivity.matrix
            )
            targets = self._allocate_sources("pools", matrix.shape[1], projection.target, receptor)
            factors = compute_step_factors(projection.rise, projection.decay, self.network.time_step)
            self._packer.append("pools", len(targets), g=0.0, **factors)
        is_uniform = bool(matrix.nnz and np.ptp(matrix.data) == 0)
        synapses = slice(None if projection.weight else 0)
        weights = matrix.data[0] if is_uniform else matrix.data[synapses]
        self.arrays |= {
            f"{name}.i": get_source_indices(matrix)[synapses] + source_cells[0],
            f"{name}.j": matrix.indices[synapses] + targets[0],
            f"{name}.w": weights * (get_si_weight if opening_rate else compute_spike_area)(projection),
        }
        if opening_rate:
            self.arrays[f"{source['name']}.{name}_decay"] = projection.decay
        else:
            self.arrays[f"{name}_pre.delay"] = projection.delay or 0.0
        return {
            "name": name,
            "source": source["name"],
            "target": target["name"],
            "variable": receptor.variable,
            "unit": receptor.unit,
            "is_instant": receptor.is_instant,
            "is_uniform": is_uniform,
            "opening_rate": opening_rate,
            "transmitter": None if opening_rate else self._allocate_transmitter(projection),
        }

    def _allocate_transmitter(self, projection: Projection) -> int | None:
        """Return the index of the source's transmitter that depresses as ``projection`` does."""
        if (depression := get_depression(projection)) is None:
            return None
        kinds = self._transmitters[projection.source]
        if depression not in kinds:
            kinds.append(depression)
        index, (group, cells) = kinds.index(depression), self.locations[projection.source]
        group["transmitter_count"] = max(group["transmitter_count"], len(kinds))
        for variable, value in (vars(depression) | {"transmitter": 1}).items():
            self._get_cell_array(group, f"{variable}_{index}", 1.0)[cells] = value
        return index


def validate_kinetics(network: Network) -> None:
    """Raise InputError for a projection whose waveform does not suit its receptor."""
    for projection in network.projections.values():
        receptor = get_receptor(network, projection)
        if receptor.is_instant != (projection.decay is None):
            raise InputError(
                f"receptor={projection.receptor!r} does not suit {projection.name!r}: that receptor "
                f"{'takes no' if receptor.is_instant else 'needs a'} decay."
            )
        if receptor.unit.startswith("siemens") and projection.weight < 0:
            raise InputError(
                f"The weight of {projection.name!r} is a conductance, and must not be negative; got "
                f"{projection.weight:g}. Use an inhibitory receptor."
            )


def _expand_source_columns(connectivity: Any) -> Any:
    """Return the matrix of source cells x target columns."""
    from scipy.sparse import csr_array

    return csr_array(connectivity.weights.repeat(connectivity.column_sizes[0], axis=0))
